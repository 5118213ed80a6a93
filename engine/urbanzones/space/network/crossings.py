"""Shared vertices for road files that were drawn without them."""

import numpy as np
import shapely

TOUCHING = 1.0  # a road that ends within this many metres of another one meets it; set by hand


def joined_at_crossings(lines: np.ndarray, separated: np.ndarray) -> np.ndarray:
    """The same lines, with a shared vertex wherever two cross, or one ends on another.

    A bridge or a tunnel (`separated`) meets other roads only at its own two ends.
    """
    tree = shapely.STRtree(lines)
    a, b = tree.query(lines, predicate="intersects")
    level = (a < b) & ~separated[a] & ~separated[b]
    a, b = a[level], b[level]
    crossings, pair = shapely.get_coordinates(shapely.intersection(lines[a], lines[b]), return_index=True)

    tips = np.r_[shapely.get_point(lines, 0), shapely.get_point(lines, -1)]
    tip, met = tree.query(tips, predicate="dwithin", distance=TOUCHING)
    end_to_end = shapely.dwithin(tips[tip], shapely.boundary(lines[met]), TOUCHING)
    meets = (tip % len(lines) != met) & (~separated[met] | end_to_end)

    added = np.vstack([crossings, crossings, shapely.get_coordinates(tips[tip[meets]])])
    added_to = np.r_[a[pair], b[pair], met[meets]]
    added_at = shapely.line_locate_point(lines[added_to], shapely.points(added))

    xy, line = shapely.get_coordinates(lines, return_index=True)
    travelled = np.r_[0, np.cumsum(np.hypot(*np.diff(xy, axis=0).T))]
    along = travelled - travelled[np.searchsorted(line, line)]
    line = np.r_[line, added_to]
    order = np.lexsort((np.r_[along, added_at], line))
    return shapely.linestrings(np.vstack([xy, added])[order], indices=line[order])
