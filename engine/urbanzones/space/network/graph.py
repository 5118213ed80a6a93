"""The walkable road graph: junctions, the edges between them, and the straight segments of each edge."""

from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from urbanzones.errors import InputError
from urbanzones.messages import Message, Setting
from urbanzones.progress import checkpoint
from urbanzones.space.network.crossings import joined_at_crossings

# These were set by hand.
SAME_VERTEX = 0.01  # vertices that round to the same multiple of this many metres are one
MANY_PIECES = 5  # from this many unconnected pieces on, the file may lack shared vertices
STRAY_LENGTH = 300.0  # paths that reach no street are left out if they total fewer metres than this
PATH_CLASSES = ("footway", "path", "steps", "corridor", "platform", "elevator", "pedestrian", "cycleway")


@dataclass(frozen=True, eq=False)
class RoadNetwork:
    """An undirected graph that may have loops, parallel edges and islands."""

    ends: np.ndarray
    """Each edge's first and last node."""
    lengths: np.ndarray
    segments: np.ndarray
    """x0, y0, x1, y1 of each straight piece."""
    segment_edge: np.ndarray
    segment_offset: np.ndarray
    """How far along its edge each segment starts."""
    segment_separated: np.ndarray
    """Whether each segment is on a bridge or in a tunnel."""
    notes: tuple[Message, ...] = ()

    @classmethod
    def from_roads(cls, roads: gpd.GeoDataFrame) -> Self:
        """Join the walkable roads wherever they share a vertex, so that a flyover is no junction.

        If that leaves many small pieces which joining at crossings would unite, the file was drawn
        without shared vertices, and its roads are joined at crossings too.
        """
        notes = []
        used = np.flatnonzero(roads["walkable"])
        if not len(used):
            used = np.arange(len(roads))
            notes.append(Message("No road is of a class that people walk along, so all roads are used."))
        lines, separated = np.asarray(roads.geometry.array)[used], roads["separated"].to_numpy(bool)[used]
        graph = _Graph(lines)
        if graph.pieces >= MANY_PIECES and graph.largest <= graph.lengths.sum() * 0.501:
            checkpoint()
            joined = _Graph(joined_at_crossings(lines, separated))
            if joined.largest >= 1.5 * graph.largest and joined.pieces <= graph.pieces / 2:
                note = Message(
                    "The roads share few vertices and fell into {count:,} pieces, so they were "
                    "joined where they cross, except on bridges and in tunnels.",
                    count=graph.pieces,
                )
                notes.append(note)
                graph = joined

        piece = graph.piece[graph.segment_edge]
        on_street = ~roads["road_class"].isin(PATH_CLASSES).to_numpy()[used][graph.segment_line]
        stray = graph.piece_lengths < min(STRAY_LENGTH, graph.largest)
        stray[piece[on_street]] = False
        if stray.any():
            notes.append(
                Message("Short footpaths that reach no street were ignored: {n:,}.", n=int(stray.sum()))
            )
        kept = ~stray[piece]
        return cls(
            graph.ends,
            graph.lengths,
            graph.segments.compress(kept, axis=0),
            graph.segment_edge[kept],
            graph.segment_offset[kept],
            separated[graph.segment_line[kept]],
            tuple(notes),
        )

    @property
    def n_nodes(self) -> int:
        return int(self.ends.max()) + 1

    def incidence(self) -> tuple[np.ndarray, ...]:
        """(first, edges, far, span): at `first[n]:first[n + 1]`, node n's edges, far ends and lengths."""
        nodes = self.ends.ravel()
        order = np.argsort(nodes)
        return np.r_[0, np.cumsum(np.bincount(nodes))], order // 2, nodes[order ^ 1], self.lengths[order // 2]


class _Graph:
    """Lines cut into edges at every vertex that is used twice, and the connected pieces that they form."""

    def __init__(self, lines: np.ndarray) -> None:
        xy, line = shapely.get_coordinates(lines, return_index=True)
        spot = np.rint(xy / SAME_VERTEX).astype(np.int64)
        key = (spot[:, 0] << 32) + spot[:, 1]
        first = np.flatnonzero((line[1:] == line[:-1]) & (key[1:] != key[:-1]))
        if not len(first):
            raise InputError(
                "The roads hold no line of any length. Give a layer of road centre lines.",
                about=Setting("roads"),
            )
        self.segments = xy.take(np.c_[first, first + 1], axis=0).reshape(-1, 4)
        self.segment_line = line[first]
        vertex = pd.factorize(key)[0]
        tail, head = vertex[first], vertex[first + 1]

        starts = np.bincount(np.r_[tail, head])[tail] != 2
        starts |= np.diff(self.segment_line, prepend=-1) != 0
        self.segment_edge = np.cumsum(starts) - 1
        x0, y0, x1, y1 = self.segments.T
        length = np.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
        before = np.cumsum(length) - length
        self.segment_offset = before - before[starts][self.segment_edge]
        self.lengths = np.bincount(self.segment_edge, length)
        ends, nodes = pd.factorize(np.c_[tail[starts], head[np.roll(starts, -1)]].ravel())
        self.ends = ends.reshape(-1, 2)

        links = coo_array((np.ones(len(self.ends)), tuple(self.ends.T)), shape=(len(nodes), len(nodes)))
        self.pieces, piece_of_node = connected_components(links, directed=False)
        self.piece = piece_of_node[self.ends[:, 0]]
        self.piece_lengths = np.bincount(self.piece, self.lengths)
        self.largest = self.piece_lengths.max()
