"""A study in words and numbers: its notes, its metrics, and the reason for each zone."""

from __future__ import annotations

from contextlib import suppress
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.cache import cached
from urbanzones.errors import InputError
from urbanzones.methods.naming import suggested_names
from urbanzones.models.clustering import suggest_k
from urbanzones.models.naming import UNKNOWN
from urbanzones.settings import PARAMETERS
from urbanzones.space.overlay import unknown_zones

if TYPE_CHECKING:
    from collections.abc import Iterator

    from urbanzones.study import Study


def reason(study: Study, zone: int) -> str:
    row = study.result.iloc[zone]
    by_user = {
        "correction": "You labelled this zone.",
        "label": "This zone is labelled in the training data.",
        "cluster name": f"You named its cluster, {row['cluster']}.",
    }
    given = by_user.get(row["origin"], "")
    if not study.identified[zone]:
        return given or f"It holds {row['pois']} POIs, and {study.min_pois} are needed to tell its function."
    if study.zone_prediction is None:
        number = row["cluster"]
        own = f"Its POIs place it in cluster {number}. {study.cluster_table['evidence'][number]}"
    elif study.recipe.reason:
        own = str(study.recipe.reason(study, zone))
    else:
        own = f"By {study.recipe.title}, it is most like the zones labelled {study.functions[zone]}."
    return f"{given} {own}".strip()


def agreeing(cards: pd.DataFrame, functions: pd.Series, clusters: np.ndarray) -> pd.DataFrame:
    """Where each zone has a function of its own, a card suggests its zones' commonest, as the map shows."""
    codes, names = pd.factorize(functions)
    votes = np.zeros((len(cards), len(names)))
    np.add.at(votes, (clusters[clusters >= 0], codes[clusters >= 0]), 1)
    commonest, parts = names[votes.argmax(axis=1)], votes.max(axis=1) / votes.sum(axis=1)
    leads = [f"{part:.0%} of its zones are {name}. " for part, name in zip(parts, commonest, strict=True)]
    return cards.assign(
        suggested=commonest, evidence=leads + cards["evidence"].replace(UNKNOWN, "", regex=True)
    )


@cached
def notes(study: Study) -> tuple[Any, ...]:
    return (
        *study.city.notes,
        *study.zoning()[1],
        *(study.activity_layer.notes if study.activity_layer else ()),
        *_poi_notes(study),
        *_label_notes(study),
        *study.prediction.notes,
        *_cluster_notes(study),
    )


def _poi_notes(study: Study) -> Iterator[str]:
    if outside := int((study.zone_of < 0).sum()):
        yield f"POIs outside every zone: {outside:,} of {len(study.zone_of):,}."
    if (sparse := (~study.identified).sum()) > study.n_zones / 2:
        yield (
            f"{sparse:,} of {study.n_zones:,} zones hold under {study.min_pois} POIs, and are unidentified. "
            "Larger zones would hold more."
        )
    if study.city.roads is None:
        yield "There are no roads, so POIs co-occur by straight-line distance."
        return
    yield from study.network.notes
    if study.snapped.unsnapped:
        yield f"POIs too far from any road to co-occur with others: {study.snapped.unsnapped:,}."
    if study.method == "road-glove":
        with suppress(InputError):
            rule = study.suggested_distance
            yield f"The paper's rule for the network distance (to the nearest POI) gives {rule:.0f} m."


def _label_notes(study: Study) -> Iterator[str]:
    for role in ("labels", "reference"):
        layer = study.as_read(role)
        if layer is None or isinstance(layer, gpd.GeoDataFrame):
            continue
        if unknown := unknown_zones(layer, study.keyed_zones(role)):
            yield f"Rows of the {role} left out for naming no zone: {len(unknown):,}, such as {unknown[0]}."
    if sparse := int((study.given_labels.notna() & ~study.identified).sum()):
        yield f"Labelled zones with under {study.min_pois} POIs, which neither train nor score: {sparse:,}."
    corrections = (mark for mark in study.edits.marks if mark.kind != "name" and mark.label)
    if hidden := sum(not (study.mark_cover(mark) > 0.5).any() for mark in corrections):
        yield f"Corrections that are kept but hidden, as they cover under half of any zone: {hidden:,}."


def _cluster_notes(study: Study) -> Iterator[str]:
    cards = study.cluster_table
    if len(cards) < study.n_clusters:
        yield f"K is {study.n_clusters}, but only {len(cards)} zones differ, so each is a cluster."
    if not study.trained and (suggested_names(study)["suggested"].isna() & cards["name"].isna()).any():
        yield "The categories are unknown to the prior, so clusters have no suggested name. Please name them."
    if cards["review"].any():
        yield "Some of your names were carried to clusters that only partly match. Please review them."
    named = study.name_cover.columns[study.name_cover.sum() > 0]
    if waiting := named.difference(cards["name"].dropna()).tolist():
        yield f"No present cluster matches your names {', '.join(waiting)}. They return with their clusters."


@cached
def metrics(study: Study) -> dict[str, Any]:
    evaluation = study.evaluation
    scores = evaluation and {
        "description": evaluation.description,
        "split": study.split if study.trained else None,
        **evaluation.scores.to_dict(),
        **evaluation.agreement,
    }
    cards = study.cluster_table.reset_index()[["cluster", "label", "zones", "evidence"]]
    return {
        "urbanzones": version("urbanzones"),
        "city": study.city.name,
        "simulated": study.city.simulated,
        "method": study.method,
        "parameters": {name: getattr(study, name) for name in PARAMETERS},
        "pois": len(study.city.pois),
        "categories": study.categories.nunique(),
        "zones": study.n_zones,
        "functions": study.result["function"].value_counts().to_dict(),
        "clusters": cards.to_dict("records"),
        "suggested_k": suggest_k(study.k_curves),
        "scores": scores,
        "notes": list(study.notes),
    }
