"""The use of the ground, point by point, from the POIs and roads around it. It needs no labels.

At a point x, the evidence for function f is

    E_f(x) = Σ_i pull_i(x) · share_if  +  floor_f · exp(Σ_r effect_rf · nearness_r(x))

so POIs decide where they are near, and roads where they are not. A POI pulls harder the more ground its
category stands for, and further the further it lies from a street: a park's point in the middle of a block
speaks for the block, and a shop on the street for its front. The point's use is proportional to
bias_f · E_f^sharpness, and a zone's shares are the mean over its points.

That is fitted on street blocks with every footway mapped. The larger a zone and the fewer the minor roads,
the less the points can tell, and the more the zone's whole mix of POIs is heard beside them.
"""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit, softmax

from urbanzones.city import coordinates
from urbanzones.models.auto.prior import SHARES
from urbanzones.models.auto.sample_points import Ground
from urbanzones.models.auto.surroundings import ROAD_KINDS, nearest, road_nearness, street_clearance
from urbanzones.models.embeddings.vectors import zone_counts
from urbanzones.models.prediction import Prediction

SIZE_BANDS = ((0, 1400, 10), (1400, 7000, 6), (7000, np.inf, 3))
"""Each point hears its nearest few POIs in each band of `ground_m2`, so kiosks cannot crowd out a campus."""
FURTHEST = 1000.0
USUAL_CLEARANCE = 25.0
WELL_MAPPED = 0.45
"""The mean nearness of the ground to a minor road, in a city that has them all."""
DOUBT = 0.01
"""Added to every share, so that no function is ever ruled out."""

ROAD_SIGNS = (
    (("residential streets",), ("residential",), 1),
    (("residential streets", "service roads", "main roads"), ("green",), -1),
    (("paths", "tracks"), ("green",), 1),
    (("pedestrian streets", "main roads"), ("commercial",), 1),
    (("footways",), ("public", "green"), 1),
)
"""Which roads speak for, or against, which functions."""

BLOCK_M2 = 50_000
"""Zones above this size count as large, by the log of how much wider they are."""
BY_MIX = 0.4
"""The weight of a zone's enrichment, for each unit of largeness and for the lack of minor roads."""
UNMAPPED_FLOOR = -0.6
BLIND_REACH, BLIND_CROWDING = 0.6, 1.5
"""In a large zone without minor roads, POIs reach further, and crowded commerce marks a centre."""


@dataclass(frozen=True)
class Constants:
    """Fitted on five cities by `python -m benchmarks.constants`. Fives follow `FUNCTIONS` or `ROAD_SIGNS`."""

    log_reach: float = 3.05
    reach_by_size: float = 0.12
    reach_by_clearance: float = 0.73
    pull_by_size: float = 0.51
    log_across: float = -0.75
    """What is left of a POI's pull beyond its own zone."""
    sharpness: float = 3.25
    decisiveness: float = 1.52
    """The power that turns a zone's shares into the probability that each is its main use."""
    log_floor: tuple[float, ...] = (-1.65, -2.41, -1.43, -2.58, -2.12)
    log_bias: tuple[float, ...] = (0.27, 0.74, -0.8, 0.35, -0.57)
    roads: tuple[float, ...] = (1.68, 1.41, 1.47, 1.38, 1.18)


FITTED = Constants()


@dataclass(frozen=True, eq=False)
class Survey:
    """What each point of the ground has around it. `category` to `across` are points × nearby POIs."""

    ground: Ground
    prior: pd.DataFrame
    counts: sparse.csr_array
    """Zones × categories."""
    category: np.ndarray
    metres: np.ndarray
    clearance: np.ndarray
    across: np.ndarray
    """Whether the POI lies outside the point's zone."""
    roads: np.ndarray
    """Points × kinds of road: nearness, less its usual value in the city, since mapping habits differ."""
    unmapped: float
    """From 0 where the city's minor roads are well mapped, to 1 where it has none."""
    mix: np.ndarray
    """Zones × functions: what the zone's POIs as a whole add to each of its points, in log odds."""


@dataclass(frozen=True, eq=False)
class GroundUse:
    shares: np.ndarray
    """Zones × functions."""
    logits: np.ndarray
    """Zones × functions: the log odds of being the main use."""
    claims: sparse.csr_array
    """Zones × categories: the part of the ground that each category speaks for. The rest is far from POIs."""


def survey_ground(
    ground: Ground,
    prior: pd.DataFrame,
    pois: gpd.GeoDataFrame,
    *,
    zone_of: np.ndarray,
    identified: np.ndarray,
    roads: gpd.GeoDataFrame | None,
) -> Survey:
    """Find the POIs and roads around each point. The `identified` zones set what is usual in the city."""
    xy, codes = coordinates(pois), pois["category"].cat.codes.to_numpy()
    size = prior["ground_m2"].where(prior["weight"] > 0).to_numpy()[codes]
    metres, rows = [], []
    for low, high, k in SIZE_BANDS:
        band = np.flatnonzero((size >= low) & (size < high))
        distances, found = nearest(xy[band], ground.xy, k=k, within=FURTHEST)
        metres.append(distances)
        rows.append(np.append(band, 0).astype(np.int32)[found])
    near = np.hstack(rows)
    clearance = street_clearance(xy, roads)
    nearness, usual = road_nearness(ground.xy, roads), identified[ground.zone]
    minor = nearness.drop(columns=["main roads", "motorways"])[usual].max(axis=1).mean()
    unmapped = max(0.0, 1 - float(minor) / WELL_MAPPED)
    counts = zone_counts(pois["category"], zone_of, len(ground.areas))
    return Survey(
        ground,
        prior,
        counts,
        category=codes[near],
        metres=np.hstack(metres),
        clearance=np.full(near.shape, USUAL_CLEARANCE, np.float32) if clearance is None else clearance[near],
        across=zone_of.astype(np.int32)[near] != ground.zone[:, None],
        roads=(nearness - nearness[usual].mean()).to_numpy(),
        unmapped=unmapped,
        mix=_mix(counts, prior, ground.areas, identified, unmapped),
    )


def ground_use(survey: Survey, constants: Constants = FITTED) -> GroundUse:
    ground, pulls = survey.ground, _pulls(survey, constants)
    floor = np.exp(
        np.add(constants.log_floor, UNMAPPED_FLOOR * survey.unmapped) + survey.roads @ road_effects(constants)
    )
    evidence = pulls @ survey.prior[SHARES].to_numpy() + floor
    points = softmax(
        constants.sharpness * np.log(evidence) + (survey.mix + constants.log_bias)[ground.zone], axis=1
    )
    shares = ground.mean(points)
    claims = ground.mean(sparse.diags_array(1 / evidence.sum(axis=1))) @ pulls
    return GroundUse(shares, constants.decisiveness * np.log(shares + DOUBT), claims.tocsr())


def as_prediction(
    probabilities: pd.DataFrame, constants: Constants = FITTED, *, notes: tuple[str, ...] = ()
) -> Prediction:
    """With the shares that give these probabilities, so that a zone's function has its largest share."""
    softened = probabilities ** (1 / constants.decisiveness)
    padded = softened.div(softened.sum(axis=1), axis=0) * (1 + DOUBT * probabilities.shape[1])
    shares = (padded - DOUBT).clip(lower=0)
    return Prediction(probabilities, shares.div(shares.sum(axis=1), axis=0), notes)


def road_effects(constants: Constants = FITTED) -> np.ndarray:
    """Kinds of road × functions."""
    effects = np.zeros((len(ROAD_KINDS), len(SHARES)))
    for (roads, functions, sign), strength in zip(ROAD_SIGNS, constants.roads, strict=True):
        effects += sign * strength * np.outer(np.isin(list(ROAD_KINDS), roads), np.isin(SHARES, functions))
    return effects


def _pulls(survey: Survey, constants: Constants) -> sparse.csr_array:
    """Points × categories: pull = weight · size^a · (1 + (d / 2·reach)²)⁻⁴, a bell with a long tail."""
    size = survey.prior["ground_m2"].to_numpy(np.float32) / 1000
    reach = (np.exp(constants.log_reach) * size**constants.reach_by_size).astype(np.float32)[survey.category]
    reach *= ((survey.clearance + 15) / (USUAL_CLEARANCE + 15)) ** constants.reach_by_clearance
    stretch = np.exp(BLIND_REACH * survey.unmapped * _largeness(survey.ground.areas))
    reach *= stretch[survey.ground.zone, None]
    pulls = (survey.prior["weight"].to_numpy(np.float32) * size**constants.pull_by_size)[survey.category]
    pulls /= np.square(np.square(1 + np.square(survey.metres / (2 * reach))))
    np.multiply(pulls, np.exp(constants.log_across), out=pulls, where=survey.across)
    points, nearby = pulls.shape
    layout = pulls.ravel(), survey.category.ravel(), np.arange(points + 1) * nearby
    return sparse.csr_array(layout, shape=(points, len(size)))


def _mix(
    counts: sparse.csr_array, prior: pd.DataFrame, areas: np.ndarray, identified: np.ndarray, unmapped: float
) -> np.ndarray:
    """Each function's odds among a zone's POIs, with five usual ones added, over its odds in the city."""
    votes = (
        counts @ prior[SHARES].mul(prior["weight"] * (prior["ground_m2"] / 1000) ** 0.25, axis=0).to_numpy()
    )
    city = votes[identified].sum(axis=0) + 1
    city /= city.sum()
    enrichment = logit((votes + 5 * city) / (votes.sum(axis=1, keepdims=True) + 5)) - logit(city)
    mix = BY_MIX * (unmapped + _largeness(areas))[:, None] * enrichment
    commerce = SHARES.index("commercial")
    density = np.log((votes[:, commerce] + 1) / (areas + 10_000))
    crowding = np.maximum(density - np.median(density[identified]), 0)
    mix[:, commerce] += BLIND_CROWDING * unmapped * _largeness(areas) * crowding
    return mix


def _largeness(areas: np.ndarray) -> np.ndarray:
    return np.clip(np.log(areas / BLOCK_M2) / 2, 0, 1.5)
