"""What is done with category vectors: zones as their means, nearest categories, and t-SNE."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from urbanzones.errors import InputError
from urbanzones.progress import step

_EXAGGERATED, _PLAIN = 125, 375
"""t-SNE's iterations with and without early exaggeration."""


def zone_counts(categories: pd.Series, zone_of: np.ndarray, n_zones: int) -> csr_array:
    """The number of POIs of each category in each zone: zones × categories."""
    inside = zone_of >= 0
    cells = (zone_of[inside].astype(np.int32), categories.cat.codes.to_numpy()[inside].astype(np.int32))
    return csr_array((np.ones(inside.sum(), int), cells), shape=(n_zones, len(categories.cat.categories)))


def zone_means(vectors: pd.DataFrame, categories: pd.Series, zone_of: np.ndarray, n_zones: int) -> np.ndarray:
    """Each zone's mean of its POIs' category vectors; zero for a zone with no POI that has a vector."""
    counts = zone_counts(categories, zone_of, n_zones)
    names = categories.cat.categories
    totals = counts @ names.isin(vectors.index).astype(float)
    return counts @ vectors.reindex(names, fill_value=0.0).to_numpy(float) / np.maximum(totals, 1)[:, None]


def nearest(vectors: pd.DataFrame, category: str, n: int = 10) -> pd.Series:
    """The cosine similarity of the `n` categories most like one. A zero vector is like nothing."""
    if category not in vectors.index:
        raise InputError(f"No POI has the category {category!r}. Choose one of the city's categories.")
    norms = np.linalg.norm(vectors, axis=1)
    units = vectors[norms > 0].div(norms[norms > 0], axis=0)
    if category not in units.index:
        return pd.Series(name="similarity", dtype=float)
    return (units @ units.loc[category]).drop(category).nlargest(n).rename("similarity")


def project(vectors: np.ndarray, *, dimensions: int = 2, seed: int = 0) -> np.ndarray:
    """Lay rows out in two or three dimensions by t-SNE. Equal rows land on one spot.

    A handful of rows has no neighbourhoods to keep, and gets its principal components.
    """
    distinct, row = np.unique(np.asarray(vectors, float), axis=0, return_inverse=True)
    layout = np.zeros((len(distinct), dimensions))
    if len(distinct) < 2:
        return layout[row]
    left, spread, _ = np.linalg.svd(distinct - distinct.mean(axis=0), full_matrices=False)
    layout[:, : len(spread)] = (left * spread)[:, :dimensions]
    if len(distinct) < 10:
        return layout[row]

    from openTSNE import TSNE

    with step("Laying out the embedding", _EXAGGERATED + _PLAIN) as running:
        # Rounding hides the last digits, which may depend on the linear algebra library's threads.
        start = np.round(layout / layout[:, 0].std(), 3)
        start += np.random.default_rng(seed).normal(0, 0.01, start.shape)
        tsne = TSNE(
            n_components=dimensions,
            perplexity=min(30, (len(distinct) - 1) / 3),
            early_exaggeration_iter=_EXAGGERATED,
            n_iter=_PLAIN,
            initialization=start * 1e-4,
            neighbors="exact",
            theta=0.5 if len(distinct) < 2000 else 0.8,
            negative_gradient_method="fft" if dimensions == 2 and len(distinct) > 5000 else "bh",
            callbacks=lambda *state: running.advance(5),
            callbacks_every_iters=5,
            random_state=seed,
        )
        return np.array(tsne.fit(distinct))[row]
