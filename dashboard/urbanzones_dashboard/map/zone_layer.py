"""The adapter that draws the zones. It sends their geometry once, so a new colouring costs only its colours.

A `gv.Polygons` layer sends two arrays for each zone, and sends them again for each colouring and selection.
Here all vertices travel as two arrays, and a zone is a slice of them.
"""

from typing import Any
from weakref import WeakSet

import numpy as np
import panel as pn
from bokeh import models
from bokeh.core.properties import expr
from bokeh.models.glyphs import Patches
from bokeh.models.renderers.glyph_renderer import GlyphRenderer

from urbanzones.views.colourings import Colouring
from urbanzones.views.colours import INK, MUTED
from urbanzones_dashboard.map.outlines import Outlines
from urbanzones_dashboard.markup import STATIC
from urbanzones_dashboard.wording import tr

LAND = "#f1f1ee"
STRIPES = {"hatch_pattern": "/", "hatch_scale": 12, "hatch_weight": 2}
"""Bokeh draws two lines in each tile, so they cover about a third of a zone, and its main class leads."""

_PAUSE_HOVER = (STATIC / "pause_hover.js").read_text(encoding="utf-8")
# `subarray` fails on BokehJS's own array classes, so the slices come from a plain view of their memory.
_SLICES = """
const {buffer, byteOffset, length} = geometry.data[axis], plain = new Float64Array(buffer, byteOffset, length)
return Array.from(this.data.start, (start, row) => plain.subarray(start, this.data.end[row]))
"""


class Columns:
    """A table that is copied to each place where the map is displayed. Only changed columns are sent."""

    def __init__(self, name: str, *columns: str) -> None:
        self.name = name
        self.data: dict[str, Any] = {column: [] for column in columns}
        self._sources: WeakSet[models.ColumnDataSource] = WeakSet()

    def source(self) -> models.ColumnDataSource:
        """Make a Bokeh data source that follows the table."""
        self._sources.add(source := models.ColumnDataSource(dict(self.data), name=self.name))
        return source

    def update(self, **columns: Any) -> None:
        if new := {name: new for name, new in columns.items() if not np.array_equal(new, self.data[name])}:
            self.data |= new
            with pn.io.hold():  # The caller may be a widget, which does not have the document's lock.
                for source in self._sources:
                    source.data.update(new)


class Stripes:
    """The stripes of mixed zones, with a glyph for each colour.

    If a glyph's stripes have a column of colours, Bokeh makes a canvas for each zone. That takes seconds.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._looks: dict[tuple[str, float], Columns] = {}
        self._figures: WeakSet[Any] = WeakSet()

    def add_to(self, figure: Any) -> None:
        """Add the glyphs to a figure that has the zones."""
        self._figures.add(figure)
        for look in self._looks:
            self._add(figure, *look)

    @pn.io.hold()
    def show(self, colours: np.ndarray, starts: np.ndarray, opacity: float) -> None:
        """Stripe each zone in its colour, unless that is ""."""
        for colour in np.unique(colours[colours != ""]).tolist():
            if (colour, opacity) not in self._looks:
                self._looks[colour, opacity] = Columns(f"{self._name}-striped-{colour}", "start", "end")
                for figure in self._figures:
                    self._add(figure, colour, opacity)
        for (colour, alpha), columns in self._looks.items():
            rows = np.flatnonzero((colours == colour) & (alpha == opacity))
            columns.update(start=starts[rows], end=starts[rows + 1] - 1)

    def _add(self, figure: Any, colour: str, opacity: float) -> None:
        zones = figure.select_one({"name": f"{self._name}-fill"})
        glyph = zones.glyph.clone(
            fill_color=None, fill_alpha=0, hatch_color=colour, hatch_alpha=opacity, **STRIPES
        )
        renderer = GlyphRenderer(data_source=self._looks[colour, opacity].source(), glyph=glyph)
        figure.renderers.insert(figure.renderers.index(zones) + 1, renderer)


class ZoneLayer:
    """The coloured zones, a veil over those that are not selected, and an outline around those that are."""

    def __init__(self, name: str) -> None:
        self.outlines: Outlines | None = None
        self.marked = np.empty(0, int)
        self._starts, self._opacity = np.zeros(1, np.int32), 1.0
        self._geometry = Columns(f"{name}-geometry", "x", "y")
        self._zones = Columns(f"{name}-zones", "start", "end", "alpha", "id", "colour", "value")
        self._name, self._stripes, self._stripe_colours = name, Stripes(name), np.empty(0, str)
        self._faded = Columns(f"{name}-faded", "start", "end", "alpha")
        self._outlined = Columns(f"{name}-outlined", "start", "end", "alpha")

    def add_to(self, figure: Any) -> None:
        """Add the layer's glyphs and its tooltip to a Bokeh figure."""
        geometry, outlined = self._geometry.source(), self._outlined.source()
        xs, ys = (models.CustomJSExpr(args={"geometry": geometry, "axis": a}, code=_SLICES) for a in "xy")

        def add(source: models.ColumnDataSource, level: str, **style: Any) -> Any:
            glyph = Patches(xs=expr(xs), ys=expr(ys), line_join="round", fill_alpha="alpha", **style)
            return figure.add_glyph(source, glyph, level=level)

        zones = add(self._zones.source(), "glyph", fill_color="colour", line_color="white", line_width=0.5)
        zones.name = f"{self._name}-fill"
        self._stripes.add_to(figure)
        add(self._faded.source(), "glyph", fill_color=LAND, line_color=None)
        add(outlined, "overlay", fill_color=None, line_color="white", line_width=5)
        add(outlined, "overlay", fill_color=None, line_color=INK, line_width=2)
        tooltip = f'<b>@value</b><br><span style="color: {MUTED}">{tr("Zone {id}", id="@{id}")}</span>'
        hover = models.HoverTool(renderers=[zones], tooltips=tooltip, attachment="below", visible=False)
        hover.point_policy = "follow_mouse"
        figure.add_tools(hover)
        pause = models.CustomJS(args={"plot": figure, "hover": hover}, code=_PAUSE_HOVER)
        zones.data_source.js_on_change("data", pause)

    def show(self, outlines: Outlines, colouring: Colouring) -> None:
        columns = {"colour": colouring.colours.tolist(), "value": colouring.values.tolist()}
        if outlines is not self.outlines:
            self.mark(np.empty(0, int))
            self.outlines, self._starts = outlines, outlines.paths.starts
            self._geometry.update(x=outlines.paths.x, y=outlines.paths.y)
            columns |= self._slices(np.arange(len(outlines.ids)), self._opacity) | {"id": outlines.ids}
        self._zones.update(**columns)
        self._stripe_colours = np.empty(0, str) if colouring.stripes is None else colouring.stripes
        self._stripes.show(self._stripe_colours, self._starts, self._opacity)

    def mark(self, rows: np.ndarray, *, alone: bool = False) -> None:
        self.marked = rows
        others = np.setdiff1d(np.arange(len(self._starts) - 1), rows) if len(rows) else rows
        self._faded.update(**self._slices(others, 0.85 if alone else 0.5))
        self._outlined.update(**self._slices(rows[:0] if alone else rows, 1))

    def set_opacity(self, opacity: float) -> None:
        """Make the zones translucent, so that tiles or coloured POIs stand out."""
        self._opacity = opacity
        self._zones.update(alpha=np.full(len(self._zones.data["start"]), opacity, np.float32))
        self._stripes.show(self._stripe_colours, self._starts, opacity)

    def _slices(self, rows: np.ndarray, opacity: float) -> dict[str, Any]:
        alpha = np.full(len(rows), opacity, np.float32)
        return {"start": self._starts[rows], "end": self._starts[rows + 1] - 1, "alpha": alpha}
