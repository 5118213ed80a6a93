"""Reading roads from a line layer or an OpenStreetMap extract."""

from collections import Counter
from pathlib import Path

import geopandas as gpd
import pandas as pd

from urbanzones.errors import InputError
from urbanzones.io.formats.checks import reading
from urbanzones.io.formats.notes import add_notes, notes_of, rows_left_out
from urbanzones.io.formats.tables import Source, describe, is_extract, origin, read_parts, regular
from urbanzones.io.georeference.footprint import OUTSIDE
from urbanzones.io.georeference.geometry import locate
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.io.osm.extract import extract_roads
from urbanzones.io.osm.roads import tidy_roads

OSM_FIELDS = {"highway", "fclass", "osm_id", "osmid"}  # a layer with one of these comes from OpenStreetMap


def read_roads(
    source: Source, options: ReadOptions = DEFAULTS, *, area: gpd.GeoSeries | None = None
) -> gpd.GeoDataFrame:
    """Read roads as LineStrings with `road_class`, `walkable` and `separated`, in the source's own CRS.

    `attrs["datum"]` is the datum that they came in, or None if that is unknown.
    `attrs["partial"]` says whether rows of a large table were skipped for lying far from `area`.
    """
    name = describe(source, "roads")
    datum: str | None = "wgs84"
    outside = 0
    if is_extract(source):
        roads = extract_roads(Path(str(source)).expanduser(), area)
        notes = notes_of(roads)
    else:
        tables = read_parts(source, options, role="roads", area=area)
        notes, outside = notes_of(*tables), sum(table.attrs.get("outside", 0) for table in tables)
        if not (tables := [table for table in tables if len(table)]):
            raise InputError(
                "{file} and the study area do not overlap. Check that they are of one city.", file=name
            )
        with reading(name):
            layers = [locate(regular(table), options) for table in tables]
            trusted = OSM_FIELDS & set(layers[0].columns) or layers[0].crs.is_projected
            datum = layers[0].attrs["datum"] or ("wgs84" if trusted else None)
            dropped = Counter({OUTSIDE: outside})
            parts = [tidy_roads(layer, dropped, options) for layer in layers]
            notes += rows_left_out(name, outside + sum(map(len, layers)), dropped)
            roads = pd.concat([part.to_crs(parts[0].crs) for part in parts], ignore_index=True)
    if roads.empty:
        raise InputError(
            "{file} holds no lines. Give the roads as a line layer, such as OpenStreetMap's.", file=name
        )
    roads.attrs = origin(source, "roads") | {"datum": datum, "partial": bool(outside)}
    add_notes(roads, notes)
    return roads
