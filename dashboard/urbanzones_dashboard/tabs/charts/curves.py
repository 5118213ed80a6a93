"""A line chart."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import pandas as pd
from bokeh.models import BasicTicker, NumeralTickFormatter

from urbanzones.views.colours import INK, MUTED
from urbanzones_dashboard.tabs.charts.chart import HOVER, LAYER, Chart

_MODELS = {
    "plot.min_border_right": 14,
    "plot.min_border_bottom": 26,
    "plot.title.text_color": INK,
    "plot.axis.major_label_text_color": MUTED,
}


class Curves(Chart):
    """A curve with dots for each `name` in a table."""

    def draw(self, points: pd.DataFrame, rule: float | None = None, **options: Any) -> None:
        """Draw `x`, `y`, `size`, `colour` and `alpha`, if any, with a dashed vertical line at `rule`."""
        detail = [f"{x:,g}: {y:,.{0 if abs(y) >= 1000 else 3}f}" for x, y in points[["x", "y"]].to_numpy()]
        points = points.assign(title=points["name"], detail=detail, alpha=points.get("alpha", 1.0))
        curves = {
            number: hv.Curve((line["x"], line["y"])).opts(color=colour, alpha=alpha, line_width=2, **LAYER)
            for number, ((_, colour, alpha), line) in enumerate(points.groupby(["name", "colour", "alpha"]))
        }
        dots = hv.Points(points, ["x", "y"], ["colour", "alpha", "size", "title", "detail"])
        dashes = hv.VLines([] if rule is None else [rule])
        defaults = {"xticks": BasicTicker(min_interval=1), "ylim": padded(points["y"], 0.08)}
        self._send(
            dashes.opts(color=MUTED, line_width=1, line_dash="dashed", **LAYER)
            * hv.NdOverlay(curves).opts(legend_limit=0, show_legend=False)  # Drawn as one glyph.
            * dots.opts(color="colour", alpha="alpha", size="size", **HOVER),
            _MODELS, xlim=padded(points["x"], 0.04), fontsize={"title": "12px"},
            yticks=4, yformatter=NumeralTickFormatter(format="0,0.[0000]"),
            show_grid=True, gridstyle={"xgrid_line_color": None, "ygrid_line_color": "#eceef1"},
            **defaults | options,
        )  # fmt: skip


def padded(values: Sequence[float] | pd.Series, share: float) -> tuple[float, float]:
    """The range of some values, widened by a share of it at each end."""
    low, high = pd.Series(values, dtype=float).agg(["min", "max"]).fillna(0)
    margin = share * (high - low) or 0.5
    return low - margin, high + margin
