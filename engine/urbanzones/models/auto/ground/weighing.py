"""Each zone's functions and fine uses from all the evidence, with no labels."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.special import softmax

from urbanzones.category_names import plain
from urbanzones.messages import Message, Setting
from urbanzones.models.auto.ground import sites
from urbanzones.models.auto.ground.completeness import Completeness, built_up_places, poi_completeness
from urbanzones.models.auto.ground.evidence import (
    SMOOTHING,
    Constants,
    GroundUse,
    Survey,
    ground_use,
    survey_ground,
    to_shares,
)
from urbanzones.models.auto.ground.fine_uses import divide_functions
from urbanzones.models.auto.ground.footprints import built_form
from urbanzones.models.auto.ground.outlines import Outlines, lay_outlines
from urbanzones.models.auto.ground.sample_points import sample_ground
from urbanzones.models.auto.ground.signs import REMOTE_STRENGTH, nearest_signs, other_signs
from urbanzones.models.auto.prior import category_prior
from urbanzones.models.auto.vocabulary import kinds

# These were set by hand.
TRACED_WEIGHT = 0.8  # a traced outline is less sure than a drawn one
NOTABLE_UNKNOWN = 0.2  # the share of the areas' ground with unknown categories from which a note says so


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is measured of the zones before any fitted constant is applied."""

    survey: Survey
    complete: Completeness
    signs: dict[str, np.ndarray]
    outlines: Outlines
    notes: tuple[Message, ...]


@dataclass(frozen=True, eq=False)
class ZoneUse(GroundUse):
    """The use of each zone's ground, from all the `evidence`."""

    evidence: Evidence
    uses: pd.DataFrame
    """Zones × fine uses, which sum to the `shares`."""
    signs: dict[str, np.ndarray]
    """Zones × functions for each sign, before its strength is applied."""


def gather_evidence(
    pois: gpd.GeoDataFrame,
    prior: pd.DataFrame,
    zones: gpd.GeoDataFrame,
    zone_of: np.ndarray,
    *,
    roads: gpd.GeoDataFrame | None = None,
    buildings: gpd.GeoDataFrame | None = None,
    areas: gpd.GeoDataFrame | None = None,
    prior_table: pd.DataFrame | None = None,
) -> Evidence:
    """Measure the POIs, names, roads, buildings and areas of interest around each zone.

    Parameters
    ----------
    pois, zones, roads, buildings, areas : GeoDataFrame
        Validated layers in one metric CRS.
    prior : DataFrame
        The POIs' `category_prior`.
    zone_of : numpy.ndarray
        Each POI's zone row, or -1.
    prior_table : DataFrame, optional
        The user's own rows of the prior, which apply to the areas too.
    """
    held = [
        zone_of,
        *(zones.sindex.query(each.geometry)[1] for each in (buildings, areas) if each is not None),
    ]
    ground = sample_ground(zones, plain=~np.isin(np.arange(len(zones)), np.concatenate(held)))
    names = sites.read_names(pois)
    pois, prior = sites.refine_categories(pois, names, prior)
    survey = survey_ground(ground, prior, pois, zone_of=zone_of, roads=roads)
    poi_kinds = prior["kind"].astype("category").iloc[survey.poi_category]
    complete = poi_completeness(poi_kinds, survey.poi_xy)
    built = built_form(buildings, zones, ground, built_up_places(poi_kinds, survey.poi_xy, roads))
    drawn = [] if areas is None else [_described(areas, prior_table)]
    outlines = [
        _guessed(sites.trace_sites(pois, names), "names", TRACED_WEIGHT),
        _guessed(
            sites.landmark_sites(pois, poi_kinds, zones, zone_of), "point", TRACED_WEIGHT * complete.directory
        ),
        *drawn,
    ]
    laid = lay_outlines(pd.concat(outlines, ignore_index=True), zones, ground)
    return Evidence(survey, complete, other_signs(survey, complete, built), laid, _notes(drawn))


def weigh_evidence(evidence: Evidence, constants: Constants) -> ZoneUse:
    """Add up the signs, and lay the outlines over the result."""
    survey, outlines = evidence.survey, evidence.outlines
    nearest = ground_use(survey, constants)
    signs = nearest_signs(survey, nearest, evidence.complete) | evidence.signs
    logits = sum(strength * signs[name] for name, strength in strengths(constants).items())
    around = to_shares(softmax(logits, axis=1), constants)
    shares = outlines.laid_over(around)
    uses = divide_functions(around, survey, nearest.influence, outlines)
    logits = constants.decisiveness * np.log(shares + SMOOTHING)
    return ZoneUse(shares, logits, nearest.influence, evidence, uses, signs)


def strengths(constants: Constants) -> dict[str, float]:
    """The strength of every sign, in log odds per unit."""
    return constants.strengths._asdict() | {"remote": REMOTE_STRENGTH}


def _notes(drawn: list[gpd.GeoDataFrame]) -> tuple[Message, ...]:
    """Name the categories of areas that the prior does not know, if they are a large part of the areas."""
    return tuple(
        Message(
            "These categories of the areas of interest are not known, so they are not used: {names}. "
            "You can describe them with {prior}.",
            severity="warning",
            names=tuple(unknown["category"].value_counts().index[:5]),
            prior=Setting("prior"),
        )
        for areas in drawn
        if (unknown := areas[areas["source"] == "unknown"]).area.sum() > NOTABLE_UNKNOWN * areas.area.sum()
    )


def _guessed(found: gpd.GeoDataFrame, origin: str, weight: float) -> gpd.GeoDataFrame:
    """Sites with their kinds' rows of the prior."""
    return found.join(kinds(), on="kind").assign(weight=weight, origin=origin)


def _described(areas: gpd.GeoDataFrame, prior_table: pd.DataFrame | None) -> gpd.GeoDataFrame:
    """The areas with their categories' rows of the prior. One without a name is called by its category."""
    rows = category_prior(areas, extra=prior_table).iloc[areas["category"].cat.codes].set_axis(areas.index)
    category = areas["category"].astype("str")
    names = areas.reindex(columns=["name"])["name"].astype("str").fillna(category.map(plain))
    return gpd.GeoDataFrame(
        rows.assign(category=category, name=names, origin="drawn"), geometry=areas.geometry
    )
