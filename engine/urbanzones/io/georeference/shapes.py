"""Repairing, splitting and cutting polygons and lines."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely


def repaired(shapes: gpd.GeoSeries) -> gpd.GeoSeries:
    """Make each shape a valid 2D polygon. A closed line is filled, and a shape without area becomes None."""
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


def united(polygons: gpd.GeoSeries) -> shapely.Geometry:
    """The union of valid polygons. Where neighbours share their vertices, it only drops the common edges."""
    polygons = polygons.dropna()
    return polygons.union_all("coverage" if polygons.is_valid_coverage() else "unary")


def without_overlaps(land: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Give each overlap to the smaller polygon, so that a school inside a residential area stays a school."""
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


def single_lines(roads: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Split multi-part shapes into LineStrings, and drop those without length. Vertices do not move."""
    lines, rows = np.asarray(roads.geometry.array), np.arange(len(roads))
    while (shapely.get_type_id(lines) > 3).any():
        lines, parents = shapely.get_parts(lines, return_index=True)
        rows = rows[parents]
    length = shapely.length(lines)
    keep = (shapely.get_type_id(lines) == 1) & (length > 0) & np.isfinite(length)
    lines = shapely.force_2d(lines[keep]) if shapely.has_z(lines).any() else lines[keep]
    plain = pd.DataFrame(roads.drop(columns="geometry")).iloc[rows[keep]].reset_index(drop=True)
    return gpd.GeoDataFrame(plain, geometry=lines, crs=roads.crs)
