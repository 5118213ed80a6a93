import re

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from urbanzones.export.tables.spreadsheets import table_to_bytes


def lines(table, name=""):
    return table_to_bytes(table, "tex", name).decode().splitlines()


def test_a_narrow_table_is_a_plain_tabular():
    table = pd.DataFrame({"a_b": [r"\input{x} & 5%", "[1]--"], "n": [3, -4], "f": [0.12345, np.nan]})
    assert lines(table)[2:-1] == [
        r"\begin{tabular}{@{}lrr@{}}",
        r"\toprule",
        r"a\_b & n & f \\",
        r"\midrule",
        r"\textbackslash{}input\{x\} \& 5\% & 3 & 0.123 \\",
        r"{[}1{]}-{}- & $-$4 & -- \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_a_long_table_breaks_across_pages():
    assert r"\begin{longtable}{@{}r@{}}" in lines(pd.DataFrame({"n": range(100)}))


def test_a_wide_table_is_split_between_clusters_and_loses_no_cell():
    numbers = {f"C{n // 2} {'CR (%)' if n % 2 else 'EF'}": [1000 + n] for n in range(30)}
    printed = lines(pd.DataFrame({"group": ["shops"], **numbers}), "cr-ef")
    parts = [line.removesuffix(r" \\").split(" & ")[1:] for line in printed if line.startswith("shops")]
    assert r"\multicolumn{2}{c}{C14}" in "".join(printed)
    assert len(parts) > 1 and all(len(part) % 2 == 0 for part in parts)
    assert [cell for part in parts for cell in part] == [f"{1000 + n:,}" for n in range(30)]


def test_an_estimate_has_its_interval_beside_it():
    table = pd.DataFrame(
        {"zones": [9, 0], "kappa": [0.125, np.nan], "kappa_low": [-0.1, np.nan], "kappa_high": [0.3, np.nan]}
    )
    printed = lines(table, "comparison")
    assert r"Zones & Value & 95\% interval \\" in printed and "{Kappa}" in printed[4]
    assert lines(table[:0], "comparison")[-4:-2] == [r"\midrule", r"\bottomrule"]
    assert printed[-5:-3] == [r"9 & 0.125 & {[}$-$0.100, 0.300{]} \\", r"0 & -- & \textendash{} \\"]


@given(st.text("\\{}$&#^_~%<>|`\n\0\x7f ab", min_size=1, max_size=20))
def test_no_special_character_is_left_bare(text):
    (line,) = lines(pd.DataFrame({"x": [text]}))[6:-3]
    unescaped = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]", "", line.removesuffix(r"\\"))
    assert set(unescaped) <= set("ab ")


def test_a_comparison_has_a_table_for_each_task_with_only_its_own_scores():
    table = pd.DataFrame(
        {
            "method": "lda",
            "task": ["classify", "cluster"],
            "kappa": [0.5, 0.4],
            "nmi": [None, 0.3],
            "note": "",
        }
    )
    rows = [line.removesuffix(r" \\") for line in lines(table, "comparison") if line.endswith(r" \\")]
    assert rows == [
        r"\multicolumn{2}{@{}l}{\bfseries Classifying, trained on labels}",
        "Method & Kappa",
        "LDA & 0.5",
        r"\multicolumn{3}{@{}l}{\bfseries Clustering, with no labels}",
        "Method & Kappa & NMI",
        "LDA & 0.4 & 0.3",
    ]
