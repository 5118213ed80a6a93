"""The datum that a POI table suggests, by its headers or by the layout of a known provider."""

import pandas as pd

from urbanzones.io.columns import find_column
from urbanzones.io.georeference import datums
from urbanzones.io.georeference.crs import WGS84
from urbanzones.io.georeference.datum_choice import DatumChoice
from urbanzones.io.georeference.geometry import Positions
from urbanzones.io.pois.categories import AMAP_GROUPS
from urbanzones.messages import Message

DATUM_NAMES = ("datum", "coord_type", "coord_sys", "crs", "坐标系", "坐标类型")
# The columns by which each provider's layout is recognised.
AMAP_FIELDS = {"typecode", "adname", "pname", "cityname", "adcode"}
BAIDU_FIELDS = {"street_id", "detail_info.tag", "detail_url", "detail", "tag", "telephone"}
WGS84_FIELDS = {"osm_id", "osmid", "@id", "fsq_place_id", "names.primary", "fclass"}


def datum_hint(table: pd.DataFrame, positions: Positions, groups: pd.Series) -> DatumChoice | None:
    """Return the datum that the table itself suggests, if any."""
    fields = {column.lower() for column in table.columns}
    place = next(iter(positions.columns.values()))
    if positions.datum:
        return DatumChoice(positions.datum, Message("its header or its name says so"))
    if column := find_column(table, "datum", DATUM_NAMES, affixes=False):
        named = {datums.named_datum(cell) for cell in table[column].dropna().unique()[:100]}
        if len(named) == 1 and (datum := named.pop()):
            return DatumChoice(datum, Message("the column '{column}' says so", column=column))
    if WGS84_FIELDS & fields:
        return DatumChoice("wgs84", Message("the provider uses it"))
    amap = AMAP_FIELDS & fields or groups.head(1000).isin(AMAP_GROUPS.values()).all()
    if amap and place.lower() == "location":
        return DatumChoice("gcj02", Message("the layout is AMap's"))
    if "ad_info.adcode" in fields and place == "location.lng":
        return DatumChoice("gcj02", Message("the layout is Tencent's"))
    if "uid" in fields and BAIDU_FIELDS & fields and place.lower().endswith("lng"):
        return DatumChoice("bd09", Message("the layout is Baidu's"))
    # GeoJSON and most GIS files claim WGS84 for any degrees, so only another CRS is evidence.
    stated = not table.attrs["stem"] and getattr(table, "crs", None)
    if stated or not positions.crs.equals(WGS84, ignore_axis_order=True):
        return DatumChoice("wgs84", Message("the CRS is {crs}", crs=positions.crs.name))
    return None
