"""Giving any line layer OpenStreetMap's road classes, and the flags `walkable` and `separated`."""

import re
from collections import Counter
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
from shapely.ops import substring

from urbanzones.io.columns import find_column, simplified, text
from urbanzones.io.formats.nested import with_other_tags
from urbanzones.io.georeference.shapes import single_lines
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.io.osm.tags import NOT_ROADS, NOT_WALKABLE
from urbanzones.messages import Message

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
NO = ("no", "f", "false", "0", "0.0", "n", "none", "否", "无", "無")
OTHER_LINES = {"other_tags", "waterway", "railway"}  # beside these, a line with no `highway` is no road
# One rule of Overture's `road_flags`, as JSON, Python or DuckDB write it, and the stretch that it covers.
SEPARATING_RULE = re.compile(r"\{[^{}]*is_(?:bridge|tunnel)[^{}]*\}")
BETWEEN = re.compile(r"between[^\[,}]*\[\s*([\d.e-]+)[\s,]+([\d.e-]+)")


def tidy_roads(
    table: gpd.GeoDataFrame, dropped: Counter[Message], options: ReadOptions = DEFAULTS
) -> gpd.GeoDataFrame:
    """Read the classes and flags of a line layer, and count the rows that are no roads in `dropped`."""
    table = with_other_tags(table, ("highway", "foot", "bridge", "tunnel"))
    column = find_column(table, "road_class", CLASS_NAMES, options, affixes=False)
    # Chinese road sets often come as one file for each class: 高速.shp, 国道.shp.
    named = _road_class(table.attrs.get("stem", ""))
    default = named if named in CLASSES else "unknown"
    if column == "highway" and OTHER_LINES & set(table.columns):
        default = "no"
    cells = text(table[column]).fillna(default) if column else pd.Series(default, index=table.index)
    classes = cells.map({cell: _road_class(cell) for cell in cells.unique()}).astype("str")
    foot = _tag(table, "foot")
    closed = classes.isin(NOT_WALKABLE) & ~foot.isin(["yes", "designated"]) | foot.isin(["no"])
    flags = {
        "walkable": ~closed & ~_tag(table, "walkable").isin(NO),
        "separated": _is_set(table, "separated") | _is_set(table, "bridge") | _is_set(table, "tunnel"),
    }
    roads = gpd.GeoDataFrame(
        {"road_class": classes, **flags, "row": np.arange(len(table))}, geometry=table.geometry.array
    )
    unused = classes.isin([*NOT_ROADS, "railway"]) | _tag(table, "subtype").isin(["rail", "water"])
    lines = single_lines(roads[~unused])
    dropped[Message("a railway, or not a road in use")] += int(unused.sum())
    dropped[Message("not a line")] += int((~unused).sum()) - lines["row"].nunique()
    if "road_flags" in table:
        lines = _with_bridges(lines, table["road_flags"].iloc[lines["row"]].astype("str").fillna(""))
    return lines.drop(columns="row")


def _with_bridges(lines: gpd.GeoDataFrame, flags: pd.Series) -> gpd.GeoDataFrame:
    """Mark Overture's bridges and tunnels. A line is cut where one begins or ends part of the way along."""
    pieces = []
    for row, (line, separated, cell) in enumerate(
        zip(lines.geometry, lines["separated"], flags, strict=True)
    ):
        found = map(BETWEEN.search, SEPARATING_RULE.findall(cell))
        spans = [(float(span[1]), float(span[2])) if span else (0, 1) for span in found]
        for start, end in pairwise(sorted({0, 1, *(share for span in spans for share in span)})):
            piece = line if end - start == 1 else substring(line, start, end, normalized=True)
            pieces.append((row, piece, separated or any(low <= start and end <= high for low, high in spans)))
    if not pieces:
        return lines
    rows, shapes, marks = map(list, zip(*pieces, strict=True))
    return single_lines(lines.iloc[rows].assign(separated=marks).set_geometry(shapes, crs=lines.crs))


def _road_class(cell: str) -> str:
    """Translate a class to OpenStreetMap's. Of a list of classes, as osmnx writes, take the largest."""
    listed = [word.strip(" '\"").lower() for word in re.split(r"[|;,]", cell.strip("[]"))]
    for road_class, chinese in CLASSES.items():
        if road_class in listed or re.search(chinese, simplified(cell)):
            return road_class
    return re.sub(r"^track_grade\d$", "track", min(listed))


def _tag(table: pd.DataFrame, key: str) -> pd.Series:
    column = find_column(table, key, (key,), affixes=False)
    return text(table[column]).str.lower() if column else pd.Series(None, index=table.index, dtype="str")


def _is_set(table: pd.DataFrame, key: str) -> pd.Series:
    values = _tag(table, key)
    return values.notna() & ~values.isin([*NO, "building_passage"])
