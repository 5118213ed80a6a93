"""What a method is: one feature row per zone, and optionally its own way to classify and explain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np
import pandas as pd

from urbanzones.cache import cached
from urbanzones.messages import Message, Text
from urbanzones.methods.interface import MethodInputs, MethodResults
from urbanzones.models.clustering import STEADY_STARTS
from urbanzones.models.embeddings.vectors import zone_means
from urbanzones.models.prediction import Classifier, Prediction
from urbanzones.models.svm import svm_classifier
from urbanzones.models.topics.pooling import Fit, joined_shares, pooled_mixes
from urbanzones.models.topics.topics import Topics
from urbanzones.parallel import thread_map
from urbanzones.progress import step

SHORT_FITS = 4
"""The fits that are pooled with a topic method's own. Each is a quarter as long, so the time doubles.
On Aachen and Helsinki, they steadied the map more than two fits of half the length."""


def svm(
    study: MethodInputs, features: Callable[[MethodInputs], np.ndarray] = attrgetter("features")
) -> Classifier:
    """The spatial LDA paper's classifier, on the method's features."""
    candidates = {
        f"distance_threshold={threshold:g}": features(study.variant(distance_threshold=threshold))
        for threshold in study.threshold_candidates
    }
    return svm_classifier(
        candidates or {study.method: features(study)},
        centres=study.centres,
        balanced=study.balanced,
        seed=study.seed,
    )


@dataclass(frozen=True)
class Method:
    """An entry of the registry. Only the `title` and the `features` are required."""

    title: str
    features: Callable[[MethodInputs], np.ndarray]
    """One finite row per zone. Zones are clustered on these, and by default classified too."""
    classifier: Callable[[MethodInputs], Classifier] = svm
    untrained: Callable[[MethodInputs], Prediction | None] | None = None
    """Each zone's function with no labels. Without it, or on None, zones take their cluster's name."""
    reason: Callable[[MethodResults, int], Text] | None = None
    """Why a zone got its function, in plain words."""
    topics: Callable[[MethodInputs], Topics] | None = None
    vectors: Callable[[MethodInputs], pd.DataFrame] | None = None
    """The method's own topics and category vectors, which the views then show."""
    starts: int = STEADY_STARTS
    """The starts of K-means."""
    parameters: tuple[str, ...] = ()
    classifier_parameters: tuple[str, ...] = ("balanced", "threshold_candidates")
    """The `settings.METHOD_PARAMETERS` that the features use, and those that training on labels adds."""


def topic_method(
    title: str,
    topics: Callable[[MethodInputs], Topics],
    fit: Callable[[MethodInputs, int, float], Topics],
    *parameters: str,
) -> Method:
    """A method that describes a zone by its `topics`, pooled with those of a few short fits.

    `fit` takes the study, a seed, and the share of the usual length to run for.
    """

    @cached(keep=8)
    def fits(study: MethodInputs) -> list[Fit]:
        own, seeds = topics(study), np.random.SeedSequence(study.seed).generate_state(SHORT_FITS).tolist()
        with step(Message("Refitting under other seeds"), SHORT_FITS) as progress:

            def refit(seed: int) -> Fit:
                short = fit(study, seed, 1 / SHORT_FITS)
                progress.advance()
                return Fit.of(short)

            return [Fit.of(own), *thread_map(refit, seeds)]

    return Method(
        title,
        lambda study: pooled_mixes(fits(study)),
        classifier=partial(svm, features=lambda study: joined_shares(fits(study))),
        topics=topics,
        parameters=parameters,
    )


def vector_method(title: str, vectors: Callable[[MethodInputs], pd.DataFrame], *parameters: str) -> Method:
    """A method that describes a zone by the mean of its POIs' category vectors."""

    def features(study: MethodInputs) -> np.ndarray:
        return zone_means(vectors(study), study.categories, study.zone_of, study.n_zones)

    return Method(title, features, vectors=vectors, parameters=parameters)
