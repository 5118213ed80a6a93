"""The land use at each sample point, estimated from the POIs and roads around it. It needs no labels.

At a point x, the evidence for function f is

    E_f(x) = Σ_i weight_i(x) · share_if  +  floor_f · exp(Σ_r effect_rf · nearness_r(x))

so POIs decide where they are near, and roads decide elsewhere. A POI weighs more if its category usually
covers more ground. It reaches further if it lies far from a street: a park's point in the middle of a block
describes the block, but a shop describes only its frontage. The point's use is proportional to
bias_f · E_f^sharpness, and a zone's shares are the mean over its points.
"""

from dataclasses import dataclass
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse

from urbanzones.city import coordinates
from urbanzones.messages import Message
from urbanzones.models.auto.ground.sample_points import Ground
from urbanzones.models.auto.ground.surroundings import (
    MAX_POI_DISTANCE,
    ROAD_KINDS,
    road_nearness,
    street_clearance,
)
from urbanzones.models.auto.prior import SHARES
from urbanzones.models.counts import zone_counts
from urbanzones.models.prediction import Prediction
from urbanzones.space.neighbours import nearest
from urbanzones.space.point_grid import PointGrid

# These were set by hand.
SIZE_BANDS = ((0, 1400, 10), (1400, 7000, 6), (7000, np.inf, 3))
"""A range of `ground_m2`, and how many of its nearest POIs a point uses. So kiosks cannot hide a campus."""
INFORMED_POIS = 3  # the zones with this many POIs show what is usual in the city
USUAL_CLEARANCE = 25.0  # a POI's usual distance from a street, in metres
SMOOTHING = 0.01  # added to every share, so that no function has zero probability

ROAD_SIGNS = (
    (("residential",), ("residential",), 1),
    (("residential", "service", "main"), ("green",), -1),
    (("path", "track"), ("green",), 1),
    (("pedestrian", "main"), ("commercial",), 1),
    (("footway",), ("public", "green"), 1),
)
"""Kinds of road, functions, and whether those roads support (1) or oppose (-1) those functions."""


class Strengths(NamedTuple):
    """The strength of each sign of `signs`, in log odds per unit."""

    nearest_on_map: float = 1.06
    nearest_with_homes: float = 0.88
    nearest_without_homes: float = 1.01
    claimed: float = 0.21
    district: float = 0.29
    works_nearby: float = 0.68
    far: float = 0.6
    empty: float = 2.5
    cover: float = -1.5
    cover_nearby: float = -1.3
    number: float = 0.86
    number_nearby: float = 0.6
    unbuilt: float = -1.01
    depth: float = -1.32
    depth_around: float = -1.17
    service_roads: float = 0.81
    footways: float = 0.51
    minor_roads: float = -1.1
    commercial: float = -0.07
    industrial: float = -0.07
    public: float = 0.23
    green: float = -0.23


@dataclass(frozen=True)
class Constants:
    """The values that `python -m benchmarks.constants` fits. The equations show their roles.

    `log_floor` and `log_bias` have one value per function, in the order of `FUNCTIONS`. `roads` has the
    strength of each row of `ROAD_SIGNS`.
    """

    log_reach: float = 3.6
    reach_by_size: float = 0.12
    reach_by_clearance: float = 0.74
    weight_by_size: float = 0.41
    log_across: float = -1.12  # the log of the factor on a POI's weight outside its own zone
    sharpness: float = 2.57
    decisiveness: float = 1.26  # the power that turns a zone's shares into probabilities of its main use
    log_floor: tuple[float, ...] = (-1.38, -2.13, -1.41, -2.54, -1.72)
    log_bias: tuple[float, ...] = (0.37, 0.2, 0.03, -0.15, -0.45)
    roads: tuple[float, ...] = (1.87, 1.21, 1.75, 0.97, 1.03)
    strengths: Strengths = Strengths()  # noqa: RUF009


FITTED = Constants()


@dataclass(frozen=True, eq=False)
class Survey:
    """The POIs and roads around each point."""

    ground: Ground
    prior: pd.DataFrame
    counts: sparse.csr_array
    """Zones × categories."""
    poi_xy: np.ndarray
    poi_category: np.ndarray
    poi_zone: np.ndarray
    poi_clearance: np.ndarray
    """Each POI's distance from a street."""
    bands: tuple[tuple[PointGrid, int], ...]
    """The POIs in each of `SIZE_BANDS`, and how many of them a point uses."""
    gap: np.ndarray
    """Each point's distance from the nearest POI."""
    roads: np.ndarray
    """Points × kinds of road: nearness minus the city's mean, because mapping habits differ."""
    served: np.ndarray
    """Each point's nearness to a residential street or a service road."""


@dataclass(frozen=True, eq=False)
class GroundUse:
    shares: np.ndarray
    """Zones × functions."""
    logits: np.ndarray
    """Zones × functions: the log odds of being the main use."""
    influence: sparse.csr_array
    """Zones × categories: the share of the ground that each category explains. The rest is far from POIs."""


def survey_ground(
    ground: Ground,
    prior: pd.DataFrame,
    pois: gpd.GeoDataFrame,
    *,
    zone_of: np.ndarray,
    roads: gpd.GeoDataFrame | None,
) -> Survey:
    """Find the POIs and roads around each point."""
    xy, codes = coordinates(pois), pois["category"].cat.codes.to_numpy()
    size = prior["ground_m2"].where(prior["weight"] > 0).to_numpy()[codes]
    bands = [(PointGrid(xy, np.flatnonzero((size >= low) & (size < high))), k) for low, high, k in SIZE_BANDS]
    clearance = street_clearance(xy, roads)
    counts = zone_counts(pois["category"], zone_of, len(ground.areas))
    informed = counts.sum(axis=1) >= min(INFORMED_POIS, counts.sum(axis=1).max())
    nearness, usual = road_nearness(ground.xy, roads), informed[ground.zone]
    served = nearness[:, np.isin(list(ROAD_KINDS), ["residential", "service"])].max(axis=1)
    if roads is not None:  # Zeros that are never written take no memory.
        nearness -= nearness.mean(axis=0, dtype=float, where=usual[:, None]).astype(np.float32)
    return Survey(
        ground,
        prior,
        counts,
        poi_xy=xy,
        poi_category=codes,
        poi_zone=zone_of,
        poi_clearance=np.full(len(xy), USUAL_CLEARANCE, np.float32) if clearance is None else clearance,
        bands=tuple(bands),
        gap=nearest(xy[size >= 0], ground.xy, within=MAX_POI_DISTANCE)[0][:, 0],
        roads=nearness,
        served=served,
    )


def ground_use(survey: Survey, constants: Constants = FITTED) -> GroundUse:
    """Apply the module's equation. At a distance d, a POI weighs its full weight · (1 + (d / 2·reach)²)⁻⁴."""
    full_weight, reach = _weight_and_reach(survey, constants)
    effects = sparse.csc_array(road_effects(constants))
    category_shares = survey.prior[SHARES].to_numpy(np.float32)

    def use_of(rows: slice, ground: Ground) -> tuple[np.ndarray, sparse.csr_array]:
        by_band = (pois.nearest(ground.xy, k, MAX_POI_DISTANCE) for pois, k in survey.bands)
        metres, near = map(np.hstack, zip(*by_band, strict=True))
        weights = full_weight[near] / np.square(np.square(1 + np.square(metres / (2 * reach[near]))))
        across = survey.poi_zone[near] != survey.ground.zone[rows, None]
        weights *= np.where(across, np.float32(np.exp(constants.log_across)), np.float32(1))
        layout = weights.ravel(), survey.poi_category[near].ravel(), np.arange(len(near) + 1) * near.shape[1]
        by_category = sparse.csr_array(layout, shape=(len(near), len(category_shares)))
        floor = np.exp(constants.log_floor + survey.roads[rows] @ effects)
        evidence = by_category @ category_shares + floor
        odds = evidence**constants.sharpness * np.exp(constants.log_bias)
        influence = ground.mean(sparse.diags_array(1 / np.einsum("pf->p", evidence))) @ by_category
        return ground.mean(odds / np.einsum("pf->p", odds)[:, None]), influence

    parts, influences = zip(*survey.ground.in_parts(use_of), strict=True)
    shares = np.vstack(parts)
    logits = constants.decisiveness * np.log(shares + SMOOTHING)
    return GroundUse(shares, logits, sparse.vstack(influences, format="csr"))


def as_prediction(
    probabilities: pd.DataFrame, constants: Constants = FITTED, *, notes: tuple[Message, ...] = ()
) -> Prediction:
    """Add the shares that would give these probabilities, so that a zone's function has its largest share."""
    shares = to_shares(probabilities.to_numpy(), constants)
    return Prediction(probabilities, pd.DataFrame(shares, probabilities.index, probabilities.columns), notes)


def to_shares(probabilities: np.ndarray, constants: Constants = FITTED) -> np.ndarray:
    """The shares of the ground at which each class has these probabilities of being the main one."""
    softened = probabilities ** (1 / constants.decisiveness)
    padded = softened / softened.sum(axis=1, keepdims=True) * (1 + SMOOTHING * softened.shape[1])
    shares = (padded - SMOOTHING).clip(0)
    return shares / shares.sum(axis=1, keepdims=True)


def road_effects(constants: Constants = FITTED) -> np.ndarray:
    """Return the kinds of road × functions table of effects, in log odds per unit of nearness."""
    effects = np.zeros((len(ROAD_KINDS), len(SHARES)))
    for (roads, functions, sign), strength in zip(ROAD_SIGNS, constants.roads, strict=True):
        effects += sign * strength * np.outer(np.isin(list(ROAD_KINDS), roads), np.isin(SHARES, functions))
    return effects


def _weight_and_reach(survey: Survey, constants: Constants) -> tuple[np.ndarray, np.ndarray]:
    """Each POI's full weight and its reach, which grow with its category's usual size."""
    size = survey.prior["ground_m2"].to_numpy(np.float32) / 1000
    weight = survey.prior["weight"].to_numpy(np.float32) * size**constants.weight_by_size
    reach = np.exp(constants.log_reach) * size**constants.reach_by_size
    widening = ((survey.poi_clearance + 15) / (USUAL_CLEARANCE + 15)) ** constants.reach_by_clearance
    codes = survey.poi_category
    return weight[codes].astype(np.float32), (reach[codes] * widening).astype(np.float32)
