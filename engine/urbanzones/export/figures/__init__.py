"""Figures for print. `rendering` is the entry, and loads matplotlib only when it draws."""

from urbanzones.errors import InputError

SMALL_PNG = "png8"
"""The format of a report's pictures: a PNG of 256 colours, which takes about a third of the space."""


class MissingFontError(InputError):
    """No font has some character of a figure's text."""
