"""Spatial LDA (ISPRS Int. J. Geo-Inf. 13(7):220): topics of groups of nearby POIs."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from urbanzones.models.topics.estimator import GibbsEstimator
from urbanzones.models.topics.run import Corpus
from urbanzones.space.groups import Dendrograms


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
    """

    linkage: str = field(default="ward", kw_only=True)

    def fit_groups(
        self, categories: pd.Series, groups: np.ndarray, zone_of: np.ndarray, n_zones: int
    ) -> Self:
        """Fit like `fit_points`, on groups that `Dendrograms.cut` has already made."""
        self._check(zone_of)
        return self._start(_grouped(categories, groups, zone_of, n_zones))

    def _corpus(self, categories: pd.Series, xy: np.ndarray, zone_of: np.ndarray, n_zones: int) -> Corpus:
        groups = Dendrograms(xy, zone_of, linkage=self.linkage).cut(self.distance_threshold)
        return _grouped(categories, groups, zone_of, n_zones)


def _grouped(categories: pd.Series, groups: np.ndarray, zone_of: np.ndarray, n_zones: int) -> Corpus:
    documents = groups[zone_of >= 0]
    return Corpus(categories, zone_of, n_zones, documents, 1 / np.bincount(documents)[documents])
