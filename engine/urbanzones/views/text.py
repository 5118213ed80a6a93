"""Fitting users' text into a figure. Widths count Latin letters; a Chinese character takes two."""

import math
import re
import textwrap

from rich.cells import cell_len, set_cell_size


def clipped(text: object, width: int = 28) -> str:
    """The text on one line, without control characters, and cut off after `width`."""
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()
    return line if cell_len(line) <= width else set_cell_size(line, width - 1).rstrip() + "…"


def wrapped(message: object, width: int) -> str:
    text = str(message)
    return textwrap.fill(text, math.ceil(width * len(text) / cell_len(text))) if cell_len(text) else text
