"""Kernel density at points, with time and memory that follow the occupied ground."""

import numpy as np

from urbanzones.parallel import kernel, thread_map
from urbanzones.progress import checkpoint

_REACH = 5  # cells, which is 2.5 widths; the kernel is cut there
_COLUMN = 2**32  # a cell's key is its column times this, plus its row
_BATCH = 20_000  # places in one thread's task


def density(items: np.ndarray, values: np.ndarray, xy: np.ndarray, width: float) -> np.ndarray:
    """Points × columns: the `values` of the `items` per hectare, under a Gaussian kernel of this `width`.

    Items and points are pooled in cells of half that width.
    """
    (keys, places, place_of), (held, cells, cell_of) = _pooled(xy, width / 2), _pooled(items, width / 2)
    totals = _sums(cell_of, values) * (10_000 / (2 * np.pi * width**2))

    def part(start: int) -> np.ndarray:
        checkpoint()
        batch = slice(start, start + _BATCH)
        sums = np.zeros((len(keys[batch]), totals.shape[1]))
        _add_near(keys[batch], places[batch], held, cells, totals, sums)
        return sums.astype(np.float32)

    return np.concatenate(thread_map(part, range(0, len(places), _BATCH)))[place_of]


def cell_keys(xy: np.ndarray, size: float) -> np.ndarray:
    """A number for each point's square of a grid. The numbers rise northwards, column after column."""
    column, row = np.floor(xy / size).astype(np.int64).T
    return column * _COLUMN + row


def _pooled(xy: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorted keys of the occupied cells, their points' mean position in cells, and each point's cell."""
    keys, cell, counts = np.unique(cell_keys(xy, size), return_inverse=True, return_counts=True)
    return keys, _sums(cell, xy) / (size * counts[:, None]), cell


def _sums(cell: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(cell, column) for column in values.T])


@kernel
def _add_near(
    keys: np.ndarray,
    places: np.ndarray,
    held: np.ndarray,
    cells: np.ndarray,
    totals: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add exp(-d² / 8) times each cell's totals to each place, where d is their distance in cells.

    Both are sorted by key, so the cells in reach within one column are a run that only moves forward.
    """
    for shift in range(-_REACH, _REACH + 1):
        first = 0
        for place in range(len(keys)):
            middle = keys[place] + shift * _COLUMN
            while first < len(held) and held[first] < middle - _REACH:
                first += 1
            cell = first
            while cell < len(held) and held[cell] <= middle + _REACH:
                dx, dy = cells[cell, 0] - places[place, 0], cells[cell, 1] - places[place, 1]
                if dx * dx + dy * dy <= _REACH * _REACH:
                    weight = np.exp((dx * dx + dy * dy) / -8)
                    for column in range(totals.shape[1]):
                        sums[place, column] += weight * totals[cell, column]
                cell += 1
