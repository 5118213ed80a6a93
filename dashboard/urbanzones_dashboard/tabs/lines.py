"""A line chart that is updated in place."""

from collections.abc import Callable
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import pandas as pd
import panel as pn
from bokeh import events, models
from panel.viewable import Viewable, Viewer

from urbanzones.views.colours import MUTED, RULE
from urbanzones_dashboard.tabs.parts import column, strip

_TIP = '<b>@name</b><br><span style="color: #667080">@x{0,0.[00]}:</span> @y{0,0.[000]}'
_COLUMNS = ["x", "y", "name", "colour", "alpha", "size"]


class Lines(Viewer):
    """A line with dots for each `name`, and an upright rule. `on_pick(x)` hears of a click."""

    def __init__(
        self, name: str, *, on_pick: Callable[[float], None] | None = None, ticks: range | None = None
    ) -> None:
        super().__init__()
        self._name, self._on_pick, self._ticks = name, on_pick, ticks
        self._pipe = hv.streams.Pipe(data={"points": pd.DataFrame(columns=_COLUMNS), "rule": None})
        self._heading, self._limits = strip("chart_heading"), (0.0, 1.0, 0.0, 1.0)
        self._plot: Any = None

    def __panel__(self) -> Viewable:
        chart = hv.DynamicMap(self._layers, streams=[self._pipe])
        styles = {"flex": "1 1 0", "min-width": "0", "min-height": "0"}
        pane = pn.pane.HoloViews(
            chart, linked_axes=False, sizing_mode="stretch_both", margin=(0, 0, 6, 4), styles=styles
        )
        return column(self._heading, pane)

    def draw(
        self,
        points: pd.DataFrame,
        title: str,
        x_title: str,
        *,
        rule: float | None = None,
        span: pd.Series | None = None,
    ) -> None:
        """`points` has `x`, `y`, `name`, `colour`, and optionally `alpha` and `size`. The y axis covers them,
        or else the values of `span`."""
        self._heading.show(title=title, across=x_title)
        self._limits = (*_padded(points["x"], 0.03), *_padded(points["y"] if span is None else span, 0.07))
        defaults = {name: value for name, value in {"alpha": 1.0, "size": 5}.items() if name not in points}
        self._pipe.send({"points": points.assign(**defaults)[_COLUMNS], "rule": rule})

    def _layers(self, data: dict[str, Any]) -> hv.Overlay:
        points = data["points"].astype({"x": float, "y": float, "alpha": float, "size": float})
        lines = [
            {"x": line["x"].to_numpy(), "y": line["y"].to_numpy(), "colour": colour, "alpha": alpha}
            for (_, colour, alpha), line in points.groupby(["name", "colour", "alpha"], sort=False)
        ]
        rule = hv.VLines([] if data["rule"] is None else [data["rule"]])
        layers = [
            rule.opts(color=MUTED, line_width=1, line_dash="dashed"),
            hv.Contours(lines, vdims=["colour", "alpha"]).opts(color="colour", alpha="alpha", line_width=2),
            hv.Points(points, vdims=_COLUMNS[2:]).opts(
                color="colour", alpha="alpha", size="size", tools=["hover"]
            ),
        ]
        options: dict[str, Any] = {
            "responsive": True,
            "show_legend": False,
            "toolbar": None,
            "default_tools": [],
        }
        return hv.Overlay([layer.opts(**options) for layer in layers]).opts(hooks=[self._dress], **options)

    def _dress(self, plot: Any, element: hv.Overlay) -> None:
        figure = plot.state
        if figure is not self._plot:
            self._plot = figure
            self._style(figure)
        figure.axis.axis_label, figure.title.visible = None, False
        figure.ygrid.grid_line_color = "#eceef1"
        for extent, (start, end) in ((figure.x_range, self._limits[:2]), (figure.y_range, self._limits[2:])):
            extent.update(start=start, end=end)

    def _style(self, figure: Any) -> None:
        dots = figure.renderers[-1]
        dots.data_source.name = f"{self._name}-points"
        figure.update(
            name=self._name,
            outline_line_color=None,
            min_border_right=14,
            min_border_left=40,
            min_border_bottom=28,
            min_width=0,
            min_height=0,
        )
        figure.tools = [models.HoverTool(renderers=[dots], tooltips=_TIP, limit=3)]
        for axis in figure.axis:
            axis.update(
                axis_line_color=RULE,
                major_tick_line_color=None,
                minor_tick_line_color=None,
                major_label_text_color=MUTED,
                major_label_standoff=0,
                formatter=models.NumeralTickFormatter(format="0,0.[0000]"),
            )
        figure.xaxis.ticker = list(self._ticks) if self._ticks else models.BasicTicker(min_interval=1)
        figure.yaxis.ticker = figure.ygrid.ticker = models.BasicTicker(desired_num_ticks=4)
        if on_pick := self._on_pick:
            figure.on_event(events.Tap, lambda event: on_pick(event.x))
            figure.stylesheets = [".bk-events { cursor: pointer !important; }"]


def _padded(values: pd.Series, part: float) -> tuple[float, float]:
    low, high = (values.min(), values.max()) if values.notna().any() else (0, 1)
    margin = part * (high - low) or 0.5
    return float(low - margin), float(high + margin)
