"""LDA without hard groups: nearby POIs share topics, with a weight that falls with distance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanzones.models.topics.chain import Chain, counting_sort
from urbanzones.models.topics.estimator import GibbsEstimator
from urbanzones.models.topics.run import Corpus
from urbanzones.parallel import kernel
from urbanzones.progress import checkpoint
from urbanzones.space.ordering import by_zone

_SPACINGS = (1.0, 1e7)  # the least and the greatest distance between nodes, in metres
_CORNERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


class DistanceLDA(GibbsEstimator):
    """LDA whose documents are the nodes of a square lattice in each zone, `distance_threshold` / 2 apart.

    Each node a has a topic mix θ_a ~ Dirichlet(α). A POI picks one of the four nodes around it, with the
    bilinear weight w_a that falls from 1 at the node to 0 at the next; then a topic from θ_a; then its
    category from the topic. So the mix at a place, Σ w_a θ_a, varies smoothly over a zone, and the chance
    that two POIs share a node fades out by `distance_threshold` metres along either axis.

    A zone's features are the mean θ of its POIs' nodes, each POI weighted by one over the density around it:
    as in spatial LDA, a thinly occupied place counts as much as a crowded one.
    The parameters are those of `SpatialLDA`, without `linkage`.
    """

    def _corpus(self, categories: pd.Series, xy: np.ndarray, zone_of: np.ndarray, n_zones: int) -> Corpus:
        rows, zones = by_zone(xy, zone_of, categories.cat.codes.to_numpy())
        spacing = float(np.clip(self.distance_threshold / 2, *_SPACINGS))
        nodes, weights = _lattice(xy[rows] / spacing, zones)
        checkpoint()
        density = (np.bincount(nodes.ravel(), weights.ravel())[nodes] * weights).sum(axis=1)
        nearest = nodes[np.arange(len(nodes)), weights.argmax(axis=1)]
        return LatticeCorpus(categories, zone_of, n_zones, rows, nearest, 1 / density, nodes, weights)


@dataclass(frozen=True, eq=False)
class LatticeCorpus(Corpus):
    """A corpus in which each token moves among four documents. It starts in the nearest."""

    nodes: np.ndarray
    node_weights: np.ndarray

    def move(self, chain: Chain) -> None:
        documents, topics = chain.documents.copy(), chain.topics
        sizes = np.bincount(documents, minlength=self.nodes.max() + 1) + chain.alpha.sum()
        by_topic, starts = counting_sort(topics.astype(np.uint32), len(chain.alpha))
        draws = chain.rng.random(len(topics))
        _redraw_nodes(documents, sizes, by_topic, starts, chain.alpha, self.nodes, self.node_weights, draws)
        chain.arrange(documents, topics)


def _lattice(points: np.ndarray, zones: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The four nodes of a unit lattice around each point, numbered from 0, and their bilinear weights.

    Each zone has its own lattice, with a node on the middle of its points' bounding box.
    """
    grouped = pd.DataFrame(points).groupby(zones)
    middles = (grouped.transform("min") + grouped.transform("max")).to_numpy() / 2
    cells, within = np.divmod(points - middles, 1)
    cells = (cells - cells.min(axis=0)).astype(np.int64)
    shape = (zones.max() + 1, *(cells.max(axis=0) + 2))
    keys = np.column_stack([np.ravel_multi_index((zones, *(cells + corner).T), shape) for corner in _CORNERS])
    weights = np.column_stack([np.where(corner, within, 1 - within).prod(axis=1) for corner in _CORNERS])
    return pd.factorize(keys.ravel())[0].astype(np.uint32).reshape(-1, 4), weights


@kernel
def _redraw_nodes(
    documents: np.ndarray,
    sizes: np.ndarray,
    by_topic: np.ndarray,
    starts: np.ndarray,
    alpha: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    draws: np.ndarray,
) -> None:
    """Redraw each token's node, given its topic k, with p(a) ∝ w_a (n_ak + α_k) / (n_a + Σα).

    `sizes` holds n_a + Σα. Tokens go topic by topic, so only one column of n_ak exists at a time.
    """
    held, sums = np.zeros(len(sizes)), np.empty(4)
    for k in range(len(starts) - 1):
        tokens = by_topic[starts[k] : starts[k + 1]]
        for token in tokens:
            held[documents[token]] += 1
        for token in tokens:
            held[documents[token]] -= 1
            sizes[documents[token]] -= 1
            total = 0.0
            for corner in range(4):
                node = nodes[token, corner]
                total += weights[token, corner] * (held[node] + alpha[k]) / sizes[node]
                sums[corner] = total
            target = draws[token] * total
            documents[token] = nodes[token, (sums[0] <= target) + (sums[1] <= target) + (sums[2] <= target)]
            held[documents[token]] += 1
            sizes[documents[token]] += 1
        for token in tokens:
            held[documents[token]] = 0
