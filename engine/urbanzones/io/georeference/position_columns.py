"""Finding the columns that hold positions: two axes, one column of pairs, or shapes."""

import re
from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.errors import InputError
from urbanzones.io.columns import affix, given_column, listing, sample, simplified, source_name, text, words
from urbanzones.io.georeference.datums import named_datum
from urbanzones.io.georeference.notation import holds_pairs, holds_shapes, read_axis
from urbanzones.io.options import ReadOptions
from urbanzones.messages import Column, Message

AXES = {
    "lon": ("longitude", "lon", "lng", "long", "经度", "东经", "jd", "jingdu", "easting", "x"),
    "lat": ("latitude", "lat", "纬度", "维度", "北纬", "wd", "weidu", "northing", "y"),
}
GLUED = re.compile(r"(?i)^(?:gps|gd|point|poi|location)|^[seod](?=lon|lng|lat)|wgs|gcj|bd|coord(?:inate)?s?")
"""Words that headers join to an axis's name without a space, as in `wgslng` and `xcoord`."""
# These words mark the position of something else, such as the row's zone or its entrance.
OTHER_POSITIONS = (
    "zone", "grid", "cell", "cent", "city", "district", "tract", "parcel", "block", "taz", "entr", "exit",
    "navi", "bbox", "min", "max", "中心", "网格", "区", "街道", "入口",
)  # fmt: skip
TRIP_END = r"\b(end|dest|drop ?off|return|arriv)|^([ed]|to)(\b|lon|lng|lat|time)|结束|下车|还车|到达|终点"
POSITION_WORDS = r"\b(geo(m|metry|json|hash)?|wk[tb]|coord\w*|location|position|lat ?lo?ng?)\b|坐标|经纬"


def is_trip_end(column: str) -> bool:
    return bool(re.search(TRIP_END, " ".join(words(column))))


def has_positions(table: pd.DataFrame) -> bool:
    """Whether `locate` would find geometry or coordinates."""
    return isinstance(table, gpd.GeoDataFrame) or next(_candidates(table), None) is not None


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
        raise _no_positions(table)
    # The centre of a row's zone is recognised by its header, or because it repeats from row to row.
    some = table.iloc[:: len(table) // 2000 + 1]
    variety = [len(some[list(found.values())].dropna().drop_duplicates()) for found in candidates]

    def rank(i: int) -> tuple[bool, ...]:
        header, *_ = candidates[i].values()
        datum = named_datum(header)
        foreign = any(word in simplified(header.lower()) for word in OTHER_POSITIONS)
        return is_trip_end(header), variety[i] < 0.9 * max(variety), foreign, datum != "wgs84", datum is None

    return candidates[min(range(len(candidates)), key=rank)]


def _no_positions(table: pd.DataFrame) -> InputError:
    """Say whether the coordinates are unreadable, in columns with unknown names, or really missing."""
    cells = {column: text(sample(table[column], 50)).dropna() for column in table.columns}
    axes = [name for names in AXES.values() for name in names]
    named = [
        column
        for column in table.columns
        if any(affix(column, axis) == "" for axis in axes)
        or re.search(POSITION_WORDS, " ".join(words(column)))
    ]
    unread = {column: cells[column][np.isnan(read_axis(cells[column]))] for column in named}
    name = source_name(table)
    if column := next((column for column in named if 2 * len(unread[column]) > len(cells[column])), None):
        problem = Message(
            "{file}: cells such as '{cell}' in '{column}' cannot be read as degrees or metres.",
            file=name,
            cell=listing(unread[column][:1]),
            column=column,
        )
    elif column := next((column for column in named if cells[column].empty), None):
        problem = Message(
            "{file} has no coordinates in '{column}', which is empty.", file=name, column=column
        )
    elif any(values.str.contains(r"\d[.,]\d{3}|°|^\d{7}$").any() for values in cells.values()):
        problem = Message("{file}: no two headers name a longitude and a latitude.", file=name)
    else:
        problem = Message("{file} has no coordinates.", file=name)
    return InputError(
        "{problem} Its columns are: {columns}. Name the coordinates with {lon} and {lat}, or {both}.",
        problem=problem,
        columns=listing(table.columns),
        lon=Column("lon"),
        lat=Column("lat"),
        both=Column("location"),
    )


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
        if binary or holds_shapes(values) or holds_pairs(values):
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
