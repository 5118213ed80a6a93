"""What lies around a point or a zone: roads of each kind, the nearest POIs, and other zones."""

from collections.abc import Iterable
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely

from urbanzones.city import coordinates
from urbanzones.messages import Message
from urbanzones.space.neighbours import nearest


class RoadKind(NamedTuple):
    name: Message
    classes: tuple[str, ...]


ROAD_KINDS = {
    "residential": RoadKind(Message("residential streets"), ("residential", "living_street")),
    "service": RoadKind(Message("service roads"), ("service",)),
    "footway": RoadKind(Message("footways"), ("footway", "steps", "cycleway")),
    "path": RoadKind(Message("paths"), ("path", "bridleway")),
    "track": RoadKind(Message("tracks"), ("track",)),
    "pedestrian": RoadKind(Message("pedestrian streets"), ("pedestrian",)),
    "main": RoadKind(Message("main roads"), ("primary", "secondary", "tertiary")),
    "minor": RoadKind(Message("minor roads"), ("unclassified",)),
    "motorway": RoadKind(Message("motorways"), ("motorway", "trunk")),
}
STREETS = (*ROAD_KINDS["residential"].classes, *ROAD_KINDS["main"].classes, "unclassified", "unknown", "road")
"""The road classes that separate one plot from the next."""
# These are in metres, and were set by hand.
ROAD_REACH = 40.0
ROAD_STEP = 20.0  # distances are measured to points along the roads, at most this far apart
MOST_CLEARANCE = 150.0
MAX_POI_DISTANCE = 1000.0  # a POI says nothing about ground that is further away
SURVEY_MARGIN = 300.0  # how far beyond the outermost POIs their collection is taken to reach


def surveyed_area(xy: np.ndarray) -> shapely.Geometry:
    """The area in which POIs were collected, as far as they show it. Only there is their absence evidence."""
    return shapely.linestrings(np.vstack([xy, xy[:1]])).convex_hull.buffer(SURVEY_MARGIN)


def has_evidence(
    zones: gpd.GeoDataFrame, pois: gpd.GeoDataFrame, layers: Iterable[gpd.GeoDataFrame | None]
) -> np.ndarray:
    """Whether each zone is in or near the area where POIs were collected, or touches a layer's feature."""
    reach = surveyed_area(coordinates(pois)).buffer(MAX_POI_DISTANCE - SURVEY_MARGIN)
    shapely.prepare(reach)
    found = shapely.intersects(reach, zones.geometry.to_numpy())
    for layer in layers:
        if layer is not None and len(rest := np.flatnonzero(~found)):
            found[rest[layer.sindex.query(zones.geometry.iloc[rest], predicate="intersects")[0]]] = True
    return found


def road_nearness(xy: np.ndarray, roads: gpd.GeoDataFrame | None) -> np.ndarray:
    """Points × `ROAD_KINDS`: 1 on such a road, and falling by e with every `ROAD_REACH` from it."""
    nearness = np.zeros((len(xy), len(ROAD_KINDS)), np.float32, order="F")
    if roads is None:
        return nearness
    for column, kind in zip(nearness.T, ROAD_KINDS.values(), strict=True):
        np.exp(_distance(xy, roads, kind.classes, 5 * ROAD_REACH) / -ROAD_REACH, out=column)
    return nearness


def street_clearance(xy: np.ndarray, roads: gpd.GeoDataFrame | None) -> np.ndarray | None:
    """Each point's distance to a street, up to `MOST_CLEARANCE`. None where there are no streets."""
    metres = _distance(xy, roads, STREETS, MOST_CLEARANCE)
    return np.minimum(metres, MOST_CLEARANCE) if np.isfinite(metres).any() else None


def along_roads(
    roads: gpd.GeoDataFrame | None, classes: tuple[str, ...], *, step: float = ROAD_STEP
) -> np.ndarray:
    """Points on the roads of these classes and their links, at most `step` apart."""
    if roads is None:
        return np.empty((0, 2))
    lines = roads.geometry.array[roads["road_class"].isin([*classes, *(f"{c}_link" for c in classes)])]
    return shapely.get_coordinates(shapely.segmentize(lines, step))


def _distance(
    xy: np.ndarray, roads: gpd.GeoDataFrame | None, classes: tuple[str, ...], within: float
) -> np.ndarray:
    return nearest(along_roads(roads, classes), xy, within=within)[0][:, 0]
