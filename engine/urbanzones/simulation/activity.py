"""People present in a simulated city, by grid cell, day and hour."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.city import Activity

# People per POI at 0, 3, 6, ... 21 o'clock: a workday and a weekend day for each of FUNCTIONS.
PRESENCE = np.array(
    [
        [(20, 21, 20, 11, 9, 9, 15, 19), (20, 21, 21, 18, 14, 13, 16, 19)],
        [(2, 1, 1, 9, 13, 13, 13, 7), (3, 1, 1, 6, 14, 17, 15, 9)],
        [(3, 3, 6, 25, 25, 24, 10, 4), (3, 2, 3, 7, 8, 7, 4, 3)],
        [(5, 5, 6, 27, 27, 25, 12, 7), (5, 5, 5, 9, 11, 11, 8, 6)],
        [(1, 1, 5, 8, 8, 10, 13, 4), (1, 1, 5, 18, 26, 29, 18, 5)],
    ]
)
FIRST_DAY = "2024-03-04"  # a Monday


def draw_activity(
    xy: np.ndarray, serves: np.ndarray, width: float, n_records: int | None, rng: np.random.Generator
) -> Activity:
    """Activity in the cells that hold a POI: a typical workday and weekend day, or enough dated days."""
    size = 250.0 if width < 50_000 else 500.0
    cell_of, corners = pd.factorize(np.floor(xy / size) @ [1, 1j], sort=True)
    x, y = size * corners.real, size * corners.imag
    places = gpd.GeoDataFrame(geometry=shapely.box(x, y, x + size, y + size))
    n_cells, n_functions = len(places), len(PRESENCE)
    pois = np.bincount(cell_of * n_functions + serves, minlength=n_cells * n_functions).reshape(n_cells, -1)
    hourly = np.apply_along_axis(
        lambda curve: np.interp(np.arange(24), np.arange(0, 24, 3), curve, period=24), 2, PRESENCE
    )
    # Noise keeps the number of people in a cell from following its POIs exactly.
    people = (pois + 0.3) * rng.lognormal(0, 0.8, pois.shape)
    expected = np.einsum("cf,fdh->dch", people, hourly).astype(np.float32)

    days, weekend = pd.Index(["workday", "weekend"]), np.array([0, 1])
    if n_records is not None:
        dates = pd.date_range(FIRST_DAY, periods=max(1, round(n_records / (24 * n_cells))))
        days, weekend = dates.strftime("%Y-%m-%d"), (dates.day_of_week >= 5).astype(int)
    shape = (len(days), n_cells, 24)
    noise = np.exp(0.1 * rng.standard_normal(shape, dtype=np.float32))
    day, place, hour = np.indices(shape, dtype=np.int32).reshape(3, -1)
    records = pd.DataFrame(
        {
            "place": place,
            "day": pd.Categorical.from_codes(day, days),
            "hour": hour.astype(np.int8),
            "value": (expected[weekend] * noise).round().ravel().astype(float),
        }
    )
    return Activity(places, records)
