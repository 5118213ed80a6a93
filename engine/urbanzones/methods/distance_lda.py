"""LDA in which nearby POIs share topics, with a weight that falls with distance."""

from urbanzones.cache import cached
from urbanzones.methods.base import topic_method
from urbanzones.methods.interface import MethodInputs
from urbanzones.models.topics.distance_lda import DistanceLDA
from urbanzones.models.topics.topics import Topics


@cached(keep=8)
def topics(study: MethodInputs) -> Topics:
    model = DistanceLDA(
        n_topics=study.n_topics,
        distance_threshold=study.distance_threshold,
        iterations=study.iterations,
        random_state=study.seed,
    )
    return model.fit_points(study.categories, study.xy, study.zone_of, study.n_zones).topics_


METHOD = topic_method("Distance LDA", topics, "n_topics", "distance_threshold", "iterations")
