"""Find fonts that have every character of a figure, so that none is drawn as an empty box."""

import re
from contextlib import suppress
from pathlib import Path

from cachetools.func import ttl_cache
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from urbanzones.errors import InputError
from urbanzones.export.figures import MissingFontError
from urbanzones.io.downloads.fetching import download
from urbanzones.messages import Message

BASE_FONT = "DejaVu Sans"
"""Matplotlib ships this font. It has the Latin, Greek and Cyrillic scripts, but no Chinese."""
PREFERRED = (
    "Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Microsoft YaHei", "PingFang SC",
    "Hiragino Sans GB", "SimHei", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei",
)  # fmt: skip
"""These are tried first, because a Japanese font has many of the same characters in other shapes."""
NOTO_URL = (
    "https://raw.githubusercontent.com/notofonts/noto-cjk/Sans2.004/Sans/SubsetOTF/SC/NotoSansSC-Regular.otf"
)
NOTO_SHA256 = "faa6c9df652116dde789d351359f3d7e5d2285a2b2a1f04a2d7244df706d5ea9"

_REMEDY = Message(
    "Install a font for this script from fonts.google.com/noto. For Chinese, that is Noto Sans SC "
    "(on Debian or Ubuntu: apt install fonts-noto-cjk)."
)
_CHINESE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")


def add_fallback_fonts(figure: Figure) -> bool:
    """Give the figure's texts the fonts that they need beyond `BASE_FONT`. Returns whether they need any."""
    texts = figure.findobj(Text)
    characters = {character for text in texts for character in text.get_text()} - {"\n"}
    families, missing = _choose(characters)
    if missing:
        _register_new_fonts()
        families, missing = _choose(characters)
    if any(map(_CHINESE.match, missing)) and (noto := _download_noto()):
        fontManager.addfont(noto)
        families, missing = _choose(characters)
    if missing:
        some = sorted(missing)[:8]
        raise MissingFontError("No installed font has the characters {some: }. {fix}", some=some, fix=_REMEDY)
    for text in texts:
        text.set_fontfamily(families)
    return len(families) > 1


def _choose(characters: set[str]) -> tuple[list[str], set[str]]:
    """The font families that together have the characters, and the characters that no known font has."""
    rank = {name: place for place, name in enumerate((BASE_FONT, *PREFERRED))}
    regular = [
        font for font in fontManager.ttflist if font.style == "normal" and font.weight in (300, 400, 500)
    ]
    families, missing = [BASE_FONT], characters
    for entry in sorted(regular, key=lambda font: (rank.get(font.name, len(rank)), font.name)):
        with suppress(OSError, ValueError):  # The file was removed, or matplotlib is set to ignore it.
            if _glyphs_in(FT2Font(entry.fname, face_index=entry.index), missing):
                # A family has several files. What counts is the one that matplotlib will pick.
                picked = findfont(FontProperties(family=[entry.name]), fallback_to_default=False)
                if found := _glyphs_in(get_font(picked), missing):
                    families, missing = list(dict.fromkeys([*families, entry.name])), missing - found
        if not missing:
            break
    return families, missing


def _glyphs_in(font: FT2Font, characters: set[str]) -> set[str]:
    """Which characters the font has. One that claims U+0378, an unassigned code, holds only placeholders."""
    return set() if font.get_char_index(0x378) else {c for c in characters if font.get_char_index(ord(c))}


def _register_new_fonts() -> None:
    """Matplotlib lists the system's fonts only once, and so misses those that are installed later."""
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # The file is damaged, or holds only bitmaps.
            fontManager.addfont(path)


@ttl_cache(ttl=60)
def _download_noto() -> Path | None:
    """Fetch Noto Sans SC (8 MB). A failure is remembered, so that not every figure waits for a timeout."""
    with suppress(InputError):
        title = Message("Downloading a Chinese font")
        return download(NOTO_URL, "NotoSansSC-Regular.otf", title=title, remedy=_REMEDY, checksum=NOTO_SHA256)
    return None
