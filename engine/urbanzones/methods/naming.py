"""Names for a study's clusters, whichever method made them."""

import pandas as pd

from urbanzones.cache import cached
from urbanzones.evaluation.activity import rhythm
from urbanzones.methods import auto
from urbanzones.methods.interface import MethodResults
from urbanzones.models.naming import suggest_names


@cached(keep=64)
def suggested_names(study: MethodResults) -> pd.DataFrame:
    """Return each cluster's `suggested` function, its `evidence` message, and its `typical` categories."""
    clusters = pd.Series(study.clusters).where(study.identified).astype("Int64")
    unlabelled = auto.untrained(study)
    return suggest_names(
        study.city.pois,
        study.cluster_of_poi,
        study.indicators,
        clusters=study.clusters[study.identified],
        shares=None if unlabelled is None else unlabelled.shares.to_numpy()[study.identified],
        rhythm=rhythm(study.zone_activity, clusters) if study.zone_activity else None,
    )
