"""The roads under the zones, on the screen and in print."""

import geopandas as gpd

from urbanzones.city import City
from urbanzones.space.network.graph import PATH_CLASSES
from urbanzones.space.zones.parcels import MAIN_ROADS

NOT_DRAWN = (*PATH_CLASSES, "service", "track")


def map_roads(city: City) -> tuple[gpd.GeoDataFrame | None, gpd.GeoDataFrame | None]:
    """The main roads with their ramps, and the other streets. Paths, tracks and driveways are in neither."""
    if city.roads is None:
        return None, None
    classes = city.roads["road_class"].astype(str).str.removesuffix("_link")
    return city.roads[classes.isin(MAIN_ROADS)], city.roads[~classes.isin([*MAIN_ROADS, *NOT_DRAWN])]
