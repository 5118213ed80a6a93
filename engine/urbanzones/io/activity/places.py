"""Where the rows of activity tables are: in cells, at points, or in the zones."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.city import Activity, City
from urbanzones.errors import InputError
from urbanzones.io.columns import find_column, given_column, listing, sample, source_name, words
from urbanzones.io.georeference.crs import (
    WGS84,
    check_overlap,
    metric_crs,
    metric_crs_at,
    transform,
)
from urbanzones.io.georeference.datum_choice import choose_datum
from urbanzones.io.georeference.datums import moved, region, shapes_to_wgs84
from urbanzones.io.georeference.geometry import find_positions, locate
from urbanzones.io.georeference.shapes import repaired
from urbanzones.io.ids import ZONE_NAMES, match_ids, plain_ids, refuse_rounded
from urbanzones.io.labels import holds_polygons
from urbanzones.io.options import ReadOptions
from urbanzones.messages import Column, Message, Text

MAX_POINTS = 2_000_000  # more distinct points are rounded to save memory; a round number
FEWEST_CELLS = 25  # fewer points are never read as a lattice; a rule of thumb


def own_places(
    table: pd.DataFrame, city: City | None, options: ReadOptions, *, maybe_grid: bool
) -> tuple[gpd.GeoDataFrame, np.ndarray]:
    """Return a table's distinct shapes in a metric CRS, and each row's index into them (or -1).

    With `maybe_grid`, points on a regular lattice are taken for the centres of its cells. The column
    `unsettled` marks the shapes whose datum `place_activity` has yet to choose.
    """
    name, unsettled = source_name(table), False
    if holds_polygons(table):
        layer = locate(table, options)
        rows, distinct = pd.factorize(layer.geometry.to_wkb())
        shapes = repaired(gpd.GeoSeries.from_wkb(distinct, crs=layer.crs).to_crs(metric_crs(layer)))
    else:
        found = find_positions(table, options, near=city and city.pois)
        located = np.isfinite(found.xy).all(axis=1) & found.xy.any(axis=1)
        if not located.any():
            raise _no_place(name)
        rows = np.full(len(table), -1)
        rows[located], xy = _distinct(found.xy[located])
        spacing = _lattice(xy) if maybe_grid else None
        some, stated = xy[:: len(xy) // 5000 + 1], isinstance(table, gpd.GeoDataFrame) and table.crs
        unsettled = bool(found.crs.is_geographic and not (found.datum or stated) and region(some))
        crs = metric_crs_at(some, found.crs, name)
        if spacing is not None:
            xy = (xy[:, None] + spacing * [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]).reshape(-1, 2)
        xy = np.nan_to_num(
            transform(moved(xy, found.crs, found.datum or "wgs84"), found.crs, crs), posinf=0, neginf=0
        )
        if spacing is None:
            merged, xy = _thinned(xy)
            rows = np.append(merged, -1)[rows]
        made = shapely.points(xy) if spacing is None else shapely.polygons(xy.reshape(-1, 4, 2))
        shapes = gpd.GeoSeries(made, crs=crs)
    if shapes.isna().all():
        raise _no_place(name)
    places = gpd.GeoDataFrame(geometry=shapes).assign(unsettled=unsettled)
    return places, np.where(np.append(shapes.notna(), False)[rows], rows, -1)


def _no_place(name: Text) -> InputError:
    return InputError("{file} has no row with a usable place. Check its coordinates.", file=name)


def place_activity(activity: Activity, name: Text, city: City, datum: str | None) -> Activity:
    """Bring the places of activity into the city's datum and CRS. `datum` is the one that the user gave."""
    if not isinstance(places := activity.places, gpd.GeoDataFrame):
        return activity
    shapes = places.geometry
    if "unsettled" in places and (rows := places["unsettled"]).any():
        found = _datum(shapes[rows], name, city, datum)
        shapes = shapes.mask(rows, shapes_to_wgs84(shapes[rows], found))
    shapes = shapes if shapes.crs == city.crs else shapes.to_crs(city.crs)
    if not shapes.intersects(city.boundary.envelope).any():
        check_overlap(shapes, name, gpd.GeoSeries([city.boundary], crs=city.crs), Message("the city"))
        raise InputError("{file} has no place inside the study area. Check its CRS and city.", file=name)
    return replace(activity, places=gpd.GeoDataFrame(geometry=shapes))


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
    table: pd.DataFrame, city: City | None, used: list[str], options: ReadOptions
) -> tuple[pd.DataFrame, np.ndarray, str]:
    """Return a table's distinct zone ids, each row's index into them, and the name of their column."""
    column = find_column(table, "place", ZONE_NAMES, options, affixes=False)
    if column is None and city and city.zones is not None:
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


def _datum(shapes: gpd.GeoSeries, name: Text, city: City, given: str | None) -> str:
    """Choose the datum as for POIs. The roads tell nothing about the cells of a grid."""
    roads = None if shapes.area.any() else city.roads
    points = shapes.iloc[:: len(shapes) // 5000 + 1].centroid
    lonlat = transform(shapely.get_coordinates(points.array), shapes.crs, WGS84)
    try:
        return choose_datum(lonlat, "", None, roads, given, overlaid=True).datum
    except InputError as error:
        raise InputError(
            "{file}: the datum is unclear, and a wrong one is hundreds of metres off. "
            "Name it in both headers, as in lon_wgs84, lon_gcj02 (AMap, Tencent) or lon_bd09 (Baidu).",
            file=name,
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
