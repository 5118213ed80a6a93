"""A table in LaTeX that fits the text width. Long text wraps, and many columns are split into parts.

TeX does not run here, so widths are estimated, generously, in units of one digit's width.
"""

import re
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

import pandas as pd
from rich.cells import cell_len

from urbanzones.export.tables.readable import Column, Readable, in_sections, with_intervals
from urbanzones.views.text import CHINESE, pieces

_FIRST_LINE = r"% Needs \usepackage{booktabs,longtable}. For Chinese, add ctex and compile with XeLaTeX."
_LINE = 77  # The article class has 78 to 81 digits of \footnotesize on a line, at 10 to 12 points.
_GAP = 2  # Twice \tabcolsep.
_LINES_ON_A_PAGE = 40
_LONGEST_WORD, _NARROWEST_PROSE = 15, 17  # Chosen by eye. A longer word is hyphenated.
_WIDTHS = {  # Of Computer Modern's letters, rounded up. Others are as wide as a capital.
    **dict.fromkeys("ijl.,:;!'[]|", 0.6),
    **dict.fromkeys(" ftrsI()-", 0.8),
    **dict.fromkeys("0123456789acegoz/²–", 1.0),
    **dict.fromkeys("bdhknpquvxy", 1.12),
    **dict.fromkeys("mMW%&@#—…→", 2.1),
}
_SIGNS = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # These would be read as options of the line break before them.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "–": r"\textendash{}",
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "≈": r"$\approx$",
    }
)


@dataclass
class _Printed:
    """A column's texts, the header first, and the room that they get."""

    texts: list[str]
    is_text: bool
    width: float
    """At first the least that it needs."""
    wanted: float
    """The width at which nothing wraps."""
    group: str


def latex(table: Readable) -> bytes:
    r"""A `booktabs` table to `\input`. It is a `longtable` if it is too long for a page."""
    body = "\n\\par\\medskip\n".join(
        _part(_widened(part), heading)
        for heading, rows in in_sections(with_intervals(table))
        for part in _split(rows)
    )
    start = r"\begingroup\centering\footnotesize\setlength{\tabcolsep}{4pt}"
    return f"{_FIRST_LINE}\n{start}\n{body}\n\\par\\endgroup\n".encode()


def _width(text: str) -> float:
    """A Chinese character is one em wide, and xeCJK adds space between it and a Latin one."""
    return sum(_WIDTHS.get(sign, 2.1 if cell_len(sign) > 1 else 1.6) for sign in text)


def _measured(column: Column) -> _Printed:
    is_text = column.decimals is None
    cells = ["–" if pd.isna(cell) else str(cell) if is_text else column.number(cell) for cell in column.cells]
    header = column.header.removeprefix(column.group)
    texts = [re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip() for text in (header, *cells)]
    head, *body = map(_width, texts)
    widest = max(body, default=0)
    word = max((_width(word.rstrip()) for word in pieces(texts[0])), default=0)
    least = min(widest, _NARROWEST_PROSE) if is_text else widest + 0.8 * any("-" in text for text in cells)
    least = max(least, min(word, _LONGEST_WORD), min(head / 3, _LONGEST_WORD), min(head, 6.5), 1)
    least = max(least, (_width(column.group) - _GAP) / 2)
    return _Printed(texts, is_text, least, max(head, widest, least), column.group)


def _split(table: Readable) -> list[list[_Printed]]:
    """As few parts as fit, of about the same width. A group of columns stays together."""
    columns = [_measured(column) for column in table.columns]
    if _room(columns) >= 0:
        return [columns]
    keys, rest = columns[: table.keys], columns[table.keys :]
    groups = [list(group) for _, group in groupby(rest, lambda column: column.group or id(column))]

    def packed(spare: float) -> list[list[_Printed]]:
        parts: list[list[_Printed]] = []
        for group in groups:
            if not parts or _room(parts[-1] + group) < spare:
                parts.append(list(keys))
            parts[-1] += group
        return parts

    fewest = len(packed(0))
    return next(parts for spare in range(40, -1, -2) if len(parts := packed(spare)) == fewest)


def _room(columns: list[_Printed]) -> float:
    return _LINE + _GAP - sum(column.width + _GAP for column in columns)


def _widened(columns: list[_Printed]) -> list[_Printed]:
    """Share out the room that is left, first to the columns that lack least. Text gets three shares."""
    ranked = sorted(columns, key=lambda column: (column.wanted - column.width) / (1 + 2 * column.is_text))
    shares = list(accumulate(1 + 2 * column.is_text for column in reversed(ranked)))
    room, widths = max(_room(columns), 0), {}
    for column in ranked:
        more = min(column.wanted - column.width, room * (1 + 2 * column.is_text) / shares.pop())
        widths[id(column)], room = column.width + more, room - more
    return [replace(column, width=widths[id(column)]) for column in columns]


def _height(columns: list[_Printed]) -> float:
    lines = ([max(1, -(-_width(text) // column.width)) for text in column.texts] for column in columns)
    return sum(map(max, zip(*lines, strict=True)))


def _part(columns: list[_Printed], heading: str) -> str:
    kind = "longtable" if _height(columns) > _LINES_ON_A_PAGE else "tabular"
    alignments, cells = zip(*map(_typeset, columns), strict=True)
    # In a last column that is \raggedright, \\ would only start a new line of its cell.
    ending = r" \tabularnewline" if alignments[-1].startswith("p") else r" \\"
    head, *rows = (" & ".join(row) + ending for row in zip(*cells, strict=True))
    above = rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}{{\bfseries {_escaped(heading, _LINE)}}} \\"
    return "\n".join(
        [
            rf"\begin{{{kind}}}{{@{{}}{''.join(alignments)}@{{}}}}",
            *([above] if heading else []),
            r"\toprule",
            *_groups(columns),
            head,
            r"\midrule\endhead" if kind == "longtable" else r"\midrule",
            *rows,
            r"\bottomrule",
            rf"\end{{{kind}}}",
        ]
    )


def _groups(columns: list[_Printed]) -> list[str]:
    """The row above the header that names groups of columns, with a rule under each name."""
    cells, rules, last = [], "", 0
    for group, members in groupby(column.group for column in columns):
        first, last = last + 1, last + len(list(members))
        cells.append(rf"\multicolumn{{{last - first + 1}}}{{c}}{{{_escaped(group, _LINE)}}}")
        rules += rf"\cmidrule(l){{{first}-{last}}}" if group else ""
    return [" & ".join(cells) + r" \\", rules] if rules else []


def _typeset(column: _Printed) -> tuple[str, list[str]]:
    """The column's alignment, and its cells. The `array` package is not needed."""
    (head, *cells), width = column.texts, column.width + 1e-6
    length = rf"{column.width / _LINE:.3f}\linewidth"
    top, wraps = _escaped(head, width), column.is_text and any(_width(cell) > width for cell in cells)
    if _width(head) > width:
        ragged = r"\raggedright" if column.is_text else r"\raggedleft"
        room = r"\linewidth" if wraps else length  # In a `p` column, that is the column's own width.
        top = rf"\parbox[b]{{{room}}}{{{ragged}\strut {top}\strut}}"
    if not column.is_text:
        return "r", [top, *(cell.replace("-", "$-$").replace("–", "--") for cell in cells)]
    if not wraps:
        return "l", [top, *(_escaped(cell, width) for cell in cells)]
    return f"p{{{length}}}", [top, *(rf"\raggedright {_escaped(cell, width)}" for cell in cells)]


def _escaped(text: str, width: float) -> str:
    """Text that TeX reads as it is. A word that is wider than its column may end a line in pieces."""

    def word(found: re.Match[str]) -> str:
        if _width(found[0]) <= width:
            return found[0].translate(_SIGNS)
        if len(parts := re.findall(r".+?(?:[/_=]|$)", found[0])) > 1:
            return r"\allowbreak{}".join(_escaped(part, width) for part in parts)
        return r"\-".join(part.translate(_SIGNS) for part in re.findall(".{1,4}", found[0]))

    escaped = re.sub(rf"[^\s{CHINESE}]+", word, text)
    return re.sub("-(?=-)", "-{}", escaped)  # Two hyphens would become a dash.
