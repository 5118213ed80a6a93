"""The map's geometry in Web Mercator, as flat arrays that reach the browser in one piece."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from urbanzones import Study
from urbanzones.cache import cached
from urbanzones.io.georeference.crs import transform
from urbanzones.space.network.graph import PATH_CLASSES
from urbanzones.space.zones.parcels import MAIN_ROADS

MERCATOR = "EPSG:3857"
RIM = 400
"""The most metres of backdrop around the study area."""
MOST_ZONE_VERTICES = 200_000
MOST_ROAD_VERTICES = 60_000
"""Of main roads, and again of streets. Beyond these, a browser no longer pans smoothly."""


@dataclass(frozen=True, eq=False)
class Paths:
    """Lines or rings with a NaN after each. Shape i runs from `starts[i]` to `starts[i + 1]`."""

    x: np.ndarray
    y: np.ndarray
    starts: np.ndarray


@dataclass(frozen=True, eq=False)
class Backdrop:
    land: Paths
    """The study area and a rim. Nothing is drawn beyond it, where land cannot be told from sea."""
    water: Paths
    main_roads: Paths
    streets: Paths
    credit: str


@dataclass(frozen=True, eq=False)
class Outlines:
    """The zones, and the city around them. It stays the same object until the zones change."""

    shapes: gpd.GeoSeries
    paths: Paths
    ids: list[str]
    backdrop: Backdrop

    def at(self, x: float, y: float) -> np.ndarray:
        return self.shapes.sindex.query(shapely.Point(x, y), predicate="intersects")[:1]

    def inside(self, lasso: np.ndarray) -> np.ndarray:
        """The zones whose middle lies inside a hand-drawn ring."""
        ring = shapely.make_valid(shapely.Polygon(lasso))
        touched = np.sort(self.shapes.sindex.query(ring))
        return touched[self.shapes.iloc[touched].representative_point().within(ring).to_numpy()]


def paths(shapes: np.ndarray) -> Paths:
    """Polygons' rings, or lines."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    if (shapely.get_dimensions(parts) == 2).any():
        parts, polygon = shapely.get_rings(parts, return_index=True)
        owner = owner[polygon]
    sizes = shapely.get_num_coordinates(parts)
    x, y = np.insert(shapely.get_coordinates(parts), sizes.cumsum(), np.nan, axis=0).T.copy()
    lengths = np.bincount(owner, sizes + 1, minlength=len(shapes))
    return Paths(x, y, np.append(0, lengths.cumsum()).astype(np.int32))


@cached(keep=4)
def outlines(study: Study) -> Outlines:
    shapes = study.zone_layer.geometry.to_crs(MERCATOR)
    ids = study.zone_layer["zone_id"].astype(str).tolist()
    return Outlines(shapes, paths(_thinned(shapes.to_numpy(), MOST_ZONE_VERTICES)), ids, _backdrop(study))


@cached(keep=2)
def poi_positions(study: Study) -> np.ndarray:
    return transform(study.xy, study.city.crs, MERCATOR)


@cached(keep=2)
def _backdrop(study: Study) -> Backdrop:
    city = study.city
    west, south, east, north = city.boundary.bounds
    known = city.boundary.convex_hull.buffer(min(max(east - west, north - south) / 20, RIM))

    def near(layer: gpd.GeoDataFrame | None) -> np.ndarray:
        shapes = (
            gpd.GeoSeries([], crs=city.crs) if layer is None else layer.geometry.clip_by_rect(*known.bounds)
        )
        return shapes[~shapes.is_empty].to_crs(MERCATOR).to_numpy()

    main = streets = None
    if city.roads is not None:
        classes = city.roads["road_class"].astype(str).str.removesuffix("_link")
        main = city.roads[classes.isin(MAIN_ROADS)]
        streets = city.roads[~classes.isin([*MAIN_ROADS, *PATH_CLASSES, "service", "track"])]
    credit = city.credit or ("Simulated data" if city.simulated else "")
    land = gpd.GeoSeries([known], crs=city.crs)
    wet = land[:0] if city.water is None else city.water.geometry.make_valid().clip(known)
    water = paths(_thinned(wet.to_crs(MERCATOR).to_numpy(), MOST_ROAD_VERTICES))
    return Backdrop(
        paths(land.to_crs(MERCATOR).to_numpy()),
        water,
        paths(_longest(near(main))),
        paths(_longest(near(streets))),
        credit,
    )


def _thinned(shapes: np.ndarray, most: int) -> np.ndarray:
    for tolerance in (1, 3, 8, 20):
        shapes = shapely.simplify(shapes, tolerance)
        if shapely.get_num_coordinates(shapes).sum() <= most:
            break
    return shapes


def _longest(roads: np.ndarray) -> np.ndarray:
    """The longest roads that fit the budget, joined end to end so that few strokes draw them."""
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(shapely.get_parts(roads))))
    lines = _thinned(lines[np.argsort(-shapely.length(lines))], MOST_ROAD_VERTICES)
    return lines[shapely.get_num_coordinates(lines).cumsum() <= MOST_ROAD_VERTICES]
