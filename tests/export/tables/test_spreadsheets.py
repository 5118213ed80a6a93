import csv
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbanzones.export.tables.spreadsheets import table_to_bytes

FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1"]
MARKUP = ["{=SUM(A1)}", "<r><t>x</t></r>", "http://example.org", "050100", "1e5"]


def read_csv(table):
    return list(csv.reader(io.StringIO(table_to_bytes(table, "csv").decode("utf-8-sig"), newline="")))


def test_csv_starts_with_the_mark_that_excel_needs_for_chinese():
    assert table_to_bytes(pd.DataFrame({"类别": ["餐饮"]}), "csv") == "\ufeff类别\r\n餐饮\r\n".encode()


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_csv_keeps_formulas_from_running(dtype):
    rows = read_csv(pd.DataFrame({"=name": pd.Series(FORMULAS, dtype=dtype)}))
    assert rows == [[f"'{text}"] for text in ["=name", *FORMULAS]]


def test_csv_leaves_ids_and_negative_numbers_alone():
    table = pd.DataFrame(
        {"id": ["007", "-12", "A-1", None], "cluster": [-1, 0, 1, 2], "x": [-0.5, np.nan, 1, 2]}
    )
    assert read_csv(table)[1:] == [
        ["007", "-1", "-0.5"],
        ["-12", "0", ""],
        ["A-1", "1", "1.0"],
        ["", "2", "2.0"],
    ]


def test_xlsx_holds_text_as_text_and_numbers_as_numbers():
    words = FORMULAS + MARKUP
    table = pd.DataFrame({"=name": words, "value": [np.nan, *range(-1, len(words) - 2)]})
    head, *rows = openpyxl.load_workbook(io.BytesIO(table_to_bytes(table, "xlsx"))).active.rows
    assert [(row[0].value, row[0].data_type) for row in [head, *rows]] == [
        (w, "s") for w in ["=name", *words]
    ]
    assert [row[1].value for row in rows[:3]] == [None, -1, 0]
    assert not any(row[0].hyperlink for row in rows)


def test_latex_table():
    table = pd.DataFrame({"a_b": [r"\input{x} & 5%", "[1]"], "n": [3, 4], "f": [0.12345, np.nan]})
    assert table_to_bytes(table, "tex").decode().splitlines()[1:] == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"a\_b & n & f \\",
        r"\midrule",
        r"\textbackslash{}input\{x\} \& 5\% & 3 & 0.123 \\",
        r"{[}1{]} & 4 & -- \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_a_long_latex_table_breaks_across_pages():
    assert rb"\begin{longtable}" in table_to_bytes(pd.DataFrame({"n": range(100)}), "tex")


@given(st.text("\\{}$&#^_~%<>|\n ab", min_size=1))
def test_latex_leaves_no_special_character_bare(text):
    (line,) = table_to_bytes(pd.DataFrame({"x": [text]}), "tex").decode().splitlines()[5:-2]
    unescaped = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]", "", line.removesuffix(r"\\"))
    assert set(unescaped) <= set("ab ")
