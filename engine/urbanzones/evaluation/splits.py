"""Folds of labelled zones, and predictions from models that did not train on the zone's own label."""

import numpy as np
import pandas as pd

from urbanzones.errors import InputError
from urbanzones.functions import ordered
from urbanzones.messages import Message, Setting
from urbanzones.models.blocks import spatial_blocks
from urbanzones.models.prediction import Classifier, Prediction
from urbanzones.progress import step
from urbanzones.space.ordering import west_to_east

FOLDS = 5  # the customary number
TEST_SHARE = 0.4  # as in the spatial LDA paper
SPLITS = {"spatial": Message("spatial cross-validation"), "random": Message("a random 60/40 split")}


def make_folds(
    labels: pd.Series,
    centres: np.ndarray,
    *,
    split: str = "spatial",
    seed: int,
    units: np.ndarray | None = None,
) -> np.ndarray:
    """The fold in which each zone is tested, or -1 if it never is.

    "spatial" cuts the labelled zones into five compact blocks of equal size. "random" tests 40% of each
    class once and trains on the rest, which overstates accuracy, because neighbours are often alike.
    Zones with the same number in `units` count as one, and share a fold.
    """
    if units is not None:
        known = labels.notna().to_numpy()
        zones = pd.DataFrame(centres, columns=["x", "y"]).assign(label=labels.array)[known]
        joined = zones.groupby(units[known], sort=False).agg({"x": "mean", "y": "mean", "label": "first"})
        by_unit = make_folds(joined["label"], joined[["x", "y"]].to_numpy(), split=split, seed=seed)
        return np.where(known, by_unit[joined.index.get_indexer(units)], -1)
    if split not in SPLITS:
        raise InputError(
            "{setting} must be {known: or }, not '{given}'.",
            setting=Setting("split"),
            known=tuple(SPLITS),
            given=split,
        )
    labelled = np.flatnonzero(labels.notna())
    if len(labelled) < 2:
        raise InputError(
            "A held-out score needs at least 2 labelled zones, not {n}. Label more zones.", n=len(labelled)
        )
    folds = np.full(len(labels), -1)
    if split == "spatial":
        folds[labelled] = spatial_blocks(centres[labelled], FOLDS, seed=seed)
    else:
        shuffled = np.random.default_rng(seed).permutation(labelled[west_to_east(centres[labelled])])
        by_class = shuffled[np.argsort(pd.factorize(labels.iloc[shuffled])[0], kind="stable")]
        tested_so_far = np.round(np.arange(len(labelled) + 1) * TEST_SHARE)
        folds[by_class[np.diff(tested_so_far) > 0]] = 0
    return folds


def held_out(classifier: Classifier, labels: pd.Series, folds: np.ndarray) -> Prediction:
    """Each fold as predicted by a model trained without its labels. Rows that were not tested are NaN."""
    numbers = np.unique(folds[folds >= 0])
    probabilities, shares = [], []
    with step(Message("Testing on held-out zones"), len(numbers)) as progress:
        for fold in numbers:
            tested = folds == fold
            prediction = classifier(labels.mask(tested))
            probabilities.append(prediction.probabilities[tested])
            shares.append(prediction.shares[tested])
            progress.advance()

    def pooled(parts: list[pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat(parts).fillna(0.0)  # a class that a fold's training lacked has no column there
        return table.reindex(index=labels.index, columns=ordered(table.columns))

    return Prediction(pooled(probabilities), pooled(shares))


def majority_classifier(clusters: np.ndarray) -> Classifier:
    """Names each cluster after its commonest label, or the city's where it has no labelled zone."""

    def classify(labels: pd.Series) -> Prediction:
        counts = pd.get_dummies(labels, dtype=float).groupby(clusters).transform("sum")
        votes = counts + labels.value_counts(normalize=True)
        shares = votes.div(votes.sum(axis=1), axis=0)
        return Prediction(shares, shares)

    return classify
