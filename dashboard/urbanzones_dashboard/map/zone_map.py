"""A map of zones. Their geometry is sent once, so that a new colouring costs only its colours."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import panel as pn
import param
from bokeh import events, models
from bokeh.core.properties import expr
from bokeh.models.annotations import ScaleBar
from bokeh.models.glyphs import Patches
from bokeh.plotting import figure
from panel.viewable import Viewable

from urbanzones.views.colourings import Colouring
from urbanzones.views.colours import ACCENT, INK
from urbanzones_dashboard.map.outlines import Outlines, Paths
from urbanzones_dashboard.markup import OVERLAY, STATIC, Markup

LAND, WATER = "#f1f1ee", "#cbdde8"

_CAMERA = (STATIC / "camera.js").read_text(encoding="utf-8")
_TOOLBAR = """:host {
  position: absolute !important; inset: 10px 10px auto auto !important;
  height: 170px !important; justify-content: center;
  background: white !important; opacity: 1 !important; border-radius: 7px; box-shadow: 0 1px 4px #0004;
}"""
# BokehJS's own arrays break `subarray`, so the slices are taken from a plain view of their memory.
_SLICES = """
const {buffer, byteOffset, length} = flat.data[axis], plain = new Float64Array(buffer, byteOffset, length)
return Array.from(this.data.start, (start, row) => plain.subarray(start, this.data.end[row]))
"""


class ZoneMap(param.Parameterized):
    """`on_pick(rows)` hears of a click or a lasso. Maps that are `linked_to` each other move together."""

    viewport = param.Parameter(None, doc="West, south, east and north, then the size in pixels.")

    def __init__(self, *, linked_to: Self | None = None, legend: bool = True, name: str = "map") -> None:
        super().__init__()
        self.on_pick: Callable[[np.ndarray], None] = lambda rows: None
        self.on_tap: Callable[[float, float], bool] = lambda x, y: False
        """Hears of a click first, and keeps it by returning True."""
        self.outlines: Outlines | None = None
        self._picked = np.empty(0, int)
        self._columns: dict[str, Any] = {}
        self._tile_credit = ""
        self._tiles: dict[str, Any] = {}
        self._colouring: Colouring | None = None
        self._with_legend = legend
        self._overlay = Markup("legend.html", styles=OVERLAY)
        wheel = models.WheelZoomTool(visible=False)
        lasso = models.LassoSelectTool(renderers=[], continuous=False, description="Select zones by lasso")
        lasso.overlay.update(line_color=ACCENT, fill_color=ACCENT, fill_alpha=0.1)
        self.plot: Any = figure(
            name=name,
            x_range=linked_to.plot.x_range if linked_to else models.Range1d(syncable=False),
            y_range=linked_to.plot.y_range if linked_to else models.Range1d(syncable=False),
            x_axis_type=None,
            y_axis_type=None,
            tools=["pan", wheel, lasso, "zoom_in", "zoom_out", "reset"],
            active_scroll=wheel,
            toolbar_inner=True,
            toolbar_location="right",
            reset_policy="event_only",
            sizing_mode="stretch_both",
            min_border=0,
            background_fill_color="white",
            outline_line_color=None,
            lod_threshold=None,
        )
        self.plot.toolbar.update(logo=None, stylesheets=[_TOOLBAR])
        self._add_layers(name)
        self._add_camera()
        self._add_picking()

    def __panel__(self) -> Viewable:
        trim = {"clip-path": "inset(1px 0 0 1px)"}  # Bokeh never clears these pixels of the overlay.
        pane = pn.pane.Bokeh(self.plot, sizing_mode="stretch_both", margin=0, styles=trim)
        return pn.Column(pane, self._overlay, sizing_mode="stretch_both", styles={"position": "relative"})

    def show(self, outlines: Outlines, colouring: Colouring) -> None:
        """Draw `outlines(study)` in the colours of `colour_zones(study, ...)`, sending only what is new."""
        columns = {"colour": colouring.colours.tolist(), "value": colouring.values.tolist()}
        if outlines is self.outlines:
            if new := {name: cells for name, cells in columns.items() if cells != self._columns[name]}:
                self._zones.data.update(new)
        else:
            self._place(outlines)
            self._zones.data = self._slices(np.arange(len(outlines.ids))) | {"id": outlines.ids} | columns
        self._columns, self._colouring = columns, colouring
        self._caption()

    def mark(self, rows: Sequence[int] | np.ndarray, *, alone: bool = False) -> None:
        """Outline these zones and dim the others; or, to show them `alone`, all but hide the others."""
        if self.outlines is None:
            return
        self._picked, none = np.asarray(rows, dtype=int), np.empty(0, int)
        others = np.setdiff1d(np.arange(len(self.outlines.ids)), self._picked)
        marked = none if alone else self._picked, others if len(self._picked) else none
        self._veil.fill_alpha = 0.85 if alone else 0.5
        for source, shown in zip((self._outlined, self._faded), marked, strict=True):
            if not np.array_equal((slices := self._slices(shown))["start"], source.data["start"]):
                source.data = slices

    def zoom_to(self, rows: Sequence[int]) -> None:
        """Move to these zones or, with none, back to the whole city."""
        home = target = list(self._camera.data["home"])
        if self.outlines is not None and len(rows):
            box = self.outlines.shapes.iloc[list(rows)].total_bounds.reshape(2, 2)
            half = np.maximum(box[1] - box[0], 1.5 * np.sqrt(self.outlines.shapes.area.median()))
            target = [*box.mean(axis=0) - half, *box.mean(axis=0) + half]
        self._camera.data = {"home": home, "target": target}

    def use_tiles(self, url: str = "", credit: str = "") -> None:
        """Lay the zones over these tiles or, with none, over the city's own roads and water."""
        self._tile_credit = credit
        if url and url not in self._tiles:
            self._tiles[url] = self.plot.add_tile(models.WMTSTileSource(url=url, max_zoom=19), level="image")
        for address, renderer in self._tiles.items():
            renderer.visible = address == url
        for renderer in self._backdrop.values():
            renderer.visible = not url
        self._caption()

    def tone_down(self, opacity: float) -> None:
        """Let tiles or coloured POIs stand out against the zones."""
        self._fill.glyph.fill_alpha = opacity

    def _add_layers(self, name: str) -> None:
        self._flat = models.ColumnDataSource({"x": np.empty(0), "y": np.empty(0)}, name=f"{name}-geometry")
        xs, ys = (expr(models.CustomJSExpr(args={"flat": self._flat, "axis": a}, code=_SLICES)) for a in "xy")

        def patches(part: str, columns: Sequence[str] = (), **style: Any) -> Any:
            data: dict[str, Any] = {column: [] for column in ("start", "end", *columns)}
            source = models.ColumnDataSource(data, name=f"{name}-{part}")
            return self.plot.add_glyph(source, Patches(xs=xs, ys=ys, line_join="round", **style))

        self._fill = patches(
            "zones", ("id", "colour", "value"), fill_color="colour", line_color="white", line_width=0.5
        )
        # A recolouring repaints one canvas. What stays put lies on the other, the overlay.
        above = {"level": "overlay", "line_color": "white"}
        self._backdrop = {
            "land": self.plot.patches([], [], fill_color=LAND, line_color=None, level="underlay"),
            "water": self.plot.patches([], [], fill_color=WATER, line_color=None, level="overlay"),
            "streets": self.plot.line([], [], line_width=0.5, line_alpha=0.55, **above),
            "main_roads": self.plot.line([], [], line_width=1.2, **above),
        }
        faded = patches("faded", fill_color=LAND, line_color=None)
        self._veil = faded.glyph
        outlined = patches("outlined", fill_color=None, line_color="white", line_width=5)
        outlined.level = "overlay"
        inner = outlined.glyph.clone(line_color=INK, line_width=2)
        self.plot.add_glyph(outlined.data_source, inner, level="overlay")
        self._zones, self._faded, self._outlined = (r.data_source for r in (self._fill, faded, outlined))

    def _add_camera(self) -> None:
        plot, ground = self.plot, models.Range1d(syncable=False, name="ground")
        self._camera = models.ColumnDataSource({"home": [], "target": []})
        resting = models.ColumnDataSource()
        resting.on_change("tags", lambda attr, old, new: setattr(self, "viewport", tuple(new)))
        parts = {"plot": plot, "camera": self._camera, "ground": ground, "viewport": resting}
        camera = models.CustomJS(args=parts, code=_CAMERA)
        for model, name in [
            (plot, "inner_width"), (plot, "inner_height"), (self._camera, "data"),
            (plot.x_range, "start"), (plot.y_range, "start"),
        ]:  # fmt: skip
            model.js_on_change(name, camera)
        plot.js_on_event(events.Reset, camera)
        self._scale_bar = ScaleBar(
            visible=False,
            range=ground,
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
        plot.add_layout(self._scale_bar)

    def _add_picking(self) -> None:
        tip = '<b>@value</b><br><span style="color: #667080">Zone @id</span>'
        hover = models.HoverTool(
            renderers=[self._fill],
            tooltips=tip,
            point_policy="follow_mouse",
            attachment="below",
            visible=False,
        )
        self.plot.add_tools(hover)
        self.plot.on_event(events.Tap, self._tapped)
        self.plot.on_event(events.SelectionGeometry, self._lassoed)

    def _place(self, outlines: Outlines) -> None:
        if self.outlines is None or outlines.backdrop is not self.outlines.backdrop:
            box = outlines.shapes.total_bounds.tolist()
            self._camera.data = {"home": box, "target": box}
            for name, renderer in self._backdrop.items():
                part: Paths = getattr(outlines.backdrop, name)
                filled = isinstance(renderer.glyph, Patches)
                whole = {"xs": [part.x], "ys": [part.y]} if filled else {"x": part.x, "y": part.y}
                renderer.data_source.data = whole
        self.outlines, self._scale_bar.visible = outlines, True
        self.mark([])
        self._flat.data = {"x": outlines.paths.x, "y": outlines.paths.y}

    def _slices(self, rows: np.ndarray) -> dict[str, Any]:
        assert self.outlines is not None
        starts = self.outlines.paths.starts
        return {"start": starts[rows], "end": starts[rows + 1] - 1}

    def _caption(self) -> None:
        credits = [self.outlines.backdrop.credit if self.outlines else "", self._tile_credit]
        legend = self._colouring if self._with_legend else None
        self._overlay.show(legend=legend, credit=" · ".join(filter(None, credits)))

    def _tapped(self, event: Any) -> None:
        if self.outlines is not None and not self.on_tap(event.x, event.y):
            rows = self.outlines.at(event.x, event.y)
            self.on_pick(np.setxor1d(self._picked, rows) if (event.modifiers or {}).get("shift") else rows)

    def _lassoed(self, event: Any) -> None:
        if self.outlines is not None and event.final and len(event.geometry["x"]) > 2:
            self.on_pick(self.outlines.inside(np.column_stack([event.geometry["x"], event.geometry["y"]])))
