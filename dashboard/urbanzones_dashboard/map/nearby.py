"""What the two distances mean on the ground: a zone's POI groups, and a POI's neighbours along the roads."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from bokeh import models
from panel.viewable import Viewable

from urbanzones import Study
from urbanzones.cache import cached
from urbanzones.space.cooccurrence import neighbours
from urbanzones.views.colours import INK
from urbanzones_dashboard.map.outlines import paths, poi_positions
from urbanzones_dashboard.map.zone_map import ZoneMap
from urbanzones_dashboard.markup import OVERLAY, Markup
from urbanzones_dashboard.state.store import Snapshot, Store
from urbanzones_dashboard.view import Layer

HULL_MARGIN = 12
MOST_DRAWN = 3000
NEIGHBOUR = "#00e5ff"


@cached(keep=8)
def neighbours_of(study: Study, poi: int) -> np.ndarray:
    """The rows of the POIs that co-occur with this one."""
    if study.city.roads is not None:
        return neighbours(study.network, study.snapped, poi, study.network_distance)[0]
    near = np.flatnonzero(np.hypot(*(study.xy - study.xy[poi]).T) <= study.network_distance)
    return near[near != poi]


class NearbyLayer(Layer):
    follows = ("zones", "poi")

    def __init__(self, store: Store, zone_map: ZoneMap) -> None:
        super().__init__(store)
        self._map = zone_map

    def build(self) -> Viewable:
        plot, above = self._map.plot, {"level": "overlay", "line_color": INK}
        names = ("groups", "neighbours", "poi")
        self._sources = {name: models.ColumnDataSource({"x": [], "y": []}, name=name) for name in names}
        groups, near, poi = self._sources.values()
        plot.line("x", "y", source=groups, line_color="white", line_width=1.5, level="overlay")
        plot.line("x", "y", source=groups, line_dash=[4, 4], line_width=1.5, **above)
        plot.scatter("x", "y", source=near, size=8, fill_color=NEIGHBOUR, **above)
        plot.scatter(
            "x", "y", source=poi, size=18, marker="star", fill_color="white", line_width=1.5, **above
        )
        self._caption = Markup("nearby.html", styles=OVERLAY)
        return self._caption

    def prepare(self, snapshot: Snapshot) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        study, drawn, facts = snapshot.study, dict.fromkeys(self._sources, np.empty((0, 2))), {}
        if snapshot.poi is not None:
            near, positions = neighbours_of(study, snapshot.poi), poi_positions(study)
            drawn |= {"neighbours": positions[near[:MOST_DRAWN]], "poi": positions[[snapshot.poi]]}
            facts = {"neighbours": len(near), "colour": NEIGHBOUR, "roads": study.city.roads is not None}
        elif len(snapshot.zones) == 1 and len(rows := np.flatnonzero(study.zone_of == snapshot.zones[0])):
            rows = rows[np.argsort(study.groups[rows])]
            groups = pd.factorize(study.groups[rows])[0]
            hulls = shapely.convex_hull(shapely.multipoints(poi_positions(study)[rows], indices=groups))
            rings = paths(shapely.buffer(hulls[:MOST_DRAWN], HULL_MARGIN, quad_segs=3))
            drawn["groups"], facts = np.column_stack([rings.x, rings.y]), {"groups": len(hulls)}
        return drawn, facts | {"reach": study.network_distance, "threshold": study.distance_threshold}

    def draw(self, prepared: tuple[dict[str, np.ndarray], dict[str, Any]]) -> None:
        drawn, facts = prepared
        for name, source in self._sources.items():
            if len(drawn[name]) or len(source.data["x"]):
                source.data = dict(zip("xy", drawn[name].T.copy(), strict=True))
        self._caption.show(**facts)
