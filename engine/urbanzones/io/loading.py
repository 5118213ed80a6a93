"""Putting a city together from an extract, files and frames, in one metric CRS."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from urbanzones.city import City, coordinates
from urbanzones.errors import InputError, MissingInputError
from urbanzones.io.columns import source_name
from urbanzones.io.formats.checks import check_file
from urbanzones.io.formats.notes import notes_of
from urbanzones.io.formats.tables import Source, describe, is_extract
from urbanzones.io.georeference.alignment import aligned, datum_notes
from urbanzones.io.georeference.crs import (
    are_degrees,
    bounds_in,
    check_overlap,
    metric_crs,
    plane_at,
    some_vertices,
)
from urbanzones.io.georeference.footprint import MARGIN, crop_roads, footprint, outside_note
from urbanzones.io.georeference.shapes import repaired
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.io.osm.extract import CREDIT, read_extract
from urbanzones.io.pois.reading import read_pois
from urbanzones.io.polygons import read_boundary, read_zones
from urbanzones.io.roads import read_roads
from urbanzones.io.roles import layer_roles
from urbanzones.messages import Message, Setting, Text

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
    overlaid: bool = False,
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
    overlaid : bool
        Whether other layers, such as label polygons, will follow. An unknown datum is then refused.

    Returns
    -------
    City
    """
    if isinstance(base, City) and all(layer is None for layer in (pois, roads, zones, boundary)):
        return base
    if isinstance(base, str | Path) and (roles := layer_roles(Path(base))):
        layers = {"pois": pois, "roads": roads, "zones": zones, "boundary": boundary}
        layers |= {role: base for role in roles if layers[role] is None}
        base, (pois, roads, zones, boundary) = None, layers.values()
    if not crop and not options.crs:
        pois, roads, zones = _assume_metres(pois, roads, zones)
    own_zones, notes = (None, ()) if zones is None else read_zones(zones, options)
    outline = None if boundary is None else read_boundary(boundary, options)
    if own_zones is not None and outline is not None:
        check_overlap(own_zones, source_name(own_zones), outline, source_name(outline))
    given = own_zones if outline is None else outline
    surroundings = _surroundings(given) if given is not None and crop else None
    area = _area(outline) if outline is not None and crop else surroundings

    city = _base_city(base, area, replaced=pois is not None)
    lines, inspection = (city.roads, city.inspection) if city else (None, None)
    if roads is not None:
        lines = read_roads(roads, options, area=surroundings)
        notes += notes_of(lines)
        if is_extract(roads):
            del lines.attrs["datum"]  # see `may_be_offset`
    notes += notes_of(outline)
    choice = None
    if pois is not None:
        crs = city.crs if city else None if own_zones is None else metric_crs(own_zones)
        overlaid = overlaid or given is not None or city is not None
        read = partial(read_pois, pois, roads=lines, options=options, crs=crs, overlaid=overlaid)
        points, found = read(area=area)
        choice = found.datum_choice
    elif city is not None:
        points = city.pois if area is None else _inside(city.pois, area)
    else:
        raise MissingInputError("There are no POIs. Give {pois}, or an OSM extract.", pois=Setting("pois"))

    first_outline = outline
    lines, own_zones, outline = aligned(points, choice, lines, own_zones, outline)
    if pois is not None and outline is not None and outline is not first_outline and crop:
        points, found = read(area=_area(outline))
    given = own_zones if outline is None else outline
    if pois is not None:
        notes, inspection = notes + found.notes, found.to_dict()
    for layer in (None if roads is None else lines, own_zones, outline):
        notes += () if layer is None else datum_notes(layer, choice.datum if choice else "wgs84")
    crs = points.crs
    pois_name = (
        Message("The POIs of {city}", city=city.name) if city and pois is None else describe(pois, "pois")
    )

    if own_zones is not None:
        own_zones = own_zones.set_geometry(repaired(own_zones.geometry.to_crs(crs)))
    if given is not None:
        study_area = repaired(given.geometry.to_crs(crs)).union_all()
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

    city = city or City(_name(pois), points, study_area)
    return replace(
        city,
        pois=points,
        boundary=study_area,
        roads=lines,
        zones=city.zones if own_zones is None else own_zones,
        credit=city.credit or (CREDIT if is_extract(roads) or is_extract(pois) else ""),
        notes=city.notes + notes,
        inspection=inspection,
    )


def load_snapshot(source: Source, city: City, options: ReadOptions = DEFAULTS) -> gpd.GeoDataFrame:
    """Read the city's POIs of another date, in its CRS and with its spelling of the categories."""
    area = _surroundings(gpd.GeoSeries([city.boundary], crs=city.crs))
    read = partial(read_pois, source, roads=city.roads, area=area, crs=city.crs, overlaid=True)
    pois = None
    if options.datum:
        # The user's datum is meant for the first file, so this file's own evidence comes first.
        with suppress(InputError):
            pois, found = read(options=replace(options, datum=None))
            pois = pois if city.roads is not None or found.datum_choice.stated else None
    if pois is None:
        pois, _ = read(options=options)

    # Whether 其他 is spelled with its group depends on what else a file holds, so follow the city.
    def bare(layer: gpd.GeoDataFrame) -> dict[tuple[str, str], str]:
        pairs = layer[["group", "category"]].drop_duplicates().itertuples(index=False)
        return {(group, str(name).removeprefix(f"{group};")): name for group, name in pairs}

    known, own = bare(city.pois), bare(pois)
    names = pois["category"].map({name: known.get(key, name) for key, name in own.items()})
    return pois.assign(category=names.astype(object).infer_objects().astype("category"))


def _roads_of(
    pois: gpd.GeoDataFrame, name: Text, roads: gpd.GeoDataFrame, area: shapely.Geometry | None
) -> gpd.GeoDataFrame:
    """Convert the roads to the POIs' CRS, and cut them around the area if there is one."""
    check_overlap(pois, name, roads, source_name(roads, Message("the roads")))
    roads = roads.to_crs(pois.crs)
    if area is not None and (roads := crop_roads(roads, area)).empty:
        raise InputError("{file} and the roads do not overlap. Check that they are of one city.", file=name)
    return roads


def _base_city(base: City | str | Path | None, area: gpd.GeoSeries | None, *, replaced: bool) -> City | None:
    if isinstance(base, City) and base.simulated and replaced:
        return None
    if base is None or isinstance(base, City):
        return base
    if not is_extract(base):
        if not Path(base).is_dir():
            check_file(Path(base))
        raise InputError(
            "{file} is not an OSM extract. If it holds POIs, give it as {pois}.",
            file=Path(base).name,
            pois=Setting("pois"),
        )
    return read_extract(base, boundary=area)


def _surroundings(layer: gpd.GeoSeries | gpd.GeoDataFrame) -> gpd.GeoSeries:
    """Return a box around a layer, with a margin for the paths that leave it along roads."""
    crs = metric_crs(layer)
    box = shapely.box(*bounds_in(layer, crs)).buffer(MARGIN, join_style="mitre")
    return gpd.GeoSeries([box], crs=crs, name=source_name(layer, Message("the study area")))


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


def _name(pois: Source | None) -> str:
    """Make a title from the file's name, or from its folder's name if the file is just called pois."""
    if not isinstance(pois, str | Path):
        return "Study area"
    path = Path(pois).absolute()
    stem = path.name.partition(".")[0]
    name = (path.parent.name if stem.lower() in ("poi", "pois") else stem).replace("_", " ")
    return name.title() if name.islower() else name
