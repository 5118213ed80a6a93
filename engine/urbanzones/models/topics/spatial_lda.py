"""Spatial LDA (ISPRS Int. J. Geo-Inf. 13(7):220): topics of groups of nearby POIs."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from urbanzones.models.topics.estimator import GibbsEstimator
from urbanzones.models.topics.run import Corpus
from urbanzones.space.groups import Dendrograms
from urbanzones.space.ordering import by_zone


@dataclass(eq=False, repr=False)
class SpatialLDA(GibbsEstimator):
    """LDA whose documents are the groups that agglomerative clustering finds inside each zone.

    A zone's features are the plain mean of its groups' topic distributions, so a small group counts as
    much as a large one. After a fit, `topics_` holds the results, and `alpha_` and `beta_` the priors.

    Parameters
    ----------
    n_topics, iterations : int
        The numbers of topics and of Gibbs sweeps.
    distance_threshold : float
        The height in metres at which each zone's dendrogram is cut into groups.
    linkage : {"ward", "single"}
        Ward's height grows with a group's size. Single linkage's is the widest gap inside a group.
    alpha, beta : float or "auto"
        The Dirichlet priors. "auto" learns one α for each topic, and one β.
    random_state : int or None
        The seed of the sampler.
    early_topics : bool
        Whether the progress reports carry the topics so far.
    """

    linkage: str = field(default="ward", kw_only=True)

    def fit_groups(
        self,
        categories: pd.Series,
        groups: np.ndarray,
        zone_of: np.ndarray,
        n_zones: int,
        *,
        xy: np.ndarray | None = None,
    ) -> Self:
        """Fit like `fit_points`, on groups that `Dendrograms.cut` has already made.

        Without `xy`, the POIs are sampled in the order of their rows.
        """
        self._check(zone_of)
        return self._start(_grouped(categories, xy, groups, zone_of, n_zones))

    def _corpus(self, categories: pd.Series, xy: np.ndarray, zone_of: np.ndarray, n_zones: int) -> Corpus:
        groups = Dendrograms(xy, zone_of, linkage=self.linkage).cut(self.distance_threshold)
        return _grouped(categories, xy, groups, zone_of, n_zones)


def _grouped(
    categories: pd.Series, xy: np.ndarray | None, groups: np.ndarray, zone_of: np.ndarray, n_zones: int
) -> Corpus:
    codes = categories.cat.codes.to_numpy()
    rows = np.flatnonzero(zone_of >= 0) if xy is None else by_zone(xy, zone_of, codes)[0]
    documents = pd.factorize(groups[rows])[0]
    return Corpus(categories, zone_of, n_zones, rows, documents, 1 / np.bincount(documents)[documents])
