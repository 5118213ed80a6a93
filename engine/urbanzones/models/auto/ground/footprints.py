"""What building footprints show of each zone, with no labels."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.models.auto.ground.completeness import building_completeness
from urbanzones.models.auto.ground.sample_points import Ground
from urbanzones.models.counts import one_hot
from urbanzones.space.density import density
from urbanzones.space.neighbours import nearest
from urbanzones.space.zones.zoning import assign

MEASURES = ("mapped", "cover", "cover_nearby", "count", "count_nearby", "unbuilt", "depth", "depth_around")

# These were set by hand. Each measure is zero at the usual value, as it is where buildings are not known.
NEARBY, AROUND = 100.0, 300.0  # metres
YARD = 30.0  # ground within about this many metres of a building belongs to it
USUAL_COVER, USUAL_PER_HECTARE, USUAL_UNBUILT = 0.16, 4.5, 0.3
USUAL_DEPTH = 16.0  # Homes need daylight, so houses and towers alike are seldom deeper than this.


def built_form(
    buildings: gpd.GeoDataFrame | None, zones: gpd.GeoDataFrame, ground: Ground, built_up: np.ndarray
) -> pd.DataFrame:
    """Zones × `MEASURES`. Those that count buildings are weighted by how completely they are `mapped` there.

    `built_up` are places where a building must stand.
    """
    if buildings is None or buildings.empty:
        return pd.DataFrame(0.0, range(len(zones)), MEASURES)
    points = gpd.GeoDataFrame(geometry=buildings.centroid)
    xy, area = shapely.get_coordinates(points.geometry.array), buildings.area.to_numpy()

    def gaps(places: np.ndarray) -> np.ndarray:
        metres, rows = nearest(xy, places, k=3, within=AROUND)
        return (metres - np.sqrt(area / np.pi)[rows]).min(axis=1).clip(0)

    mapped = ground.mean(building_completeness(built_up, gaps(built_up), ground.xy)) ** 2
    values = np.column_stack([np.ones(len(area)), area, area * np.log(depth(buildings) / USUAL_DEPTH)])
    own = one_hot(assign(points, zones), len(zones)).T @ values / ground.areas[:, None] * 10_000
    nearby, around = (ground.mean(density(xy, values, ground.xy, width)) for width in (NEARBY, AROUND))
    unbuilt = ground.mean(-np.expm1(-np.square(gaps(ground.xy) / YARD)))
    counted = {
        "cover": _cover(own),
        "cover_nearby": _cover(nearby),
        "count": _count(own),
        "count_nearby": _count(nearby),
        "unbuilt": 3 * (unbuilt - USUAL_UNBUILT),
    }
    depths = {"depth": _depth(own) + _depth(nearby), "depth_around": 2 * _depth(around)}
    return pd.DataFrame(counted).mul(mapped, axis=0).assign(mapped=mapped, **depths)


def depth(buildings: gpd.GeoDataFrame) -> np.ndarray:
    """The short side of the rectangle with each footprint's area and perimeter, from 2 to 80 m."""
    area, perimeter = buildings.area.to_numpy(), buildings.length.to_numpy()
    short_side = (perimeter - np.sqrt(np.maximum(perimeter**2 - 16 * area, 0))) / 4
    return short_side.clip(2, 80)


# Each of these takes zones × (buildings, footprint area, area × log depth), per hectare.


def _count(sums: np.ndarray) -> np.ndarray:
    return np.log((sums[:, 0] + 0.5) / USUAL_PER_HECTARE)


def _cover(sums: np.ndarray) -> np.ndarray:
    return 4 * (np.sqrt(sums[:, 1] / 10_000).clip(max=1) - np.sqrt(USUAL_COVER))


def _depth(sums: np.ndarray) -> np.ndarray:
    return sums[:, 2] / (sums[:, 1] + 50)
