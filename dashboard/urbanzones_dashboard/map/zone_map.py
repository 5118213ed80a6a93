"""A map of zones: a HoloViews overlay of GeoViews layers, which reports clicks, the lasso and the view."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import geoviews as gv
import holoviews as hv
import numpy as np
import panel as pn
import param
from bokeh import events, models
from bokeh.models.annotations import ScaleBar
from panel.viewable import Viewable
from rich.cells import cell_len

from urbanzones.messages import Message
from urbanzones.views.colourings import Colouring, Swatch
from urbanzones.views.colours import ACCENT, INK
from urbanzones_dashboard.library_words import describe_tools
from urbanzones_dashboard.map.basemap import Tiles
from urbanzones_dashboard.map.elements import layer, skip_projection, subscribe, weakly
from urbanzones_dashboard.map.outlines import Backdrop, Outlines
from urbanzones_dashboard.map.zone_layer import LAND, Columns, ZoneLayer
from urbanzones_dashboard.markup import OVERLAY, STATIC, Markup
from urbanzones_dashboard.wording import tr

WATER = "#cbdde8"
LEGEND_LETTERS = 21
"""The length at which a label in the legend takes another line. Chosen by trial."""
STAGE = {"position": "relative"}
"""The styles of a layout over which legends and captions are placed."""
TILES_FAILED = Message(
    "The basemap’s tiles did not load. Check the connection, and the key or address if any."
)

_TILE_CHECK = (STATIC / "tile_check.js").read_text(encoding="utf-8")
_CAMERA = (STATIC / "camera.js").read_text(encoding="utf-8")
_TOOLBAR = """:host {
  position: absolute !important; inset: 10px 10px auto auto !important;
  height: 170px !important; justify-content: center;
  background: white !important; opacity: 1 !important; border-radius: 7px; box-shadow: 0 1px 4px #0004;
}"""


class ZoneMap(param.Parameterized):
    """Zones over a basemap, with a legend and a scale bar.

    Parameters
    ----------
    linked_to : ZoneMap, optional
        A map earlier on the page. The two pan and zoom together.
    legend : bool
        Whether to show the colouring's legend.
    name : str
        The name of the Bokeh figure, and the prefix of the names of the zones' data sources.
    """

    viewport = param.Parameter(None, doc="The x range, the y range, and the width and height in pixels.")

    def __init__(self, *, linked_to: Self | None = None, legend: bool = True, name: str = "map") -> None:
        super().__init__(name=name)
        self.on_pick: Callable[[np.ndarray], None] = lambda rows: None
        """Called with the rows of the zones that the user clicked or lassoed."""
        self.on_tap: Callable[[float, float], bool] = lambda x, y: False
        """Called first on a click without Shift. If it returns True, the click picks no zone."""
        self._shift_dragged = False
        self._linked_to, self._with_legend = linked_to, legend
        self._ranges: dict[str, models.Range1d] = {}
        self._colouring: Colouring | None = None
        self._tile_urls = Columns(f"{name}-tiles", "url")
        self._failed_urls: set[str] = set()
        self.zones = ZoneLayer(name)
        self._camera = Columns(f"{name}-camera", "home", "target", "move")
        self._legend_size = Columns(f"{name}-legend", "lines")
        self._legend = Markup("legend.html", styles=OVERLAY)
        self._layers: list[hv.DynamicMap | hv.Element] = []
        self._basemap = self.add_layers(_basemap, (None, Tiles()))
        # This empty element holds the zones' place in the overlay, and is the source of the streams.
        zones = layer(gv.Points, "zones", [], hooks=[weakly(self._set_up)])
        self._layers.append(zones)
        self._extent, self._size = hv.streams.RangeXY(source=zones), hv.streams.PlotSize(source=zones)
        subscribe(self._extent, self._moved)

    def __panel__(self) -> Viewable:
        return pn.Column(self._pane, self._legend, sizing_mode="stretch_both", styles=STAGE)

    def add_layers(self, draw: Callable[[Any], hv.Overlay], data: Any) -> hv.streams.Pipe:
        """Add the layers `draw(data)` before the map is displayed. Send new data to the returned stream."""
        pipe = hv.streams.Pipe(data=data)
        self._layers.append(hv.DynamicMap(lambda data: draw(data), streams=[pipe], cache_size=1))
        return pipe

    def show(self, outlines: Outlines, colouring: Colouring) -> None:
        """Draw `outlines(study)` in the colours of `colour_zones(study, ...)`, sending only what is new."""
        if outlines.backdrop is not self._basemap.data[0]:
            self._basemap.send((outlines.backdrop, self._basemap.data[1]))
            self._move(home=outlines.shapes.total_bounds, target=outlines.shapes.total_bounds)
        self.zones.show(outlines, colouring)
        self._colouring = colouring
        self._legend_size.update(lines=[_legend_lines(colouring.swatches)])
        self._show_legend()

    def mark(self, rows: Sequence[int] | np.ndarray, *, alone: bool = False) -> None:
        """Outline these zones and dim the others. With `alone`, fade the others almost completely."""
        if self.zones.outlines is not None:
            self.zones.mark(np.asarray(rows, dtype=int), alone=alone)
            pn.io.push_notebook(self._pane)

    def zoom_to(self, rows: Sequence[int]) -> None:
        """Move to these zones, or to the whole city if there are none."""
        target = None
        if (drawn := self.zones.outlines) and len(rows):
            box = drawn.shapes.iloc[list(rows)].total_bounds.reshape(2, 2)
            half = np.maximum(box[1] - box[0], 1.5 * np.sqrt(drawn.shapes.area.median()))
            target = np.append(box.mean(axis=0) - half, box.mean(axis=0) + half)
        self.move_to(target)

    def move_to(self, box: np.ndarray | None) -> None:
        """Move to a box in Web Mercator, or with None to the whole city."""
        self._move(target=self._camera.data["home"] if box is None else box)

    def use_tiles(self, tiles: Tiles) -> None:
        """Draw the zones over these tiles."""
        city, before = self._basemap.data
        if tiles != before:
            self._basemap.send((city, tiles))
            self._tile_urls.update(url=list(tiles.urls))
            self._show_legend()

    @cached_property
    def _pane(self) -> pn.pane.HoloViews:
        overlay = hv.Overlay(self._layers).collate()
        overlay.opts(hooks=[skip_projection], responsive=True, active_tools=["pan"], show_legend=False)
        overlay.opts(xaxis=None, yaxis=None, border=0, show_title=False, show_frame=False)
        trim = {"clip-path": "inset(1px 0 0 1px)"}  # Bokeh never clears these pixels of its upper canvas.
        return pn.pane.HoloViews(overlay, linked_axes=False, margin=0, styles=trim)

    def _set_up(self, plot: Any, element: hv.Element) -> None:
        """A hook that gives a new Bokeh figure its zones, tools and scripts."""
        if plot.drawn:
            return
        figure, wheel = plot.state, models.WheelZoomTool(visible=False)
        lasso = models.LassoSelectTool(
            renderers=[], continuous=False, description=tr("Select zones by lasso")
        )
        lasso.overlay.update(line_color=ACCENT, fill_color=ACCENT, fill_alpha=0.1)
        figure.add_tools("pan", wheel, lasso, "zoom_in", "zoom_out", "reset")
        figure.toolbar.update(logo=None, stylesheets=[_TOOLBAR], active_scroll=wheel)
        describe_tools(figure)
        ranges = {name: getattr(figure, name) for name in ("x_range", "y_range")}
        self._ranges = self._linked_to._ranges if self._linked_to else ranges
        for extent in ranges.values():
            extent.syncable = False  # The server needs only the place where the map comes to rest.
        figure.update(name=self.name, toolbar_inner=True, reset_policy="event_only", **self._ranges)
        figure.update(output_backend="canvas", lod_threshold=None)
        self.zones.add_to(figure)
        _add_camera(figure, self._camera.source(), self._legend_size.source() if self._with_legend else None)
        # HoloViews' streams wait before they report. A key could then overtake the click before it, and
        # label the zone that was selected earlier.
        clicked, dragged, lassoed = weakly(self._clicked), weakly(self._drag_started), weakly(self._lassoed)
        figure.on_event(events.Tap, lambda event: clicked(event.x, event.y, event.modifiers["shift"]))
        figure.on_event(events.PanStart, lambda event: dragged(event.modifiers["shift"]))
        figure.on_event(events.SelectionGeometry, lambda event: event.final and lassoed(event.geometry))
        status, checked = self._tile_urls.source(), weakly(self._tiles_checked)
        status.on_change("tags", lambda attr, old, new: checked(new))
        check = models.CustomJS(args={"plot": figure, "status": status}, code=_TILE_CHECK)
        status.js_on_change("data", check)
        figure.js_on_event(events.RangesUpdate, check)

    def _move(self, **boxes: np.ndarray) -> None:
        """Send the camera a target. The random `move` makes it return to a target that it has had before."""
        self._camera.update(**boxes, move=np.random.default_rng().random(len(boxes["target"])))
        pn.io.push_notebook(self._pane)

    def _show_legend(self) -> None:
        city, tiles = self._basemap.data
        credits = [(city.credit, "")] if city and city.credit else []
        self._legend.show(
            legend=self._with_legend and self._colouring,
            credits=[*credits, *tiles.credits],
            notice=TILES_FAILED if self._failed_urls.intersection(tiles.urls) else tiles.notice,
        )

    def _tiles_checked(self, failed_urls: list[str]) -> None:
        self._failed_urls = set(failed_urls)
        self._show_legend()

    @pn.io.hold()
    def _clicked(self, x: float, y: float, shift: bool) -> None:
        if self.zones.outlines is not None and (shift or not self.on_tap(x, y)):
            rows = self.zones.outlines.at(x, y)
            self.on_pick(np.setxor1d(self.zones.marked, rows) if shift else rows)

    def _drag_started(self, shift: bool) -> None:
        self._shift_dragged = shift  # The lasso's own event does not say which keys were held.

    @pn.io.hold()
    def _lassoed(self, ring: dict[str, Any]) -> None:
        if self.zones.outlines is not None and len(ring["x"]) > 2:
            rows = self.zones.outlines.inside(np.column_stack([ring["x"], ring["y"]]))
            self.on_pick(np.union1d(self.zones.marked, rows) if self._shift_dragged else rows)

    def _moved(self, x_range: tuple[float, float], y_range: tuple[float, float]) -> None:
        if self._size.width:
            self.viewport = x_range, y_range, self._size.width, self._size.height


def _legend_lines(swatches: Sequence[Swatch]) -> int:
    """About how many lines of text these entries of a legend take."""
    return sum(
        1 + cell_len(str(each.label)) // LEGEND_LETTERS + _legend_lines(each.subtypes) for each in swatches
    )


def _basemap(data: tuple[Backdrop | None, Tiles]) -> hv.Overlay:
    """Make the layers of the tiles, or else those of the city's own land, water and roads."""
    city, tiles = data
    land, water = (city.land, city.water) if city and not tiles.urls else ([], [])
    streets, main = ([city.streets.xy], [city.main_roads.xy]) if city and not tiles.urls else ([], [])
    layers = [
        layer(gv.Polygons, "land", land, level="underlay", color=LAND, line_color=None),
        layer(gv.Polygons, "water", water, color=WATER, line_color=None),
        layer(gv.Path, "streets", streets, color="white", line_width=0.5, alpha=0.55),
        layer(gv.Path, "main-roads", main, color="white", line_width=1.2),
    ]
    for number, url in enumerate(tiles.urls):
        name = f"tiles-{number}-to-{tiles.max_zoom}"  # Bokeh cannot change the zoom levels of a layer.
        layers.append(layer(gv.WMTS, name, url, level="image", max_zoom=tiles.max_zoom, hooks=[_uncredited]))
    return hv.Overlay(layers)


def _uncredited(plot: Any, element: gv.WMTS) -> None:
    """A hook that drops the credit that GeoViews guesses from the URL. The legend shows the right one."""
    plot.handles["glyph"].attribution = ""


def _add_camera(figure: Any, camera: models.ColumnDataSource, legend: models.ColumnDataSource | None) -> None:
    """Add the script that moves the map in the browser, and the scale bar that it keeps true."""
    scale_bar = ScaleBar(
        range=models.Range1d(syncable=False, name="ground"),
        visible=False,
        syncable=False,
        unit="m",
        location="bottom_left",
        level="overlay",
        bar_length=0.14,
        bar_line_color=INK,
        label_location="right",
        label_text_color=INK,
        label_text_font_size="11px",
        padding=6,
        background_fill_alpha=0.8,
        border_line_color=None,
    )
    figure.add_layout(scale_bar)
    args = {"plot": figure, "camera": camera, "scale_bar": scale_bar, "legend": legend}
    script = models.CustomJS(args=args, code=_CAMERA)
    for source in filter(None, (camera, legend)):
        source.js_on_change("data", script)
    figure.js_on_event(events.Reset, script)
    figure.js_on_event(events.RangesUpdate, script)
    for size, extent in (("inner_width", figure.x_range), ("inner_height", figure.y_range)):
        figure.js_on_change(size, script)
        extent.js_on_change("start", script)
