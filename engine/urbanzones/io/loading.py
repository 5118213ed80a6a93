"""Putting a city together from layers as they were read: one datum, one study area, one metric CRS."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.city import City, coordinates
from urbanzones.errors import InputError, MissingInputError
from urbanzones.io.columns import source_name
from urbanzones.io.formats.notes import notes_of
from urbanzones.io.formats.tables import Source
from urbanzones.io.georeference.alignment import aligned, converted, datum_notes, polygons_datum
from urbanzones.io.georeference.crs import (
    are_degrees,
    check_overlap,
    corners,
    metric_crs,
    plane_at,
    some_vertices,
)
from urbanzones.io.georeference.footprint import crop_roads, footprint, outside_note
from urbanzones.io.georeference.shapes import repaired, united
from urbanzones.io.layers import ReadLayer, read_layer, surroundings
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.io.osm.extract import CREDIT, Extract, extract_city
from urbanzones.io.pois.categories import spelled_like
from urbanzones.io.pois.reading import PoiRows, place_pois, place_rows, read_poi_rows
from urbanzones.messages import Message, Setting, Text

CITY_LAYERS = ("pois", "roads", "zones", "boundary")
CITY_DEGREES = 5  # no city spans more degrees of longitude or latitude; a round number


def load_city(
    base: City | str | Path | None = None,
    *,
    pois: Source | None = None,
    roads: Source | None = None,
    zones: Source | None = None,
    boundary: Source | None = None,
    options: ReadOptions = DEFAULTS,
    crop: bool = True,
) -> City:
    """Read the given layers and bring them into one metric CRS.

    Parameters
    ----------
    base : City or path of an extract or a database, optional
        It supplies the layers that are not given.
    pois, roads, zones, boundary : path, (Geo)DataFrame, or a list of these, optional
        The study area is the boundary, or else the zones, or else the area that the POIs cover.
    options : ReadOptions
    crop : bool
        Whether to drop POIs and roads far from the study area. If not, frames with no CRS may be in metres.

    Returns
    -------
    City
    """
    if not crop and not options.crs:
        pois, roads, zones = _assume_metres(pois, roads, zones)
    layers: dict[str, ReadLayer] = {}
    sources = {"zones": zones, "boundary": boundary, "source": base, "roads": roads, "pois": pois}
    for role, source in sources.items():
        outline = layers.get("boundary", layers.get("zones"))
        if source is not None:
            layers[role] = read_layer(role, source, options, area=outline.value if outline and crop else None)
    return assemble_city(layers, options.datum, crop=crop)


def load_points(pois: Source, roads: Source) -> tuple[pd.Series, np.ndarray, gpd.GeoDataFrame]:
    """The POIs' categories and coordinates, and the roads, as `load_city` gives them without cropping.

    No POI becomes a geometry and no study area is drawn, which would take most of the time.
    """
    pois, roads = _assume_metres(pois, roads)
    lines = read_layer("roads", roads).value
    rows, xy, crs, found = place_rows(read_poi_rows(pois, DEFAULTS, None), roads=lines)
    spread = np.vstack([xy[:: len(xy) // 1000 + 1], corners(xy)])
    some = gpd.GeoDataFrame(geometry=shapely.points(spread), crs=crs)
    lines, _, _ = aligned(some, found.datum_choice, lines, None, None)
    return rows["category"], xy, _roads_of(some, found.source, lines, None)


def assemble_city(
    layers: Mapping[str, ReadLayer], datum: str | None, *, crop: bool = True, overlaid: bool = False
) -> City:
    """Make a city of layers as they were read. They are left unchanged.

    Parameters
    ----------
    layers : dict
        By role: any of `CITY_LAYERS`, and a "source" that supplies the others.
    datum : str, optional
        The POIs' datum, if the user gave it.
    crop : bool
        Whether to drop POIs and roads far from the study area.
    overlaid : bool
        Whether other layers, such as label polygons, will follow. An unknown datum is then refused.

    Returns
    -------
    City
    """
    values = {role: layer.value for role, layer in layers.items()}
    base = values.pop("source", None)
    if isinstance(base, City) and not values:
        return base
    if isinstance(base, dict):
        values = base | values
        base = None
    pois, roads, own_zones, outline = map(values.get, CITY_LAYERS)
    if own_zones is not None and outline is not None:
        check_overlap(own_zones, source_name(own_zones), outline, source_name(outline))
    given = own_zones if outline is None else outline
    area = None if given is None or not crop else surroundings(given) if outline is None else _area(outline)
    notes = (*notes_of(own_zones), *notes_of(roads), *notes_of(outline))
    notes += tuple(note for layer in layers.values() for note in layer.notes_for(given))

    city = extract_city(base, area) if isinstance(base, Extract) else base
    if city and city.simulated and pois is not None:
        city = None
    lines, inspection = (city.roads, city.inspection) if city else (None, None)
    lines, choice = lines if roads is None else roads, None
    if pois is not None:
        crs = city.crs if city else None if own_zones is None else metric_crs(own_zones)
        overlaid = overlaid or given is not None or city is not None
        place = partial(place_pois, pois, roads=lines, datum=datum, crs=crs, overlaid=overlaid)
        points, found = place(area=area)
        choice = found.datum_choice
    elif city is not None:
        points = city.pois if area is None else _inside(city.pois, area)
    else:
        raise MissingInputError("There are no POIs. Give {pois}, or an OSM extract.", pois=Setting("pois"))

    first_outline = outline
    lines, own_zones, outline = aligned(points, choice, lines, own_zones, outline)
    if pois is not None and outline is not None and outline is not first_outline and crop:
        points, found = place(area=_area(outline))
    given = own_zones if outline is None else outline
    if pois is not None:
        notes, inspection = notes + found.notes, found.to_dict() | {"reasons": found.reasons}
    for layer in (None if roads is None else lines, own_zones, outline):
        notes += () if layer is None else datum_notes(layer, choice.datum if choice else "wgs84")
    crs = points.crs
    pois_name = Message("The POIs of {city}", city=city.name) if city and pois is None else found.source

    if own_zones is not None:
        own_zones = own_zones.set_geometry(repaired(own_zones.geometry.to_crs(crs)))
    if given is not None:
        study_area = united(repaired(given.geometry.to_crs(crs)))
        if not shapely.intersects_xy(study_area, *coordinates(points).T).any():
            raise InputError(
                "{file}: no POI lies inside {area}, so the layers do not overlap. "
                "Check that they are of one city, and each one's CRS.",
                file=pois_name,
                area=source_name(given),
            )
    elif city is not None and (pois is None or city.zones is not None):
        study_area = city.boundary
    else:
        study_area = footprint(xy := coordinates(points))
        notes += outside_note(study_area, xy, pois_name)
    if lines is not None:
        lines = _roads_of(points, pois_name, lines, study_area if crop else None)
        lines.attrs.pop("datum", None)  # settled, so that later layers are checked against these roads

    city = city or City((layers.get("pois") or layers["source"]).title or "Study area", points, study_area)
    credit = CREDIT if isinstance(pois, Extract) else "" if roads is None else roads.attrs.get("credit", "")
    return replace(
        city,
        pois=points,
        boundary=study_area,
        roads=lines,
        zones=city.zones if own_zones is None else own_zones,
        credit=city.credit or credit,
        notes=city.notes + notes,
        inspection=inspection,
    )


def place_labels(polygons: gpd.GeoDataFrame, city: City) -> gpd.GeoDataFrame:
    """Bring labelled polygons into the city's datum and CRS. Points are WGS84 unless they state a datum."""
    if (polygons.geom_type == "Point").all():
        return polygons.to_crs(city.crs)
    datum = None if polygons.attrs["datum"] else polygons_datum(polygons, city.roads)
    if datum in (None, "wgs84") and polygons.crs == city.crs:
        return polygons
    shapes = repaired(converted(polygons, datum).geometry.to_crs(city.crs))
    return polygons.set_geometry(shapes)[shapes.notna()].reset_index(drop=True)


def load_snapshot(source: Source, city: City, options: ReadOptions = DEFAULTS) -> gpd.GeoDataFrame:
    """Read the city's POIs of another date, and place them as `place_snapshot` does."""
    area = gpd.GeoDataFrame(geometry=[city.boundary], crs=city.crs)
    return place_snapshot(read_layer("later_pois", source, options, area=area).value, city, options.datum)


def place_snapshot(
    read: PoiRows | Extract | gpd.GeoDataFrame, city: City, datum: str | None
) -> gpd.GeoDataFrame:
    """Bring the POIs of another date into the city's datum and CRS, with its spelling of the categories."""
    if isinstance(read, gpd.GeoDataFrame):  # A study file of version 1 holds them as they were placed.
        return read.to_crs(city.crs)
    area = surroundings(gpd.GeoSeries([city.boundary], crs=city.crs))
    place = partial(place_pois, read, roads=city.roads, area=area, crs=city.crs, overlaid=True)
    pois = None
    if datum:
        # The user's datum is meant for the first file, so this file's own evidence comes first.
        with suppress(InputError):
            pois, found = place()
            pois = pois if city.roads is not None or found.datum_choice.stated else None
    if pois is None:
        pois, _ = place(datum=datum)
    return spelled_like(pois, city.pois)


def _roads_of(
    pois: gpd.GeoDataFrame, name: Text, roads: gpd.GeoDataFrame, area: shapely.Geometry | None
) -> gpd.GeoDataFrame:
    """Convert the roads to the POIs' CRS, and cut them around the area if there is one."""
    check_overlap(pois, name, roads, source_name(roads, Message("the roads")))
    roads = roads.to_crs(pois.crs)
    if area is not None and (roads := crop_roads(roads, area)).empty:
        raise InputError("{file} and the roads do not overlap. Check that they are of one city.", file=name)
    return roads


def _area(outline: gpd.GeoDataFrame) -> gpd.GeoSeries:
    return outline.geometry.rename(source_name(outline))


def _assume_metres(*layers: Any) -> Sequence[Any]:
    """Give a metric CRS to frames that all lack one, unless their numbers look like a city's degrees."""
    frames = [layer for layer in layers if layer is not None]
    if not all(
        isinstance(f, gpd.GeoSeries | gpd.GeoDataFrame) and not getattr(f, "crs", True) for f in frames
    ):
        return layers
    xy = np.concatenate([np.empty((0, 2)), *map(some_vertices, frames)])
    if not len(xy) or (are_degrees(xy) and (xy % 1).any() and np.ptp(xy, axis=0).max() < CITY_DEGREES):
        return layers
    return [None if layer is None else layer.set_crs(plane_at(xy)) for layer in layers]


def _inside(pois: gpd.GeoDataFrame, area: gpd.GeoSeries) -> gpd.GeoDataFrame:
    inside = shapely.intersects_xy(area.to_crs(pois.crs).iloc[0], *coordinates(pois).T)
    kept = pois.iloc[np.flatnonzero(inside)].reset_index(drop=True)
    return kept.assign(
        **{level: kept[level].cat.remove_unused_categories() for level in ("group", "category")}
    )
