"""The user's own zones and boundary."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.errors import InputError
from urbanzones.io.columns import find_column, text
from urbanzones.io.formats.tables import Source, describe, read_table, reading
from urbanzones.io.georeference.geometry import locate
from urbanzones.io.ids import ID_NAMES, LOOSE_ID_NAMES, refuse_rounded
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.limits import MAX_ZONES, check_limit


def repaired(shapes: gpd.GeoSeries) -> gpd.GeoSeries:
    """Valid flat polygons, one for each shape. A closed line is an outline; what has no area is missing."""
    result = np.array(shapes.array)
    if shapely.has_z(result).any():
        result = shapely.force_2d(result)
    rings = (shapely.get_type_id(result) == 1) & shapely.is_closed(result)
    result[rings] = shapely.build_area(result[rings])
    for row in np.flatnonzero(~shapely.is_valid(result) | ~np.isin(shapely.get_type_id(result), (3, 6))):
        valid = shapely.make_valid(result[row], method="structure", keep_collapsed=False)
        parts = shapely.get_parts(valid)
        result[row] = shapely.union_all(parts[shapely.area(parts) > 0])
    result[~(shapely.area(result) > 0)] = None
    return gpd.GeoSeries(result, index=shapes.index, crs=shapes.crs)


def without_overlaps(land: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Where land uses overlap the smaller one holds: a school inside a residential area is a school."""
    land = land.iloc[np.argsort(land.area.to_numpy(), kind="stable")].reset_index(drop=True)
    whole = np.asarray(land.geometry.array)
    large, small = shapely.STRtree(whole).query(whole, predicate="intersects")
    large, small = large[small < large], small[small < large]
    overlap = ~shapely.touches(whole[large], whole[small])
    shapes = whole.copy()
    for row, inside in pd.Series(small[overlap]).groupby(large[overlap]):
        shapes[row] = whole[row].difference(shapely.union_all(whole[inside]))
    land = land.set_geometry(repaired(gpd.GeoSeries(shapes, crs=land.crs)))
    return land[land.geometry.notna()].reset_index(drop=True)


def _read_polygons(source: Source, role: str, options: ReadOptions) -> gpd.GeoDataFrame:
    name = describe(source, role)
    table = read_table(source, options, role=role)
    check_limit(len(table), MAX_ZONES, f"{name}: polygons", "Use larger zones or a smaller area.")
    with reading(name):
        layer = locate(table, options)
        layer = layer.set_geometry(repaired(layer.geometry))
    if layer.geometry.isna().all():
        raise InputError(f"{name} holds no polygons. Give the {role} as a polygon layer.")
    layer.attrs = {"source": name, "datum": layer.attrs["datum"]}
    return layer


def read_boundary(source: Source, options: ReadOptions = DEFAULTS) -> gpd.GeoDataFrame:
    """The union of a layer's polygons, as a layer of one."""
    layer = _read_polygons(source, "boundary", options)
    outline = gpd.GeoDataFrame(geometry=[layer.union_all()], crs=layer.crs)
    outline.attrs = layer.attrs
    return outline


def read_zones(source: Source, options: ReadOptions = DEFAULTS) -> tuple[gpd.GeoDataFrame, tuple[str, ...]]:
    """Valid polygons with a unique `zone_id`, in the source's own CRS, and notes on what was mended."""
    name, layer = describe(source, "zones"), _read_polygons(source, "zones", options)
    notes = []
    if empty := int(layer.geometry.isna().sum()):
        notes.append(f"{name}: left out {empty:,} zones that have no area.")
        layer = layer[layer.geometry.notna()]
    column = find_column(layer, "zone_id", ID_NAMES, options, affixes=False) or find_column(
        layer, "zone_id", (*LOOSE_ID_NAMES, "objectid"), options, affixes=False,
        check=lambda values: layer[values.name].is_unique and not layer[values.name].hasnans,
    )  # fmt: skip
    ids = layer[column] if column else layer.index.to_series()
    if blank := int((ids.isna() | ids.isin([""])).sum()):
        raise InputError(
            f"{name}: {blank:,} zones have no {column}. Fill it in, or give --column zone_id=NAME."
        )
    if pd.api.types.is_float_dtype(ids) and (ids % 1 == 0).all():
        ids = ids.astype("int64")
    elif not pd.api.types.is_integer_dtype(ids):
        ids = text(ids).fillna(ids.astype("str"))
    zones = gpd.GeoDataFrame({"zone_id": ids}, geometry=layer.geometry)
    if repeats := int(ids.duplicated().sum()):
        refuse_rounded(ids, name)
        notes.append(f"{name}: joined {repeats:,} polygons to others with the same {column}.")
        zones = zones.dissolve("zone_id", sort=False, as_index=False)
    zones = zones.reset_index(drop=True)
    zones.attrs = layer.attrs
    return zones, tuple(notes)
