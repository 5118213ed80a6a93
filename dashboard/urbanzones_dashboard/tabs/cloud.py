"""A cloud of points, flat or turning in 3-D, with names where they fit."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh import events, models
from bokeh.plotting import figure
from panel.viewable import Viewable, Viewer

from urbanzones.views.colours import ACCENT, INK, RULE
from urbanzones_dashboard.markup import STATIC

_SCRIPT = (STATIC / "cloud.js").read_text(encoding="utf-8")
_TIP = '<b>@title</b><br><span style="color: #667080">@detail · @pois{0,0} POIs</span>'
_PLACE = ("x0", "y0", "z0")


class Cloud(Viewer):
    """`on_pick(rows)` hears of a click or a lasso. The browser turns the cloud and places the names."""

    def __init__(self, on_pick: Callable[[list[int]], None]) -> None:
        super().__init__()
        self._on_pick = on_pick
        self._marked: list[int] = []
        self._place = np.empty((0, 3))
        columns = ("x", "y", *_PLACE, "size", "colour", "label", "title", "detail", "pois")
        self._points = models.ColumnDataSource({column: [] for column in columns}, name="cloud-points")
        self._lasso = models.LassoSelectTool(continuous=False)
        self._lasso.overlay.update(line_color=ACCENT, fill_color=ACCENT, fill_alpha=0.1)
        self._plot = plot = figure(
            name="cloud",
            x_range=models.Range1d(start=-1, end=1, syncable=False),
            y_range=models.Range1d(start=-1, end=1, syncable=False),
            x_axis_type=None,
            y_axis_type=None,
            tools=["pan", self._lasso, "wheel_zoom", "reset"],
            active_scroll="wheel_zoom",
            toolbar_inner=True,
            reset_policy="event_only",
            sizing_mode="stretch_both",
            min_border=0,
            outline_line_color=None,
            lod_threshold=None,
        )
        plot.toolbar.logo = None
        self._add_layers()
        self._points.selected.on_change("indices", self._selected)

    def __panel__(self) -> Viewable:
        return pn.pane.Bokeh(self._plot, sizing_mode="stretch_both", margin=0)

    def draw(self, points: pd.DataFrame) -> None:
        """`points` has x, y and maybe z, with `size`, `colour`, `label`, `title`, `detail` and `pois`."""
        place = points.reindex(columns=list("xyz"), fill_value=0.0).to_numpy()
        looks = {
            name: points[name].tolist() for name in ("size", "colour", "label", "title", "detail", "pois")
        }
        if np.array_equal(place, self._place):
            self._points.data.update(looks)
            return
        self._place = place
        self.mark([])
        self._plot.toolbar.active_drag = None if "z" in points else self._lasso
        axes = {
            name: axis.copy()
            for name, axis in zip(("x", "y", *_PLACE), [*place.T[:2], *place.T], strict=True)
        }
        self._points.data = axes | looks

    def mark(self, rows: Sequence[int] | np.ndarray) -> None:
        """Fade all but these rows, and name them first."""
        self._marked = [int(row) for row in rows]
        self._points.selected.indices = self._marked

    def _add_layers(self) -> None:
        plot = self._plot
        box = models.ColumnDataSource({"x0": [], "y0": [], "x1": [], "y1": []}, syncable=False)
        names = models.ColumnDataSource({"x": [], "y": [], "text": []}, syncable=False, name="cloud-names")
        plot.segment("x0", "y0", "x1", "y1", source=box, color=RULE)
        dots = plot.scatter(
            "x", "y", size="size", fill_color="colour", source=self._points,
            line_color="white", line_width=0.5, fill_alpha=0.9, nonselection_alpha=0.18,
        )  # fmt: skip
        style: dict[str, Any] = {"text_font_size": "11px", "text_color": INK, "text_align": "center"}
        style |= {"background_fill_color": "#ffffffc8", "border_radius": 3, "y_offset": -6}
        plot.text("x", "y", "text", source=names, **style)
        plot.add_tools(models.HoverTool(renderers=[dots], tooltips=_TIP, limit=1, visible=False))
        self._lasso.renderers = [dots]
        plot.add_tools(models.TapTool(renderers=[dots], visible=False))
        script = models.CustomJS(
            args={"plot": plot, "points": self._points, "box": box, "names": names}, code=_SCRIPT
        )
        for model, name in [
            (plot, "inner_width"), (plot, "inner_height"), (plot.x_range, "start"), (plot.y_range, "start"),
            (self._points, "data"), (self._points.selected, "indices"),
        ]:  # fmt: skip
            model.js_on_change(name, script)
        for event in (events.PanStart, events.Pan, events.Reset):
            plot.js_on_event(event, script)

    def _selected(self, attribute: str, old: list[int], new: list[int]) -> None:
        if list(new) != self._marked and list(new) == list(self._points.selected.indices):
            self._marked = list(new)
            self._on_pick(sorted(new))
