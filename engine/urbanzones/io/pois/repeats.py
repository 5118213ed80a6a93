"""Finding the rows that describe a POI again, as overlapping downloads do."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

# Distances in metres. The last two are rules of thumb.
SAME_SPOT = 1.5  # rounding to five decimals of a degree moves a point by up to 0.8 m
SAME_SPOT_ROUNDED = 8.0  # rounding to four decimals moves it by up to 7.9 m
SAME_ID = 100
SAME_ID_AND_NAME = 2_000  # more than any datum's offset
NEIGHBOURS = 4  # the nearest rows of the same name that a row is compared with


def is_rounded(lonlat: np.ndarray) -> np.ndarray:
    """Mark the positions that have at most four decimals."""
    return (lonlat.round(4) == lonlat).all(axis=1)


def repeats(rows: pd.DataFrame, xy: np.ndarray) -> np.ndarray:
    """Mark the rows that repeat an earlier row's `id`, or its `name` and position.

    `xy` is in metres, and the column `rounded` is the result of `is_rounded`.
    """
    names = pd.factorize(rows["name"])[0] if "name" in rows else np.full(len(rows), -1)
    repeated = _same_name_and_spot(names, xy, rows["rounded"].to_numpy())
    return repeated | _same_id(rows["id"], names, xy) if "id" in rows else repeated


def _same_name_and_spot(names: np.ndarray, xy: np.ndarray, rounded: np.ndarray) -> np.ndarray:
    repeated = np.zeros(len(names), bool)
    rows = np.flatnonzero((names >= 0) & (np.bincount(names + 1)[names + 1] > 1))
    # The name is a third coordinate, which keeps different names far apart.
    points = np.column_stack([xy[rows], names[rows] * 1e6])
    repeated[rows] = copies = pd.DataFrame(points).duplicated().to_numpy()
    rows, points = rows[~copies], points[~copies]
    tree = KDTree(points, balanced_tree=False)
    distance, other = tree.query(points, k=NEIGHBOURS, distance_upper_bound=SAME_SPOT_ROUNDED)
    later, nth = np.nonzero(other < np.arange(len(rows))[:, None])
    pair = rows[later], rows[other[later, nth]]
    repeated[pair[0][(distance[later, nth] <= SAME_SPOT) | rounded[pair[0]] | rounded[pair[1]]]] = True
    return repeated


def _same_id(ids: pd.Series, names: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """An id stands for one POI only if its rows agree. A placeholder or a row number is at many places."""
    repeated = np.zeros(len(ids), bool)
    rows = np.flatnonzero(ids.duplicated(keep=False) & ids.notna())
    rows = rows[ids.iloc[rows].str.contains(r"[0-9]|^\S{16}").to_numpy(bool)]  # not a word, such as "none"
    codes = pd.factorize(ids.iloc[rows])[0]
    alike = pd.DataFrame({"x": xy[rows, 0], "y": xy[rows, 1], "name": names[rows]}).groupby(codes)
    spread = alike.max() - alike.min()
    one_name = (spread["name"] == 0) & (alike["name"].min() >= 0)
    agree = (np.hypot(spread["x"], spread["y"]) < np.where(one_name, SAME_ID_AND_NAME, SAME_ID)).to_numpy()
    # If most ids disagree, they are row numbers, and the others agree by chance.
    if 2 * agree.sum() >= len(agree):
        repeated[rows] = agree[codes] & pd.Series(codes).duplicated().to_numpy()
    return repeated
