"""Change between two snapshots of the POIs, on the same zones and under one model."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse

from urbanzones.cache import cached
from urbanzones.errors import InputError, MissingInputError
from urbanzones.functions import UNIDENTIFIED, ordered
from urbanzones.methods import auto
from urbanzones.models.auto.evidence import FITTED
from urbanzones.models.auto.zone_features import common_categories, describe_zones
from urbanzones.models.embeddings.vectors import zone_counts
from urbanzones.space.zones.zoning import assign
from urbanzones.study import Study

CONFIDENT = 0.7
"""The least probability that the two dates' functions differ."""
STANDARD_ERRORS = 2.75
"""How far the POIs must have shifted, against two random samples of the same POIs."""


@dataclass(frozen=True, eq=False)
class Change:
    zones: gpd.GeoDataFrame
    """`zone_id`, the function `before` and `after`, whether it `changed`, and the `confidence` of that.
    A zone keeps its function unless the change is confident."""
    transitions: pd.DataFrame
    """The number of zones by function before (rows) and after (columns)."""


@cached(keep=2)
def change(study: Study) -> Change:
    """From the study's POIs to its `later_pois`, by `auto`. Any labels describe the earlier date."""
    if (later := study.later_layer) is None:
        raise MissingInputError("This needs a later snapshot. Add it with --later-pois.", "later_pois")
    study, zone_of = study.variant(method="auto"), assign(later, study.zone_layer)
    if not (zone_of >= 0).any():
        raise InputError("No POI of the later snapshot lies inside a zone. Check its place and its CRS.")
    if study.zone_prediction is None:
        raise MissingInputError("The categories are unknown, so this needs labels. Add --labels.", "labels")
    classes = study.zone_prediction.probabilities.columns
    then, now = study.zone_prediction.probabilities.to_numpy(), _later_probabilities(study, later, zone_of)
    names = study.categories.cat.categories.union(later["category"].cat.categories, sort=False)
    counts = [
        zone_counts(categories.cat.set_categories(names), rows, study.n_zones)
        for categories, rows in ((study.categories, study.zone_of), (later["category"], zone_of))
    ]
    was_told, is_told = study.identified, counts[1].sum(axis=1) >= study.min_pois
    before, after = study.functions, pd.Series(classes[now.argmax(axis=1)]).where(is_told, UNIDENTIFIED)
    # A zone that gains or loses its evidence is as sure as the function on its other side.
    one_side = np.where(was_told, then.max(axis=1), now.max(axis=1))
    confidence = np.where(was_told & is_told, 1 - (then * now).sum(axis=1), one_side)
    shift = np.where(
        was_told & is_told, _shift_in_mix(*counts, then=then, now=now), _shift_in_number(*counts)
    )
    changed = (before != after) & (confidence >= CONFIDENT) & (shift >= STANDARD_ERRORS)
    columns = {
        "zone_id": study.zone_layer["zone_id"],
        "before": before,
        "after": after.where(changed, before),
        "confidence": confidence * changed,
        "changed": changed,
    }
    zones = gpd.GeoDataFrame(columns, geometry=study.zone_layer.geometry)
    present = ordered([*zones["before"], *zones["after"]])
    transitions = pd.crosstab(zones["before"], zones["after"])
    return Change(zones, transitions.reindex(index=present, columns=present, fill_value=0))


def _later_probabilities(study: Study, later: gpd.GeoDataFrame, zone_of: np.ndarray) -> np.ndarray:
    """From the later POIs alone: the roads, topics and activity are of the earlier date."""
    now = auto.read_pois(study, later, zone_of, roads=None)
    if now.known != auto.reading(study, FITTED).known:
        raise InputError("The two snapshots use different categories. Give both in one vocabulary.")
    if not study.trained:
        return auto.prior_probabilities(now)
    both = auto.read_pois(study, study.city.pois, study.zone_of, roads=None), now
    categories = common_categories(study.categories)
    first, second = (describe_zones(study.zone_layer, read.survey, read.use, categories) for read in both)
    blocks = {name: np.vstack([first[name], second[name]]) for name in first}
    prior = np.vstack([auto.prior_probabilities(read) for read in both]) if now.known else None
    labels = study.training_labels.reindex(range(2 * study.n_zones))
    return auto.make_learner(study, blocks, prior).probabilities(labels).to_numpy()[study.n_zones :]


def _shift_in_mix(
    earlier: sparse.csr_array, later: sparse.csr_array, *, then: np.ndarray, now: np.ndarray
) -> np.ndarray:
    """How far each zone's POIs moved towards the categories of its new class, in standard errors.

    A category scores by how much commoner it is in the new class than in the old, over the whole city. The
    error is that of dealing the zone's POIs of both dates at random between the two.
    """
    profiles = earlier.T @ then + later.T @ now + 0.1
    profiles /= profiles.sum(axis=0)
    pooled = (earlier + later).tocoo()
    zone, category = pooled.coords
    old, new = (profiles[category, odds.argmax(axis=1)[zone]] for odds in (then, now))
    scores = sparse.csr_array((new / (old + new), pooled.coords), shape=pooled.shape)
    first, second = (np.maximum(counts.sum(axis=1), 1) for counts in (earlier, later))
    mean, square = ((pooled * scores.power(k)).sum(axis=1) / (first + second) for k in (1, 2))
    moved = (later * scores).sum(axis=1) / second - (earlier * scores).sum(axis=1) / first
    return moved / np.sqrt((square - mean**2 + 1e-6) * (1 / first + 1 / second))


def _shift_in_number(earlier: sparse.csr_array, later: sparse.csr_array) -> np.ndarray:
    """How far each zone's POIs grew or shrank against the whole city's, in standard errors."""
    now, both = later.sum(axis=1), (earlier + later).sum(axis=1)
    usual = now.sum() / both.sum()
    return np.abs(now - usual * both) / np.sqrt(np.maximum(both, 1) * usual * (1 - usual))
