"""A quick map of data that is about to be opened, on which a wrong datum or column shows at once."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.plotting import figure

from urbanzones import Study
from urbanzones.views.colours import numbered
from urbanzones_dashboard.map.outlines import outlines, poi_positions
from urbanzones_dashboard.map.zone_map import LAND

MOST_POINTS = 8_000


def preview_layers(study: Study) -> list[dict[str, Any]]:
    """Zone outlines, main roads, and an even sample of the POIs by group."""
    shapes, every = outlines(study), slice(None, None, len(study.xy) // MOST_POINTS + 1)
    x, y = poi_positions(study)[every].T.copy()
    groups = study.city.pois["group"].cat.codes.to_numpy()[every]
    colours = np.array([numbered(group) for group in range(groups.max() + 1)])[groups].tolist()
    lines = shapes.paths, shapes.backdrop.main_roads
    return [*({"x": line.x, "y": line.y} for line in lines), {"x": x, "y": y, "colour": colours}]


def preview_map(layers: list[dict[str, Any]]) -> pn.pane.Bokeh:
    zones, roads, pois = layers
    plot = figure(
        name="preview",
        match_aspect=True,
        x_axis_type=None,
        y_axis_type=None,
        tools="pan,wheel_zoom",
        active_scroll="wheel_zoom",
        toolbar_location=None,
        background_fill_color=LAND,
        min_border=0,
        sizing_mode="stretch_both",
    )
    plot.line("x", "y", source=zones, color="#b9bcc2", line_width=0.6)
    plot.line("x", "y", source=roads, color="#80858f", line_width=1)
    plot.scatter("x", "y", source=pois, color="colour", size=3, line_color=None, alpha=0.85)
    return pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0)
