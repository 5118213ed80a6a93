"""Where the rows of activity tables are: in cells, at points, or in the zones."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.city import City
from urbanzones.errors import InputError
from urbanzones.io.columns import find_column, given_column, listing, sample, source_name, words
from urbanzones.io.georeference.crs import check_overlap, transform
from urbanzones.io.georeference.datum_choice import choose_datum
from urbanzones.io.georeference.datums import moved
from urbanzones.io.georeference.geometry import Positions, find_positions, locate
from urbanzones.io.georeference.shapes import repaired
from urbanzones.io.ids import ZONE_NAMES, match_ids, plain_ids, refuse_rounded
from urbanzones.io.labels import holds_polygons
from urbanzones.io.options import ReadOptions
from urbanzones.messages import Column, Message

MAX_POINTS = 2_000_000  # more distinct points are rounded to save memory; a round number
FEWEST_CELLS = 25  # fewer points are never read as a lattice; a rule of thumb


def own_places(
    table: pd.DataFrame, city: City, options: ReadOptions, *, maybe_grid: bool
) -> tuple[gpd.GeoDataFrame, np.ndarray]:
    """Return a table's distinct shapes in the city's CRS, and each row's index into them (or -1).

    With `maybe_grid`, points on a regular lattice are taken for the centres of its cells.
    """
    if holds_polygons(table):
        layer = locate(table, options)
        rows, distinct = pd.factorize(layer.geometry.to_wkb())
        shapes = repaired(gpd.GeoSeries.from_wkb(distinct, crs=layer.crs).to_crs(city.crs))
    else:
        found = find_positions(table, options, near=city.pois)
        located = np.isfinite(found.xy).all(axis=1) & found.xy.any(axis=1)
        rows = np.full(len(table), -1)
        rows[located], xy = _distinct(found.xy[located])
        spacing = _lattice(xy) if maybe_grid else None
        datum = _datum(table, found, xy, city.roads if spacing is None else None, options)
        if spacing is not None:
            xy = (xy[:, None] + spacing * [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]).reshape(-1, 2)
        xy = np.nan_to_num(transform(moved(xy, found.crs, datum), found.crs, city.crs), posinf=0, neginf=0)
        if spacing is None:
            merged, xy = _thinned(xy)
            rows = np.append(merged, -1)[rows]
        made = shapely.points(xy) if spacing is None else shapely.polygons(xy.reshape(-1, 4, 2))
        shapes = gpd.GeoSeries(made, crs=city.crs)
    name = source_name(table)
    if shapes.isna().all():
        raise InputError("{file} has no row with a usable place. Check its coordinates.", file=name)
    if not shapes.intersects(city.boundary.envelope).any():
        check_overlap(shapes, name, gpd.GeoSeries([city.boundary], crs=city.crs), Message("the city"))
        raise InputError("{file} has no place inside the study area. Check its CRS and city.", file=name)
    return gpd.GeoDataFrame(geometry=shapes), np.where(np.append(shapes.notna(), False)[rows], rows, -1)


def join_columns(
    table: pd.DataFrame, grid: pd.DataFrame, used: list[str], options: ReadOptions
) -> tuple[str, str]:
    """Choose the id columns that join a table to its grid layer: the user's, or those that match best."""
    given = given_column(table, "place", options)
    ours = [given] if given else [column for column in table.columns if column not in used]
    theirs = [column for column in grid.columns if grid[column].dtype != "geometry"]
    scores = {}
    for key in (column for column in theirs if grid[column].dropna().is_unique):
        for column in ours:
            matched = np.unique(match_ids(sample(table[column]), grid[key]))
            if count := int((matched >= 0).sum()):
                scores[column, key] = (words(column) == words(key), count)
    best = [pair for pair, score in scores.items() if score == max(scores.values())]
    if not best or any(not grid[key].equals(grid[best[0][1]]) for _, key in best if not scores[best[0]][0]):
        raise InputError(
            "{file} ({ours}) and {grid} ({theirs}) share no one column of ids. "
            "Name it alike in both, with each id once in the layer.",
            file=source_name(table),
            ours=listing(ours, 6),
            grid=source_name(grid),
            theirs=listing(theirs, 6),
        )
    return best[0]


def zone_places(
    table: pd.DataFrame, city: City, used: list[str], options: ReadOptions
) -> tuple[pd.DataFrame, np.ndarray, str]:
    """Return a table's distinct zone ids, each row's index into them, and the name of their column."""
    column = find_column(table, "place", ZONE_NAMES, options, affixes=False)
    if column is None and city.zones is not None:
        ids = city.zones["zone_id"]
        column = find_column(
            table, "place", ("place", "id", "name", "编号"), affixes=False, exclude=used,
            check=lambda values: (match_ids(values, ids) >= 0).mean() > 0.9,
        )  # fmt: skip
    if column is None:
        others = [name for name in table.columns if name not in used]
        raise InputError(
            "{file} has no coordinates and no zone_id (other columns: {others}). "
            "Give its grid layer with it, or name the zones' column with {column}.",
            file=source_name(table),
            others=listing(others or [Message("none")]),
            column=Column("place"),
        )
    rows, distinct = pd.factorize(table[column])
    refuse_rounded(pd.Series(distinct), source_name(table))
    merged, ids = pd.factorize(plain_ids(pd.Series(distinct)))
    return pd.DataFrame({"zone_id": ids}), np.append(merged, -1)[rows], column


def _datum(
    table: pd.DataFrame,
    found: Positions,
    xy: np.ndarray,
    roads: gpd.GeoDataFrame | None,
    options: ReadOptions,
) -> str:
    """Choose the datum as for POIs. The headers come first, since the user's datum may be for the POIs."""
    if found.datum:
        return found.datum
    if not found.crs.is_geographic or (isinstance(table, gpd.GeoDataFrame) and table.crs):
        return "wgs84"
    try:
        return choose_datum(xy[:: len(xy) // 5000 + 1], "", None, roads, options, overlaid=True).datum
    except InputError as error:
        raise InputError(
            "{file}: the datum is unclear, and a wrong one is hundreds of metres off. "
            "Name it in both headers, as in lon_wgs84, lon_gcj02 (AMap, Tencent) or lon_bd09 (Baidu).",
            file=source_name(table),
        ) from error


def _distinct(xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, points = pd.factorize(np.ascontiguousarray(xy, float).view(complex).ravel())
    return rows, points.view(float).reshape(-1, 2)


def _thinned(xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round the points to 10 m, or coarser, until at most `MAX_POINTS` distinct ones are left."""
    rows, points, step = np.arange(len(xy)), xy, 10
    while len(points) > MAX_POINTS:
        rows, points = _distinct((np.floor(xy / step) + 0.5) * step)
        step *= 2
    return rows, points


def _lattice(xy: np.ndarray) -> np.ndarray | None:
    """Return the spacing in x and y if the points lie on a regular lattice, or else None."""
    axes = [np.unique(axis) for axis in xy.T]
    if len(xy) < max(FEWEST_CELLS, 0.05 * len(axes[0]) * len(axes[1]), 2 * max(map(len, axes))):
        return None
    spacing = []
    for axis in axes:
        steps = np.diff(axis) / np.median(np.diff(axis))
        if np.abs(steps - np.maximum(steps.round(), 1)).max() > 0.1:
            return None
        spacing.append(np.ptp(axis) / steps.round().sum())
    return np.array(spacing)
