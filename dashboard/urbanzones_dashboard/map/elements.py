"""What the map's GeoViews layers have in common, and the way to follow their streams."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakMethod

import geoviews.plotting.bokeh  # noqa: F401  It registers the plots of GeoViews' elements.
import holoviews as hv
import panel as pn
from cartopy.crs import GOOGLE_MERCATOR


def layer(kind: type[hv.Element], name: str, data: Any, *, level: str = "overlay", **options: Any) -> Any:
    """Make a layer from data in Web Mercator. Call it on the event loop: HoloViews' options are global.

    Parameters
    ----------
    kind : type
        A GeoViews element, such as `gv.Points`.
    name : str
        The layer's label, and the name of its Bokeh data source.
    data
        Anything that `kind` accepts, or None for an empty layer.
    level : str
        Bokeh's render level. "overlay" lies above the zones on a canvas of its own, which a new colouring
        does not repaint.
    **options
        HoloViews' options for the element.
    """

    def finish(plot: Any, element: hv.Element) -> None:
        skip_projection(plot, element)
        plot.handles["source"].name, plot.handles["glyph_renderer"].level = name, level

    hooks = [finish, *options.pop("hooks", [])]
    element = kind([] if data is None else data, ["x", "y"], crs=GOOGLE_MERCATOR, label=name)
    return element.opts(hooks=hooks, default_tools=[], apply_ranges=False, show_legend=False, **options)


def skip_projection(plot: Any, element: hv.Element | hv.Overlay) -> None:
    """A hook that stops GeoViews from projecting each update from Web Mercator to Web Mercator."""
    plot.geographic = False


def weakly(method: Callable[..., None]) -> Callable[..., None]:
    """Wrap a hook or a subscriber. HoloViews holds them globally, which would keep closed tabs in memory."""
    reference = WeakMethod(method)
    return lambda *args, **values: alive(*args, **values) if (alive := reference()) else None


def subscribe(stream: hv.streams.Stream, method: Callable[..., None]) -> None:
    """Call a method on the next tick, because HoloViews calls subscribers without the document's lock."""
    callback = weakly(method)

    def call(**values: Any) -> None:
        with pn.io.hold():
            callback(**values)

    stream.add_subscriber(lambda **values: pn.state.execute(partial(call, **values), schedule=True))
