"""Choosing the datum of points from the user's option, the roads and what their file suggests."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from urbanzones.errors import InputError
from urbanzones.io.columns import source_name
from urbanzones.io.georeference import datums
from urbanzones.io.georeference.crs import WGS84, check_overlap
from urbanzones.io.options import DATUMS
from urbanzones.messages import Message, Setting, Text


@dataclass(frozen=True)
class DatumChoice:
    datum: str
    reason: Message
    stated: bool = False
    """Whether the file itself names the datum."""
    by_roads: bool = False
    """Whether the distance to the roads decided."""
    doubtful: bool = False
    """Whether the datum was assumed, or differs from the one that the file's layout suggests."""


def may_be_offset(roads: gpd.GeoDataFrame) -> bool:
    """Whether roads come from a file that names no datum. Columns such as `fclass` survive a conversion.

    Roads without `attrs["datum"]` are settled: they are an extract's, or already a city's.
    """
    return roads.attrs.get("datum", "settled") in (None, "wgs84") and not datums.file_datum(roads)


def choose_datum(
    lonlat: np.ndarray,
    name: Text,
    hint: DatumChoice | None,
    roads: gpd.GeoDataFrame | None,
    given: str | None,
    *,
    overlaid: bool,
) -> DatumChoice:
    """Apply the rules of docs/inputs.md in order. `given` is the user's datum, and `hint` the file's."""
    if not (region := datums.region(lonlat)):
        return DatumChoice("wgs84", Message("the POIs lie outside the regions that use GCJ-02 or BD-09"))
    if given:
        return DatumChoice(given, Message("given by the user"))
    why = Message("the file does not say, and there are no roads to tell by")
    if roads is not None:
        points = gpd.GeoSeries(shapely.points(lonlat), crs=WGS84)
        check_overlap(points, name, roads, source_name(roads, Message("the roads")))
        datum, why = datums.datum_by_roads(lonlat, roads)
        if hint and hint.stated:
            # If offset POIs fit the roads as they stand, the roads are offset too.
            if datum not in (None, hint.datum) and not (datum == "wgs84" and may_be_offset(roads)):
                why = Message("the file says {datum}, but {why}", datum=DATUMS[hint.datum], why=why)
                raise _unclear(name, why)
        elif datum == "wgs84" and roads.attrs.get("datum", "wgs84") is None:
            why = Message("it fits the roads, but neither says its datum, so both may be offset")
        elif datum and hint and hint.datum != datum:
            why = Message("{why}, though the file suggests {datum}", why=why, datum=DATUMS[hint.datum])
            return DatumChoice(datum, why, by_roads=True, doubtful=True)
        elif datum:
            return DatumChoice(datum, why, by_roads=True)
    if hint:
        return hint
    if region == "local":
        return DatumChoice("wgs84", Message("local data use it here"))
    if roads is None and not overlaid:
        return DatumChoice("wgs84", Message("assumed: {why}", why=why), doubtful=True)
    raise _unclear(name, why)


def _unclear(name: Text, why: Message) -> InputError:
    return InputError(
        "{file}: the datum is unclear ({why}), and a wrong one moves POIs by hundreds of metres. "
        "Choose it with {datum}: gcj02 (AMap, Tencent), bd09 (Baidu) or wgs84.",
        file=name,
        why=why,
        datum=Setting("datum"),
    )
