"""Roads as plain lines, with OpenStreetMap's classes where the file's own can be told."""

import re
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.errors import InputError
from urbanzones.io.columns import find_column, text
from urbanzones.io.formats.tables import Source, describe, is_extract, read_parts, reading, regular
from urbanzones.io.georeference.geometry import locate
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.io.osm.tags import NOT_ROADS, NOT_WALKABLE

CLASS_NAMES = (
    "road_class", "highway", "fclass", "class", "道路等级", "道路类型", "road_type",
    "等级", "类型", "类别", "type", "kind",
)  # fmt: skip
# OpenStreetMap's classes from the largest down, with the Chinese words for each.
CLASSES = {
    "motorway": "高速(?!铁路)",
    "trunk": "快速|国道|高架",
    "primary": "主干|省道|一级",
    "secondary": "次干|县道|二级",
    "tertiary": "支路|乡道|乡镇|三级",
    "residential": "四级|村道|居住|住宅|街巷",
    "service": "内部",
    "cycleway": "自行车",
    "footway": "人行|步行|行人",
    "railway": "铁路|地铁|轻轨",
}
OSM_FIELDS = {"highway", "fclass", "osm_id", "osmid"}
NO = ("no", "f", "false", "0", "n", "否")


def read_roads(
    source: Source, options: ReadOptions = DEFAULTS, *, area: gpd.GeoSeries | None = None
) -> gpd.GeoDataFrame:
    """LineStrings with `road_class`, `walkable` and `separated`, in the source's own CRS.

    `attrs["datum"]` is the datum that they came in, or None where that is open.
    """
    name = describe(source, "roads")
    datum: str | None = "wgs84"
    if is_extract(source):
        from urbanzones.io.osm.extract import extract_roads

        roads = extract_roads(Path(str(source)).expanduser(), area)
    else:
        tables = [table for table in read_parts(source, options, role="roads", area=area) if len(table)]
        if not tables:
            raise InputError(f"{name} and the study area do not overlap. Check that they are of one city.")
        with reading(name):
            layers = [locate(regular(table), options) for table in tables]
            surveyed = OSM_FIELDS & set(layers[0].columns) or layers[0].crs.is_projected
            datum = layers[0].attrs["datum"] or ("wgs84" if surveyed else None)
            parts = [tidy_roads(layer, options) for layer in layers]
            roads = pd.concat([part.to_crs(parts[0].crs) for part in parts], ignore_index=True)
    if roads.empty:
        raise InputError(f"{name} holds no lines. Give the roads as a line layer, such as OpenStreetMap's.")
    roads.attrs = {"source": name, "datum": datum}
    return roads


def tidy_roads(table: gpd.GeoDataFrame, options: ReadOptions = DEFAULTS) -> gpd.GeoDataFrame:
    """Read the classes and flags of a line layer."""
    column = find_column(table, "road_class", CLASS_NAMES, options, affixes=False)
    # Chinese road sets often come as one file for each class: 高速.shp, 国道.shp.
    named = _road_class(table.attrs.get("stem", ""))
    default = named if named in CLASSES else "unknown"
    cells = text(table[column]).fillna(default) if column else pd.Series(default, index=table.index)
    classes = cells.map({cell: _road_class(cell) for cell in cells.unique()}).astype("str")
    foot = _tag(table, "foot")
    closed = classes.isin(NOT_WALKABLE) & ~foot.isin(["yes", "designated"]) | foot.isin(["no"])
    flags = {
        "walkable": ~closed & ~_tag(table, "walkable").isin(NO),
        "separated": _is_set(table, "separated") | _is_set(table, "bridge") | _is_set(table, "tunnel"),
    }
    roads = gpd.GeoDataFrame({"road_class": classes, **flags}, geometry=table.geometry.array)
    return single_lines(
        roads[~classes.isin([*NOT_ROADS, "railway"]) & ~_tag(table, "subtype").isin(["rail", "water"])]
    )


def single_lines(roads: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """One row for each line that has a length. Vertices stay exactly as they are."""
    lines, rows = np.asarray(roads.geometry.array), np.arange(len(roads))
    while (shapely.get_type_id(lines) > 3).any():
        lines, parents = shapely.get_parts(lines, return_index=True)
        rows = rows[parents]
    length = shapely.length(lines)
    keep = (shapely.get_type_id(lines) == 1) & (length > 0) & np.isfinite(length)
    lines = shapely.force_2d(lines[keep]) if shapely.has_z(lines).any() else lines[keep]
    plain = pd.DataFrame(roads.drop(columns="geometry")).iloc[rows[keep]].reset_index(drop=True)
    return gpd.GeoDataFrame(plain, geometry=lines, crs=roads.crs)


def _road_class(cell: str) -> str:
    """OpenStreetMap's word for a class. Of a list, as osmnx writes for merged ways, the largest counts."""
    listed = [word.strip(" '\"").lower() for word in re.split(r"[|;,]", cell.strip("[]"))]
    for road_class, chinese in CLASSES.items():
        if road_class in listed or re.search(chinese, cell):
            return road_class
    return re.sub(r"^track_grade\d$", "track", min(listed))


def _tag(table: pd.DataFrame, key: str) -> pd.Series:
    column = find_column(table, key, (key,), affixes=False)
    return text(table[column]).str.lower() if column else pd.Series(None, index=table.index, dtype="str")


def _is_set(table: pd.DataFrame, key: str) -> pd.Series:
    values = _tag(table, key)
    return values.notna() & ~values.isin([*NO, "building_passage"])
