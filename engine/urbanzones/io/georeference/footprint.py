"""The area that a city's POIs cover, which is the study area when the user gives none."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import ndimage

from urbanzones.io.georeference.places import CELL, FAR, LEAST_SHARE, linked_groups
from urbanzones.io.georeference.shapes import single_lines
from urbanzones.messages import Message, Setting, Text

# The sizes in this module are rules of thumb.
MARGIN = 2_000  # metres around the study area in which roads are kept, so that paths may leave and return
CELLS_ACROSS = 200  # the width of the raster on which the outline is drawn
REGION = 3_000e6  # square metres; a larger outline is split into towns if it is mostly empty
MOSTLY_EMPTY = 60_000  # square metres for each POI
TOWN_CELL, TOWN_GAP = 1_000, 3_000  # metres
SMALLEST_TOWN = 10  # POIs

OUTSIDE = Message("outside the study area")
OUTLYING = Message("far from the other POIs")


def footprint(xy: np.ndarray) -> shapely.Geometry:
    """One outline around the points, or one around each town where the land between towns is empty."""
    whole = _outline(xy)
    if whole.area < max(REGION, MOSTLY_EMPTY * len(xy)):
        return whole
    groups = pd.DataFrame(xy).groupby(
        linked_groups(xy, TOWN_CELL, TOWN_GAP, 0.5, TOWN_CELL**2 // MOSTLY_EMPTY)
    )
    least = max(SMALLEST_TOWN, len(xy) / 2_000)
    towns = [points.to_numpy() for town, points in groups if town >= 0 and len(points) >= least]
    # In scattered countryside there are no towns to prefer.
    return shapely.union_all(list(map(_outline, towns))) if sum(map(len, towns)) > len(xy) / 2 else whole


def outside_note(area: shapely.Geometry, xy: np.ndarray, name: Text) -> tuple[Message, ...]:
    """Warn if the outline that `footprint` drew leaves out more than a few POIs."""
    outside = int((~shapely.intersects_xy(area, *xy.T)).sum())
    note = Message(
        "{file}: {count:,} scattered POIs lie outside the study area. To zone them too, give a {boundary}.",
        severity="warning",
        file=name,
        count=outside,
        boundary=Setting("boundary"),
    )
    return (note,) if outside > LEAST_SHARE * len(xy) else ()


def _outline(xy: np.ndarray) -> shapely.Geometry:
    """A smooth outline around the points, without outliers and without holes.

    It is a morphological closing: gaps and bays narrower than about a third of the city's width are
    filled, so a rectangular extract stays a rectangle and a valley keeps its shape.
    """
    span = float(np.hypot(*np.ptp(np.quantile(xy, [0.01, 0.99], axis=0), axis=0)))
    xy = xy[_connected(xy, max(1_000, span / 15))]
    cell = max(25, np.ptp(xy, axis=0).max() / CELLS_ACROSS)
    reach = int(np.ceil(max(500, span / 6) / cell))
    origin = xy.min(axis=0) - (reach + 2) * cell
    at = ((xy - origin) // cell).astype(np.intp)
    empty = np.ones(at.max(axis=0) + reach + 3, bool)
    empty[at[:, 0], at[:, 1]] = False
    grown = ndimage.binary_fill_holes(ndimage.distance_transform_edt(empty) <= reach)
    closed = ndimage.distance_transform_edt(grown) > reach

    column, edge = np.nonzero(np.diff(closed, axis=1))
    runs = shapely.box(column[::2], edge[::2] + 1, column[::2] + 1, edge[1::2] + 1)
    margin = max(1.5, 100 / cell)
    outline = shapely.union_all(runs).buffer(margin + 8, quad_segs=4).buffer(-8, quad_segs=4).simplify(0.6)
    return shapely.transform(outline, lambda cells: cells * cell + origin)


def _connected(xy: np.ndarray, link: float) -> np.ndarray:
    """Mark the points in large clusters. A cluster is a group of touching cells of size `link`."""
    at = np.clip((xy - np.median(xy, axis=0)) // link + 250, 0, 499).astype(np.intp)
    occupied = np.zeros((500, 500), bool)
    occupied[at[:, 0], at[:, 1]] = True
    cluster = ndimage.label(occupied, np.ones((3, 3)))[0][at[:, 0], at[:, 1]]
    sizes = np.bincount(cluster)
    large = sizes >= min(LEAST_SHARE * len(xy), sizes.max())
    # In scattered countryside the small clusters are the data, not outliers.
    return large[cluster] if sizes[large].sum() > 0.9 * len(xy) else np.ones(len(xy), bool)


def outliers(xy: np.ndarray) -> np.ndarray:
    """Mark the points far beyond the rest, such as an address that was geocoded to another province."""
    place = linked_groups(xy, CELL, FAR)
    return place != np.bincount(place + 1)[1:].argmax()


def crop_roads(roads: gpd.GeoDataFrame, area: shapely.Geometry) -> gpd.GeoDataFrame:
    """Cut the roads at `MARGIN` beyond the area's bounds. Vertices inside do not move."""
    box = np.add(area.bounds, (-MARGIN, -MARGIN, MARGIN, MARGIN))
    lines = np.array(roads.geometry.array)
    bounds = shapely.bounds(lines)
    crossing = (bounds[:, :2] < box[:2]).any(axis=1) | (bounds[:, 2:] > box[2:]).any(axis=1)
    if not crossing.any():
        return roads
    lines[crossing] = shapely.clip_by_rect(lines[crossing], *box)
    return single_lines(roads.set_geometry(lines, crs=roads.crs))
