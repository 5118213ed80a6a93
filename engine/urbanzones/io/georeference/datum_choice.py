"""Choosing the datum of points from the user's option, the roads and what their file suggests."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from urbanzones.errors import InputError
from urbanzones.io.columns import source_name
from urbanzones.io.georeference import datums
from urbanzones.io.georeference.crs import WGS84, check_overlap
from urbanzones.io.options import DATUMS, ReadOptions
from urbanzones.messages import Message, Setting, Text


@dataclass(frozen=True)
class DatumChoice:
    datum: str
    reason: Message
    by_roads: bool = False
    """Whether the distance to the roads decided."""
    doubtful: bool = False
    """Whether the datum was assumed, or differs from the one that the file suggests."""


def ask_for_datum(problem: Message) -> InputError:
    return InputError(
        "{problem} Give {datum} gcj02 (AMap, Tencent), bd09 (Baidu) or wgs84.",
        problem=problem,
        datum=Setting("datum"),
    )


def choose_datum(
    lonlat: np.ndarray,
    name: Text,
    hint: DatumChoice | None,
    roads: gpd.GeoDataFrame | None,
    options: ReadOptions,
    *,
    overlaid: bool,
) -> DatumChoice:
    """Apply the rules of docs/inputs.md in order. `hint` is the datum that the file suggests."""
    if not (region := datums.region(lonlat)):
        return DatumChoice("wgs84", Message("the POIs lie outside the regions that use GCJ-02 or BD-09"))
    if options.datum:
        return DatumChoice(options.datum, Message("given by the user"))
    why = Message("the file does not say, and there are no roads to tell by")
    if roads is not None:
        points = gpd.GeoSeries(shapely.points(lonlat), crs=WGS84)
        check_overlap(points, name, roads, source_name(roads, Message("the roads")))
        datum, why = datums.datum_by_roads(lonlat, roads)
        # If offset POIs already fit roads of unknown origin, those roads are offset too.
        both_offset = datum == "wgs84" and hint and roads.attrs.get("datum", "wgs84") is None
        if datum and not both_offset:
            if hint and hint.datum != datum:
                why = Message("{why}, though the file suggests {datum}", why=why, datum=DATUMS[hint.datum])
                return DatumChoice(datum, why, by_roads=True, doubtful=True)
            return DatumChoice(datum, why, by_roads=True)
    if hint:
        return hint
    if region == "local":
        return DatumChoice("wgs84", Message("local data use it here"))
    if roads is None and not overlaid:
        return DatumChoice("wgs84", Message("assumed: {why}", why=why), doubtful=True)
    raise ask_for_datum(
        Message(
            "{file}: the datum is unclear ({why}), and a wrong one moves POIs by hundreds of metres.",
            file=name,
            why=why,
        )
    )
