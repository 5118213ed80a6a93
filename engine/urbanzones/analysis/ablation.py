"""What each source of evidence adds: the scores without it, on the same zones and folds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from urbanzones.analysis import trials
from urbanzones.cache import cached
from urbanzones.errors import MissingInputError
from urbanzones.evaluation.scores import RESAMPLES, score
from urbanzones.evaluation.splits import SPLITS, held_out
from urbanzones.functions import UNIDENTIFIED
from urbanzones.messages import Message, Setting, Text, sentences
from urbanzones.models.counts import one_hot
from urbanzones.progress import step
from urbanzones.study import Study
from urbanzones.study.scoring import folds_of, with_unidentified

SOURCES = {
    "nothing": Message("Nothing"),
    "roads": Message("Roads"),
    "buildings": Message("Buildings"),
    "areas": Message("Areas of interest"),
    "names": Message("Names of POIs"),
    "activity": Message("Activity"),
    "all but POIs": Message("All but the POIs' categories"),
}
COVARIATE = "covariate:"
"""The start of the `without` value of a covariate, which its name follows."""


@dataclass(frozen=True, eq=False)
class Ablation:
    table: pd.DataFrame
    """A row for each `task` and for each source that the study is run `without`, with the `accuracy` and the
    `kappa` that result. The source's `gain` in kappa has a 95% interval from `gain_low` to `gain_high`."""
    message: Message


def source_title(source: str) -> Text:
    """The name for people of a value of `without`."""
    return SOURCES.get(source) or Message("Covariate {name}", name=source.removeprefix(COVARIATE))


@cached(keep=2)
def ablation(study: Study) -> Ablation:
    """Score the study's method again without each source of evidence in turn.

    Parameters
    ----------
    study : Study
        It needs labels or a reference. The zones stay as they are, even where the roads cut them.

    Returns
    -------
    Ablation
        The task "classify" learns from the labels, or else from the reference, and is held out. The task
        "name zones" uses no labels.
    """
    full = trials.detached(study)
    applies = {"classify": trials.can_classify(full), "name zones": trials.names_apply(full)}
    if not (tasks := [task for task, possible in applies.items() if possible]):
        raise MissingInputError(
            "To measure what each source adds, give {labels} or a {reference}.",
            labels=Setting("labels"),
            reference=Setting("reference"),
        )
    variants, found = dict(_without(full)), {}
    with step(Message("Leaving out each source"), len(variants)) as progress:
        for source, changes in variants.items():
            variant = full.variant(**changes)
            for task in tasks:
                found[task, source] = (_classified if task == "classify" else _named)(variant, full)
            progress.advance()
    truth = trials.truth_of(full)
    rows = [
        {"task": task, "without": source}
        | _scores(truth, found[task, source], found[task, "nothing"], full.seed)
        for task in tasks
        for source in variants
    ]
    return Ablation(pd.DataFrame(rows), sentences(_describe(full, tasks)))


def _without(study: Study) -> Iterator[tuple[str, dict[str, Any]]]:
    """The changes to a detached study that take each of its sources away."""
    city, covariates = study.source, study.covariates
    in_city: dict[str, dict[str, Any]] = {
        role: {role: None} for role in ("roads", "activity") if getattr(city, role) is not None
    }
    if "name" in city.pois and city.pois["name"].notna().any():
        in_city["names"] = {"pois": city.pois.drop(columns="name")}
    changes: dict[str, dict[str, Any]] = {"nothing": {}}
    changes |= {source: {"source": replace(city, **fields)} for source, fields in in_city.items()}
    changes |= {role: {role: None} for role in ("buildings", "areas") if getattr(study, role) is not None}
    yield from ((source, changes[source]) for source in SOURCES if source in changes)
    names = [] if covariates is None else list(covariates.columns.drop("zone_id"))
    for name in names:
        yield COVARIATE + name, {"covariates": covariates.drop(columns=name) if len(names) > 1 else None}
    if len(changes) + len(names) > 2:
        bare = replace(
            city, **{field: value for fields in in_city.values() for field, value in fields.items()}
        )
        yield "all but POIs", {"source": bare, "buildings": None, "areas": None, "covariates": None}


def _named(variant: Study, full: Study) -> pd.Series:
    return variant.variant(train_on="nothing").functions


def _classified(variant: Study, full: Study) -> pd.Series:
    """Each zone's class by a model that never saw its label, on the labels and folds of the `full` study."""
    labels = full.training_labels
    classes = pd.Series(index=labels.index, dtype="str")
    if trials.truth_of(full)[labels.isna() & full.identified].count():
        classes = variant.functions.mask(labels.notna())
    if not full.can_hold_out(labels):
        return classes.where(full.identified, UNIDENTIFIED)
    offered = full.offered_labels
    tested = held_out(variant.classifier, labels, folds_of(full, offered))
    tested = replace(tested, probabilities=tested.probabilities.dropna(), shares=tested.shares.dropna())
    return with_unidentified(full, classes.fillna(variant.prediction_in_scheme(tested).classes), offered)


def _scores(truth: pd.Series, without: pd.Series, with_all: pd.Series, seed: int) -> dict[str, Any]:
    """The scores without a source, and its gain. Both maps are scored on the same resamples of the zones."""
    zones = pd.DataFrame({"truth": truth, "without": without, "with": with_all}).dropna()
    cases = zones.value_counts().sort_index()
    drawn = np.random.default_rng(seed).multinomial(len(zones), cases / len(zones), RESAMPLES)
    shares = np.vstack([cases, drawn]) / len(zones)
    codes, classes = pd.factorize(cases.index.to_frame().to_numpy().T.ravel())
    true, *maps = codes.reshape(3, -1)
    kappas = []
    for mapped in maps:
        chance = ((shares @ one_hot(true, len(classes))) * (shares @ one_hot(mapped, len(classes)))).sum(
            axis=1
        )
        kappas.append((shares @ (true == mapped) - chance) / np.maximum(1 - chance, 1e-12))
    gains, overall = (
        kappas[1] - kappas[0],
        score(zones["truth"], zones["without"], seed=seed).overall["value"],
    )
    low, high = np.quantile(gains[1:], [0.025, 0.975])
    found = {"zones": len(zones), "accuracy": overall["accuracy"], "kappa": overall["kappa"]}
    return found | {"gain": gains[0], "gain_low": low, "gain_high": high}


def _describe(study: Study, tasks: list[str]) -> Iterator[Message]:
    yield Message(
        "A source's gain is the kappa that {method} loses without it, against {truth}. "
        "Sources that say the same thing can each gain little.",
        method=study.recipe.title,
        truth=study.scoring_labels[1],
    )
    if "classify" in tasks and study.can_hold_out(study.training_labels):
        yield Message(
            "Labels are held out by {split}, in the same folds for every row.", split=SPLITS[study.split]
        )
    if study.city.simulated:
        yield Message("The city is simulated.")
