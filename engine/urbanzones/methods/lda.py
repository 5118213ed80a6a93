"""Baseline: plain LDA, with each zone as one document."""

from urbanzones.cache import cached
from urbanzones.methods.base import topic_method
from urbanzones.methods.interface import MethodInputs
from urbanzones.models.baselines import lda_topics
from urbanzones.models.topics.topics import Topics


@cached(keep=8)
def topics(study: MethodInputs) -> Topics:
    return lda_topics(
        study.categories,
        study.zone_of,
        study.n_zones,
        n_topics=study.n_topics,
        seed=study.seed,
        centres=study.centres,
    )


METHOD = topic_method("LDA", topics, "n_topics")
