"""LDA on groups of nearby POIs inside each zone (ISPRS Int. J. Geo-Inf. 13(7):220)."""

from urbanzones.cache import cached
from urbanzones.methods.base import topic_method
from urbanzones.methods.interface import MethodInputs
from urbanzones.models.topics.spatial_lda import SpatialLDA
from urbanzones.models.topics.topics import Topics


@cached(keep=8)
def topics(study: MethodInputs) -> Topics:
    model = SpatialLDA(n_topics=study.n_topics, iterations=study.iterations, random_state=study.seed)
    return model.fit_groups(study.categories, study.groups, study.zone_of, study.n_zones, xy=study.xy).topics_


METHOD = topic_method("Spatial LDA", topics, "n_topics", "distance_threshold", "linkage", "iterations")
