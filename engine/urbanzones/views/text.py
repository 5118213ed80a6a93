"""Fitting users' text into a figure. Widths count Latin letters; a Chinese character takes two."""

import math
import re
import textwrap

from rich.cells import cell_len, set_cell_size

_OSM_TAG = re.compile(r"(?:^|(?<=, ))[a-z]+=(?!yes\b)(\w+)")


def plain(categories: object) -> str:
    """A category, or a list of them, with "fast food" for "amenity=fast_food"."""
    return _OSM_TAG.sub(lambda tag: tag[1].replace("_", " "), str(categories))


def clipped(text: object, width: int = 28) -> str:
    line = " ".join(str(text).split())
    return line if cell_len(line) <= width else set_cell_size(line, width - 1).rstrip() + "…"


def wrapped(message: object, width: int) -> str:
    text = str(message)
    return textwrap.fill(text, math.ceil(width * len(text) / cell_len(text))) if cell_len(text) else text
