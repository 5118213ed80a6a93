"""The features of each zone, for learning from labels and for clustering."""

from collections.abc import Mapping

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.models.auto.evidence import GroundUse, Survey
from urbanzones.models.auto.prior import SHARES, kinds
from urbanzones.models.auto.surroundings import neighbour_weights
from urbanzones.models.counts import one_hot

WEIGHTS = {
    "ground by kind": 1.0,
    "ground by category": 1.0,
    "POIs by category": 0.5,
    "ground by function": 0.3,
    "density": 0.3,
    "roads": 0.4,
    "form": 0.3,
    "kinds nearby": 1.0,
    "categories nearby": 0.5,
    "roads nearby": 0.2,
    "density around": 0.3,
    "kinds around": 0.7,
    "topics": 0.3,
    "embedding": 0.3,
    "activity": 0.5,
}
"""Each block's weight in the distance between two zones. Chosen by trial with the learner's settings."""
# These were set by hand.
CLUSTER_WEIGHTS = {"functions": 1.0, "topics": 2.5, "kinds": 0.4}  # the same weights, for clustering
NEAR_ZONES, WIDER_ZONES = 6, 20  # the neighbours in the blocks "nearby" and "around"


def describe_zones(
    zones: gpd.GeoDataFrame, survey: Survey, use: GroundUse, categories: pd.Index
) -> dict[str, np.ndarray]:
    """Blocks of features, in which those by category have a column for each of `categories`.

    Shares are square-rooted, so that a rare use counts for more than its size.
    """
    ground, prior, counts = survey.ground, survey.prior, survey.counts
    centres = zones.centroid.get_coordinates().to_numpy()
    near, wide = (neighbour_weights(centres, k=k) for k in (NEAR_ZONES, WIDER_ZONES))
    chosen = one_hot(categories.get_indexer(prior.index), len(categories))
    by_category = (use.influence @ chosen).toarray()
    by_kind = (use.influence @ one_hot(kinds().index.get_indexer(prior["kind"]), len(kinds()))).toarray()
    pois, roads = counts.sum(axis=1), ground.mean(survey.roads)
    density = np.log1p(
        counts @ prior[SHARES].mul(prior["weight"], axis=0).to_numpy() / ground.areas[:, None] * 1e4
    )
    gap = np.minimum(survey.metres.min(axis=1), 300)
    form = [
        np.log(ground.areas),
        np.log(zones.length / np.sqrt(ground.areas)),
        np.log1p(pois),
        3 * use.influence.sum(axis=1),
        1.5 * ground.mean(np.log(gap + 10)),
        3 * ground.mean(gap > 60),
    ]
    return {
        "ground by kind": np.sqrt(by_kind),
        "ground by category": np.sqrt(by_category),
        "POIs by category": np.sqrt((counts @ chosen).toarray() / np.maximum(pois, 1)[:, None]),
        "ground by function": np.sqrt(use.shares),
        "density": density,
        "roads": roads,
        "form": np.column_stack(form),
        "kinds nearby": np.sqrt(near @ by_kind),
        "categories nearby": np.sqrt(near @ by_category),
        "roads nearby": near @ roads,
        "density around": np.hstack([near @ density, wide @ density]),
        "kinds around": np.sqrt(wide @ by_kind),
    }


def join_blocks(
    blocks: Mapping[str, np.ndarray], identified: np.ndarray, weights: Mapping[str, float] = WEIGHTS
) -> np.ndarray:
    """The blocks side by side, centred and scaled to a total variance of one among the identified zones."""
    scaled = []
    for name, block in blocks.items():
        if (variance := block[identified].var(axis=0, dtype=float).sum()) > 1e-9:
            centred = block - block[identified].mean(axis=0, dtype=float)
            scaled.append((centred * np.sqrt(weights[name] / variance)).astype(np.float32))
    if not scaled:
        return np.zeros((len(identified), 1), np.float32)
    features = np.hstack(scaled)
    return features / np.float32(np.sqrt(features[identified].var(axis=0, dtype=float).sum()))
