"""A table as people read it: headers with units, classes by name, and a precision for each column."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from urbanzones.analysis.ablation import source_title
from urbanzones.category_names import group_name, listed, with_key
from urbanzones.export.cells import with_plain_cells
from urbanzones.messages import Message, Text
from urbanzones.study import Study
from urbanzones.study.classes import ROLES
from urbanzones.views import checked
from urbanzones.views.chart_tables import DAY_TITLES
from urbanzones.views.comparisons import TASK_TITLES, method_title, parameter_label
from urbanzones.views.headers import HEADERS, MATCHED_BY, ORIGINS, header
from urbanzones.views.planning import DECISION_NAMES, planned_name

_CORNERS = {
    "agreement": Message("Method"),
    "checked-matrix": Message("Mapped (rows) and true (columns), km²"),
    "confusion": Message("True (rows) and predicted (columns)"),
    "cooccurrence": Message("Category"),
    "plan-matrix": Message("Planned (rows) and found (columns), km²"),
    "transitions": Message("Before (rows) and after (columns)"),
}
"""The first header of each matrix. Its other headers are data, such as the user's classes."""
_CLASS_COLUMNS = (
    "function",
    "main_function",
    "cluster_name",
    "class",
    "reference",
    "held_out",
    "before",
    "after",
    "found",
    "mapped",
    "stratum",
)
_CODE_COLUMNS = ("code", "planned_code", "found_code")
_IDENTIFIERS = ("zone_id", "cluster", "topic", "seed", "point", "code")
_KEYS = {"comparison": 2, "ablation": 2, "indicators": 2, "topic-words": 3, "sweep": 4}
_HEADED_AS = {("departures", "confidence"): "probability"}
"""Columns whose usual header would mean something else in this table."""
_DECIMALS = {r"_m2$": 0, r"^percent|\(%\)$|^seconds$": 1, r"_km2|_ha$| EF$|^ef$": 2, r"^(lon|lat)$": 6}
_USUAL_DECIMALS = 3


@dataclass(frozen=True)
class Column:
    header: str
    cells: pd.Series
    decimals: int | None = None
    """None for a column of text."""
    is_amount: bool = False
    """Whether its thousands are separated, which those of an id or a year are not."""
    name: object = None
    """Its name in the table of data."""
    group: str = ""
    """A header that spans it and its neighbours. Its own header may start with that too."""

    def number(self, value: Any) -> str:
        """One of its numbers as it is printed."""
        if pd.isna(value):
            return "–"
        if isinstance(value, int | np.integer):
            return format(value, "," * self.is_amount)
        return format(value, f"z{',' * self.is_amount}.{self.decimals}f")


@dataclass(frozen=True)
class Readable:
    columns: list[Column]
    keys: int = 1
    """How many of the first columns name a row. They are repeated where a wide table is split."""
    section: str = ""
    """The name of a key column. In print, each of its values heads a table of its own."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Readable":
        """The table under its own column names."""
        return cls([_column(name, str(name), cells) for name, cells in with_plain_cells(table).items()])


def in_sections(table: Readable) -> list[tuple[str, Readable]]:
    """The heading and the table of each `section`, without the columns that are empty in it."""
    key = next((column for column in table.columns if column.name == table.section), None)
    if not table.section or key is None or key.cells.empty:
        return [("", table)]
    sections = []
    for heading in key.cells.unique():
        own = (
            replace(each, cells=each.cells[key.cells == heading]) for each in table.columns if each is not key
        )
        filled = [column for column in own if column.cells.dropna().ne("").any()]
        sections.append((heading, Readable(filled, table.keys - 1)))
    return sections


def with_intervals(table: Readable) -> Readable:
    """The table as a paper prints it: each estimate has its interval beside it, in one column."""
    named, columns = {column.name: column for column in table.columns}, []
    for column in table.columns:
        stem, _, ending = str(column.name).rpartition("_")
        if ending in ("se", "low", "high") and {stem, f"{stem}_low", f"{stem}_high"} <= named.keys():
            continue
        low, high = named.get(f"{column.name}_low"), named.get(f"{column.name}_high")
        if not (low and high):
            columns.append(column)
            continue
        first, last = (end.cells.map(column.number).astype("str") for end in (low, high))
        ends = "[" + first + ", " + last + "]"
        ends = ends.str.replace("-", "−").where(low.cells.notna())
        columns.append(replace(column, header=str(header("value")), group=column.header))
        columns.append(Column(str(Message("95% interval")), ends, group=column.header))
    return replace(table, columns=columns)


def readable(table: pd.DataFrame, name: str, study: Study | None = None) -> Readable:
    """One of the exported tables in the current language. A table that has classes needs its `study`."""
    table = with_plain_cells(table)
    class_title = partial(checked.title, study) if study else str
    if name in _CORNERS:
        titles: dict[str, Callable[[str], Text]] = {"agreement": method_title, "cooccurrence": with_key}
        title = titles.get(name, class_title)
        row_title = partial(planned_name, study) if study and name == "plan-matrix" else title
        return _matrix(table, _CORNERS[name], row_title, title)
    if study and name == "balance-sheet":
        return _balance(table, study)
    if name == "cr-ef":
        groups, *measures = readable(table, "").columns
        return Readable([groups, *(replace(column, group=column.header.split()[0]) for column in measures)])
    own = study.own_columns.columns if study and name == "zones" else ()
    names = _cell_names(name, study, class_title)
    columns = []
    for column, cells in table.items():
        if column in own:
            columns.append(_column(column, str(column), cells))
            continue
        if column == "function_name":  # `function` is given by name already.
            continue
        if column in _CODE_COLUMNS and study and not _has_codes(study):  # They would repeat the classes.
            continue
        if cells.dtype.kind == "b":
            cells = _named(cells, lambda flag: Message("yes") if flag else "")
        elif column in names:
            cells = _named(cells, names[column])
        title_of_column = str(_header(_HEADED_AS.get((name, column), str(column)), class_title))
        columns.append(_column(column, title_of_column, cells, is_amount=column not in _IDENTIFIERS))
    return Readable(columns, _KEYS.get(name, 1), "task" if name == "comparison" else "")


def _has_codes(study: Study) -> bool:
    return any(study.class_code(value) != value for value in study.class_scheme.values)


def _matrix(
    table: pd.DataFrame, corner: Text, row_title: Callable[[str], Text], title: Callable[[str], Text]
) -> Readable:
    values = table.iloc[:, 1:]
    decimals = _decimals(values.to_numpy(float, na_value=np.nan), 2)
    columns = [Column(str(title(str(name))), cells, decimals, True) for name, cells in values.items()]
    return Readable([Column(str(corner), _named(table.iloc[:, 0], row_title)), *columns])


def _balance(table: pd.DataFrame, study: Study) -> Readable:
    """The balance sheet is in words already. A class that has no code is not named twice."""
    district, code, name, *numbers = Readable.of(table).columns
    codes = code.cells.mask(code.cells.isin(list(study.colours)), "")
    keys = [district, *[replace(code, cells=codes)] * bool(codes.ne("").any()), name]
    return Readable([*keys, *(replace(column, is_amount=True) for column in numbers)], len(keys))


def _cell_names(
    table: str, study: Study | None, class_title: Callable[[str], Text]
) -> dict[object, Callable[[Any], Text]]:
    """For each column of machine values, what gives a value's name."""

    def from_table(titles: Mapping[str, Message]) -> Callable[[str], Text]:
        return lambda value: titles.get(value, value)

    names: dict[object, Callable[[Any], Text]] = dict.fromkeys(_CLASS_COLUMNS, class_title)
    if table in ("clusters", "checked-points"):  # Elsewhere a label is as the user wrote it.
        names |= {"label": class_title, "suggested": class_title}
    if table == "crosswalk":
        names["layer"] = from_table(ROLES)
        # A label may span several classes.
        names["class"] = lambda values: " + ".join(str(class_title(each)) for each in values.split(" + "))
    if study:
        names["planned"] = partial(planned_name, study)
    return names | {
        "category": with_key,
        "day": from_table(DAY_TITLES),
        "decision": from_table(DECISION_NAMES),
        "group": group_name,
        "leading": listed,
        "matched_by": from_table(MATCHED_BY),
        "method": method_title,
        "metric": from_table(checked.SCORE_NAMES),
        "origin": from_table(ORIGINS),
        "parameter": parameter_label,
        "task": from_table(TASK_TITLES),
        "trained_on": from_table(ROLES | {"nothing": Message("Nothing")}),
        "typical": listed,
        "without": source_title,
    }


def _named(cells: pd.Series, title: Callable[[Any], Text]) -> pd.Series:
    return cells.map({value: str(title(value)) for value in cells.dropna().unique()}).astype("str")


def _header(column: str, class_title: Callable[[str], Text]) -> Text:
    """Adds to `header` the columns that are named after a class, a topic or another column."""
    if column in HEADERS:
        return header(column)
    if column.startswith("share_"):
        return Message("Share of {name}", name=class_title(column.removeprefix("share_")))
    stem, _, ending = column.rpartition("_")
    if stem == "topic" and ending.isdigit():
        return Message("Topic {number}", number=ending)
    if stem == "feature" and ending.isdigit():
        return Message("Feature {number}", number=ending)
    if stem in HEADERS and ending in ("low", "high", "se"):
        return Message("{measure}: {statistic}", measure=header(stem), statistic=header(ending))
    return column


def _column(name: object, title: str, cells: pd.Series, *, is_amount: bool = False) -> Column:
    if cells.dtype.kind not in "iuf":
        return Column(title, cells, name=name)
    most = next((most for kind, most in _DECIMALS.items() if re.search(kind, str(name))), _USUAL_DECIMALS)
    return Column(title, cells, _decimals(cells.to_numpy(float, na_value=np.nan), most), is_amount, name)


def _decimals(values: np.ndarray, most: int) -> int:
    """The fewest decimals that lose nothing, up to `most`."""
    known = values[np.isfinite(values)]
    return next((digits for digits in range(most) if (known.round(digits) == known).all()), most)
