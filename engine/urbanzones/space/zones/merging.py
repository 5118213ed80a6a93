"""Merging the faces of a coverage into parcels of a useful size."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import shapely


@dataclass(eq=False)
class Piece:
    """One or more adjacent faces. `borders` gives the length shared with each neighbour, by its number."""

    faces: list[int]
    area: float
    perimeter: float
    pois: int
    parent: int
    """The block between main roads that the piece was cut from."""
    borders: dict[int, float] = field(default_factory=dict)

    @property
    def width(self) -> float:
        """The width of a long strip of this area and perimeter."""
        return 2 * self.area / self.perimeter


class Coverage:
    """Faces that share their vertices exactly, and the pieces that they have been merged into so far."""

    def __init__(self, faces: np.ndarray, pois: np.ndarray, parents: np.ndarray) -> None:
        self.faces = faces
        columns = (shapely.area(faces), shapely.length(faces), pois, parents)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        self.pieces = {number: Piece([number], *row) for number, row in enumerate(rows)}
        for (a, b), length in _shared_lengths(faces).items():
            self.pieces[a].borders[b] = self.pieces[b].borders[a] = length

    def merge(
        self, needs_merging: Callable[[Piece], bool], score: Callable[[Piece, Piece, float], float]
    ) -> None:
        """Merge each piece that `needs_merging`, smallest first, into the neighbour of best positive `score`.

        `score` takes the piece, the neighbour and the length of their border.
        """
        heap = sorted((piece.area, number) for number, piece in self.pieces.items())
        while heap:
            area, number = heapq.heappop(heap)
            piece = self.pieces.get(number)
            if piece is None or piece.area != area or not piece.borders or not needs_merging(piece):
                continue
            best, other = max(
                (score(piece, self.pieces[n], length), n) for n, length in piece.borders.items()
            )
            if best > 0:
                self._absorb(other, number)
                heapq.heappush(heap, (self.pieces[other].area, other))

    def _absorb(self, target: int, source: int) -> None:
        kept, gone = self.pieces[target], self.pieces.pop(source)
        kept.faces += gone.faces
        kept.area += gone.area
        kept.pois += gone.pois
        kept.perimeter += gone.perimeter - 2 * kept.borders.pop(source)
        for number, length in gone.borders.items():
            if number != target:
                borders = self.pieces[number].borders
                del borders[source]
                borders[target] = kept.borders[number] = kept.borders.get(number, 0) + length

    def polygons(self, wanted: Callable[[Piece], bool]) -> np.ndarray:
        """The outline of each `wanted` piece."""
        groups = [self.faces[piece.faces] for piece in self.pieces.values() if wanted(piece)]
        return np.array([shapely.coverage_union_all(g) if len(g) > 1 else g[0] for g in groups], object)


def _shared_lengths(faces: np.ndarray) -> pd.Series:
    """The length of the border of each two faces. Sorting puts the two copies of a segment side by side."""
    rings, face = shapely.get_rings(faces, return_index=True)
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    first = np.flatnonzero(ring[1:] == ring[:-1])
    points = xy[:, 0] + 1j * xy[:, 1]
    ends = np.sort(np.c_[points[first], points[first + 1]], axis=1)
    order = np.lexsort(ends.T)
    twin = np.flatnonzero((ends[order[1:]] == ends[order[:-1]]).all(axis=1))
    a, b = first[order[twin]], first[order[twin + 1]]
    return pd.Series(abs(points[a + 1] - points[a])).groupby([face[ring[a]], face[ring[b]]]).sum()
