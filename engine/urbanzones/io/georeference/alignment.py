"""Roads and polygons that are themselves in GCJ-02 or BD-09, found by how they fit the other layers."""

from typing import TypeAlias

import geopandas as gpd
import numpy as np
import shapely

from urbanzones.errors import InputError
from urbanzones.io.georeference import datums
from urbanzones.io.georeference.crs import WGS84, some_vertices, transform
from urbanzones.io.options import DATUMS

FEWEST_BLOCKS = 20
# Outlines are weaker witnesses than POIs, since points along one edge tell the same story.
CLOSER_TO_ROADS = 0.5
CLOSER_TO_POIS = 0.7


Layer: TypeAlias = gpd.GeoDataFrame | None


def aligned(
    pois: gpd.GeoDataFrame, datum: str, roads: Layer, zones: Layer, outline: Layer, *, own_roads: bool
) -> tuple[Layer, Layer, Layer]:
    """The roads, zones and boundary in their true places, given POIs that came in `datum` and are in theirs.

    A layer that shows nothing itself goes with the others, once one of them proves to share the POIs' offset.
    """
    lonlat, offset, shared = _lonlat(pois), datum != "wgs84", False
    if not datums.region(lonlat):
        return roads, zones, outline
    if roads is not None and own_roads:
        named = datums.file_datum(roads.attrs["source"])
        if not named and (offset or roads.attrs["datum"] is None):
            found = datums.datum_by_roads(lonlat, roads, convert=datums.from_wgs84)[0]
            roads = settled(roads, found) if found else roads
        shared = offset and roads.attrs["datum"] == datum
    if zones is not None and zones.attrs["datum"] is None:
        found = polygons_datum(zones, roads, pois if offset else None)
        zones = settled(zones, found or (datum if shared else None))
        shared = offset and zones.attrs["datum"] == datum
    if outline is not None and outline.attrs["datum"] is None and shared:
        outline = settled(outline, datum)
    return roads, zones, outline


def check_anchored(name: str, roads: gpd.GeoDataFrame, polygons: tuple[Layer, ...]) -> None:
    """Beside an offset layer, it is not enough that POIs fit roads of unknown origin: both may be offset."""
    for layer in polygons:
        if (
            layer is not None
            and layer.attrs["datum"] in ("gcj02", "bd09")
            and not roads.attrs.get("datum", True)
        ):
            raise InputError(
                f"{name} fits its roads, but neither says its datum, and {layer.attrs['source']} is in "
                f"{DATUMS[layer.attrs['datum']]}. Give --datum gcj02 (AMap, Tencent), bd09 (Baidu) or wgs84."
            )


def polygons_datum(
    polygons: gpd.GeoDataFrame, roads: gpd.GeoDataFrame | None, pois: gpd.GeoDataFrame | None = None
) -> str | None:
    """The datum in which street blocks follow the true roads, or else have the true POIs along their edges.

    A grid, or a handful of districts, tells nothing.
    """
    polygons = polygons[polygons.geometry.notna()]
    if len(polygons) < FEWEST_BLOCKS or not datums.region(_lonlat(polygons)):
        return None
    areas = shapely.area(polygons.geometry.array)
    if np.isclose(areas, np.median(areas), rtol=0.02, atol=0).mean() > 0.5:
        return None
    edges = polygons.geometry.boundary
    if roads is not None:
        some = np.resize(edges.array[:: len(edges) // datums.SAMPLE + 1], datums.SAMPLE)
        along = shapely.line_interpolate_point(some, np.linspace(0, 1, len(some)), normalized=True)
        lonlat = transform(shapely.get_coordinates(along), polygons.crs, WGS84)
        return datums.datum_by_roads(lonlat, roads, closer=CLOSER_TO_ROADS)[0]
    if pois is not None:
        return datums.datum_by_roads(_lonlat(pois), edges, convert=datums.from_wgs84, closer=CLOSER_TO_POIS)[
            0
        ]
    return None


def settled(layer: gpd.GeoDataFrame, datum: str | None) -> gpd.GeoDataFrame:
    """The layer in its true place, with `datum` in its `attrs`."""
    moved = layer.set_geometry(datums.shapes_to_wgs84(layer.geometry, datum))
    moved.attrs = {**layer.attrs, "datum": datum}
    return moved


def datum_notes(layer: gpd.GeoDataFrame, pois_datum: str) -> tuple[str, ...]:
    """Say that a layer was moved, or that it was not though the POIs were."""
    name, datum = layer.attrs.get("source"), layer.attrs.get("datum", "wgs84")
    if datum is None and pois_datum != "wgs84":
        datum, other = "wgs84", pois_datum
    elif datum in (None, "wgs84"):
        return ()
    else:
        other = "wgs84"
    remedy = f"If it is {DATUMS[other]}, give it as a file with {other} in its name."
    return (f"{name}: read as {DATUMS[datum]}. {remedy}",)


def _lonlat(layer: gpd.GeoDataFrame) -> np.ndarray:
    return transform(some_vertices(layer), layer.crs, WGS84)
