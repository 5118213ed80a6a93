"""Single centre lines between blocks, from roads that may be drawn as several lines each.

Roads are rasterised and dilated, which fills the gaps between carriageways and inside interchanges. The
cells that stay empty are the cores of the blocks. The cores then grow until they meet. This thins the roads
to a skeleton with no dead ends, which is traced into lines.
"""

import numpy as np
import shapely
from scipy import ndimage

from urbanzones.limits import MAX_RASTER_CELLS, check_limit
from urbanzones.messages import Message, Setting
from urbanzones.parallel import kernel
from urbanzones.progress import checkpoint

_NEAR_ROAD, _ROAD = 1, 2
_FRAME = -1
_USUAL_CELLS = 50_000_000  # to bound the memory, cells grow where a raster would have more than this
_COARSEST_CELL = 30.0  # metres; set by hand


def centre_lines(roads: np.ndarray, ground: shapely.Geometry, radius: float) -> np.ndarray:
    """Return the lines that separate the blocks of `ground`. They extend past its edge.

    Roads less than twice `radius` apart become one line. The raster's cells are a quarter of `radius`, or
    coarser over a wide region, which bounds the memory.
    """
    area = ground.envelope.area
    cell = float(np.clip(np.sqrt(area / _USUAL_CELLS), radius / 4, _COARSEST_CELL))
    remedy = Message("Choose a smaller area with {boundary}, or use a grid.", boundary=Setting("boundary"))
    check_limit(area / cell**2, MAX_RASTER_CELLS, Message("Raster cells for parcels"), remedy)
    reach = max(2, round(radius / cell))
    margin = (reach + 4) * cell
    west, south, east, north = np.array(ground.bounds) + np.array([-1, -1, 1, 1]) * margin
    origin = np.array([west, south])
    lines = np.r_[roads, shapely.get_parts(ground.boundary)]
    xy, line = shapely.get_coordinates(lines, return_index=True)
    drawn = np.zeros((int((north - south) / cell) + 1, int((east - west) / cell) + 1), np.uint8)
    disc = np.sqrt((reach + 0.5) ** 2 - np.arange(-reach, reach + 1) ** 2).astype(np.int64)
    _draw(drawn, (xy - origin) / cell, line, disc)
    checkpoint()

    labels, n_cores = ndimage.label(drawn == 0)
    checkpoint()
    sizes, samples = _measure(labels, n_cores)
    kept = (sizes >= 2 * reach**2) & shapely.contains_xy(ground, *(origin + (samples + 0.5) * cell).T)
    kept[0] = False
    if kept.sum() < 2:
        return np.empty(0, object)
    _grow(labels, kept, drawn, 3 * reach)
    checkpoint()

    points, arc = _trace(labels)
    arcs = shapely.linestrings(origin + points * cell, indices=arc)
    return shapely.simplify(arcs, 1.2 * cell, preserve_topology=False)


@kernel
def _draw(drawn: np.ndarray, xy: np.ndarray, line: np.ndarray, half_widths: np.ndarray) -> None:
    """Mark the cells under the lines, and dilate by drawing a disc on each, which skips the empty cells."""
    rows, columns = drawn.shape
    reach = len(half_widths) // 2
    for k in range(len(xy) - 1):
        if line[k] != line[k + 1]:
            continue
        dx, dy = xy[k + 1, 0] - xy[k, 0], xy[k + 1, 1] - xy[k, 1]
        steps = int(max(abs(dx), abs(dy))) + 1
        for s in range(steps + 1):
            x, y = xy[k, 0] + dx * s / steps, xy[k, 1] + dy * s / steps
            if not (0 <= x < columns and 0 <= y < rows) or drawn[int(y), int(x)] & _ROAD:
                continue
            drawn[int(y), int(x)] |= _ROAD
            for row in range(max(int(y) - reach, 0), min(int(y) + reach + 1, rows)):
                half = half_widths[row - int(y) + reach]
                for column in range(max(int(x) - half, 0), min(int(x) + half + 1, columns)):
                    drawn[row, column] |= _NEAR_ROAD


def _measure(labels: np.ndarray, n_cores: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each core's number of cells, and the column and row of one of them. It counts by runs."""
    flat, samples = labels.ravel(), np.zeros(n_cores + 1, int)
    starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]
    samples[flat[starts]] = starts
    sizes = np.bincount(flat[starts], np.diff(starts, append=len(flat)), n_cores + 1)
    return sizes, np.column_stack(np.divmod(samples, labels.shape[1])[::-1])


@kernel
def _grow(labels: np.ndarray, kept: np.ndarray, drawn: np.ndarray, steps: int) -> None:
    """Grow the kept cores, breadth first, over all other cells but the outermost.

    For `steps` they may not cross a road, so each block regains its own corners and the border lies on a
    single road exactly. Then they grow freely, and meet midway between carriageways.
    """
    columns = labels.shape[1]
    flat, road = labels.reshape(-1), drawn.reshape(-1)
    for cell in range(len(flat)):
        flat[cell] *= kept[flat[cell]]
    for row in range(labels.shape[0]):
        for column in range(0, columns, 1 if row == 0 or row == labels.shape[0] - 1 else columns - 1):
            labels[row, column] = _FRAME
    queue = np.empty(len(flat), np.int32)
    tail = 0
    for cell in range(columns, len(flat) - columns):
        beside_free = (flat[cell - 1] == 0) | (flat[cell + 1] == 0)
        if flat[cell] > 0 and beside_free | (flat[cell - columns] == 0) | (flat[cell + columns] == 0):
            queue[tail] = cell
            tail += 1
    for barrier, rounds in ((_ROAD, steps), (0, len(flat))):
        head = 0
        while head < tail and rounds:
            rounds -= 1
            front, head = queue[head:tail], tail
            for cell in front:
                for other in (cell - 1, cell + 1, cell - columns, cell + columns):
                    if flat[other] == 0 and not road[other] & barrier:
                        flat[other], queue[tail] = flat[cell], other
                        tail += 1


@kernel
def _trace(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The borders between labels as arcs from junction to junction: points, and each point's arc.

    Each corner of a cell has a bit for each border that leaves it (east, north, west, south), which is
    cleared once walked. Arcs pass through the middles of the cells' sides, which halves the stair steps.
    """
    rows, columns = labels.shape
    exits = np.zeros((rows, columns), np.uint8)
    for row in range(1, rows):
        for column in range(1, columns):
            ne, nw = labels[row, column], labels[row, column - 1]
            se, sw = labels[row - 1, column], labels[row - 1, column - 1]
            east, north, west, south = ne != se, ne != nw, nw != sw, se != sw
            junction = east + north + west + south > 2
            exits[row, column] = east + 2 * north + 4 * west + 8 * south + 16 * junction
    corners = np.flatnonzero(exits)
    flat = exits.reshape(-1)
    points, arc = np.empty((6 * len(corners), 2)), np.empty(6 * len(corners), np.int64)
    n_points = n_arcs = 0
    for lowest in (16, 0):  # arcs from junctions first; what is then left is closed loops
        for start in corners:
            while flat[start] >= lowest and flat[start] & 15:
                corner, first_point = start, n_points
                points[n_points, 0], points[n_points, 1] = corner % columns, corner // columns
                while True:
                    way = 0
                    while not flat[corner] >> way & 1:
                        way += 1
                    dx, dy = (way == 0) - (way == 2), (way == 1) - (way == 3)
                    n_points += 1
                    points[n_points, 0] = corner % columns + dx / 2
                    points[n_points, 1] = corner // columns + dy / 2
                    flat[corner] ^= 1 << way
                    corner += dx + dy * columns
                    flat[corner] ^= 1 << (way ^ 2)
                    if flat[corner] >= 16 or corner == start:
                        break
                points[n_points + 1, 0], points[n_points + 1, 1] = corner % columns, corner // columns
                n_points += 2
                arc[first_point:n_points] = n_arcs
                n_arcs += 1
    return points[:n_points], arc[:n_points]
