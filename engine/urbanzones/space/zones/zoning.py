"""The zones of a study: road parcels, a grid, or the user's own polygons."""

import geopandas as gpd
import numpy as np
import shapely

from urbanzones.city import City, coordinates
from urbanzones.errors import InputError, MissingInputError
from urbanzones.space.locating import locate
from urbanzones.space.zones.grids import h3_cells, square_cells
from urbanzones.space.zones.parcels import HECTARE, cut_parcels

KINDS = ("auto", "parcels", "square", "h3")
LARGE_WATER = 3 * HECTARE
_SHORE_TOLERANCE = 4.0


def make_zones(
    city: City, *, kind: str = "auto", cell_size: float = 500.0, road_classes: tuple[str, ...] = ()
) -> tuple[gpd.GeoDataFrame, tuple[str, ...]]:
    """The zones, with `zone_id` and geometry, and sentences on how they were made.

    "auto" takes the user's zones if there are any, else parcels if there are roads, else squares.
    Parcels and squares are numbered from 1, north to south; H3 cells keep their H3 index.
    """
    if kind not in KINDS:
        raise InputError(f"The kind of zones must be one of {', '.join(KINDS)}, not {kind!r}.")
    if kind == "auto" and city.zones is not None:
        return city.zones[["zone_id", "geometry"]], ()
    ground = dry_ground(city)
    if kind == "h3":
        cells, resolution = h3_cells(ground, cell_size, city.crs)
        zones = gpd.GeoDataFrame({"zone_id": cells.index}, geometry=cells.to_numpy(), crs=city.crs)
        return zones, (f"Zones are H3 cells of resolution {resolution}.",)
    if kind == "square" or (kind == "auto" and city.roads is None):
        polygons = square_cells(ground, cell_size).to_numpy()
        note = f"Zones are squares of {cell_size:g} m."
    elif city.roads is None:
        raise MissingInputError(
            "Parcels are cut along roads. Add roads with --roads, or use a grid.", "roads"
        )
    else:
        polygons, note = cut_parcels(city.roads, ground, coordinates(city.pois), road_classes=road_classes)
    if not len(polygons):
        raise InputError(f"{city.name}: the study area is too small for a parcel. Give a larger --boundary.")
    x, y = shapely.get_coordinates(shapely.centroid(polygons)).round().T
    ids = {"zone_id": np.arange(1, len(polygons) + 1)}
    return gpd.GeoDataFrame(ids, geometry=polygons[np.lexsort((x, -y))], crs=city.crs), (note,)


def dry_ground(city: City) -> shapely.Geometry:
    """The study area without the sea and large water. Ponds and streams stay part of their zone."""
    ground = shapely.from_wkb(city.boundary.wkb)  # a copy: preparing a shared geometry is not thread-safe
    if city.water is not None:
        bodies = shapely.get_parts(shapely.union_all(city.water.geometry.to_numpy()))
        large = shapely.simplify(bodies[shapely.area(bodies) >= LARGE_WATER], _SHORE_TOLERANCE)
        ground = ground.difference(shapely.union_all(large))
    if ground.area == 0:
        raise InputError(f"{city.name}: the study area holds no land. Give a --boundary around the POIs.")
    return ground


def assign(pois: gpd.GeoDataFrame, zones: gpd.GeoDataFrame) -> np.ndarray:
    """Each POI's row in `zones`, or -1. On a shared edge, or where zones overlap, the smallest zone wins."""
    return locate(coordinates(pois), zones.geometry.to_numpy())
