"""A study's edits on its present zones. Each edit is a mark on the ground, which may predate these zones."""

from collections.abc import Iterable, Iterator

import geopandas as gpd
import pandas as pd

from urbanzones.cache import cached
from urbanzones.edits import Kind, Mark
from urbanzones.errors import InputError
from urbanzones.messages import Message
from urbanzones.space.label_transfer import cover, label_cover, leading
from urbanzones.study import zones
from urbanzones.study.tracking import Settings

LEAST_COVER = 0.5
"""A correction holds for a zone when it covers more than this part of it, so at most one can hold."""


def ground_of(study: Settings, zone_ids: Iterable[object]) -> gpd.GeoSeries:
    """The polygons of the zones with these ids."""
    layer = zones.layer(study)
    wanted, ids = {str(zone_id) for zone_id in zone_ids}, layer["zone_id"].astype(str)
    if unknown := sorted(wanted - set(ids)):
        raise InputError("There is no zone {zone}. Use the zone_id column of the result.", zone=unknown[0])
    return layer.geometry[ids.isin(wanted)]


@cached
def name_cover(study: Settings) -> pd.DataFrame:
    """Zones × the user's names for clusters: how much of each zone lay in a cluster of that name."""
    return _cover_by_label(study, "name")


@cached
def corrections(study: Settings) -> pd.Series:
    """The label that the user gave each zone by hand, or missing."""
    return leading(_cover_by_label(study, "correction", "example"), LEAST_COVER)


@cached
def examples(study: Settings) -> pd.Series:
    """The corrections that the model learns from."""
    return corrections(study).where(leading(_cover_by_label(study, "example"), LEAST_COVER).notna())


def notes(study: Settings) -> Iterator[Message]:
    """The corrections that no present zone shows."""
    by_hand = (mark for mark in study.edits.marks if mark.kind != "name" and mark.label)
    if hidden := sum(not (_cover(study, mark) > LEAST_COVER).any() for mark in by_hand):
        yield Message(
            "Corrections that are kept but hidden, as they cover under half of any zone: {count:,}.",
            severity="warning",
            count=hidden,
        )


def _cover_by_label(study: Settings, *kinds: Kind) -> pd.DataFrame:
    covers = ((mark.label, _cover(study, mark)) for mark in study.edits.marks if mark.kind in kinds)
    return label_cover(covers, zones.count(study))


@cached(keep=20_000)
def _cover(study: Settings, mark: Mark) -> pd.Series:
    """The part of each zone that a mark covers, by row."""
    return cover(mark.ground, zones.layer(study), _rows_by_shape(study))


@cached(keep=2)
def _rows_by_shape(study: Settings) -> dict[bytes, int]:
    return {shape: row for row, shape in enumerate(zones.layer(study).geometry.to_wkb())}
