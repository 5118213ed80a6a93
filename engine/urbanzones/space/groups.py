"""Groups of nearby POIs: one dendrogram for each zone, cut at any threshold."""

from itertools import chain, combinations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay

from urbanzones.errors import InputError
from urbanzones.messages import Message
from urbanzones.parallel import kernel, thread_map
from urbanzones.progress import Step, checkpoint, step
from urbanzones.space.ordering import by_zone

LINKAGES = ("ward", "single")

# Neighbours are sought along this direction, which no street grid and no rounding of coordinates favours.
_OBLIQUE = (np.cos(1.0), np.sin(1.0))
_BATCH = 30_000  # POIs in one thread's task
_SEARCHES_PER_CALL = 20_000  # between two chances to cancel

_Merges = list[tuple[np.ndarray, np.ndarray, np.ndarray]]


class Dendrograms:
    """Agglomerative clustering of each zone's POIs, as a list of merges: two POIs and a height.

    A cut gives the groups of scikit-learn's `AgglomerativeClustering(distance_threshold=...)`, except for
    exact ties between distinct places, which have several right answers. Memory is linear in the POIs.
    """

    def __init__(self, xy: np.ndarray, zone_of: np.ndarray, *, linkage: str = "ward") -> None:
        if linkage not in LINKAGES:
            raise InputError("linkage must be 'ward' or 'single', not '{given}'.", given=linkage)
        rows, zones = by_zone(xy, zone_of)
        self._rows, self._n_pois = rows, len(zone_of)
        zone_of = np.empty(len(zone_of), int)
        zone_of[rows] = zones  # Ties must not depend on the numbers that the zones came with.
        batches = np.split(rows, np.unique(np.searchsorted(zones, zones[::_BATCH]))[1:])  # of whole zones
        with step(Message("Grouping POIs"), len(rows)) as running:
            merges = thread_map(lambda batch: _merges(xy, zone_of, batch, linkage, running), batches)
        self._first, self._second, self._heights = map(np.concatenate, zip(*chain(*merges), strict=True))

    def cut(self, threshold: float) -> np.ndarray:
        """Each POI's group after the merges below `threshold`, numbered from 0; -1 outside the zones."""
        if not threshold >= 0:
            raise InputError("distance_threshold must be 0 m or more, not {given}.", given=threshold)
        below, n = self._heights < threshold, self._n_pois
        links = coo_array((np.ones(below.sum()), (self._first[below], self._second[below])), shape=(n, n))
        groups = np.full(n, -1)
        groups[self._rows] = pd.factorize(connected_components(links, directed=False)[1][self._rows])[0]
        return groups


def _merges(xy: np.ndarray, zone_of: np.ndarray, rows: np.ndarray, linkage: str, running: Step) -> _Merges:
    """List the merges of rows sorted `by_zone`. Coincident POIs merge first, and then count as one point."""
    new_place = np.ones(len(rows), dtype=bool)
    new_place[1:] = (np.diff(zone_of[rows]) != 0) | np.diff(xy[rows], axis=0).any(axis=1)
    repeats = np.flatnonzero(~new_place)
    running.advance(len(repeats))
    merges = [(rows[repeats - 1], rows[repeats], np.zeros(len(repeats)))]
    if linkage == "single":
        return merges + _single_merges(xy, zone_of, rows[new_place], running)
    sizes = np.diff(np.flatnonzero(new_place), append=len(rows))
    return merges + _ward_merges(xy, zone_of, rows[new_place], sizes, running)


def _ward_merges(
    xy: np.ndarray, zone_of: np.ndarray, places: np.ndarray, sizes: np.ndarray, running: Step
) -> _Merges:
    """Merge every pair of clusters that are each other's nearest, round after round, in all zones at once.

    A merge never brings a cluster nearer to a third, so this builds the same tree as the greedy rule.
    """
    x, y = xy[places].T.astype(float)
    sizes = sizes.astype(float)
    merges = []
    alive = np.arange(len(places))
    while len(alive):
        along = x[alive] * _OBLIQUE[0] + y[alive] * _OBLIQUE[1]
        order = np.lexsort((along, zone_of[places[alive]]))
        alive, along = alive[order], along[order]
        places, x, y, sizes = places[alive], x[alive], y[alive], sizes[alive]
        zones, nearest, costs = zone_of[places].astype(np.int64), np.empty_like(alive), np.empty(len(alive))
        for start in range(0, len(alive), _SEARCHES_PER_CALL):
            checkpoint()
            _ward_nearest(x, y, along, sizes, zones, start, nearest, costs)

        every = np.arange(len(alive))
        a = np.flatnonzero((nearest > every) & (nearest[nearest] == every))
        b = nearest[a]
        merges.append((places[a], places[b], np.sqrt(costs[a])))
        sizes[a] += sizes[b]
        x[a] += (x[b] - x[a]) * sizes[b] / sizes[a]
        y[a] += (y[b] - y[a]) * sizes[b] / sizes[a]
        nearest[b] = -1
        alive = np.flatnonzero(nearest >= 0)
        running.advance(len(every) - len(alive))
    return merges


@kernel
def _ward_nearest(
    x: np.ndarray,
    y: np.ndarray,
    along: np.ndarray,
    sizes: np.ndarray,
    zones: np.ndarray,
    start: int,
    nearest: np.ndarray,
    costs: np.ndarray,
) -> None:
    """For clusters from `start` on, the one in the same zone with the least 2 nᵢnⱼ / (nᵢ + nⱼ) · d², or -1.

    Clusters are sorted along a line, so a scan stops where the gap alone costs too much, even for nⱼ = 1.
    Ties are broken by a hash of the pair, so that evenly spaced points still merge many at a time.
    """
    for i in range(start, min(start + _SEARCHES_PER_CALL, len(x))):
        best, best_tie, nearest[i] = np.inf, 0, -1
        least_factor = 1.999999 * sizes[i] / (sizes[i] + 1)
        for direction in (-1, 1):
            j = i + direction
            while 0 <= j < len(x) and zones[j] == zones[i]:
                if least_factor * (along[j] - along[i]) ** 2 > best:
                    break
                factor = 2 * sizes[i] * sizes[j] / (sizes[i] + sizes[j])
                cost = factor * ((x[j] - x[i]) ** 2 + (y[j] - y[i]) ** 2)
                if cost <= best:
                    tie = (min(i, j) * len(x) + max(i, j)) * 0x2545F4914F6CDD1D
                    if cost < best or tie < best_tie:
                        best, best_tie, nearest[i] = cost, tie, j
                j += direction
        costs[i] = best


def _single_merges(xy: np.ndarray, zone_of: np.ndarray, places: np.ndarray, running: Step) -> _Merges:
    """The edges of each zone's Delaunay triangulation, which holds its minimum spanning tree."""
    merges = []
    for rows in np.split(places, np.flatnonzero(np.diff(zone_of[places])) + 1):
        if len(rows) < 5:
            a, b = np.array(list(combinations(rows, 2)), dtype=rows.dtype).reshape(-1, 2).T
        else:
            # "QJ" joggles the input, so that points on one line can be triangulated too.
            starts, others = Delaunay(xy[rows] - xy[rows[0]], qhull_options="QJ").vertex_neighbor_vertices
            a, b = np.repeat(rows, np.diff(starts)), rows[others]
            a, b = a[a < b], b[a < b]
        merges.append((a, b, np.hypot(*(xy[a] - xy[b]).T)))
        running.advance(len(rows))
    return merges
