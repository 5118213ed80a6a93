"""A quick map of data that is about to be opened, on which a wrong datum or column shows at once."""

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh.models import DataRange1d

from urbanzones import Study
from urbanzones.views.colours import numbered
from urbanzones_dashboard.map.outlines import outlines, poi_positions
from urbanzones_dashboard.map.zone_map import LAND

MOST_POINTS = 8_000
"""How many POIs are drawn at most. It is a round number, not a measured one."""


def preview(study: Study) -> hv.Overlay:
    """The zones' outlines, the main roads, and an even sample of the POIs, coloured by group."""
    shapes, every = outlines(study), slice(None, None, len(study.xy) // MOST_POINTS + 1)
    groups = study.city.pois["group"].cat.codes.to_numpy()[every]
    colours = np.array([numbered(group) for group in range(groups.max() + 1)])[groups]
    zones, roads = (hv.Curve((line.x, line.y)) for line in (shapes.paths, shapes.backdrop.main_roads))
    pois = hv.Points((*poi_positions(study)[every].T, colours), vdims="colour")
    layers = [
        zones.opts(color="#b9bcc2", line_width=0.6),
        roads.opts(color="#80858f", line_width=1),
        pois.opts(color="colour", size=3, line_color=None, alpha=0.85),
    ]
    # Bokeh keeps the two scales equal only on ranges that it fits by itself.
    ranges = {"plot.x_range": DataRange1d(), "plot.y_range": DataRange1d(), "plot.match_aspect": True}
    return hv.Overlay(layers).opts(
        backend_opts=ranges | {"plot.name": "preview"},
        responsive=True,
        xaxis=None,
        yaxis=None,
        toolbar=None,
        bgcolor=LAND,
        border=0,
    )
