"""China's offset datums, GCJ-02 (AMap, Tencent) and BD-09 (Baidu): converting and detecting them."""

import re
from collections import Counter
from collections.abc import Callable

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanzones.io.columns import words
from urbanzones.io.georeference.crs import WGS84, beyond, metric_crs, transform
from urbanzones.io.options import DATUMS
from urbanzones.messages import Message

KRASOVSKY_RADIUS = 6_378_245.0  # metres; this and the next two are from the datums' published formulas
KRASOVSKY_E2 = 0.006693421622965943
BAIDU_SHIFT = np.array([0.0065, 0.006])

# The words by which a column's header names a datum.
HEADER_WORDS = {
    "gcj02": r"gcj|火星|高德|腾讯|国测|amap|gaode|\b(gd(lng|lon|lat|x|y)?|mars|02)\b",
    "bd09": r"百度|baidu|\b(lng|lon|lat|x|y)?bd(lng|lon|lat|x|y)?\b|\b09\b",
    "wgs84": r"wgs|cgcs|gps|\b(84|1984|4326|2000)\b",
}

FILE_NAME_WORDS = r"(?i)(?P<gcj02>gcj|火星)|(?P<bd09>bd[-_ ]?09)|(?P<wgs84>wgs)"

# The regions that use offset datums. Time zones serve as their outlines, which is no statement on borders.
# Chinese providers also offset Hong Kong, Macao and Taiwan, but "local" data from there are not offset.
REGIONS = {
    "Asia/Shanghai": "mainland", "Asia/Urumqi": "mainland",
    "Asia/Hong_Kong": "local", "Asia/Macau": "local", "Asia/Taipei": "local",
    "Etc/GMT-8": "local",  # the open sea
}  # fmt: skip
WEST, SOUTH, EAST, NORTH = 73, 15, 136, 54  # a box around those regions, in degrees

SAMPLE = 1_500  # the points whose distance to the roads is measured; a rule of thumb
FARTHEST = 1_000.0  # metres; longer distances to a road count as this one; a rule of thumb


def _gcj_offset(lonlat: np.ndarray) -> np.ndarray:
    """GCJ-02 minus WGS84 in degrees: the published polynomial and sines, metres on Krasovsky's ellipsoid."""
    x, y = lonlat[:, 0] - 105, lonlat[:, 1] - 35

    def waves(t: np.ndarray, *terms: tuple[float, float]) -> np.ndarray:
        return np.sum([height * np.sin(np.pi * rate * t) for height, rate in terms], axis=0) * 2 / 3

    ripple = waves(x, (20, 6), (20, 2))
    east = 300 + x + 2 * y + 0.1 * x * (x + y) + 0.1 * np.sqrt(np.abs(x)) + ripple
    east += waves(x, (20, 1), (40, 1 / 3), (150, 1 / 12), (300, 1 / 30))
    north = -100 + 2 * x + 3 * y + 0.1 * y * (2 * y + x) + 0.2 * np.sqrt(np.abs(x)) + ripple
    north += waves(y, (20, 1), (40, 1 / 3), (160, 1 / 12), (320, 1 / 30))
    lat = np.radians(lonlat[:, 1])
    w = np.sqrt(1 - KRASOVSKY_E2 * np.sin(lat) ** 2)
    radians = np.column_stack([east * w / np.cos(lat), north * w**3 / (1 - KRASOVSKY_E2)]) / KRASOVSKY_RADIUS
    return np.degrees(radians)


def _bd_to_gcj(lonlat: np.ndarray) -> np.ndarray:
    x, y = (lonlat - BAIDU_SHIFT).T
    radius = np.hypot(x, y) - 2e-5 * np.sin(3000 * np.radians(y))
    angle = np.arctan2(y, x) - 3e-6 * np.cos(3000 * np.radians(x))
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _nearby(lonlat: np.ndarray) -> np.ndarray:
    x, y = lonlat.T
    return (x > WEST) & (x < EAST) & (y > SOUTH) & (y < NORTH)


def region(lonlat: np.ndarray) -> str | None:
    """Return the value of `REGIONS` for most of the points, or None where no offset datum is used."""
    if _nearby(lonlat).sum() <= len(lonlat) / 2:
        return None
    from tzfpy import get_tz

    some = lonlat[_nearby(lonlat)]
    return Counter(REGIONS.get(get_tz(*p)) for p in some[:: len(some) // 50 + 1]).most_common(1)[0][0]


def to_wgs84(lonlat: np.ndarray, datum: str) -> np.ndarray:
    """Convert an n × 2 array of degrees to WGS84. Data outside the datums' regions is never moved.

    GCJ-02 has no closed inverse, but its offset changes slowly: two fixed-point steps reach a few cm.
    """
    if datum == "wgs84" or not region(lonlat[inside := _nearby(lonlat)]):
        return lonlat
    gcj = _bd_to_gcj(lonlat[inside]) if datum == "bd09" else lonlat[inside]
    result = lonlat.copy()
    result[inside] = gcj - _gcj_offset(gcj - _gcj_offset(gcj))
    return result


def from_wgs84(lonlat: np.ndarray, datum: str) -> np.ndarray:
    """The inverse of `to_wgs84`, to about a metre."""
    guess = 2 * lonlat - to_wgs84(lonlat, datum)
    return guess + lonlat - to_wgs84(guess, datum)


def shapes_to_wgs84(shapes: gpd.GeoSeries, datum: str | None) -> gpd.GeoSeries:
    """Remove a datum's offset from shapes, and keep their CRS."""
    if datum is None or datum == "wgs84":
        return shapes
    return shapes.transform(lambda xy: moved(xy, shapes.crs, datum))


def moved(xy: np.ndarray, crs: CRS, datum: str) -> np.ndarray:
    """Remove a datum's offset from coordinates in any CRS."""
    return xy if datum == "wgs84" else transform(to_wgs84(transform(xy, crs, WGS84), datum), WGS84, crs)


def file_datum(table: pd.DataFrame) -> str | None:
    """Return the datum in the name of a table's file. Of two, as in `gcj02_to_wgs84`, the last counts."""
    names = " ".join(table.attrs.get("files", ()))
    return [None, *(found.lastgroup for found in re.finditer(FILE_NAME_WORDS, names))][-1]


def named_datum(header: object) -> str | None:
    """Return the datum that a header such as `经度_84` or `gcj_lng` names."""
    spaced = " ".join(words(header))
    return next((datum for datum, pattern in HEADER_WORDS.items() if re.search(pattern, spaced)), None)


def datum_by_roads(
    lonlat: np.ndarray,
    roads: gpd.GeoDataFrame | gpd.GeoSeries,
    *,
    convert: Callable[[np.ndarray, str], np.ndarray] = to_wgs84,
    closer: float = 0.85,
) -> tuple[str | None, Message]:
    """Find the datum that puts the points clearly nearest to the roads, or None, and report the distances.

    A datum wins if its median distance is under `closer` times that of each other datum, and the paired
    difference of log distances exceeds three standard errors, so that a few points cannot win by chance.
    """
    crs = metric_crs(roads)
    lonlat = lonlat[~beyond(lonlat, roads, CRS(WGS84))]
    chosen = lonlat[np.random.default_rng(0).choice(len(lonlat), min(len(lonlat), SAMPLE), replace=False)]
    tree = shapely.STRtree(roads.geometry.to_crs(crs).array)
    distances = np.full((len(DATUMS), len(chosen)), FARTHEST)
    for row, datum in zip(distances, DATUMS, strict=True):
        points = shapely.points(transform(convert(chosen, datum), WGS84, crs))
        (found, _), nearest = tree.query_nearest(points, return_distance=True, all_matches=False)
        row[found] = np.minimum(nearest, FARTHEST)
    distances = distances[:, distances.min(axis=0) < FARTHEST]
    if distances.shape[1] < 10:
        return None, Message("too few POIs lie near a road")
    medians = np.median(distances, axis=1)
    best = int(medians.argmin())
    gains = np.log(np.delete(distances, best, axis=0) + 5) - np.log(distances[best] + 5)
    certain = gains.mean(axis=1) > 3 * gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
    clear = certain.all() and (medians[best] < closer * np.delete(medians, best)).all()
    return list(DATUMS)[best] if clear else None, Message(
        "the median distance to a road is {wgs84:.0f} m as WGS84, {gcj02:.0f} m as GCJ-02, "
        "{bd09:.0f} m as BD-09",
        **dict(zip(DATUMS, medians, strict=True)),
    )
