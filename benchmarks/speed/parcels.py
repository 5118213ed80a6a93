"""Parcels between Xi'an's motorway-to-tertiary roads, beside neatnet with momepy. Runs only with `slow`."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import geopandas as gpd
import numpy as np
import shapely

from benchmarks.harness import CITIES, Row, timed
from benchmarks.speed.cooccurrence import real_city
from urbanzones.space.zones.parcels import HECTARE, MAIN_ROADS
from urbanzones.space.zones.zoning import make_zones

NEAR_ROAD = 20


def rows(seed: int, slow: bool = False) -> Iterator[Row]:
    if not slow or not CITIES.is_dir():
        return
    import momepy
    import neatnet

    city = real_city("xian")
    box = shapely.box(*city.pois.total_bounds)
    main = city.roads[city.roads["road_class"].str.removesuffix("_link").isin(MAIN_ROADS)]
    roads = main.clip(box).explode(ignore_index=True)
    city = replace(city, boundary=box, roads=roads)

    def peer() -> gpd.GeoDataFrame:
        with warnings.catch_warnings(action="ignore"):
            return momepy.enclosures(neatnet.neatify(roads[["geometry"]]), limit=box)

    ours, parcels = timed(lambda: make_zones(city, road_classes=MAIN_ROADS)[0])
    theirs, enclosures = timed(peer, repeats=1)
    (small, near), (peer_small, peer_near) = (_quality(p, roads, box) for p in (parcels, enclosures))
    quality = (
        f"{len(parcels)} parcels, {small:.0%} under 1 ha, {near:.1%} of outlines within {NEAR_ROAD} m "
        f"of a road; against {len(enclosures)}, {peer_small:.0%}, {peer_near:.1%}"
    )
    equal = small <= peer_small and near >= peer_near - 0.03
    yield Row("Parcels, Xi'an", "neatnet with momepy", ours, theirs, 20, quality, equal)


def _quality(
    parcels: gpd.GeoDataFrame, roads: gpd.GeoDataFrame, box: shapely.Geometry
) -> tuple[float, float]:
    """The share of parcels under a hectare, and the share of their outlines that is near a road."""
    points = shapely.points(shapely.get_coordinates(parcels.boundary.segmentize(25)))
    tree = shapely.STRtree(np.r_[roads.geometry.to_numpy(), [box.boundary]])
    near = np.unique(tree.query(points, predicate="dwithin", distance=NEAR_ROAD)[0])
    return float((parcels.area < HECTARE).mean()), len(near) / len(points)
