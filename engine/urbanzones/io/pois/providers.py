"""What the providers of POIs put in their tables: codes, marks of closed places, and hints at the datum."""

import re

import numpy as np
import pandas as pd

from urbanzones.io.columns import find_column, numbers, simplified, text, words
from urbanzones.io.georeference import datums
from urbanzones.io.georeference.crs import WGS84
from urbanzones.io.georeference.datum_choice import DatumChoice
from urbanzones.io.georeference.geometry import Positions
from urbanzones.io.osm.tags import NOT_POIS
from urbanzones.messages import Message

# From AMap's list of POI types: a code's first two digits, their group, and the highest second two digits.
AMAP_TYPES = {
    "01": ("汽车服务", 12), "02": ("汽车销售", 99), "03": ("汽车维修", 99), "04": ("摩托车服务", 2),
    "05": ("餐饮服务", 9), "06": ("购物服务", 14), "07": ("生活服务", 21), "08": ("体育休闲服务", 6),
    "09": ("医疗保健服务", 7), "10": ("住宿服务", 2), "11": ("风景名胜", 2), "12": ("商务住宅", 3),
    "13": ("政府机构及社会团体", 7), "14": ("科教文化服务", 15), "15": ("交通设施服务", 14),
    "16": ("金融保险服务", 6), "17": ("公司企业", 4), "18": ("道路附属设施", 5), "19": ("地名地址信息", 7),
    "20": ("公共设施", 4), "22": ("事件活动", 2), "97": ("室内设施", 99), "98": ("虚拟数据", 99),
    "99": ("通行设施", 15),
}  # fmt: skip
AMAP_GROUPS = {digits: group for digits, (group, _) in AMAP_TYPES.items()}
FOURSQUARE_GROUPS = (
    "Arts and Entertainment", "Business and Professional Services", "Community and Government",
    "Dining and Drinking", "Event", "Health and Medicine", "Landmarks and Outdoors", "Nightlife Spot",
    "Retail", "Sports and Recreation", "Travel and Transportation",
)  # fmt: skip
# The hundreds of the `code` in Geofabrik's POI layers.
GEOFABRIK_GROUPS = {
    "20": "public", "21": "health", "22": "leisure", "23": "catering", "24": "accommodation",
    "25": "shopping", "26": "money", "27": "tourism", "29": "miscellaneous",
}  # fmt: skip
# Geofabrik's `fclass` for the street furniture that is left out of an extract.
GEOFABRIK_FURNITURE = "|".join((
    *NOT_POIS["amenity"], *NOT_POIS["leisure"], "(recycling|vending|tourist|emergency|wayside)_.*",
    "camera_surveillance", "comms_tower", "fire_hydrant", "parking_bicycle", "street_lamp", "water_well",
))  # fmt: skip
# Overture's Places Guide calls this its existence threshold, at or below which it removes a place.
OVERTURE_JUNK = 0.2

# Headers and cells that say that a place has closed for good. A temporary closure does not count.
CLOSING_DATES = ("date_closed", "closed_on", "closed_date", "closure_date", "注销日期")
REAL_DATE = r"(?=(\D*\d){4})(?![29]999|.*\D[29]999).*[1-9].*"  # not a weekday, 0000-00-00 or 9999-12-31
CLOSED_FLAGS = ("permanently_closed", "closed_permanently", "is_closed", "closed")
STATUSES = (
    "business_status", "business_s", "operating_status", "operating_", "status",
    "营业状态", "经营状态", "登记状态", "状态",
)  # fmt: skip
CLOSED = r"(permanently.?)?closed(.?permanently|.?down)?|(已|永久)?(关闭|关门|停业|歇业|倒闭|注销|吊销.*)"

DATUM_NAMES = ("datum", "coord_type", "coord_sys", "crs", "坐标系", "坐标类型")
# The columns by which each provider's layout is recognised.
AMAP_FIELDS = {"typecode", "adname", "pname", "cityname", "adcode"}
BAIDU_FIELDS = {"street_id", "detail_info.tag", "detail_url", "detail", "tag", "telephone"}
OVERTURE_FIELDS = {"names.primary", "categories.primary", "categories.main", "basic_category", "sources"}
WGS84_FIELDS = {"osm_id", "osmid", "@id", "fsq_place_id", "names.primary", "fclass"}


def amap_groups(codes: pd.Series, column: str) -> pd.Series | None:
    """Return the groups of six-digit codes, if they fit AMap's list or stand under AMap's own header."""
    group = codes.str[:2].map(AMAP_GROUPS).astype("str")
    highest = codes.str[:2].map({digits: last for digits, (_, last) in AMAP_TYPES.items()})
    # Only a group's general type, such as 050000, has 00 in the middle.
    listed = (numbers(codes.str[2:4]) <= highest) & ~codes.str.fullmatch(r"[01]\d00(0[1-9]|[1-9]\d)")
    own_header = column.lower() in ("typecode", "new_type")
    fitting = group.notna() & codes.str.fullmatch(r"\d{6}") & (listed | own_header)
    return group.fillna(codes.str[:2]) if fitting.sum() > 0.8 * codes.count() else None


def unwanted(table: pd.DataFrame) -> dict[Message, np.ndarray]:
    """Mark the rows that their provider calls closed, doubtful, or street furniture."""
    closed = _marked(table, CLOSING_DATES, REAL_DATE) | _marked(table, CLOSED_FLAGS, "true|t|yes|y|1|是")
    if "business_id" in table:  # Yelp's layout. Elsewhere `is_open` may mean at this hour.
        closed |= _marked(table, ("is_open",), "false|0")
    faults = {
        Message("closed"): closed | _marked(table, STATUSES, CLOSED),
        Message("street furniture"): _marked(table, ("fclass",), GEOFABRIK_FURNITURE),
    }
    if "confidence" in table and OVERTURE_FIELDS & set(table.columns):
        confidence = numbers(table["confidence"], decimal_comma=True).to_numpy()
        faults[Message("low confidence")] = confidence <= OVERTURE_JUNK
    return faults


def _marked(table: pd.DataFrame, headers: tuple[str, ...], pattern: str) -> np.ndarray:
    """Mark the rows in which a cell under one of the headers matches the pattern."""
    wanted = {name.replace("_", "") for name in headers}
    marked = np.zeros(len(table), bool)
    for column in table.columns:
        if "".join(words(column)) in wanted:
            rows, cells = pd.factorize(text(table[column]))
            matches = [bool(re.fullmatch(pattern, simplified(cell.lower()))) for cell in cells]
            marked |= np.array([*matches, False])[rows]
    return marked


def datum_hint(table: pd.DataFrame, positions: Positions, groups: pd.Series) -> DatumChoice | None:
    """Return the datum that the table itself suggests, if any."""
    fields = {column.lower() for column in table.columns}
    place = next(iter(positions.columns.values()))
    if positions.datum:
        return DatumChoice(positions.datum, Message("its header or its name says so"), stated=True)
    if column := find_column(table, "datum", DATUM_NAMES, affixes=False):
        named = {datums.named_datum(cell) for cell in table[column].dropna().unique()[:100]}
        if len(named) == 1 and (datum := named.pop()):
            return DatumChoice(datum, Message("the column '{column}' says so", column=column), stated=True)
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
