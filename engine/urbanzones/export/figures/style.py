"""The look of every exported figure, and saving one without a browser or pyplot."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from urbanzones.export.figures.fonts import BASE_FONT, add_fallback_fonts
from urbanzones.functions import PALETTE
from urbanzones.messages import Text
from urbanzones.views.colours import INK, MUTED, RULE
from urbanzones.views.text import wrapped

DPI = 300
PAGE = 7.2
"""The width of a journal's page, in inches."""

_STYLE: dict[Any, Any] = {
    "font.family": BASE_FONT,
    "font.size": 8,
    "text.parse_math": False,  # "$" in a label is a dollar sign
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "figure.titlesize": 11,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.08,
    "svg.hashsalt": "urbanzones",  # The same figure gives the same bytes
}
_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_lock = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Build figures inside this block. Matplotlib's settings are global, so threads take turns."""
    with _lock, mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        yield


def new_figure(title: Text = "", *, width: float = PAGE, height: float = 4.2, footnote: Text = "") -> Figure:
    """An empty figure, sized in inches, with constrained layout."""
    figure = Figure(figsize=(width, height), layout="constrained")
    if title:
        figure.suptitle(wrapped(title, int(width * 11.5)), x=0.08 / width, ha="left")
    if footnote:
        figure.supxlabel(wrapped(footnote, int(width * 20)), x=0.08 / width, ha="left", size=6.5, color=MUTED)
    return figure


def to_bytes(figure: Figure, format: str, *, dpi: int = DPI) -> bytes:
    """The figure as "png", "svg" or "pdf"."""
    file = io.BytesIO()
    with styled():
        # Journals want TrueType (42), but matplotlib embeds OpenType fonts such as Noto only as Type 3.
        mpl.rcParams["pdf.fonttype"] = 3 if add_fallback_fonts(figure) else 42
        figure.savefig(file, format=format, dpi=dpi, metadata=_UNDATED[format])
    return file.getvalue()
