"""The base class of the charts, and the options that they share."""

import functools
import pickle
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import holoviews as hv
import holoviews.plotting.bokeh
import panel as pn

from urbanzones.views.colours import INK
from urbanzones_dashboard.tabs.parts import STYLESHEET, column

LAYER: dict[str, Any] = {"default_tools": [], "show_legend": False, "framewise": True}
"""The options of every element in a chart."""
HOVER = LAYER | {"hover_tooltips": '<b>@title</b><br><span style="color: #667080">@detail</span>'}
"""The same, with a tooltip of the dimensions `title` and `detail`. Bokeh escapes their values."""
TEXT = {"text_font_size": "11px", "text_color": INK}
_PLOT: Any = {"responsive": True, "toolbar": None, "labelled": [], "show_frame": False, "border": 4}
_MODELS = {
    "plot.output_backend": "canvas",
    "plot.title.text_color": INK,
    "plot.hover.attachment": "vertical",
    "plot.hover.point_policy": "follow_mouse",
    **{f"plot.axis.{part}_line_color": None for part in ("axis", "major_tick", "minor_tick")},
    "plot.axis.major_label_standoff": 0,
} | {f"plot.axis.major_label_{name}": value for name, value in TEXT.items()}


class Chart(pn.viewable.Viewer):
    """A HoloViews plot that is rendered for its first data, and updated in place after that.

    It fills its container, and scrolls if it needs more height. `callback` gets the values of `stream`.
    """

    stream: ClassVar[type[hv.streams.Stream]] = hv.streams.Tap
    _drawn = b""

    def __init__(self, name: str, callback: Callable[..., None] | None = None) -> None:
        super().__init__(name=name)
        self._pipe, events = hv.streams.Pipe(), self.stream(linked=bool(callback))
        self._plot = hv.DynamicMap(lambda data, **_: data, streams=[self._pipe, events])
        look = {"stylesheets": [STYLESHEET], "css_classes": [type(self).__name__.lower()], "margin": 0}
        self._pane = pn.pane.HoloViews(linked_axes=False, sizing_mode="stretch_both", **look)
        self.frame = column(self._pane, padded=False, scrolling=True)
        self.frame.param.update(
            stylesheets=[STYLESHEET], css_classes=[f"{type(self).__name__.lower()}-frame"]
        )
        if callback:
            # Streams and widgets call back without the document's lock. `hold` lets them change the page.
            events.add_subscriber(pn.io.hold()(callback))

    def __panel__(self) -> pn.Column:
        return self.frame

    def _send(self, element: Any, models: dict[str, Any], **options: Any) -> None:
        """Show an element with these options. `models` sets properties of the Bokeh models."""
        models = _MODELS | {"plot.name": self.name} | models
        self._pipe.send(element.opts(backend_opts=models, **_PLOT | options))
        if self._pane.object is None:
            self._pane.object = self._plot


def if_changed(draw: Callable[..., None]) -> Callable[..., None]:
    """Skip a call that repeats a chart's last arguments, because a redraw blocks the page for a moment."""

    @functools.wraps(draw)
    def wrapper(chart: Chart, *args: Any, **kwargs: Any) -> None:
        if (arguments := pickle.dumps((args, kwargs))) != chart._drawn:
            draw(chart, *args, **kwargs)
            chart._drawn = arguments

    return wrapper


def named_ticks(names: Iterable[object]) -> list[tuple[int, str]]:
    """Ticks at 0, 1, 2 and so on. The zero-width space stops Bokeh from reading `$$name$$` as TeX."""
    return [(place, f"\u200b{name}") for place, name in enumerate(names)]
