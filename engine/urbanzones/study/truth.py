"""A study's known labels on its zones, and the rule for which of them train and which score."""

from collections.abc import Iterator

import geopandas as gpd
import pandas as pd

from urbanzones.cache import cached
from urbanzones.errors import InputError
from urbanzones.functions import UNIDENTIFIED
from urbanzones.io.formats.notes import notes_of
from urbanzones.io.formats.tables import describe
from urbanzones.messages import Message, Setting
from urbanzones.methods import get_method
from urbanzones.space.ids_to_polygons import ground_labels
from urbanzones.space.overlay import unknown_zones, zone_labels
from urbanzones.study import inputs, marks, zones
from urbanzones.study.tracking import Settings


def label_layer(study: Settings) -> pd.DataFrame | None:
    """The labels to train on: polygons, or a table where the zones' ids are stable."""
    return _layer(study, "labels")


def reference_layer(study: Settings) -> pd.DataFrame | None:
    """The labels that only score, in the same forms."""
    return _layer(study, "reference")


def given_labels(study: Settings) -> pd.Series:
    """Each zone's label from `labels`, or missing."""
    return _by_zone(study, "labels")


def reference_labels(study: Settings) -> pd.Series:
    """Each zone's label from the reference, or missing."""
    return _by_zone(study, "reference")


def reference_is_given(study: Settings) -> bool:
    """Whether the user chose the reference. Otherwise it came with the source."""
    saved = inputs.saved(study)
    return study.reference is not None or bool(saved and saved.reference_is_given)


@cached
def training_labels(study: Settings) -> pd.Series:
    """The label that each zone trains with, or missing."""
    labels = reference_labels(study) if study.train_on == "reference" else given_labels(study)
    if study.train_on == "nothing":
        return labels.mask(labels.notna())
    if labels.notna().any() or get_method(study.method).untrained:
        labels = marks.examples(study).fillna(labels)
    return labels.where(zones.identified(study) & (labels != UNIDENTIFIED))


def trained(study: Settings) -> bool:
    """Whether any zone trains, so that the method classifies."""
    return bool(training_labels(study).notna().any())


def scoring_labels(study: Settings) -> tuple[pd.Series, Message]:
    """The labels that scores are measured against, and what to call them.

    A reference that the user gave comes first, then their labels, then a reference that came with the source.
    """
    reference, labels = reference_labels(study), given_labels(study)
    comparable = not trained(study) or training_labels(study).dropna().isin(reference).any()
    if labels.notna().any() and not (reference_is_given(study) and comparable):
        return labels, Message("the labels")
    if reference.notna().any():
        simulated = inputs.city(study).simulated
        return reference, Message("the simulated truth") if simulated else Message("the reference")
    return marks.examples(study), Message("your labels")


def notes(study: Settings) -> Iterator[Message]:
    """The labels that reach no zone, or that neither train nor score."""
    for role, name in ("labels", Message("the labels")), ("reference", Message("the reference")):
        table = inputs.labels(study, role)
        yield from notes_of(table)
        if table is None or isinstance(table, gpd.GeoDataFrame):
            continue
        if unknown := unknown_zones(table, zones.named_by(study, role)):
            yield Message(
                "Rows of {layer} left out for naming no zone: {count:,}, such as {example}.",
                layer=name,
                severity="warning",
                about=Setting(role),
                count=len(unknown),
                example=unknown[0],
            )
    if sparse := int((given_labels(study).notna() & ~zones.identified(study)).sum()):
        yield Message(
            "Labelled zones with under {needed} POIs, which neither train nor score: {count:,}.",
            about=Setting("min_pois"),
            needed=study.min_pois,
            count=sparse,
        )


@cached(keep=8)
def _layer(study: Settings, role: str) -> pd.DataFrame | None:
    labels = inputs.labels(study, role)
    if labels is None or isinstance(labels, gpd.GeoDataFrame) or zones.ids_are_stable(study):
        return labels
    return ground_labels(labels, zones.named_by(study, role))


@cached(keep=8)
def _by_zone(study: Settings, role: str) -> pd.Series:
    if (layer := _layer(study, role)) is None:
        return pd.Series(None, index=zones.layer(study).index, dtype="str")
    labels = zone_labels(layer, zones.layer(study)).astype("str")
    if labels.isna().all() and (source := getattr(study, role)) is not None:
        raise InputError(
            "{file} labels none of the zones. Check that its ids are those of these zones "
            "(give them with {zones}), or that its polygons cover them.",
            file=describe(source, role),
            zones=Setting("zones"),
        )
    return labels
