"""A study's plan on its zones: what each of its classes means, and what is planned for each zone."""

from collections.abc import Iterable, Iterator

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse

from urbanzones.cache import cached
from urbanzones.errors import MissingInputError
from urbanzones.io.columns import listing
from urbanzones.messages import Message, Setting, sentences
from urbanzones.schemes import zoning
from urbanzones.space.label_transfer import leading
from urbanzones.space.overlay import area_weights
from urbanzones.study import classes, overlays, zones
from urbanzones.study.tracking import Settings

CLEAR_COVER = 0.6
"""A zone has a planned class if that class covers more than this share of it. Set by hand."""
EITHER = " / "
"""Joins the classes of ground that is planned for several."""


def layer(study: Settings) -> gpd.GeoDataFrame:
    """The plan's polygons. Raises `MissingInputError` if there is no plan."""
    if (plan := overlays.plan(study)) is None:
        raise MissingInputError(
            "To see where the city departs from its plan, add the plan: polygons with a class.",
            about=Setting("plan"),
        )
    return plan


@cached(keep=2)
def descriptions(study: Settings) -> pd.Series:
    """The description of each of the plan's labels, sorted by label."""
    return layer(study).groupby("label")["description"].min().fillna("")


@cached(keep=2)
def cover(study: Settings) -> sparse.csr_array:
    """Zones × the rows of `legend`: the share of each zone under each of the plan's labels."""
    plan, labels = layer(study), descriptions(study).index
    polygon_labels = sparse.eye_array(len(labels), format="csr")[labels.get_indexer(plan["label"])]
    areas = area_weights(plan, zones.layer(study)).T @ polygon_labels
    return sparse.csr_array(areas / zones.areas(study)[:, None])


def is_zoning(study: Settings) -> bool:
    """Whether the plan is a zoning map, whose districts allow more than the use that they are named for."""
    return zoning.is_zoning(descriptions(study).to_dict(), study.plan_kind)


@cached(keep=4)
def legend(study: Settings) -> pd.DataFrame:
    """A row for each `label` of the plan: its `description`, the `uses` that it is meant for, those that are
    `allowed`, its `planned` class or classes (missing where unknown), and its `area_m2` in the zones."""
    table, lenient = descriptions(study).reset_index(), is_zoning(study)
    matches, scheme = classes.matches(study, "plan"), classes.scheme(study)
    uses = [matches[label].uses for label in table["label"]]
    planned = [EITHER.join(scheme.holding(own)) or None for own in uses]
    return table.assign(
        uses=uses,
        allowed=[zoning.allowed_uses(own, zoning=lenient) for own in uses],
        planned=pd.Series(planned, dtype="str"),
        area_m2=zones.areas(study) @ cover(study),
    )


@cached(keep=4)
def planned(study: Settings) -> pd.Series:
    """Each zone's planned class. It is missing where the plan barely covers the zone, or splits it."""
    members = pd.get_dummies(legend(study)["planned"], dtype=float)
    return leading(pd.DataFrame(cover(study) @ members.to_numpy(), columns=members.columns), CLEAR_COVER)


@cached(keep=4)
def leading_rows(study: Settings) -> np.ndarray:
    """For each zone, the row of `legend` that covers most of it among those of its planned class."""
    shares, names = cover(study).tocoo(), legend(study)["planned"].to_numpy()
    own = names[shares.col] == planned(study).to_numpy()[shares.row]
    return sparse.csr_array((shares.data * own, shares.coords), shares.shape).argmax(axis=1)


def allowed_share(study: Settings, uses: Iterable[str]) -> np.ndarray:
    """The share of each zone on which the plan allows any of these uses, or has a class that is not known."""
    uses = set(uses)
    allows = [not allowed or not allowed.isdisjoint(uses) for allowed in legend(study)["allowed"]]
    return cover(study) @ np.array(allows, dtype=float)


def need_comparable(study: Settings) -> None:
    """Raise `MissingInputError` unless some zone has a planned class, and say why none has."""
    if planned(study).isna().all():
        raise MissingInputError(sentences([*_problems(study), *_legend_notes(study)]))


def notes(study: Settings) -> Iterator[Message]:
    """How the plan was read, and why it cannot be compared, if so."""
    if overlays.plan(study) is not None:
        yield from _problems(study)
        yield from _legend_notes(study)


def _problems(study: Settings) -> Iterator[Message]:
    if planned(study).isna().all():
        yield Message(
            "No zone lies mostly in one known class of the plan, so nothing is compared with it.",
            severity="warning",
            about=Setting("plan"),
        )


def _legend_notes(study: Settings) -> Iterator[Message]:
    present = legend(study).query("area_m2 > 0").sort_values("area_m2", ascending=False, kind="stable")
    if len(unknown := present[present["planned"].isna()]):
        share = unknown["area_m2"].sum() / present["area_m2"].sum()
        yield Message(
            "Classes of the plan that are not known, and so not compared: {count:,} of {total:,}, on "
            "{share:.0%} of its ground, such as {examples}. Match them to classes with {crosswalk}.",
            severity="warning" if share > 0.1 else "info",
            count=len(unknown),
            total=len(present),
            share=share,
            examples=listing(unknown["label"], 4),
            crosswalk=Setting("crosswalk"),
        )
    if is_zoning(study):
        yield Message(
            "The plan is read as zoning, so lesser uses such as a park or a school among homes are allowed. "
            "To allow only the planned use, choose {kind}.",
            kind=Setting("plan_kind", "land-use"),
        )
