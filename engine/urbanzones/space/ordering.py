"""An order of points that does not depend on their rows, for steps that draw at random or break ties."""

import numpy as np
import pandas as pd


def west_to_east(xy: np.ndarray, *ties: np.ndarray) -> np.ndarray:
    """Return the rows sorted by x, then by y, then by each of `ties`.

    Few points share an x, so only those get the slow sort on several keys.
    """
    order = np.argsort(xy[:, 0])
    gaps = np.diff(xy[order, 0], prepend=-np.inf, append=np.inf)
    tied = (gaps[:-1] == 0) | (gaps[1:] == 0)
    rows = np.sort(order[tied])
    order[tied] = rows[np.lexsort([key[rows] for key in (*ties[::-1], xy[:, 1], xy[:, 0])])]
    return order


def by_zone(xy: np.ndarray, zone_of: np.ndarray, *ties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the points inside zones, zone after zone, and a rising number for each one's zone.

    The points of a zone run from west to east, and so do the zones, by their first points.
    """
    rows = west_to_east(xy, *ties)
    rows = rows[zone_of[rows] >= 0]
    zones, distinct = pd.factorize(zone_of[rows])
    order = np.argsort(zones.astype(np.min_scalar_type(len(distinct))), kind="stable")  # a radix sort
    return rows[order], zones[order]
