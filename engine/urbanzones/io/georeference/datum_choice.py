"""Which datum a file is in: by the user's word, the roads, the header or the provider's layout."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.errors import InputError
from urbanzones.io.columns import find_column
from urbanzones.io.georeference import datums
from urbanzones.io.georeference.crs import WGS84, check_overlap
from urbanzones.io.georeference.geometry import Positions
from urbanzones.io.options import DATUMS, ReadOptions
from urbanzones.io.pois.categories import AMAP_GROUPS

DATUM_NAMES = ("datum", "coord_type", "coord_sys", "crs", "坐标系", "坐标类型")
# Columns that mark a provider's own layout.
AMAP_FIELDS = {"typecode", "adname", "pname", "cityname", "adcode"}
BAIDU_FIELDS = {"street_id", "detail_info.tag", "detail_url", "detail", "tag", "telephone"}
WGS84_FIELDS = {"osm_id", "osmid", "@id", "fsq_place_id", "names.primary", "fclass"}


def datum_hint(table: pd.DataFrame, positions: Positions, groups: pd.Series) -> tuple[str, str] | None:
    """The datum that the table itself suggests, and what suggests it."""
    fields = {column.lower() for column in table.columns}
    place = next(iter(positions.columns.values()))
    if positions.datum:
        return positions.datum, "its header or its name says so"
    if column := find_column(table, "datum", DATUM_NAMES, affixes=False):
        named = {datums.named_datum(cell) for cell in table[column].dropna().unique()[:100]}
        if len(named) == 1 and (datum := named.pop()):
            return datum, f"the column {column!r} says so"
    if WGS84_FIELDS & fields:
        return "wgs84", "the provider uses it"
    amap = AMAP_FIELDS & fields or groups.head(1000).isin(AMAP_GROUPS.values()).all()
    if amap and place.lower() == "location":
        return "gcj02", "the layout is AMap's"
    if "ad_info.adcode" in fields and place == "location.lng":
        return "gcj02", "the layout is Tencent's"
    if "uid" in fields and BAIDU_FIELDS & fields and place.lower().endswith("lng"):
        return "bd09", "the layout is Baidu's"
    # GeoJSON and most GIS files claim WGS84 for any degrees, so only another CRS is evidence.
    stated = not table.attrs["stem"] and getattr(table, "crs", None)
    if stated or not positions.crs.equals(WGS84, ignore_axis_order=True):
        return "wgs84", f"the CRS is {positions.crs.name}"
    return None


def choose_datum(
    lonlat: np.ndarray,
    name: str,
    hint: tuple[str, str] | None,
    roads: gpd.GeoDataFrame | None,
    options: ReadOptions,
    *,
    overlaid: bool,
) -> tuple[str, str]:
    """The datum, and the reason for it."""
    if not (region := datums.region(lonlat)):
        return "wgs84", "the POIs lie outside the regions that use GCJ-02 or BD-09"
    if options.datum:
        return options.datum, "given by the user"
    doubt = "the file does not say, and there are no roads to tell by"
    if roads is not None:
        check_overlap(
            gpd.GeoSeries(shapely.points(lonlat), crs=WGS84),
            name,
            roads,
            roads.attrs.get("source", "the roads"),
        )
        datum, doubt = datums.datum_by_roads(lonlat, roads)
        # Roads of unknown origin that fit offset POIs as they stand are offset too.
        both_offset = datum == "wgs84" and hint and roads.attrs.get("datum", "wgs84") is None
        if datum and not both_offset:
            if hint and hint[0] != datum:
                doubt += f", though the file suggests {DATUMS[hint[0]]}"
            return datum, doubt
    if hint:
        return hint
    if region == "local":
        return "wgs84", "local data use it here"
    if roads is None and not overlaid:
        return "wgs84", f"assumed: {doubt}"
    raise InputError(
        f"{name}: the datum is unclear ({doubt}), and a wrong one moves POIs by hundreds of metres. "
        "Give --datum gcj02 (AMap, Tencent), bd09 (Baidu) or wgs84."
    )
