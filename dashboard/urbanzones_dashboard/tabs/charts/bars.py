"""A chart of horizontal bars."""

import holoviews as hv
import numpy as np
import pandas as pd

from urbanzones.views.colours import ACCENT, INK
from urbanzones_dashboard.tabs.charts.chart import HOVER, LAYER, TEXT, Chart, if_changed, named_ticks

ROW_HEIGHT = 18
"""The least height of a row in pixels, at which ten rows fit the drawer on a laptop."""
MOST_SHARP_ROWS = 500
"""A longer chart ignores the screen's pixel ratio, because Firefox limits a canvas to 32,767 pixels."""


class Bars(Chart):
    """A bar for each row of a table, from the top down. The `y` of a click rounds to the row's position."""

    @if_changed
    def draw(self, table: pd.DataFrame, *, longest: float, chosen: int | None = None) -> None:
        """Draw the columns `name`, `value`, `colour` and `text`, and `overall`, if any, as a thin bar.

        The longest bar takes the share `longest` of the width. The row at position `chosen` is shaded.
        """
        top, rows = table.filter(["value", "overall"]).max(axis=None), np.arange(len(table))
        width = top / longest
        # The axes are inverted, so x is the row and y is the length.
        table = table.assign(x=rows, y=top + 0.03 * width, x0=rows - 0.5, y0=0.0, x1=rows + 0.5, y1=width)
        table["shade"] = 0.1 * (rows == chosen)
        bands = hv.Rectangles(table, ["x0", "y0", "x1", "y1"], ["shade", "title", "detail"])
        chart = (
            bands.opts(color=ACCENT, alpha="shade", line_color=None, **HOVER)
            * hv.Bars(table, "x", ["value", "colour"]).opts(color="colour", bar_width=0.66, line_color=None)
            * hv.Labels(table, ["x", "y"], "text").opts(text_align="left", **TEXT, **LAYER)
        )
        if "overall" in table:
            chart *= hv.Bars(table, "x", "overall").opts(color=INK, bar_width=0.15, line_color=None)
        self._send(
            chart.opts("Bars", **LAYER), {"plot.hidpi": len(table) <= MOST_SHARP_ROWS}, padding=0,
            invert_axes=True, invert_yaxis=True, xlim=(-0.5, len(table) - 0.5), ylim=(0, width),
            xaxis=None, yticks=named_ticks(table["name"]), min_height=ROW_HEIGHT * len(table),
        )  # fmt: skip
