"""What the land of a simulated city is used for, and the POIs that this use puts along its streets."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.functions import FUNCTIONS
from urbanzones.simulation.plan import Plan
from urbanzones.simulation.streets import segments
from urbanzones.simulation.vocabulary import GROUPS, Vocabulary

# In the order of FUNCTIONS.
LAND_SHARES = np.array([0.40, 0.16, 0.16, 0.13, 0.15])
POI_DENSITY = np.array([1.0, 2.4, 0.6, 0.9, 0.4])
COMMERCIAL = FUNCTIONS.index("commercial")

PARCELS_PER_DISTRICT = 3.5
INFILL = 0.13  # the share of plots that take another district's function
SPILL = 0.3  # the share of POIs that belong with the other side of their street
HIGH_STREET = 0.3  # the share of POIs on a main road that are commercial whatever lies behind them
N_SUBTYPES = 8  # kinds of neighbourhood within each function, such as a campus or a hospital quarter


def draw_land_use(plan: Plan, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each plot's function, and its district."""
    centres = shapely.centroid(plan.plots)
    xy, parcel = shapely.get_coordinates(centres), plan.parcel_of_plot
    _, first_plot, parcel = np.unique(parcel, return_index=True, return_inverse=True)
    n_districts = max(2 * len(FUNCTIONS), round(len(first_plot) / PARCELS_PER_DISTRICT))
    seeds = centres[rng.choice(first_plot, n_districts, replace=False)]

    # Most plots join the district of their parcel. The others make the districts' edges irregular.
    parcel_xy = np.column_stack([np.bincount(parcel, axis) for axis in xy.T]) / np.bincount(parcel)[:, None]
    anchors = np.where(rng.random((len(xy), 1)) < 0.75, parcel_xy[parcel], xy)
    district = shapely.STRtree(seeds).nearest(shapely.points(anchors))
    function = _district_functions(plan, seeds, rng)[district]
    infill = rng.random(len(function)) < INFILL
    function[infill] = rng.choice(len(FUNCTIONS), infill.sum(), p=LAND_SHARES)
    return function, district


def _district_functions(plan: Plan, seeds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Commerce takes the centre, industry two sides of the edge, and parks the river and the fringe."""
    place = shapely.get_coordinates(seeds) @ [1, 1j] / plan.radius
    remoteness = np.abs(place)
    riverside = np.exp(-shapely.distance(seeds, plan.river) / (0.07 * plan.radius))
    suitability = {
        "commercial": -4.5 * remoteness,
        "industrial": 3.5 * remoteness + 1.2 * np.cos(2 * np.angle(place) + rng.uniform(0, 2 * np.pi)),
        "green": 2.2 * riverside + 2.5 * (remoteness > 0.85),
        "public": -1.0 * remoteness,
    }
    function = np.zeros(len(seeds), dtype=np.intp)
    for name, score in suitability.items():
        code = FUNCTIONS.index(name)
        noisy = np.where(function == 0, score + rng.gumbel(0, 0.7, len(seeds)), -np.inf)
        function[np.argsort(-noisy)[: round(LAND_SHARES[code] * len(seeds))]] = code
    return function


def draw_pois(
    n_pois: int,
    plan: Plan,
    roads: gpd.GeoDataFrame,
    function: np.ndarray,
    district: np.ndarray,
    vocabulary: Vocabulary,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The POIs' coordinates, the function that each one serves, and their `category` and `group`."""
    start, run, plot, on_main_road = _frontages(plan, roads)
    remoteness = np.abs(start) / plan.radius
    plot_density = POI_DENSITY[function] * rng.lognormal(0, 0.45, len(function))
    weight = np.abs(run) * plot_density[plot] * np.exp(-1.3 * remoteness) * rng.gamma(1.5, size=len(run))
    weight *= (plot >= 0) * np.where(on_main_road, 1.4, 1)

    frontage = rng.choice(len(run), int(1.1 * n_pois) + 50, p=weight / weight.sum())
    setback = 5 + rng.gamma(2, 6, len(frontage))
    heading = run[frontage] / np.abs(run[frontage])
    place = start[frontage] + run[frontage] * rng.random(len(frontage)) + 1j * heading * setback
    land = plan.outline.difference(plan.river)
    shapely.prepare(land)
    kept = np.flatnonzero(shapely.contains_xy(land, place.real, place.imag))[:n_pois]
    frontage, place = frontage[kept], place[kept]

    opposite = plot[(frontage + len(plot) // 2) % len(plot)]
    owner = np.where((rng.random(n_pois) < SPILL) & (opposite >= 0), opposite, plot[frontage])
    serves = function[owner]
    # Some plots are far more mixed than others.
    stray = rng.random(n_pois) < rng.beta(1.2, 3.5, len(function))[owner]
    serves[stray] = rng.choice(len(FUNCTIONS), district.max() + 1, p=LAND_SHARES)[district[owner[stray]]]
    serves[on_main_road[frontage] & (rng.random(n_pois) < HIGH_STREET)] = COMMERCIAL

    codes = _draw_categories(serves, district[owner] % N_SUBTYPES, vocabulary, rng)
    table = pd.DataFrame(
        {
            "category": _categorical(codes, vocabulary.names),
            "group": _categorical(vocabulary.groups[codes], np.array(list(GROUPS))),
        }
    )
    return np.column_stack([place.real, place.imag]), serves, table


def _frontages(plan: Plan, roads: gpd.GeoDataFrame) -> tuple[np.ndarray, ...]:
    """Every street segment in both directions, as complex numbers, with the plot on its left (or -1)."""
    start, end, road = segments(roads.geometry.to_numpy())
    start, end = np.concatenate([start, end]) @ [1, 1j], np.concatenate([end, start]) @ [1, 1j]
    run = end - start
    door = start + run / 2 + 6j * run / np.abs(run)
    plot = np.full(len(run), -1)
    plots, doors = shapely.STRtree(shapely.points(door.real, door.imag)).query(plan.plots, "contains")
    plot[doors] = plots
    on_main_road = roads["road_class"].isin(["primary", "secondary"]).to_numpy()[road]
    return start, run, plot, np.tile(on_main_road, 2)


def _draw_categories(
    serves: np.ndarray, subtype: np.ndarray, vocabulary: Vocabulary, rng: np.random.Generator
) -> np.ndarray:
    codes = np.empty(len(serves), dtype=np.intp)
    kind = serves * N_SUBTYPES + subtype
    for index, rates in enumerate(np.repeat(vocabulary.rates, N_SUBTYPES, axis=0)):
        rates = rates * rng.lognormal(0, 0.4, len(GROUPS))[vocabulary.groups]
        rows = np.flatnonzero(kind == index)
        codes[rows] = rng.choice(len(rates), len(rows), p=rates / rates.sum())
    return codes


def _categorical(codes: np.ndarray, names: np.ndarray) -> pd.Categorical:
    """As `astype("category")` would make it: only the names in use, sorted."""
    column = pd.Categorical.from_codes(codes, names).remove_unused_categories()
    return column.reorder_categories(sorted(column.categories))
