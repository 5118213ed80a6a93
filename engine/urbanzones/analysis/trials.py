"""One method's scores on a study, classifying or clustering: the row that comparisons and sweeps share."""

from dataclasses import replace
from typing import Any

import pandas as pd

from urbanzones.errors import InputError
from urbanzones.evaluation.scores import Scores, cluster_agreement, score
from urbanzones.evaluation.splits import majority_classifier
from urbanzones.functions import UNIDENTIFIED
from urbanzones.methods import auto
from urbanzones.methods.naming import suggested_names
from urbanzones.models.clustering import silhouettes, sum_of_squares
from urbanzones.settings import EXPORT_SETTINGS, PARAMETERS
from urbanzones.study import Study, inputs
from urbanzones.study.scoring import held_out_classes

Row = dict[str, Any]
SCORES = ("zones", "accuracy", "kappa", "kappa_low", "kappa_high", "macro_f1", "nmi", "ari", "silhouette")


def detached(study: Study) -> Study:
    """Copy the study into memory with a cache of its own, and set it to train wherever it can.

    It trains and scores by the study's own rule. Only where it has no labels does it train on the reference.
    """
    city = replace(study.whole_city, zones=study.zone_layer)
    reference = study.reference_layer if study.reference_is_given else None
    parameters = {name: getattr(study, name) for name in PARAMETERS if name not in EXPORT_SETTINGS}
    parameters["zone_kind"] = "auto"
    parameters["leave_out"] = []  # The city is without those POIs already.
    covariates = study.zone_covariates
    layers: dict[str, Any] = {
        "reference": reference,
        "prior": study.prior_table,
        "model": inputs.layer(study, "model"),
        "plan": study.plan_layer if study.train_on == "plan" else None,
        "buildings": study.building_layer,
        "areas": study.area_layer,
        "covariates": None if covariates is None else covariates.assign(zone_id=study.zone_layer["zone_id"]),
    }
    copy = Study(city, edits=study.edits, **layers, **parameters)
    _ = study.given_labels, study.reference_labels  # A refusal from the study itself can name the file.
    if study.train_on not in ("reference", "plan"):
        copy.train_on = "labels" if copy.given_labels.count() or copy.examples.count() else "reference"
    return copy


def can_classify(study: Study) -> bool:
    """Whether a study has enough labels to hold some out, or a truth for zones that do not train."""
    labels = study.training_labels
    return study.can_hold_out(labels) or (study.trained and truth_of(study)[labels.isna()].count() > 0)


def truth_of(study: Study) -> pd.Series:
    """The true class of each zone that has one. A method that leaves such a zone unidentified is wrong."""
    return study.scoring_labels[0].where(study.scoring_labels[0] != UNIDENTIFIED)


def names_apply(study: Study) -> bool:
    """Whether suggested names can be scored: the prior knows the POIs, and the truth uses its functions."""
    classes = set(truth_of(study).dropna())
    return bool(classes) and classes <= set(study.class_scheme.values) and auto.untrained(study) is not None


def can_score_clusters(study: Study) -> bool:
    return names_apply(study) or study.can_hold_out(truth_of(study))


def classifying(study: Study) -> Row:
    """Held-out scores of the method's classifier."""
    if study.evaluation is None:
        raise InputError("No labelled zone is left to score. Label more zones, or give a reference.")
    return _row(study.evaluation.scores)


def naming(study: Study) -> Row:
    """Scores of the functions that the method gives each zone with no labels."""
    return _row(score(truth_of(study), study.variant(train_on="nothing").functions, seed=study.seed))


def clustering(study: Study) -> Row:
    """The clusters' silhouette, and their scores against the truth where there is one.

    They are scored through their suggested names. Where those cannot match the truth's classes, a cluster
    takes the commonest label of its zones in the other folds.
    """
    features, clusters = study.features[study.identified], study.clusters[study.identified]
    row = {"silhouette": silhouettes(features, [clusters])[0], "sse": sum_of_squares(features, clusters)}
    if not can_score_clusters(study):
        return row
    truth = truth_of(study)
    row |= cluster_agreement(truth, study.clusters)
    if names_apply(study):
        named = study.in_scheme(pd.Series(study.clusters).map(suggested_names(study)["suggested"]))
        named = named.where(study.identified, UNIDENTIFIED)
    else:
        named = held_out_classes(study, majority_classifier(study.clusters), truth)
    return row | _row(score(truth.where(named.notna()), named, seed=study.seed))


def failed(error: BaseException) -> Row:
    """The row of a trial that could not run: no scores, and the reason."""
    reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return {"note": " ".join(reason.split())}


def table_of(rows: list[Row], columns: tuple[str, ...]) -> pd.DataFrame:
    """Rows as a table in which a missing score is NaN and a missing note is empty."""
    table = pd.DataFrame([{"note": ""} | row for row in rows]).reindex(columns=[*columns, "note"])
    return table.astype({"zones": "Int64"})


def _row(scores: Scores) -> Row:
    kappa = scores.overall.loc["kappa"]
    interval = {"kappa_low": kappa["low"], "kappa_high": kappa["high"]}
    return {"zones": scores.n, **scores.overall["value"].to_dict(), **interval}
