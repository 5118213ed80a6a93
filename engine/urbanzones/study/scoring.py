"""A study's held-out scores: which predictions may be compared with the true labels."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

import numpy as np
import pandas as pd

from urbanzones.cache import cached
from urbanzones.evaluation.scores import Scores, cluster_agreement, score
from urbanzones.evaluation.splits import SPLITS, held_out, majority_classifier, make_folds
from urbanzones.functions import UNIDENTIFIED
from urbanzones.messages import Message, sentences
from urbanzones.methods.interface import MethodResults
from urbanzones.models.prediction import Classifier, Prediction
from urbanzones.schemes import Scheme, Uses

LabelKey = tuple[str | None, ...]


class Scorable(MethodResults, Protocol):
    """What scoring asks of a study."""

    trained: bool
    split: str
    label_units: np.ndarray
    class_scheme: Scheme
    coarsely_scored: pd.Series
    offered_labels: pd.Series

    def can_hold_out(self, labels: pd.Series) -> bool: ...
    def uses_of(self, label: str) -> Uses: ...
    def prediction_in_scheme(self, prediction: Prediction) -> Prediction: ...
    @property
    def functions(self) -> pd.Series: ...
    @property
    def classifier(self) -> Classifier: ...
    @property
    def named_functions(self) -> pd.Series: ...


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`truth` and `predicted` have a row per zone, and are missing where the zone was not scored."""

    truth: pd.Series
    predicted: pd.Series
    scores: Scores
    agreement: dict[str, float]
    """NMI and ARI between the clusters and the truth."""
    message: Message
    """What was scored against what, and how it was held out."""

    @property
    def description(self) -> str:
        """The `message` in words."""
        return str(self.message)


def evaluate(study: Scorable, truth: pd.Series, truth_name: Message) -> Evaluation | None:
    """Score the model, never the user's corrections. A zone that trains is scored only when held out."""
    truth = truth.where(truth != UNIDENTIFIED)
    predicted, how = (_trained if study.trained else _untrained)(study, truth)
    scored = truth.notna() & predicted.notna()
    if not scored.any():
        return None
    truth, predicted = truth.where(scored), predicted.where(scored)
    message = Message(
        "{how}: {count:,} zones, against {truth}.",
        how=how,
        count=int(scored.sum()),
        truth=truth_name,
    )
    if missed := int((scored & ~study.identified).sum()):
        message = sentences([message, Message("Unidentified zones count as wrong: {count:,}.", count=missed)])
    if coarse := int((scored & study.coarsely_scored).sum()):
        flattering = Message(
            "Zones whose true label spans several classes, and is taken as the likeliest of them: {count:,}. "
            "This flatters the scores.",
            count=coarse,
        )
        message = sentences([message, flattering])
    scores = _in_legend_order(score(truth, predicted, seed=study.seed), study.class_scheme)
    return Evaluation(truth, predicted, scores, cluster_agreement(truth, study.clusters), message)


def _in_legend_order(scores: Scores, scheme: Scheme) -> Scores:
    true, predicted = (sorted(names, key=scheme.place) for names in scores.confusion.axes)
    return replace(
        scores, by_class=scores.by_class.loc[true], confusion=scores.confusion.loc[true, predicted]
    )


def label_key(labels: pd.Series) -> LabelKey:
    """The labels as a cache key, so that an edit which leaves them alone causes no refit."""
    return tuple(labels.to_numpy(dtype=object, na_value=None))


def held_out_classes(study: Scorable, classifier: Classifier, labels: pd.Series) -> pd.Series:
    """Each tested zone's class, by a model that never saw its label. It is missing for the others."""
    tested = held_out(classifier, labels.where(study.identified), folds_of(study, labels))
    return with_unidentified(study, _classes(tested).reindex(labels.index), labels)


def folds_of(study: Scorable, labels: pd.Series) -> np.ndarray:
    """The fold in which each identified zone is tested, or -1.

    A random split is drawn among all labelled zones, so that it is the same whichever a method identifies.
    """
    drawn = labels if study.split == "random" else labels.where(study.identified)
    return np.where(study.identified, _folds(study, drawn), -1)


def with_unidentified(study: Scorable, classes: pd.Series, labels: pd.Series) -> pd.Series:
    """Add the unidentified zones to held-out classes. A random split scores only its own part of them."""
    classes = classes.where(study.identified, UNIDENTIFIED)
    return classes.mask(labels.notna() & (_folds(study, labels) < 0)) if study.split == "random" else classes


@cached
def _held_out(study: Scorable, labels: LabelKey, folds: tuple[int, ...]) -> Prediction:
    tested = held_out(study.classifier, pd.Series(labels, dtype="str"), np.array(folds))
    return Prediction(tested.probabilities.dropna(), tested.shares.dropna())


def _folds(study: Scorable, labels: pd.Series) -> np.ndarray:
    return make_folds(labels, study.centres, split=study.split, seed=study.seed, units=study.label_units)


def _classes(tested: Prediction) -> pd.Series:
    return tested.probabilities.dropna().idxmax(axis=1).astype("str")


def _trained(study: Scorable, truth: pd.Series) -> tuple[pd.Series, Message]:
    seen = study.training_labels.notna()
    others = (truth.notna() & study.identified & ~seen).any()  # If not, no model on all labels is needed.
    unseen = study.functions.mask(seen) if others else truth.mask(truth.notna())
    if not study.can_hold_out(study.training_labels) or not (seen & truth.notna()).any():
        return unseen.where(study.identified, UNIDENTIFIED), Message(
            "Only zones that did not train are scored"
        )
    labels = study.offered_labels
    tested = _held_out(study, label_key(study.training_labels), tuple(folds_of(study, labels)))
    classes = unseen.fillna(study.prediction_in_scheme(tested).classes)
    return with_unidentified(study, classes, labels), Message(
        "Held out by {split}", split=SPLITS[study.split]
    )


def _untrained(study: Scorable, truth: pd.Series) -> tuple[pd.Series, Message]:
    """Score the map itself. Where the truth has other classes, each mapped class stands for one of those."""
    classes, mapped = set(truth[study.identified].dropna()), study.named_functions
    functions = study.functions.where(study.identified, UNIDENTIFIED)
    if (mapped.isin(classes) & (mapped != study.functions)).any():
        return mapped.where(mapped.isin(classes) & study.identified, functions), Message(
            "Clusters are scored through the names given to them"
        )
    if classes <= set(study.class_scheme.values) or not study.can_hold_out(truth):
        return functions, Message("No labels were used")
    voted = held_out_classes(study, _matching_classifier(study, mapped), truth)
    how = Message(
        "Each mapped class takes the true class that fits it best by name and then by count, "
        "held out by {split}",
        split=SPLITS[study.split],
    )
    return voted, how


def _matching_classifier(study: Scorable, mapped: pd.Series) -> Classifier:
    """Give each mapped class its commonest true class, among those whose names fit it best.

    So green never stands for "Commercial Districts", however many parks were zoned so.
    """
    by_count = majority_classifier(pd.factorize(mapped)[0])
    uses_of = cache(study.uses_of)

    def classify(labels: pd.Series) -> Prediction:
        shares = by_count(labels).shares
        pairs = {
            true: {name: _name_fit(uses_of(name), uses_of(true)) for name in mapped.unique()}
            for true in shares
        }
        fit = pd.DataFrame(pairs).loc[mapped].set_axis(shares.index)
        shares = shares.where(fit.eq(fit.max(axis=1), axis=0), 0.0)
        shares = shares.div(shares.sum(axis=1), axis=0)
        return Prediction(shares, shares)

    return classify


def _name_fit(mapped: Uses, true: Uses) -> int:
    """1 if two classes' names share a use, -1 if they share none, and 0 if either says nothing of use."""
    if not (mapped and true):
        return 0
    return -1 if set(mapped).isdisjoint(true) else 1
