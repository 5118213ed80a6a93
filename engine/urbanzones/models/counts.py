"""Tables of counts, which many models start from."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array


def cross_counts(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Count how often each pair of a row number and a column number occurs."""
    cells = rows.astype(np.intp) * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def zone_counts(categories: pd.Series, zone_of: np.ndarray, n_zones: int) -> csr_array:
    """Count the POIs of each category in each zone, as a sparse zones × categories table."""
    inside = zone_of >= 0
    cells = (zone_of[inside].astype(np.int32), categories.cat.codes.to_numpy()[inside].astype(np.int32))
    return csr_array((np.ones(inside.sum(), int), cells), shape=(n_zones, len(categories.cat.categories)))


def one_hot(codes: np.ndarray, width: int) -> csr_array:
    """Return a sparse table with a one in column `codes[i]` of row i. A code of -1 gives an empty row."""
    rows = np.flatnonzero(codes >= 0)
    return csr_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(codes), width))
