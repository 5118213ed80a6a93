"""Delimited text and workbooks: grids of cells with a header somewhere near the top."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from statistics import median_low, mode

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineWorkbook

from urbanzones.errors import InputError
from urbanzones.io.columns import text
from urbanzones.io.formats.checks import check_rows
from urbanzones.io.formats.notes import add_notes, rows_left_out
from urbanzones.limits import MAX_COLUMNS, check_limit
from urbanzones.messages import Message
from urbanzones.progress import checkpoint

HEAD_ROWS = 60  # the rows that are searched for the separator and the header; a rule of thumb
SEPARATORS = ",;\t|"
CLEAR_DECIMAL = re.compile(r"-?\d+([.,])(\d\d?|\d{4,})")  # this mark cannot separate thousands
NUMERIC = re.compile(r"[-+]?\d[\d.,:/ T-]*")


def read_delimited(content: str, name: str) -> pd.DataFrame:
    """Read all cells as text.

    `attrs["ragged"]` lists the rows that have more cells than the header, and `attrs["european"]` says
    whether the file looks as if it was saved where the comma marks decimals.
    """
    check_rows(content.count("\n"), name)
    content = content.replace("\0", "")
    lines = [line for line in content[:200_000].splitlines() if line.strip()][:HEAD_ROWS]
    if not lines:
        return pd.DataFrame()
    parsed = {mark: [_split(line, mark) for line in lines] for mark in SEPARATORS}
    separator = max(parsed, key=lambda mark: _regularity(parsed[mark]))
    rows = parsed[separator]
    if all(any(cell.startswith(' "') for cell in row) for row in rows[-3:]):  # Arrow cannot skip this space
        cells = csv.reader(io.StringIO(content, newline=""), delimiter=separator, skipinitialspace=True)
        csv.writer(rewritten := io.StringIO(), delimiter=separator).writerows(cells)
        content = rewritten.getvalue()
        rows = [_split(line, separator, skipinitialspace=True) for line in lines]
    width = mode(map(len, rows))
    remedy = Message("Keep only the columns that are needed.")
    check_limit(width, MAX_COLUMNS, Message("{file}: columns", file=name), remedy)
    grid = _cells(content, separator, width)
    if '"' in content and len(grid) < content.count("\n"):
        _check_quotes(grid, name, separator, width)
    if any('="' in line for line in lines):  # ="050100" keeps Excel from dropping the zero
        grid = grid.apply(lambda cells: cells.str.replace(r'^="(.*)"$', r"\1", regex=True))
    table = _under_header(grid, name, delimited=True)
    marks = {number[1] for row in rows for cell in row if (number := CLEAR_DECIMAL.fullmatch(cell))}
    table.attrs["european"] = "," in marks or (separator == ";" and not marks)
    return table


def _split(line: str, separator: str, *, skipinitialspace: bool = False) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=skipinitialspace))


def _regularity(rows: list[list[str]]) -> tuple[int, int, int]:
    """Score a separator. The true one splits the header and all rows below it, mostly to one width."""
    widths = [len(row) for row in rows]
    runs = [len(list(run)) for split, run in groupby(widths, lambda width: width > 1) if split]
    width = mode(widths)
    return (max(runs), widths.count(width), width) if width > 1 else (0, 0, 0)


def _cells(content: str, separator: str, width: int) -> pd.DataFrame:
    """Parse all rows with Arrow, which hands back the few that do not have `width` cells."""
    odd = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(i) for i in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(content.encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    grid = table.to_pandas()
    if odd:
        rows = (_split(row, separator, skipinitialspace=True) for row in odd.values())
        others = pd.DataFrame([row[: 2 * width + 20] for row in rows], index=list(odd), dtype="str")
        grid.index = pd.RangeIndex(len(grid) + len(odd)).difference(others.index)
        grid = pd.concat([grid, others.rename(columns=str)]).sort_index()
    return grid


def _check_quotes(grid: pd.DataFrame, name: str, separator: str, width: int) -> None:
    """Refuse a cell that holds whole rows, which happens when a quote is not closed."""
    for column in grid:
        broken = grid[column][grid[column].str.contains("\n", regex=False)]
        broken = broken[~broken.str.fullmatch(r"(?s)\[.*\]|\{.*\}")]  # NumPy and JSON wrap long lists
        rows = broken.str.count(re.escape(separator)) / max(width - 1, 1)
        if len(swallowed := broken[rows >= broken.str.count("\n")]):
            raise InputError(
                "{file}: a quote before '{text}' is not closed in its row. Remove or close it.",
                file=name,
                text=swallowed.iloc[0].splitlines()[0][:40],
            )


def read_workbook(path: Path, name: str, head: int | None) -> dict[str, pd.DataFrame]:
    """Read every sheet that is not blank, as text cells."""
    sheets = {}
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        for title in book.sheet_names:
            sheet = book.get_sheet_by_name(title, load_merged_cells=path.suffix.lower() != ".ods")
            rows = sheet.to_python(skip_empty_area=False, nrows=head)
            grid = pd.DataFrame([[_written(cell) for cell in row] for row in rows], dtype="str")
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                if top < len(grid) and left < grid.shape[1]:  # fill each row of a merged cell
                    grid.iloc[top : bottom + 1, left] = grid.iloc[top, left]
            sheets[title] = _under_header(grid, f"{name} ({title})", delimited=False)
    return {title: sheet for title, sheet in sheets.items() if len(sheet.columns)} or sheets


def _written(cell: object) -> str:
    if type(cell) is date:  # calamine returns a time at midnight as a date
        return f"{cell} 00:00:00"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _under_header(grid: pd.DataFrame, name: str, *, delimited: bool) -> pd.DataFrame:
    """Name the columns by the header, and leave out titles, empty rows and repeats of the header."""
    checkpoint()
    grid = pd.DataFrame({column: text(grid[column]) for column in grid}).dropna(how="all")
    if grid.empty:
        return pd.DataFrame()
    head = grid.head(HEAD_ROWS).fillna("").to_numpy().tolist()
    top = _header_row(head)
    if any(re.fullmatch(r"-?\d+[.,]\d{3,}", cell) for cell in head[top]):  # a coordinate, so no header
        header, body = [""] * len(head[top]), grid.iloc[top:]
    else:
        header, body = head[top], grid.iloc[top + 1 :]
    repeats = _repeats_of(header, body, name)
    table = body.drop(repeats).reset_index(drop=True)
    table.columns = [cell or f"column{i + 1}" for i, cell in enumerate(header)]

    filled = table.notna().to_numpy()
    width = max((i + 1 for i, cell in enumerate(header) if cell or not delimited), default=len(header))
    table = table.iloc[:, [i for i in range(width) if header[i] or filled[:, i].any()]]
    if len(ragged := filled[:, width:].any(axis=1).nonzero()[0]):
        table.attrs["ragged"] = ragged
    skipped = {Message("above the header"): top, Message("the header again"): len(repeats)}
    add_notes(table, rows_left_out(name, len(body) + top, skipped))
    return table


def _repeats_of(header: list[str], body: pd.DataFrame, name: str) -> pd.Index:
    """Find where the header comes again, as in files that were joined. Another order is refused."""
    named = [i for i, cell in enumerate(header) if cell] or [0]
    names = [header[i] for i in named]
    suspects = body[body.iloc[:, named[0]].isin(names)].iloc[:, named]
    repeats = suspects[suspects.isin(names).all(axis=1)]
    same = (repeats == names).all(axis=1)
    if any(set(row) == set(names) for row in repeats[~same].to_numpy()):
        raise InputError(
            "{file} repeats its header with the columns in another order. Give each table as its own file.",
            file=name,
        )
    return repeats.index[same]


def _header_row(rows: Sequence[Sequence[str]]) -> int:
    """Find the header: the first row that is about as wide as the data, preferably one without numbers."""
    counts = [len(set(row) - {""}) for row in rows]
    usual = median_low(counts[len(counts) // 2 :])
    wide = [i for i, row in enumerate(rows) if counts[i] + (not row[0]) >= 0.7 * usual]
    wide = [i for i in wide if counts[i] > 1] or wide
    # A note above the header ends before the last column that every row below it fills.
    ends = [max(i for i, cell in enumerate(row) if cell) for row in rows]
    spanning = [i for i in wide[:4] if ends[i] >= min(ends[i + 1 :], default=0)]
    numeric = [[cell for cell in row if NUMERIC.fullmatch(cell)] for row in rows]
    worded = [i for i in spanning if not numeric[i]]
    # A header may hold years, as in zone_id,label,2020. It gives way only to words that stand over numbers.
    if spanning and all(re.fullmatch(r"\d{4}", cell) for cell in numeric[spanning[0]]):
        below = numeric[worded[0] + 1 :] if worded else []
        if not (below and all(below)):
            return spanning[0]
    return (worded or wide)[0]
