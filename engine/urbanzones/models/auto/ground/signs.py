"""The signs of a zone's function: its nearest POIs, its district, its emptiness, its buildings and its roads.

    log P(function | zone) = Σ_s strength_s · sign_s(zone, function) + constant

A sign counts only as far as its source is complete. Ground without POIs is open land in a provider's crawl
that lists homes, and it is housing in a thinly mapped town.
"""

import numpy as np
import pandas as pd
import shapely

from urbanzones.models.auto.ground.completeness import Completeness
from urbanzones.models.auto.ground.evidence import SMOOTHING, GroundUse, Survey
from urbanzones.models.auto.ground.sample_points import Ground
from urbanzones.models.auto.ground.surroundings import ROAD_KINDS, surveyed_area
from urbanzones.models.auto.vocabulary import SHARES
from urbanzones.space.density import density

# These are in metres, and were set by hand.
NEARBY, DISTRICT = 150.0, 400.0
BESIDE, FAR, REMOTE = 40.0, 100.0, 400.0  # from the nearest POI
REMOTE_STRENGTH = 4.0  # The score sheets hold almost no remote ground, so this cannot be fitted.


def nearest_signs(survey: Survey, use: GroundUse, complete: Completeness) -> dict[str, np.ndarray]:
    """Zones × functions for each sign that the nearest POIs give. `use` is what they show of the ground."""
    nearest, directory, homes = np.log(use.shares + SMOOTHING), complete.directory, complete.homes
    claimed = 3 * np.sqrt(use.influence @ survey.prior[SHARES].to_numpy())
    return {
        "nearest_on_map": nearest * (1 - directory),
        "nearest_with_homes": nearest * directory * homes,
        "nearest_without_homes": nearest * directory * (1 - homes) ** 3,
        "claimed": claimed * directory,
    }


def other_signs(survey: Survey, complete: Completeness, built: pd.DataFrame) -> dict[str, np.ndarray]:
    """Zones × functions for each sign that needs no fitted constant. `built` is from `built_form`."""
    ground, directory, homes = survey.ground, complete.directory, complete.homes
    roads = {kind: 3 * ground.mean(values) for kind, values in zip(ROAD_KINDS, survey.roads.T, strict=True)}
    gap, unserved = survey.gap, 1 - survey.served
    surveyed = shapely.contains_xy(surveyed_area(survey.poi_xy), *ground.xy.T)

    def beyond(metres: float, weights: np.ndarray | float = 1.0) -> np.ndarray:
        return ground.mean(-np.expm1(-np.square(gap / metres)) * weights * surveyed)

    no_pois = np.exp(-(survey.counts @ survey.prior["weight"].to_numpy())) * beyond(BESIDE)
    unknown = 1 - built["mapped"].to_numpy()
    return {
        "district": _enrichment(survey, DISTRICT),
        "works_nearby": _only(_enrichment(survey, NEARBY)[:, SHARES.index("industrial")], "industrial")
        * directory,
        "far": _only(2 * beyond(FAR, unserved) * homes, "green"),
        "empty": _only(no_pois * directory * homes * unknown, "green"),
        "remote": _only(beyond(REMOTE, unserved) ** 2 * unknown, "green"),
        "cover": _only(built["cover"], "green"),
        "cover_nearby": _only(built["cover_nearby"], "residential"),
        "number": _only(built["count"], "residential"),
        "number_nearby": _only(built["count_nearby"], "commercial"),
        "unbuilt": _only(built["unbuilt"], "residential"),
        "depth": _only(built["depth"], "residential"),
        "depth_around": _only(built["depth_around"], "green"),
        "service_roads": _only(roads["service"], "commercial"),
        "footways": _only(roads["footway"], "residential"),
        "minor_roads": _only(roads["minor"], "residential", "green"),
        **{function: _only(np.ones(len(built)), function) for function in SHARES[1:]},
    }


def _only(values: np.ndarray | pd.Series, *functions: str) -> np.ndarray:
    """A sign that concerns only these functions."""
    return np.outer(values, np.isin(SHARES, functions))


def _enrichment(survey: Survey, width: float) -> np.ndarray:
    """The log of each function's share of the POIs within about `width`, over its share in the city."""
    votes = (
        np.square(survey.prior[SHARES]).mul(survey.prior["weight"], axis=0).to_numpy()[survey.poi_category]
    )
    city = (votes.sum(axis=0) + 1) / (votes.sum() + len(SHARES))
    found, half_a_poi = density(survey.poi_xy, votes, survey.ground.xy, width), 2500 / (np.pi * width**2)

    def shares(rows: slice, ground: Ground) -> np.ndarray:
        near = found[rows] + half_a_poi * city
        return ground.mean(near / np.einsum("pf->p", near)[:, None])

    return np.log(np.vstack(survey.ground.in_parts(shares)) / city + 0.1)
