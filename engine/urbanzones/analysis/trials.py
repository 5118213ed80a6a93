"""One method's scores on a study, classifying or clustering: the row that comparisons and sweeps share."""

from dataclasses import replace
from typing import Any

import pandas as pd

from urbanzones.errors import InputError
from urbanzones.evaluation.scores import Scores, cluster_agreement, score
from urbanzones.evaluation.splits import majority_classifier
from urbanzones.functions import FUNCTIONS, UNIDENTIFIED
from urbanzones.messages import Message
from urbanzones.methods import auto
from urbanzones.methods.naming import suggested_names
from urbanzones.models.clustering import silhouettes, sum_of_squares
from urbanzones.settings import PARAMETERS
from urbanzones.study import Study
from urbanzones.study.scoring import FEWEST_TO_SPLIT, held_out_classes

Row = dict[str, Any]
SCORES = ("zones", "accuracy", "kappa", "kappa_low", "kappa_high", "macro_f1", "nmi", "ari", "silhouette")


def detached(study: Study) -> Study:
    """The study's data, zones and parameters with a cache of their own, set to train wherever they can.

    Its labels are the study's labels and taught zones if those can be scored, and else the reference. Its
    reference is the truth: one that the user gave, else its labels, else the one that came with the source.
    """

    def usable(labels: pd.Series) -> pd.DataFrame | None:
        table = pd.DataFrame({"zone_id": study.zone_layer["zone_id"], "label": labels})
        table = table[study.identified & labels.notna() & (labels != UNIDENTIFIED)].reset_index(drop=True)
        return None if table.empty else table

    labels, truth = usable(study.examples.fillna(study.given_labels)), usable(study.reference_labels)
    for name, given, kept in (
        (Message("the labels"), study.label_layer is not None, labels),
        (Message("the reference"), study.reference_is_given, truth),
    ):
        if given and kept is None:
            raise InputError(
                "No zone with at least {needed} POIs is in {layer}. "
                "Check that the ids or the polygons belong to these zones.",
                needed=study.min_pois,
                layer=name,
            )
    if labels is None or study.train_on == "reference":
        labels = truth
    elif truth is None or not (study.reference_is_given and labels["label"].isin(truth["label"]).any()):
        labels = truth = labels if truth is None or len(labels) >= FEWEST_TO_SPLIT else truth
    city = replace(
        study.city, zones=study.zone_layer, labels=labels, reference=None, activity=study.activity_layer
    )
    parameters = {name: getattr(study, name) for name in PARAMETERS} | {
        "zone_kind": "auto",
        "train_on": "labels",
    }
    return Study(city, reference=truth, prior=study.prior_table, **parameters)


def can_classify(study: Study) -> bool:
    """Whether a detached study has enough labels to hold some out, or a truth for other zones."""
    labels = study.training_labels
    return labels.count() >= FEWEST_TO_SPLIT or (
        study.trained and study.reference_labels[labels.isna()].count() > 0
    )


def names_apply(study: Study) -> bool:
    """Whether suggested names can be scored: the prior knows the POIs, and the truth uses its functions."""
    classes = set(study.reference_labels.dropna())
    return bool(classes) and classes <= set(FUNCTIONS) and auto.untrained(study) is not None


def can_score_clusters(study: Study) -> bool:
    return names_apply(study) or study.reference_labels.count() >= FEWEST_TO_SPLIT


def classifying(study: Study) -> Row:
    """Held-out scores of the method's classifier."""
    if study.evaluation is None:
        raise InputError("No labelled zone is left to score. Label more zones, or give a reference.")
    return _row(study.evaluation.scores)


def naming(study: Study) -> Row:
    """Scores of the functions that the method gives each zone with no labels."""
    return _row(score(study.reference_labels, study.variant(train_on="nothing").functions, seed=study.seed))


def clustering(study: Study) -> Row:
    """The clusters' silhouette, and their scores against the truth where there is one.

    They are scored through their suggested names. Where those cannot match the truth's classes, a cluster
    takes the commonest label of its zones in the other folds.
    """
    features, clusters = study.features[study.identified], study.clusters[study.identified]
    row = {"silhouette": silhouettes(features, [clusters])[0], "sse": sum_of_squares(features, clusters)}
    if not can_score_clusters(study):
        return row
    truth = study.reference_labels
    row |= cluster_agreement(truth, study.clusters)
    if names_apply(study):
        named = pd.Series(study.clusters).map(suggested_names(study)["suggested"])
        return row | _row(score(truth, named, seed=study.seed))
    voted = held_out_classes(study, majority_classifier(study.clusters), truth)
    return row | _row(score(truth[voted.index], voted, seed=study.seed))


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
