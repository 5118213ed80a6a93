"""A later snapshot of a simulated city, with known changes to find."""

import geopandas as gpd
import numpy as np
import shapely

from urbanzones.city import City

PLOTS_PER_SITE = 10
REBUILT = 0.08  # the share of plots that the sites cover
TURNOVER = 0.1  # the share of POIs elsewhere that are replaced by another of the same land use


def plant_changes(city: City, *, seed: int = 0) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """Redevelop a few sites of a simulated city. POIs keep their positions, and get new categories.

    Parameters
    ----------
    city, seed
        A result of `simulate_city`, and the seed that chooses the sites.

    Returns
    -------
    later, changed : GeoDataFrame
        The later POIs, and the plots that changed with their function `before` and `after`.
    """
    assert city.reference is not None
    rng = np.random.default_rng(seed)
    plots, before = city.reference.geometry.to_numpy(), city.reference["label"].to_numpy()
    plot_of, poi = shapely.STRtree(city.pois.geometry.to_numpy()).query(plots, "contains")
    centres = shapely.get_coordinates(shapely.centroid(plots))
    functions = np.unique(before[plot_of])

    after = before.copy()
    occupied = np.unique(plot_of)
    for site in rng.choice(occupied, max(1, round(REBUILT * len(plots) / PLOTS_PER_SITE))):
        near = np.argsort(np.linalg.norm(centres - centres[site], axis=1))[:PLOTS_PER_SITE]
        present = (before[near, None] == functions).sum(axis=0)
        after[near] = rng.choice(functions[present == present.min()])

    source = np.arange(len(city.pois))
    replaced = (after != before)[plot_of] | (rng.random(len(poi)) < TURNOVER)
    for function in functions:
        rows = poi[replaced & (after == function)[plot_of]]
        source[rows] = rng.choice(poi[(before == function)[plot_of]], len(rows))
    later = city.pois.assign(**{name: city.pois[name].array[source] for name in ("category", "group")})
    changed = gpd.GeoDataFrame({"before": before, "after": after}, geometry=plots, crs=city.crs)
    return later, changed[after != before].reset_index(drop=True)
