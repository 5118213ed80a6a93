"""Reading the user's zones and boundary."""

import geopandas as gpd
import pandas as pd

from urbanzones.errors import InputError
from urbanzones.io.columns import find_column, text
from urbanzones.io.formats.checks import reading
from urbanzones.io.formats.tables import Source, describe, origin, read_table
from urbanzones.io.georeference.geometry import locate
from urbanzones.io.georeference.shapes import repaired
from urbanzones.io.ids import ID_NAMES, LOOSE_ID_NAMES, refuse_rounded
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.limits import MAX_ZONES, check_limit
from urbanzones.messages import Column, Message


def _read_polygons(source: Source, role: str, options: ReadOptions) -> gpd.GeoDataFrame:
    name = describe(source, role)
    table = read_table(source, options, role=role)
    remedy = Message("Use larger zones or a smaller area.")
    check_limit(len(table), MAX_ZONES, Message("{file}: polygons", file=name), remedy)
    with reading(name):
        layer = locate(table, options)
        layer = layer.set_geometry(repaired(layer.geometry))
    if layer.geometry.isna().all():
        raise InputError("{file} holds no polygons. Give a polygon layer.", file=name)
    layer.attrs = origin(source, role) | {"datum": layer.attrs["datum"]}
    return layer


def read_boundary(source: Source, options: ReadOptions = DEFAULTS) -> gpd.GeoDataFrame:
    """Read a layer of polygons, and merge them into one."""
    layer = _read_polygons(source, "boundary", options)
    outline = gpd.GeoDataFrame(geometry=[layer.union_all()], crs=layer.crs)
    outline.attrs = layer.attrs
    return outline


def read_zones(
    source: Source, options: ReadOptions = DEFAULTS
) -> tuple[gpd.GeoDataFrame, tuple[Message, ...]]:
    """Read valid polygons with a unique `zone_id`, in the source's own CRS, with notes on any repairs."""
    name, layer = describe(source, "zones"), _read_polygons(source, "zones", options)
    notes = []
    if empty := int(layer.geometry.isna().sum()):
        notes.append(Message("{file}: left out {count:,} zones that have no area.", file=name, count=empty))
        layer = layer[layer.geometry.notna()]
    column = find_column(layer, "zone_id", ID_NAMES, options, affixes=False) or find_column(
        layer, "zone_id", (*LOOSE_ID_NAMES, "objectid"), options, affixes=False,
        check=lambda values: layer[values.name].is_unique and not layer[values.name].hasnans,
    )  # fmt: skip
    ids = layer[column] if column else layer.index.to_series()
    if blank := int((ids.isna() | ids.isin([""])).sum()):
        raise InputError(
            "{file}: {count:,} zones have no {name}. Fill it in, or name another column with {column}.",
            file=name,
            count=blank,
            name=column,
            column=Column("zone_id"),
        )
    if pd.api.types.is_float_dtype(ids) and (ids % 1 == 0).all():
        ids = ids.astype("int64")
    elif not pd.api.types.is_integer_dtype(ids):
        ids = text(ids).fillna(ids.astype("str"))
    zones = gpd.GeoDataFrame({"zone_id": ids}, geometry=layer.geometry)
    if repeats := int(ids.duplicated().sum()):
        refuse_rounded(ids, name)
        notes.append(
            Message(
                "{file}: joined {count:,} polygons to others with the same {column}.",
                file=name,
                count=repeats,
                column=column,
            )
        )
        zones = zones.dissolve("zone_id", sort=False, as_index=False)
    zones = zones.reset_index(drop=True)
    zones.attrs = layer.attrs
    return zones, tuple(notes)
