"""Giving any line layer OpenStreetMap's road classes, and the flags `walkable` and `separated`."""

import re

import geopandas as gpd
import pandas as pd

from urbanzones.io.columns import find_column, text
from urbanzones.io.georeference.shapes import single_lines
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
NO = ("no", "f", "false", "0", "n", "否")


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


def _road_class(cell: str) -> str:
    """Translate a class to OpenStreetMap's. Of a list of classes, as osmnx writes, take the largest."""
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
