"""Legends. Long names wrap, and a legend that is too long for the side goes below, in columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.path import Path

from urbanzones.export.figures.page import LEADING, Page, rectangles
from urbanzones.messages import Message, Text
from urbanzones.views.colourings import Swatch
from urbanzones.views.colours import MUTED, NO_VALUE, Ramp

MOST_KEYS = 60
HATCH = "/" * 7
# In multiples of the font size, chosen by eye.
_SAMPLE, _GAP, _SIDE, _COLUMN, _RAMP = 1.5, 1.2, (10, 17), 14, 2.6


@dataclass(frozen=True)
class Key:
    """An entry of a legend. Several `colours` lie side by side."""

    label: Text
    colours: tuple[str, ...]
    shape: Literal["area", "line", "dot"] = "area"
    stripes: str = ""
    indented: bool = False


@dataclass(frozen=True)
class Legend:
    """From the top: the title, a note, a colour ramp and the keys. Each may be missing."""

    title: Text = ""
    keys: Sequence[Key] = ()
    ramp: Ramp | None = None
    note: Text = ""


def keys_of(colours: Mapping[str, str], shape: Literal["area", "line", "dot"]) -> list[Key]:
    return [Key(name, (colour,), shape) for name, colour in colours.items()]


def swatch_keys(swatches: Iterable[Swatch], *, counted: bool, indented: bool = False) -> Iterator[Key]:
    """A key for each swatch and each of its sub-types. `counted` adds their numbers of zones."""
    for swatch in swatches:
        is_any_mixture = swatch.stripes and swatch.colour == NO_VALUE  # No zone is drawn in this grey.
        name = Message("other mixtures, in their classes' colours") if is_any_mixture else swatch.label
        label = Message("{name} ({zones:,})", name=name, zones=swatch.zones) if counted else name
        colours = tuple(colour for _, colour in swatch.shades) or (swatch.colour,)
        yield Key(label, colours, stripes=swatch.stripes, indented=indented)
        yield from swatch_keys(swatch.subtypes, counted=counted, indented=True)


class LegendBox:
    """A legend laid out in at most `width`. With `across`, its keys fill as many columns as fit."""

    def __init__(self, page: Page, legend: Legend, width: float, *, across: bool = True) -> None:
        self._page, self._legend, em = page, legend, page.em
        keys = legend.keys[:MOST_KEYS]
        self._sample = _SAMPLE * em * (1.6 if any(len(key.colours) > 2 for key in keys) else 1)
        longest = max((self._inset(key) + page.measure(key.label) for key in keys), default=0)
        fitting = (width + _GAP * em) // (min(longest, _COLUMN * em) + _GAP * em)
        columns = int(max(min(fitting, len(keys)), 1)) if across else 1
        self._column = min(longest, (width + _GAP * em) / columns - _GAP * em)
        self.width = width if across else min(width, max(longest, _SIDE[0] * em))
        self._title = page.wrap(legend.title, self.width)
        self._note = page.wrap(legend.note, self.width, page.small, 400)
        left_out = len(legend.keys) - len(keys)
        more = Message("{n:,} more are not listed", n=left_out) if left_out else ""
        self._more = page.wrap(more, self.width, page.small)
        self._head = LEADING * (len(self._title) * em + len(self._note) * page.small)
        self._head += 0.35 * em * bool(self._head) + _RAMP * em * bool(legend.ramp)
        lines = [page.wrap(key.label, self._column - self._inset(key)) for key in keys]
        heights = [(max(len(own), 1) * LEADING + 0.25) * em for own in lines]
        places = _in_columns(heights, columns)
        self._keys = list(zip(keys, lines, places, strict=True))
        ends = (top + height for (_, top), height in zip(places, heights, strict=True))
        self._end = self._head + max(ends, default=0)
        self.height = self._end + LEADING * len(self._more) * page.small

    def draw(self, left: float, top: float) -> None:
        page, em = self._page, self._page.em
        title = page.write(left, top, self._title)
        page.write(left, top + title, self._note, page.small, color=MUTED)
        if ramp := self._legend.ramp:
            self._draw_ramp(ramp, left, top + self._head - _RAMP * em)
        for key, lines, (column, down) in self._keys:
            x, y = left + column * (self._column + _GAP * em), top + self._head + down
            self._draw_sample(key, x + key.indented * em, y + LEADING * em / 2)
            page.write(x + self._inset(key), y, lines)
        page.write(left, top + self._end, self._more, page.small, color=MUTED)

    def _inset(self, key: Key) -> float:
        return self._sample + (0.5 + key.indented) * self._page.em

    def _draw_sample(self, key: Key, left: float, middle: float) -> None:
        page, width = self._page, self._sample
        height, part = 1.2 if key.shape == "line" else 0.95 * page.em, width / len(key.colours)
        if key.shape == "dot":
            page.draw(Path.circle((left + width / 2, middle), 0.35 * page.em), key.colours[0])
            return
        for place, colour in enumerate(key.colours):
            page.draw(rectangles([(left + place * part, middle - height / 2, part, height)]), colour)
        if key.stripes:
            whole = rectangles([(left, middle - height / 2, width, height)])
            page.draw(whole, hatch=HATCH, hatchcolor=key.stripes)

    def _draw_ramp(self, ramp: Ramp, left: float, top: float) -> None:
        page, steps = self._page, 48
        width, height = min(self.width, 16 * page.em), 0.9 * page.em
        # Each step reaches to the ramp's end, under the next, so that no viewer shows seams.
        starts = left + width * np.arange(steps) / steps
        bands = rectangles((start, top, left + width - start, height) for start in starts).to_polygons()
        colours = ramp.colours(np.linspace(0, 1, steps))
        page.figure.add_artist(PolyCollection(bands, fc=colours, lw=0, transform=page.points))
        page.draw(rectangles([(left, top, width, height)]), line=MUTED, width=0.3)
        # The ends are labelled first. A label between them is left out if it would touch another.
        taken: list[tuple[float, float]] = []
        for at, label in sorted(ramp.ticks, key=lambda tick: 0 < tick[0] < 1):
            length, is_end = page.measure(label, page.small), at in (0, 1)
            start = left + at * width - length * (at if is_end else 0.5)
            if is_end or all(start > high or start + length < low for low, high in taken):
                page.write(start, top + height + 1, [str(label)], page.small)
                taken.append((start - page.small / 4, start + length + page.small / 4))


def _in_columns(heights: list[float], columns: int) -> list[tuple[int, float]]:
    """The column and the top of each entry. A column ends once it holds its part of the whole."""
    places, column, top = [], 0, 0.0
    for height in heights:
        if top >= sum(heights) / columns - 1e-6:
            column, top = column + 1, 0
        places.append((column, top))
        top += height
    return places


def legend_below(page: Page, legend: Legend) -> None:
    box = LegendBox(page, legend, page.width)
    box.draw(page.left, page.y + 0.5 * page.em)
    page.y += 0.5 * page.em + box.height


@contextmanager
def beside_legend(
    page: Page, legend: Legend, height: Callable[[float], float]
) -> Iterator[tuple[float, float]]:
    """Give the width and height for a drawing that prefers `height(width)`, and then add its legend."""
    top, gap = page.y, _GAP * page.em
    side = LegendBox(page, legend, _SIDE[1] * page.em, across=False)
    width = page.width - side.width - gap
    if page.is_narrow or side.height > 1.1 * min(height(width), page.room):
        room = page.room - LegendBox(page, legend, page.width).height - gap
        yield page.width, min(height(page.width), max(room, 0.5 * page.room))
        legend_below(page, legend)
    else:
        yield width, min(height(width), page.room)
        side.draw(page.right - side.width, top)
        page.y = max(page.y, top + side.height)
