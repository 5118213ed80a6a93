"""The colours that the screen and the exported figures share.

Matplotlib is imported on first use, so that a run which writes only tables does not load it.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from urbanzones.functions import FUNCTION_COLOURS, PALETTE, UNIDENTIFIED
from urbanzones.messages import Text

NO_VALUE = FUNCTION_COLOURS[UNIDENTIFIED]
INK, MUTED, RULE, OTHER = "#22272e", "#667080", "#dfe3e8", "#b9bec6"
ACCENT, SECOND = "#2b6cb0", "#d1432f"


@lru_cache
def sampled(scheme: str | tuple[str, ...], count: int = 5) -> tuple[str, ...]:
    """Evenly spaced colours from a matplotlib colormap, such as "Blues", or from a blend of given colours."""
    from matplotlib import colormaps
    from matplotlib.colors import LinearSegmentedColormap, to_hex

    colormap = colormaps[scheme] if isinstance(scheme, str) else LinearSegmentedColormap.from_list("", scheme)
    return tuple(map(to_hex, colormap.resampled(count)(range(count))))


@dataclass(frozen=True)
class Ramp:
    """A colour scale. Its `stops` are evenly spaced, and each tick is a position from 0 to 1 and a label."""

    stops: tuple[str, ...]
    ticks: tuple[tuple[float, Text], ...] = ((0, "0%"), (0.5, "50%"), (1, "100%"))

    def colours(self, positions: np.ndarray) -> np.ndarray:
        """The colour at each position from 0 to 1, in 128 steps. NaN is grey."""
        table = np.array([*sampled(self.stops, 128), NO_VALUE])
        return table[np.nan_to_num(np.rint(np.clip(positions, 0, 1) * 127), nan=-1).astype(int)]


def numbered(number: int) -> str:
    """The colour of a cluster or a topic. The number -1 is grey."""
    return PALETTE[number % len(PALETTE)] if number >= 0 else NO_VALUE


def ink_on(colour: str) -> str:
    """Dark or white text, by the background's luma (ITU-R BT.601). The threshold was chosen by eye."""
    from matplotlib.colors import to_rgb

    return INK if np.dot(to_rgb(colour), (0.299, 0.587, 0.114)) > 0.58 else "#ffffff"
