"""How complete each source is, judged from the data. Emptiness is evidence only in a complete source."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.models.auto.ground.surroundings import ROAD_KINDS, ROAD_STEP, along_roads
from urbanzones.space.density import cell_keys, density
from urbanzones.space.neighbours import nearest

HOMES = ("house", "apartments", "housing estate", "village")
BUSINESSES = (
    "local shop", "food and drink", "shop", "company", "office", "clinic", "tuition", "vehicle trade",
    "neighbourhood service", "entertainment",
)  # fmt: skip
OUTDOOR_PLACES = ("pitch", "playground", "garden", "outdoor feature", "worship", "park")
EVERYDAY_PLACES = (
    "local shop", "food and drink", "clinic", "kindergarten", "school", "neighbourhood service",
    "supermarket", "worship",
)  # fmt: skip
"""The kinds of place that stand among homes."""

# These were set by hand. Distances are in metres.
BUSINESSES_PER_OUTDOOR_PLACE = (9, 25)
"""From a map to a directory. Six OpenStreetMap cities have 1 to 8, and three providers' crawls 30 to 75."""
HOME_WITHIN, BUILDING_WITHIN = 250.0, 50.0
DISTRICT = 300.0  # the scale on which the mapping of buildings varies


@dataclass(frozen=True)
class Completeness:
    """What a set of POIs lists. Both values run from 0 to 1."""

    directory: float
    """1 for a provider's directory of every business, and 0 for a map that volunteers have drawn."""
    homes: float
    """The share of the settled ground that has a listed home nearby."""


def poi_completeness(kinds: pd.Series, xy: np.ndarray) -> Completeness:
    """Judge the POIs from each one's kind and position."""
    ratio = (kinds.isin(BUSINESSES).sum() + 1) / (kinds.isin(OUTDOOR_PLACES).sum() + 3)
    directory = np.interp(np.log(ratio), np.log(BUSINESSES_PER_OUTDOOR_PLACE), (0, 1))
    everyday = xy[kinds.isin(EVERYDAY_PLACES)]
    settled = (everyday[np.unique(cell_keys(everyday, 100), return_index=True)[1]] // 100 + 0.5) * 100
    found = np.isfinite(nearest(xy[kinds.isin(HOMES)], settled, within=HOME_WITHIN)[0])
    return Completeness(float(directory), float(found.sum() / max(len(found), 1)))


def built_up_places(kinds: pd.Series, xy: np.ndarray, roads: gpd.GeoDataFrame | None) -> np.ndarray:
    """Places where a building must stand: everyday POIs, and points along residential streets."""
    streets = along_roads(roads, ROAD_KINDS["residential"].classes, step=2 * ROAD_STEP)
    return np.vstack([xy[kinds.isin(EVERYDAY_PLACES)], streets])


def building_completeness(built_up: np.ndarray, gaps: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """The share of buildings that is mapped around each of the points `xy`.

    `built_up` are places where a building must stand, and `gaps` their distances from a mapped one.
    """
    mapped = gaps < BUILDING_WITHIN
    found, places = density(built_up, np.column_stack([mapped, np.ones(len(mapped))]), xy, DISTRICT).T
    return (found + 0.2 * mapped.sum() / max(len(mapped), 1)) / (places + 0.2)
