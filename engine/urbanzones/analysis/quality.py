"""How far to trust a map when there is no reference to score it against."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanzones.cache import cached
from urbanzones.messages import Message
from urbanzones.models.clustering import renumbered, silhouettes, stability
from urbanzones.progress import step
from urbanzones.study import Study

SEEDS = 5
"""The fits behind a stability. Each costs as much as the map, so they are few."""
SEEDLESS = 0.99
"""With no labels, a seed reaches `auto`'s functions only through categories that its prior lacks. From this
mean stability on, those play no real part. A round number."""


@dataclass(frozen=True, eq=False)
class Quality:
    silhouette: float
    coherence: float
    """The mean over the method's topics; NaN if it has none."""
    stability: pd.Series
    """The share of seeds that give each zone its commonest function; NaN where it is unidentified.
    All are NaN where the seed plays no real part in the functions, as agreement then shows nothing."""
    cluster_stability: pd.Series
    """The same for its cluster, with the seeds' clusters matched by overlap."""

    def to_dict(self) -> dict[str, float | None]:
        """Each measure as one number for JSON: stabilities are means, and NaN is None."""
        means = {name: pd.Series(value).mean() for name, value in vars(self).items()}
        return {name: None if np.isnan(mean) else float(mean) for name, mean in means.items()}


def coherence(study: Study) -> float:
    """The mean coherence of the method's own topics; NaN if it has none."""
    return float(pd.Series(study.recipe.topics(study).coherence).mean()) if study.recipe.topics else np.nan


@cached(keep=4)
def quality(study: Study) -> Quality:
    """Measure a map that has no reference.

    Parameters
    ----------
    study : Study
        Its method is fitted again under four more seeds.

    Returns
    -------
    Quality
        The silhouette, the topics' coherence, and each zone's stability.
    """
    known = study.identified
    own = study.clusters[known]
    functions, clusters = [], []
    with step(Message("Refitting under other seeds"), SEEDS) as progress:
        for offset in range(SEEDS):
            refit = study.variant(seed=study.seed ^ offset)
            functions.append(refit.functions[known].to_numpy())
            clusters.append(renumbered(refit.clusters[known], own))
            progress.advance()
    unnamed = study.zone_prediction is None and study.cluster_table["suggested"].isna().all()

    def per_zone(runs: list[np.ndarray]) -> pd.Series:
        return pd.Series(stability(runs), np.flatnonzero(known)).reindex(range(study.n_zones))

    steady = per_zone(clusters if unnamed else functions)
    seedless = not study.trained and study.zone_prediction is not None and steady.mean() >= SEEDLESS
    return Quality(
        float(silhouettes(study.features[known], [own])[0]),
        coherence(study),
        steady * np.nan if seedless else steady,
        per_zone(clusters),
    )
