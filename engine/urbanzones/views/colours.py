"""Colour ramps and shades, with no plotting library."""

from dataclasses import dataclass

import numpy as np

from urbanzones.functions import FUNCTION_COLOURS, PALETTE, UNIDENTIFIED, to_hex, to_rgb
from urbanzones.messages import Text

NO_VALUE = FUNCTION_COLOURS[UNIDENTIFIED]
INK, MUTED, RULE, OTHER = "#22272e", "#667080", "#dfe3e8", "#b9bec6"
ACCENT, SECOND = "#2b6cb0", "#d1432f"

# Cynthia Brewer's ColorBrewer schemes.
BLUES = ("#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b")
GREEN_BLUE = ("#ffffd9", "#c7e9b4", "#41b6c4", "#225ea8", "#081d58")
HEAT = ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026")
PINK_PURPLE = ("#fff7f3", "#fcc5c0", "#f768a1", "#ae017e", "#49006a")
BLUE_RED = ("#4393c3", "#d1e5f0", "#f7f7f7", "#f4a582", "#b2182b")


@dataclass(frozen=True)
class Ramp:
    """Evenly spaced `stops`, and `ticks` as pairs of a position from 0 to 1 and its label."""

    stops: tuple[str, ...]
    ticks: tuple[tuple[float, Text], ...] = ((0, "0%"), (0.5, "50%"), (1, "100%"))

    def colours(self, positions: np.ndarray) -> np.ndarray:
        """The colour at each position from 0 to 1; grey for NaN."""
        stops, steps = np.array([to_rgb(stop) for stop in self.stops]), np.linspace(0, 1, 128)
        channels = [np.interp(steps, np.linspace(0, 1, len(stops)), channel) for channel in stops.T]
        table = np.array([*map(to_hex, zip(*channels, strict=True)), NO_VALUE])
        return table[np.nan_to_num(np.rint(np.clip(positions, 0, 1) * 127), nan=-1).astype(int)]


def numbered(number: int) -> str:
    """The colour of a cluster or a topic; grey for -1."""
    return PALETTE[number % len(PALETTE)] if number >= 0 else NO_VALUE


def ink_on(colour: str) -> str:
    """A text colour that can be read on this one."""
    return INK if np.dot(to_rgb(colour), (0.299, 0.587, 0.114)) > 0.58 else "#ffffff"
