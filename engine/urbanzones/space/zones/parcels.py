"""Parcels: the blocks between roads, at a size that suits the city."""

from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from urbanzones.category_names import road_name
from urbanzones.errors import InputError
from urbanzones.messages import Message, Setting, sentences
from urbanzones.parallel import thread_map
from urbanzones.progress import checkpoint, step
from urbanzones.space.density import cell_keys
from urbanzones.space.locating import locate
from urbanzones.space.network.graph import PATH_CLASSES
from urbanzones.space.zones.merging import Coverage, Piece
from urbanzones.space.zones.raster import centre_lines

HECTARE = 10_000.0
MAIN_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
_NOT_STREETS = (*PATH_CLASSES, "service", "track", "bridleway", "raceway", "busway", "escalator")
_FEW_POIS = 3  # a piece with fewer POIs is open land


@dataclass(frozen=True)
class Scale:
    """The sizes that suit a city. All follow from `area`, that of a usual parcel, by rules set by hand."""

    area: float

    @classmethod
    def of(cls, xy: np.ndarray) -> Self:
        """A 300th of the settled ground (the hectare squares that hold a POI), from 2 to 15 ha.

        In larger parcels, a hospital or a station is lost among the homes around it.
        """
        settled = len(pd.unique(cell_keys(xy, 100)))
        return cls(float(np.clip(settled / 300, 2, 15)) * HECTARE)

    @property
    def radius(self) -> float:
        """How far main roads are dilated. Streets get half of it, and at least 10 m."""
        return float(np.clip(np.sqrt(self.area) / 16, 12, 28))

    @property
    def oversized(self) -> float:
        """A block this large is cut even where it has no street."""
        return max(6 * self.area, 30 * HECTARE)

    def is_sliver(self, piece: Piece) -> bool:
        """Too small or too thin for a parcel. Without POIs that includes roundabouts and slip-road loops."""
        least = min(self.area / 6, HECTARE) if piece.pois else max(self.area / 10, 1.5 * HECTARE)
        return piece.area < least or piece.width < 1.5 * self.radius


def cut_parcels(
    roads: gpd.GeoDataFrame, ground: shapely.Geometry, xy: np.ndarray, *, road_classes: tuple[str, ...] = ()
) -> tuple[np.ndarray, Message]:
    """Return polygons that tile `ground`, and a note on how they were cut. `xy` holds the POIs' positions.

    With `road_classes`, the parcels are the blocks between those roads. Without, they are the blocks between
    main roads, and one that is large for this city is cut further: along its streets, then around its POIs.
    """
    scale = Scale.of(xy)
    lines = roads.geometry.to_numpy()
    classes = roads["road_class"].astype(str)
    main = (
        classes.isin(road_classes) | classes.str.removesuffix("_link").isin(road_classes or MAIN_ROADS)
    ).to_numpy()
    streets = (~classes.isin(_NOT_STREETS) | (classes == "pedestrian")).to_numpy()
    if road_classes and not main.any():
        raise InputError(
            "No road has the class {given: or }. Choose among {present}.",
            given=road_classes,
            present=tuple(classes.value_counts().index[:12]),
            about=Setting("road_classes"),
        )
    if not main.any():
        main = streets if streets.any() else ~main
    present = sorted({name.removesuffix("_link") for name in classes[main].dropna().unique()})
    names = tuple(map(road_name, present[:12]))
    notes = [Message("Parcels are the blocks between roads of class {names}.", names=names)]

    with step(Message("Cutting parcels"), 4) as running:
        borders = _along_main_roads(lines[main], ground, scale)
        faces = blocks = _faces(borders, ground)
        running.advance()
        if not road_classes:
            if len(cuts := _along_streets(lines[streets & ~main], blocks, xy, scale)):
                borders = np.r_[borders, cuts]
                faces = _faces(borders, ground)
                large = 2 * scale.area / HECTARE
                notes.append(Message("Those over {ha:.0f} ha are cut along smaller streets.", ha=large))
            running.advance()
            if len(cuts := _around_pois(faces, xy, scale)):
                faces = _faces(np.r_[borders, cuts], ground)
                large = scale.oversized / HECTARE
                notes.append(Message("Any still over {ha:.0f} ha are cut around their POIs.", ha=large))
            running.advance()
        return _merged(faces, blocks, xy, scale), sentences(notes)


def _count(xy: np.ndarray, polygons: np.ndarray) -> np.ndarray:
    return np.bincount(locate(xy, polygons) + 1, minlength=len(polygons) + 1)[1:]


def _along_main_roads(lines: np.ndarray, ground: shapely.Geometry, scale: Scale) -> np.ndarray:
    """The roads' centre lines. Parts of the ground that lie far apart get a raster each."""
    parts = shapely.get_parts(ground)
    districts = shapely.get_parts(shapely.union_all(shapely.buffer(shapely.envelope(parts), 500)))
    roads, islands, found = shapely.STRtree(lines), shapely.STRtree(parts), []
    for district in districts:
        land = shapely.multipolygons(parts[np.sort(islands.query(district, predicate="contains"))])
        arcs = centre_lines(lines[roads.query(land)], land, scale.radius)
        shapely.prepare(land)
        found.append(arcs[shapely.intersects(land, arcs)])
    return np.concatenate(found)


def _along_streets(lines: np.ndarray, blocks: np.ndarray, xy: np.ndarray, scale: Scale) -> np.ndarray:
    """Lines that cut each large block along its own streets, and leave its outline as it is."""
    large = blocks[(shapely.area(blocks) > 2 * scale.area) & (_count(xy, blocks) >= 2 * _FEW_POIS)]
    streets, radius = shapely.STRtree(lines), max(10, scale.radius / 2)
    block, street = streets.query(large, predicate="intersects")

    def cut(row: int) -> np.ndarray:
        return _clipped(centre_lines(lines[street[block == row]], large[row], radius), large[row])

    return np.concatenate([lines[:0], *thread_map(cut, np.unique(block))])


def _clipped(lines: np.ndarray, face: shapely.Geometry) -> np.ndarray:
    """The lines within a face. They overshoot by 5 cm, so that they cross its outline despite rounding."""
    if not len(lines):
        return lines
    return shapely.get_parts(
        shapely.intersection(shapely.multilinestrings(lines), face.buffer(0.05, quad_segs=1))
    )


def _faces(borders: np.ndarray, ground: shapely.Geometry) -> np.ndarray:
    """The ground cut by lines. Noding them all at once gives neighbours the very same vertices."""
    noded = shapely.union_all(np.r_[borders, [ground.boundary]])
    faces = shapely.get_parts(shapely.polygonize([noded]))
    return faces[shapely.contains_xy(ground, *_inner_points(faces).T)]


def _inner_points(polygons: np.ndarray) -> np.ndarray:
    return shapely.get_coordinates(shapely.point_on_surface(polygons))


def _around_pois(faces: np.ndarray, xy: np.ndarray, scale: Scale) -> np.ndarray:
    """Lines that cut each oversized face into Voronoi cells, around clusters of POIs and over open land."""
    oversized = faces[shapely.area(faces) > scale.oversized]
    spacing = np.sqrt(scale.oversized / 2.5)
    members = pd.DataFrame(xy).groupby(locate(xy, oversized)).indices

    def cut(row: int) -> np.ndarray:
        checkpoint()
        points = xy[members[row]]
        centres = _means(points, (points // spacing) @ (2**24, 1))
        for _ in range(3):
            centres = _means(points, KDTree(centres).query(points)[1])
        angles = np.arange(8) * np.pi / 4
        around = (centres[:, None] + 1.2 * spacing * np.c_[np.cos(angles), np.sin(angles)]).reshape(-1, 2)
        open_land = around[KDTree(points).query(around)[0] > 0.8 * spacing]
        seeds = shapely.multipoints(np.unique(np.vstack([centres, open_land]).round(), axis=0))
        edges = shapely.voronoi_polygons(seeds, extend_to=oversized[row], only_edges=True)
        return _clipped(shapely.get_parts(edges), oversized[row])

    settled = [row for row in sorted(members) if row >= 0 and len(members[row]) >= _FEW_POIS]
    return np.concatenate([faces[:0], *thread_map(cut, settled)])


def _means(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    group = np.unique(groups, return_inverse=True)[1]
    return np.column_stack([np.bincount(group, axis) for axis in points.T]) / np.bincount(group)[:, None]


def _merged(faces: np.ndarray, blocks: np.ndarray, xy: np.ndarray, scale: Scale) -> np.ndarray:
    """Merge small faces within their block between main roads, and slivers with any neighbour."""
    coverage = Coverage(faces, _count(xy, faces), locate(_inner_points(faces), blocks))

    def open_land_score(piece: Piece, other: Piece, border: float) -> float:
        return border * (other.parent == piece.parent and piece.pois + other.pois < _FEW_POIS)

    def small_score(piece: Piece, other: Piece, border: float) -> float:
        area = piece.area + other.area
        fits = area <= (3 * scale.area if piece.pois + other.pois > 4 * _FEW_POIS else scale.oversized)
        return border / np.sqrt(area) * (other.parent == piece.parent and fits)

    def sliver_score(piece: Piece, other: Piece, border: float) -> float:
        return border * (3 if other.parent == piece.parent else 1)

    coverage.merge(lambda piece: piece.area < scale.area / 2 or 0 < piece.pois < 2 * _FEW_POIS, small_score)
    coverage.merge(lambda piece: piece.pois < _FEW_POIS, open_land_score)
    coverage.merge(scale.is_sliver, sliver_score)
    parcels = coverage.polygons(lambda piece: piece.pois >= _FEW_POIS or not scale.is_sliver(piece))
    return (
        shapely.coverage_simplify(parcels, scale.radius, simplify_boundary=False) if len(parcels) else parcels
    )
