"""The nearest points to each point, and means over a zone's neighbours."""

import numpy as np
from scipy import sparse

from urbanzones.parallel import thread_map
from urbanzones.progress import checkpoint
from urbanzones.space.ordering import west_to_east
from urbanzones.space.point_grid import PointGrid

_BATCH = 20_000  # points in one thread's task


def nearest(
    targets: np.ndarray, xy: np.ndarray, *, k: int = 1, within: float = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """The distances and rows of each point's `k` nearest targets; infinity and row 0 where there is none."""
    metres, rows = np.full((len(xy), k), np.inf, np.float32), np.zeros((len(xy), k), np.int32)
    if not len(targets):
        return metres, rows
    grid = PointGrid(targets)

    def search(start: int) -> None:
        checkpoint()
        batch = slice(start, start + _BATCH)
        metres[batch], rows[batch] = grid.nearest(xy[batch], k, within)

    thread_map(search, range(0, len(xy), _BATCH))
    return metres, rows


def neighbour_weights(centres: np.ndarray, *, k: int) -> sparse.csr_array:
    """Zones × zones: weights on each zone's `k` nearest others, which fall with distance and sum to one."""
    n = len(centres)
    k = min(k, n - 1)
    if k == 0:
        return sparse.csr_array(np.ones((1, 1)))
    order = west_to_east(centres)  # On a grid many neighbours are equally near.
    metres, rows = (found[:, 1:] for found in nearest(centres[order], centres, k=k + 1))
    weights = np.exp(-2 * (metres / (metres[:, -1:] + 1)) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    return sparse.csr_array((weights.ravel(), order[rows.ravel()], np.arange(n + 1) * k), shape=(n, n))
