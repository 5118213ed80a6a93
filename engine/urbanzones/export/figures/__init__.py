"""Figures for print. `rendering` is the entry, and loads matplotlib only when it draws."""

from urbanzones.errors import InputError


class MissingFontError(InputError):
    """No font has some character of a figure's text."""
