"""A city from an OpenStreetMap extract, in one pass behind osmium's C++ filters."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanzones.city import City, coordinates
from urbanzones.errors import InputError
from urbanzones.io.formats.tables import check_file, reading
from urbanzones.io.georeference.crs import WGS84, loose_bounds_in, metric_crs
from urbanzones.io.georeference.footprint import MARGIN, crop_roads, footprint, strays
from urbanzones.io.osm.coast import sea
from urbanzones.io.osm.tags import FUNCTION_OF, IGNORED, WATER, land_use, pairs, poi_category
from urbanzones.io.pois.inspection import Inspection, wgs84_bounds
from urbanzones.io.polygons import repaired, without_overlaps
from urbanzones.io.roads import tidy_roads
from urbanzones.limits import MAX_CATEGORIES, MAX_OSM_OBJECTS, check_limit
from urbanzones.progress import step

CREDIT = "© OpenStreetMap contributors"
FIELDS = {
    "pois": ["category", "name"],
    "roads": ["highway", "foot", "bridge", "tunnel"],
    "coast": [],
    "water": [],
    "land": ["label"],
}
BATCH = 10_000


@dataclass
class _Layer:
    """Rows gathered in batches, of which only those that touch `box` are held."""

    box: shapely.Polygon | None
    pending: list[tuple] = field(default_factory=list)
    rows: list[tuple] = field(default_factory=list)
    shapes: list[np.ndarray] = field(default_factory=list)

    def flush(self) -> None:
        shapes = shapely.from_wkb(
            np.array([bytes.fromhex(row[0]) for row in self.pending], object), on_invalid="ignore"
        )
        keep = ~shapely.is_missing(shapes)
        if self.box is not None:
            keep &= shapely.intersects(self.box, shapely.envelope(shapes))
        self.rows += [row[1:] for row, kept in zip(self.pending, keep, strict=True) if kept]
        self.shapes.append(shapes[keep])
        self.pending.clear()

    def frame(self, columns: list[str]) -> gpd.GeoDataFrame:
        self.flush()
        table = pd.DataFrame(self.rows, columns=columns, dtype="str")
        return gpd.GeoDataFrame(table, geometry=np.concatenate(self.shapes), crs=WGS84)


def read_extract(path: str | Path, *, boundary: gpd.GeoSeries | shapely.Geometry | None = None) -> City:
    """POIs, roads, water and land use. Only what lies in `boundary` (in WGS84, if bare) is kept."""
    path = Path(path)
    area = gpd.GeoSeries([boundary], crs=WGS84) if isinstance(boundary, shapely.Geometry) else boundary
    layers = _scan(path, area)
    pois, _ = _pois(layers["pois"], path, area)
    crs, xy = pois.crs, coordinates(pois)
    outline = footprint(xy) if area is None else area.to_crs(crs).union_all()
    frame = shapely.box(*outline.buffer(MARGIN / 4).bounds)

    roads = crop_roads(tidy_roads(layers["roads"]).to_crs(crs), outline)
    coast = np.asarray(layers["coast"].geometry.to_crs(crs).array)
    water = [*sea(coast, frame, xy[:: len(xy) // 20_000 + 1]), *layers["water"].geometry.to_crs(crs)]
    land = _clipped(layers["land"].to_crs(crs), frame)
    return City(
        name=path.name.partition(".")[0].replace("_", " ").title(),
        pois=pois,
        boundary=outline,
        roads=roads if len(roads) else None,
        water=_clipped(gpd.GeoDataFrame(geometry=water, crs=crs), frame),
        reference=None if land is None else without_overlaps(land),
        credit=CREDIT,
    )


def extract_roads(path: Path, area: gpd.GeoSeries | None) -> gpd.GeoDataFrame:
    """An extract's roads alone, in WGS84."""
    return tidy_roads(_scan(path, area, roads_only=True)["roads"])


def extract_pois(path: Path, area: gpd.GeoSeries | None = None) -> tuple[gpd.GeoDataFrame, Inspection]:
    """An extract's POIs alone, in a metric CRS, and the account of them."""
    found = _scan(path, area)["pois"]
    pois, dropped = _pois(found, path, area)
    return pois, Inspection(
        source=path.name,
        rows_read=len(found),
        rows_kept=len(pois),
        dropped=dropped,
        groups=pois["group"].nunique(),
        categories=pois["category"].nunique(),
        datum="wgs84",
        crs="WGS 84",
        bounds=wgs84_bounds(coordinates(pois), pois.crs),
        reasons={"category": "OpenStreetMap tags", "datum": "OpenStreetMap uses it"},
    )


def _pois(found: gpd.GeoDataFrame, path: Path, area: gpd.GeoSeries | None) -> tuple[gpd.GeoDataFrame, dict]:
    points = found.set_geometry(found.representative_point())
    if area is not None:
        points = points[shapely.intersects_xy(area.to_crs(WGS84).union_all(), *coordinates(points).T)]
    if points.empty:
        where = "" if area is None else " inside the study area, so the layers may not overlap"
        raise InputError(
            f"{path.name} holds no POIs{where}. Give a whole extract of the city, with its tags."
        )
    dropped = Counter({"outside the study area": len(found) - len(points)})
    points = points.to_crs(metric_crs(points))
    if area is None:
        far = strays(coordinates(points))
        points, dropped["far from the other POIs"] = points[~far], int(far.sum())
    check_limit(
        points["category"].nunique(), MAX_CATEGORIES, f"{path.name}: categories", "Give a --boundary."
    )
    points.insert(0, "group", points["category"].str.replace("=.*", "", regex=True))
    return points.astype({"group": "category", "category": "category"}).reset_index(drop=True), dict(+dropped)


def _clipped(layer: gpd.GeoDataFrame, frame: shapely.Polygon) -> gpd.GeoDataFrame | None:
    shapes = repaired(layer.geometry)
    crossing = ~shapes.within(frame)
    shapes[crossing] = repaired(shapes[crossing].intersection(frame))
    return layer.set_geometry(shapes)[shapes.notna()].reset_index(drop=True) if shapes.notna().any() else None


@contextmanager
def _in_order(path: Path) -> Iterator[Path]:
    """The extract with nodes before ways, as osmium needs it. Overpass's XML often has them after."""
    import osmium

    if path.suffix.lower() not in (".osm", ".xml"):
        yield path
        return
    with TemporaryDirectory() as folder:
        objects = osmium.MergeInputReader()
        objects.add_buffer(path.read_bytes(), "osm")
        with osmium.SimpleWriter(ordered := Path(folder) / "ordered.osm.pbf") as writer:
            objects.apply(writer)
        yield ordered


def _processor(path: Path, *, roads_only: bool) -> Any:
    """The file's objects, with everything of no use filtered out before it reaches Python."""
    import osmium
    from osmium.filter import EmptyTagFilter, EntityFilter, InvertFilter, KeyFilter, TagFilter

    processor = osmium.FileProcessor(path).with_locations()
    if roads_only:
        return processor.with_filter(EntityFilter(osmium.osm.WAY)).with_filter(KeyFilter("highway"))

    def either(*chains: list) -> InvertFilter:
        """Filters chain as "and" only, so "or" is written by De Morgan's law."""
        return InvertFilter(*(InvertFilter(*chain) for chain in chains))

    places = either(
        *([KeyFilter(key), InvertFilter(TagFilter(*pairs({key: IGNORED[key]})))] for key in IGNORED),
        [TagFilter(*FUNCTION_OF, *pairs(WATER))],
    )
    lines = either([KeyFilter("highway")], [TagFilter(("natural", "coastline"))])
    useful = either(
        [EntityFilter(osmium.osm.WAY), lines], [EntityFilter(osmium.osm.NODE | osmium.osm.AREA), places]
    )
    return processor.with_areas(places).with_filter(EmptyTagFilter()).with_filter(useful)


def _scan(path: Path, area: gpd.GeoSeries | None, *, roads_only: bool = False) -> dict[str, gpd.GeoDataFrame]:
    import osmium

    check_file(path)
    box = None if area is None else shapely.box(*loose_bounds_in(area, CRS(WGS84)))
    layers = {name: _Layer(box) for name in FIELDS}
    factory = osmium.geom.WKBFactory()
    with step(f"Reading {path.name}") as progress, reading(path.name), _in_order(path) as ordered:
        for count, item in enumerate(_processor(ordered, roads_only=roads_only), 1):
            _gather(item, layers, factory)
            if count % BATCH == 0:
                for layer in layers.values():
                    layer.flush()
                held = sum(len(layer.rows) for layer in layers.values())
                check_limit(held, MAX_OSM_OBJECTS, f"{path.name}: objects", "Give a --boundary.")
                progress.advance(BATCH)
        return {name: layer.frame(FIELDS[name]) for name, layer in layers.items()}


def _gather(item: Any, layers: dict[str, _Layer], factory: Any) -> None:
    tags = item.tags
    if item.is_way():
        if (highway := tags.get("highway")) is None:
            layers["coast"].pending += [(line,) for line in _lines(item, factory)]
        else:
            flags = tags.get("foot"), tags.get("bridge"), tags.get("tunnel")
            layers["roads"].pending += [(line, highway, *flags) for line in _lines(item, factory)]
        return
    if item.is_node():
        if item.location.valid() and (category := poi_category(tags)):
            layers["pois"].pending.append((factory.create_point(item), category, tags.get("name")))
        return
    if not item.num_rings()[0]:
        return
    shape = factory.create_multipolygon(item)
    if category := poi_category(tags):
        layers["pois"].pending.append((shape, category, tags.get("name")))
    if any(tags.get(key) in values for key, values in WATER.items()):
        layers["water"].pending.append((shape,))
    elif label := land_use(tags):
        layers["land"].pending.append((shape, label))


def _lines(way: Any, factory: Any) -> list[str]:
    """A way as hex WKB. One that lost nodes at the extract's edge gives the runs that are left."""
    import osmium

    try:
        return [factory.create_linestring(way)]
    except (osmium.InvalidLocationError, RuntimeError):
        runs = groupby(way.nodes, key=lambda node: node.location.valid())
        points = [[(node.lon, node.lat) for node in run] for valid, run in runs if valid]
        return [shapely.LineString(run).wkb_hex for run in points if len(run) > 1]
