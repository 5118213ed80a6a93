"""A study's known labels on its zones, and the rule for which of them train and which score."""

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.cache import cached
from urbanzones.errors import InputError, MissingInputError
from urbanzones.functions import UNIDENTIFIED
from urbanzones.io.formats.notes import notes_of
from urbanzones.io.ids import are_generated
from urbanzones.io.labels import are_points
from urbanzones.messages import Message, Setting
from urbanzones.methods import get_method
from urbanzones.space.ids_to_polygons import ground_labels
from urbanzones.space.overlay import area_weights, unknown_zones, zone_labels
from urbanzones.study import ids, inputs, marks, overlays, zones
from urbanzones.study.tracking import Settings

FEWEST_TO_SPLIT = 10
"""Labels. With fewer, one of the five folds would test a single zone."""


def label_layer(study: Settings) -> pd.DataFrame | None:
    """The labels to train on: polygons, or a table where the zones' ids are stable."""
    return _layer(study, "labels")


def reference_layer(study: Settings) -> pd.DataFrame | None:
    """The labels that only score, in the same forms."""
    return _layer(study, "reference")


def given_labels(study: Settings) -> pd.Series:
    """Each zone's label from `labels`, or missing."""
    return zone_labels_of(study, "labels")


def reference_labels(study: Settings) -> pd.Series:
    """Each zone's label from the reference, or missing."""
    return zone_labels_of(study, "reference")


@cached(keep=2)
def plan_labels(study: Settings) -> pd.Series:
    """Each zone's label from the plan, in the plan's own words, or missing."""
    if (layer := overlays.plan(study)) is None:
        raise MissingInputError("There is no plan to train on. Add {plan}.", plan=Setting("plan"))
    return zone_labels(layer, zones.layer(study))


def reference_is_given(study: Settings) -> bool:
    """Whether the user chose the reference. Otherwise it came with the source."""
    return study.reference is not None


def labels_are_a_set(study: Settings) -> bool:
    """Whether the labels to train on came as a finished set, and not as corrections to a map."""
    if study.train_on in ("reference", "plan"):
        return True
    given = inputs.layer(study, "labels")
    return label_layer(study) is not None and not (given and given.value.attrs.get("edits_only"))


@cached
def training_labels(study: Settings) -> pd.Series:
    """The label that each zone trains with, or missing. An unidentified zone has too little to learn from."""
    return offered_labels(study).where(zones.identified(study))


@cached
def offered_labels(study: Settings) -> pd.Series:
    """The label that each zone would train with if it were identified, or missing.

    Examples count too. But a handful of corrections does not turn a method that clusters into a classifier.
    """
    labels = {"reference": reference_labels, "plan": plan_labels}.get(study.train_on, given_labels)(study)
    in_a_set = labels_are_a_set(study) and labels.notna().any()
    labels = marks.examples(study).fillna(labels)
    enough = labels.count() >= FEWEST_TO_SPLIT and labels.nunique() > 1
    if study.train_on == "nothing" or not (in_a_set or enough or get_method(study.method).learns_from_few):
        return labels.mask(labels.notna())
    return labels.where(labels != UNIDENTIFIED)


def shown_labels(study: Settings) -> pd.Series:
    """The labels that replace the model's answer on the map. Edited zones show even if they do not train.

    A plan never shows, since the map is what it is compared with.
    """
    if study.train_on == "plan":
        return marks.examples(study)
    if study.train_on == "labels" and not labels_are_a_set(study):
        return training_labels(study).fillna(given_labels(study))
    return training_labels(study)


def trained(study: Settings) -> bool:
    """Whether any zone trains, so that the method classifies."""
    return bool(training_labels(study).notna().any())


@cached
def label_units(study: Settings) -> np.ndarray:
    """A number for each zone, which is shared by zones that have their label from the same polygon.

    These zones are pieces of one label, so they are held out together.
    """
    units = pd.Series(np.arange(zones.count(study))).map("zone {}".format)
    layer = label_layer(study) if study.train_on == "labels" else None
    if isinstance(layer, gpd.GeoDataFrame) and not are_points(layer):
        polygons = area_weights(layer.geometry.explode(), zones.layer(study)).argmax(axis=0)
        units = units.mask(given_labels(study).notna(), pd.Series(polygons).map("label {}".format))
    largest = marks.example_parts(study).sort_values("part").groupby("zone")["polygon"].last()
    return pd.factorize(units.mask(marks.examples(study).notna(), largest.map("example {}".format)))[0]


def can_hold_out(study: Settings, labels: pd.Series) -> bool:
    """Whether these are enough separate labels for cross-validation."""
    return len(set(label_units(study)[labels.notna() & zones.identified(study)])) >= FEWEST_TO_SPLIT


def prefers_reference(study: Settings) -> bool:
    """Whether scores are measured against the reference rather than the labels.

    A reference that the user gave comes first. Then come their labels, if they are enough to hold some out,
    and then a reference that came with the source.
    """
    preferred = reference_is_given(study) or study.train_on == "reference"
    return preferred or not can_hold_out(study, given_labels(study))


def notes(study: Settings) -> Iterator[Message]:
    """The labels that reach no zone, or that neither train nor score."""
    for role, name in ("labels", Message("the labels")), ("reference", Message("the reference")):
        table = inputs.labels(study, role)
        yield from notes_of(table)
        if table is None or isinstance(table, gpd.GeoDataFrame):
            continue
        named = ids.named_by(study, role).layer
        if are_generated(named["zone_id"]).all() and not are_generated(table["zone_id"]).all():
            yield Message(
                "The ids in {layer} are bare numbers, so they count the present zones from north to south. "
                "If they are from another run, use {zones} to give that run's zones.gpkg.",
                severity="warning",
                layer=name,
                zones=Setting("zones"),
            )
        if unknown := unknown_zones(table, named):
            yield Message(
                "Rows of {layer} left out for naming no zone: {count:,} of {total:,}, such as {example}. "
                "Where parcels were cut differently, use {zones} to give the earlier zones.gpkg.",
                total=len(table),
                zones=Setting("zones"),
                layer=name,
                severity="warning",
                about=Setting(role),
                count=len(unknown),
                example=unknown[0],
            )
    if sparse := int((given_labels(study).notna() & ~zones.identified(study)).sum()):
        yield Message(
            "Labelled zones with too little evidence to train on: {count:,}.",
            about=Setting("min_pois"),
            count=sparse,
        )


@cached(keep=8)
def _layer(study: Settings, role: str) -> pd.DataFrame | None:
    labels = inputs.labels(study, role)
    if labels is None or isinstance(labels, gpd.GeoDataFrame) or ids.names_present_zones(study, role):
        return labels
    return ground_labels(labels, ids.named_by(study, role).layer)


@cached(keep=8)
def zone_labels_of(study: Settings, role: str) -> pd.Series:
    """Each zone's label from the "labels" or the "reference", or missing."""
    if (layer := _layer(study, role)) is None:
        return pd.Series(None, index=zones.layer(study).index, dtype="str")
    labels = zone_labels(layer, zones.layer(study)).astype("str")
    if labels.isna().all() and getattr(study, role) is not None and not inputs.is_as_saved(study, role):
        raise InputError(
            "{file} labels none of the zones. Check that its ids are those of these zones "
            "(give them with {zones}), or that its polygons or points lie on them.",
            file=inputs.layer_names(study)[role],
            zones=Setting("zones"),
        )
    return labels
