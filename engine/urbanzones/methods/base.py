"""What a method is: one feature row per zone, and optionally its own way to classify and explain."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanzones.messages import Text
from urbanzones.methods.interface import MethodInputs, MethodResults
from urbanzones.models.embeddings.vectors import zone_means
from urbanzones.models.prediction import Classifier, Prediction
from urbanzones.models.svm import svm_classifier
from urbanzones.models.topics.topics import Topics


def svm(study: MethodInputs) -> Classifier:
    """The spatial LDA paper's classifier, on the method's features."""
    candidates = {
        f"distance_threshold={threshold:g}": study.variant(distance_threshold=threshold).features
        for threshold in study.threshold_candidates
    }
    return svm_classifier(
        candidates or {study.method: study.features},
        centres=study.centres,
        balanced=study.balanced,
        seed=study.seed,
    )


@dataclass(frozen=True)
class Method:
    """An entry of the registry. Only the `title` and the `features` are required."""

    title: str
    features: Callable[[MethodInputs], np.ndarray]
    """One finite row per zone. Zones are clustered on these."""
    classifier: Callable[[MethodInputs], Classifier] = svm
    untrained: Callable[[MethodInputs], Prediction | None] | None = None
    """Each zone's function with no labels. Without it, or on None, zones take their cluster's name."""
    reason: Callable[[MethodResults, int], Text] | None = None
    """Why a zone got its function, in plain words."""
    topics: Callable[[MethodInputs], Topics] | None = None
    vectors: Callable[[MethodInputs], pd.DataFrame] | None = None
    """The method's own topics and category vectors, which the views then show."""
    parameters: tuple[str, ...] = ()
    classifier_parameters: tuple[str, ...] = ("balanced", "threshold_candidates")
    """The `settings.METHOD_PARAMETERS` that the features use, and those that training on labels adds."""


def topic_method(title: str, topics: Callable[[MethodInputs], Topics], *parameters: str) -> Method:
    """A method that describes a zone by its topic shares."""
    return Method(title, lambda study: topics(study).zone_topics, topics=topics, parameters=parameters)


def vector_method(title: str, vectors: Callable[[MethodInputs], pd.DataFrame], *parameters: str) -> Method:
    """A method that describes a zone by the mean of its POIs' category vectors."""

    def features(study: MethodInputs) -> np.ndarray:
        return zone_means(vectors(study), study.categories, study.zone_of, study.n_zones)

    return Method(title, features, vectors=vectors, parameters=parameters)
