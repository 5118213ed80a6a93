"""Finding the columns that hold positions: two axes, one column of pairs, or shapes."""

import re
from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.errors import InputError
from urbanzones.io.columns import (
    NUMBER,
    affix,
    given_column,
    listing,
    numbers,
    sample,
    source_name,
    text,
    words,
)
from urbanzones.io.georeference.datums import named_datum
from urbanzones.io.options import ReadOptions
from urbanzones.messages import Column

AXES = {
    "lon": ("longitude", "lon", "lng", "long", "经度", "經度", "东经", "jd", "jingdu", "easting", "x"),
    "lat": ("latitude", "lat", "纬度", "緯度", "维度", "北纬", "wd", "weidu", "northing", "y"),
}
GLUED = re.compile(r"(?i)^(?:gps|gd|point|poi|location)|^[seod](?=lon|lng|lat)|wgs|gcj|bd|coord(?:inate)?s?")
"""Words that headers join to an axis's name without a space, as in `wgslng` and `xcoord`."""
# These words mark the position of something else, such as the row's zone or its entrance.
OTHER_POSITIONS = (
    "zone", "grid", "cell", "cent", "city", "district", "tract", "parcel", "block", "taz", "entr", "exit",
    "navi", "bbox", "min", "max", "中心", "网格", "区", "街道", "入口",
)  # fmt: skip
TRIP_END = r"\b(end|dest|drop ?off|return|arriv)|^([ed]|to)(\b|lon|lng|lat|time)|结束|下车|还车|到达|终点"
PAIR = rf"^[\[(]?\s*(?P<first>{NUMBER})\s*[,，;| ]\s*(?P<second>{NUMBER})\s*[\])]?$"
WKT = r"(?i)(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON)\s*Z?M?\s*\("
HEX_WKB = r"(?i)010[1-7]0000[02]0[0-9a-f]{32,}$"
SEXAGESIMAL = (
    r"^(?P<before>[NSEW-])?\s*(?P<degrees>\d+(?:\.\d+)?)\s*[°度]?\s*(?:(?P<minutes>\d+(?:\.\d+)?)\s*['′分])?"
    r"\s*(?:(?P<seconds>\d+(?:\.\d+)?)\s*(?:[\"″秒]|''))?\s*(?P<after>[NSEW])?$"
)


def is_trip_end(column: str) -> bool:
    return bool(re.search(TRIP_END, " ".join(words(column))))


def has_positions(table: pd.DataFrame) -> bool:
    """Whether `locate` would find geometry or coordinates."""
    return isinstance(table, gpd.GeoDataFrame) or next(_candidates(table), None) is not None


def share_matching(values: pd.Series, pattern: str) -> float:
    cells = sample(values, 200)
    return text(cells).str.match(pattern).mean() if set(map(type, cells)) <= {str, shapely.Point} else 0


def position_columns(table: pd.DataFrame, options: ReadOptions, *, shapes_first: bool) -> dict[str, str]:
    """Choose the columns of the rows' own position. `shapes_first` prefers a layer's geometry to all."""
    if isinstance(table, gpd.GeoDataFrame) and shapes_first:
        return {"location": "geometry"}
    given = {role: given_column(table, role, options) for role in ("lon", "lat", "location", "latlon")}
    if location := given["location"] or given["latlon"]:
        return {"location": location}
    if given["lon"] and given["lat"]:
        return {"lon": given["lon"], "lat": given["lat"]}
    if isinstance(table, gpd.GeoDataFrame) and table.geometry.notna().any():
        return {"location": "geometry"}
    candidates = list(_candidates(table))
    for axis in AXES:
        if given[axis]:
            candidates = [found for found in candidates if found.get(axis) == given[axis]]
    if not candidates:
        raise InputError(
            "{file} has no coordinates; its columns are: {columns}. "
            "Name them with {lon} and {lat}, or {both}.",
            file=source_name(table),
            columns=listing(table.columns),
            lon=Column("lon"),
            lat=Column("lat"),
            both=Column("location"),
        )
    # The centre of a row's zone is recognised by its header, or because it repeats from row to row.
    some = table.iloc[:: len(table) // 2000 + 1]
    variety = [len(some[list(found.values())].dropna().drop_duplicates()) for found in candidates]

    def rank(i: int) -> tuple[bool, ...]:
        header, *_ = candidates[i].values()
        datum = named_datum(header)
        foreign = any(word in header.lower() for word in OTHER_POSITIONS)
        return is_trip_end(header), variety[i] < 0.9 * max(variety), foreign, datum != "wgs84", datum is None

    return candidates[min(range(len(candidates)), key=rank)]


def axis_pairs(table: pd.DataFrame) -> list[dict[str, str]]:
    """Pair longitude and latitude columns by prefix or suffix. If there are just two, pair those."""
    lons, lats = (_axis_columns(table, names) for names in AXES.values())
    pairs = [(lons[rest], lats[rest]) for rest in sorted(lons, key=len) if rest in lats]
    if not pairs and len(lons) == len(lats) == 1:
        pairs = list(zip(lons.values(), lats.values(), strict=True))
    return [{"lon": lon, "lat": lat} for lon, lat in pairs if lon != lat]


def _candidates(table: pd.DataFrame) -> Iterator[dict[str, str]]:
    """Every pair of coordinate columns, then every single column of positions."""
    yield from axis_pairs(table)
    for column in table.columns:
        values = table[column]
        if pd.api.types.is_numeric_dtype(values):
            continue
        binary = column.lower() in ("geometry", "geom", "wkb") and set(map(type, sample(values))) == {bytes}
        if (
            binary
            or max(share_matching(values, WKT), share_matching(values, HEX_WKB)) > 0.5
            or min(share_matching(values, PAIR), share_matching(values, r".*\..*\.")) > 0.5
        ):
            yield {"location": column}


def _axis_columns(table: pd.DataFrame, names: tuple[str, ...]) -> dict[str, str]:
    """Find the numeric columns of one axis. The keys are equal for two columns that form a pair."""
    found: dict[str, str] = {}
    for column in table.columns:
        spaced = GLUED.sub(r" \g<0> ", column)
        for name in names:
            if (rest := affix(spaced, name)) is not None:
                values = read_axis(sample(table[column], 200))
                style = "/xy" if name in names[-2:] else "" if name.isascii() else "/"
                if np.isfinite(values).sum() > 0.2 * len(values):
                    found.setdefault(rest + style, column)
                break
    return found


def read_axis(values: pd.Series) -> np.ndarray:
    """Read one coordinate, written as a number or as degrees such as 34°15′42.7″N."""
    result = numbers(values, decimal_comma=True).to_numpy(copy=True)
    if (odd := np.isnan(result) & values.notna().to_numpy()).any():
        parts = text(values[odd]).str.extract(SEXAGESIMAL)
        size = numbers(parts["degrees"]) + numbers(parts["minutes"]).fillna(0) / 60
        size += numbers(parts["seconds"]).fillna(0) / 3600
        result[odd] = size.mask(parts[["before", "after"]].isin(["S", "W", "-"]).any(axis=1), -size)
    return result
