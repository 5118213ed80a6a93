"""Heat maps, alone or as lettered panels with the same rows and columns."""

import math
from collections.abc import Sequence

import numpy as np

from urbanzones.export.figures.legends import Legend, legend_below
from urbanzones.export.figures.page import LEADING, SMALLEST, Page, lettered, rectangles
from urbanzones.messages import Message, Text
from urbanzones.views.colours import ink_on
from urbanzones.views.heat_maps import HeatMap
from urbanzones.views.text import pieces

# In multiples of the font size, chosen by eye.
_CELL, _GAP, _PAD = (2.3, 13), 0.9, 0.4


def heat_map(page: Page, heat: HeatMap) -> None:
    _matrices(page, [heat], [])


def heat_map_panels(page: Page, panels: Sequence[tuple[Text, HeatMap]]) -> None:
    titles = [lettered(number, title) for number, (title, _) in enumerate(panels)]
    _matrices(page, [heat for _, heat in panels], titles)


def _matrices(page: Page, heats: Sequence[HeatMap], titles: Sequence[Text]) -> None:
    first, em, line = heats[0], page.em, LEADING * page.small
    rows, columns = map(list, first.labels)
    left, across, cell = _columns(page, rows, len(columns), len(heats))
    note: Text = first.note
    if first.codes and _level(page, columns, cell, most=2) is None:
        # The rows explain most of the codes, and the note explains the rest.
        keys = dict(zip(first.values.columns, columns, strict=True))
        others = tuple(name for key, name in keys.items() if key in first.codes and name not in rows)
        note = Message("{note}. Codes: {names}", note=note, names=others) if others else note
        columns = [first.codes.get(key, name) for key, name in keys.items()]
    elif rows == columns and _level(page, columns, cell) is None and _widest(page, columns) > 7 * page.small:
        # Long names would take much room on their side, so the columns get the numbers of the rows.
        columns = [str(number) for number in range(1, len(rows) + 1)]
        rows = [
            str(Message("{name} ({number})", name=name, number=n))
            for name, n in zip(rows, columns, strict=True)
        ]
        left, across, cell = _columns(page, rows, len(columns), len(heats))
    names = [page.wrap(name, left - page.left - (LEADING + 2 * _PAD) * em, page.small) for name in rows]
    texts, size = _cell_texts(page, heats, cell)
    tallest = max(len(text.splitlines()) for own in texts for text in own.flat) * LEADING * size
    least = max(
        tallest + _PAD * em,
        min(0.75 * cell, 4.5 * em, 0.45 * page.room / len(rows) / math.ceil(len(heats) / across)),
    )
    edges = np.cumsum([0, *(max(max(len(own), 1) * line + _PAD * em / 2, least) for own in names)])
    width = cell * len(columns)
    for start in range(0, len(heats), across):
        headings = [page.wrap(title, width) for title in titles[start : start + across]]
        top = page.y + max(map(len, headings), default=0) * LEADING * em + 1
        axis = page.wrap(first.values.index.name, max(edges[-1], 6 * em))[:1]
        page.write(page.left, top + edges[-1] / 2, axis, upright=False, ha="center")
        for own, middle in zip(names, top + (edges[1:] + edges[:-1]) / 2, strict=True):
            page.write(left - _PAD * em, middle, own, page.small, centred=True, ha="right")
        page.y = top + edges[-1] + _GAP * em
        for place, number in enumerate(range(start, min(start + across, len(heats)))):
            x = left + place * (width + _GAP * em)
            if headings:
                page.write(x, top - 1 - len(headings[place]) * LEADING * em, headings[place])
            _cells(
                page,
                heats[number].colours,
                texts[number],
                size,
                x + cell * np.arange(len(columns) + 1),
                top + edges,
            )
            if number + across >= len(heats):  # No panel lies below this one.
                y = top + edges[-1] + _PAD * em
                y += _column_names(page, columns, x, y, cell) + _PAD * em / 2
                y += page.write(x + width / 2, y, page.wrap(first.values.columns.name, width), ha="center")
                page.y = max(page.y, y)
    legend_below(page, Legend(ramp=first.ramp, note=note))


def _widest(page: Page, texts: Sequence[str]) -> float:
    return max((page.measure(text, page.small) for text in texts), default=0)


def _columns(page: Page, rows: list[str], columns: int, panels: int) -> tuple[float, int, float]:
    """Where the cells start, how many panels share a row, and the width of a cell."""
    em = page.em
    names = min(_widest(page, rows), (0.32 if panels == 1 or page.is_narrow else 0.2) * page.width)
    left = page.left + (LEADING + 2 * _PAD) * em + names
    free = page.right - left + _GAP * em
    fitting = max(int(free // ((columns * _CELL[0] + _GAP) * em)), 1)
    across = math.ceil(panels / math.ceil(panels / fitting))
    return left, across, min((free / across - _GAP * em) / columns, _CELL[1] * em)


def _cell_texts(page: Page, heats: Sequence[HeatMap], cell: float) -> tuple[list[np.ndarray], float]:
    """The cells' texts and their size. Where they would be too small, only the first lines stay, or none."""
    whole = [heat.text for heat in heats]
    for texts in (whole, [np.char.partition(text, "\n")[..., 0] for text in whole]):
        widest = _widest(
            page, list({line for own in texts for text in own.flat for line in text.splitlines()})
        )
        if (size := page.small * min(1, (cell - 1.5) / max(widest, 1))) >= SMALLEST:
            return texts, size
    return [np.full(text.shape, "") for text in whole], page.small


def _cells(
    page: Page, colours: np.ndarray, texts: np.ndarray, size: float, xs: np.ndarray, ys: np.ndarray
) -> None:
    for colour in np.unique(colours):
        cells, ink = np.argwhere(colours == colour), ink_on(str(colour))
        boxes = [(xs[x], ys[y], xs[x + 1] - xs[x], ys[y + 1] - ys[y]) for y, x in cells]
        page.draw(rectangles(boxes), colour, "white", 0.6)
        for (left, top, width, height), text in zip(boxes, texts[colours == colour], strict=True):
            middle = left + width / 2, top + height / 2
            page.write(*middle, text.splitlines(), size, centred=True, ha="center", color=ink)


def _level(page: Page, names: list[str], cell: float, most: int = 4) -> list[list[str]] | None:
    """The names' lines, if they fit level under their columns with no word split."""
    words = [piece.strip() for name in names for piece in pieces(name)]
    lines = [page.wrap(name, cell - 2, page.small) for name in names]
    return lines if _widest(page, words) <= cell - 2 and max(map(len, lines)) <= most else None


def _column_names(page: Page, names: list[str], left: float, top: float, cell: float) -> float:
    """Write the names under their columns, level or else on their side. Returns their height."""
    middles = left + cell * (np.arange(len(names)) + 0.5)
    if level := _level(page, names, cell):
        return max(
            page.write(x, top, own, page.small, ha="center") for x, own in zip(middles, level, strict=True)
        )
    most = max(cell // (LEADING * page.small), 1)
    for length in (9, 12, 16, 24, 40, math.inf):
        lines = [page.wrap(name, length * page.small, page.small) for name in names]
        if max(map(len, lines)) <= most:
            break
    for x, own in zip(middles, lines, strict=True):
        page.write(x, top, own, page.small, upright=False, centred=True, ha="right")
    return _widest(page, [line for own in lines for line in own])
