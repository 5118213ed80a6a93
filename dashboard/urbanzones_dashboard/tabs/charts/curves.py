"""A line chart."""

from typing import Any

import holoviews as hv
import pandas as pd
from bokeh.models import BasicTicker, NumeralTickFormatter

from urbanzones.views.colours import MUTED
from urbanzones_dashboard.tabs.charts.chart import HOVER, LAYER, Chart, if_changed


class Curves(Chart):
    """A curve with dots for each `name` in a table."""

    @if_changed
    def draw(self, points: pd.DataFrame, rule: float | None = None, **options: Any) -> None:
        """Draw `x`, `y`, `size`, `colour` and `alpha`, if any, with a dashed vertical line at `rule`."""
        detail = [f"{x:,g}: {y:,.{0 if abs(y) >= 1000 else 3}f}" for x, y in points[["x", "y"]].to_numpy()]
        points = points.assign(title=points["name"], detail=detail, alpha=points.get("alpha", 1.0))
        # With no legend, an NdOverlay is drawn as one glyph, however many curves it has.
        curves = {
            number: hv.Curve((line["x"], line["y"])).opts(color=colour, alpha=alpha, line_width=2, **LAYER)
            for number, ((_, colour, alpha), line) in enumerate(points.groupby(["name", "colour", "alpha"]))
        }
        dots = hv.Points(points, ["x", "y"], ["colour", "alpha", "size", "title", "detail"])
        dashes = hv.VLines([] if rule is None else [rule])
        self._send(
            dashes.opts(color=MUTED, line_width=1, line_dash="dashed", **LAYER)
            * hv.NdOverlay(curves or [(0, hv.Curve([]))]).opts(legend_limit=0, show_legend=False)
            * dots.opts(color="colour", alpha="alpha", size="size", **HOVER),
            {"plot.min_border_right": 14, "plot.axis.major_label_text_color": MUTED},
            padding=(0.04, 0.08), yformatter=NumeralTickFormatter(format="0,0.[0000]"),
            show_grid=True, gridstyle={"xgrid_line_color": None, "ygrid_line_color": "#eceef1"},
            **{"xticks": BasicTicker(min_interval=1), "yticks": 4} | options, fontsize={"title": "12px"},
        )  # fmt: skip
