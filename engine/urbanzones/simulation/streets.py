"""A simulated city's roads, drawn as in OpenStreetMap: long ways that share a vertex at each junction."""

import geopandas as gpd
import numpy as np
import shapely

from urbanzones.simulation.plan import Frames, Plan

DUAL_CLASSES = ("trunk", "primary")
CARRIAGEWAY = 8.0  # from the middle of a dual road
OVERSHOOT = 14.0  # a side street is drawn this much too long, to reach the far carriageway, then trimmed
LANES = ((0, True), (-0.17, False), (0.17, False))  # where in its plot each lies, and whether lengthwise
LANE_CLASSES = {"industrial": "service", "public": "service", "green": "footway"}


def draw_roads(plan: Plan, plot_labels: np.ndarray, rng: np.random.Generator) -> gpd.GeoDataFrame:
    main, main_classes = _lines(shapely.line_merge(plan.main_roads), plan.main_classes)
    dual = np.isin(main_classes, DUAL_CLASSES)
    sides = [[_carriageway(road, side * CARRIAGEWAY) for road in main[dual]] for side in (1, -1)]
    main = np.concatenate([main[~dual], *sides])
    main_classes = np.concatenate([main_classes[~dual], main_classes[dual], main_classes[dual]])
    lane_classes = np.array([LANE_CLASSES.get(label, "residential") for label in plot_labels])
    # The class of a lane hints at the land use, and no more.
    lane_classes = np.tile(lane_classes, len(LANES))
    lane_classes = np.where(rng.random(len(lane_classes)) < 0.5, lane_classes, rng.permutation(lane_classes))
    layers = [
        _bridges(main, main_classes, plan),
        _lines(shapely.difference(main, plan.river), main_classes),
        _lines(plan.cuts, plan.cut_classes),
        _lines(_lanes(plan.plots, rng), lane_classes),
    ]
    lines, classes = (np.concatenate(column) for column in zip(*layers, strict=True))
    layer = np.repeat(np.arange(len(layers)), [len(part) for part, _ in layers])
    return gpd.GeoDataFrame(
        {"road_class": classes, "walkable": True, "separated": layer == 0},
        geometry=_join(lines, side_street=layer > 1),
    )


def segments(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start, the end and the line of every straight piece."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    inside = line[:-1] == line[1:]
    return xy[:-1][inside], xy[1:][inside], line[1:][inside]


def _lines(shapes: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    parts, rows = shapely.get_parts(shapes, return_index=True)
    real = shapely.length(parts) > 0.1
    return parts[real], classes[rows[real]]


def _bridges(roads: np.ndarray, classes: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """The stretches over water that go fairly straight from bank to bank. Other roads end at the river."""
    spans, classes = _lines(shapely.intersection(roads, plan.river), classes)
    ends = np.array([shapely.get_point(spans, end) for end in (0, -1)])
    width = 2 * plan.river.area / plan.river.length
    valid = shapely.dwithin(ends, plan.river.boundary, 0.1).all(axis=0) & (
        shapely.length(spans) < 2.5 * width
    )
    return spans[valid], classes[valid]


def _carriageway(road: shapely.LineString, offset: float) -> shapely.LineString:
    if road.is_closed:  # an offset curve would leave a gap where the ring closes
        return shapely.LineString(shapely.Polygon(road).buffer(offset, join_style="mitre").exterior)
    return road.offset_curve(offset, join_style="mitre")


def _lanes(plots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One lane along each plot and two across it. Some are dead ends."""
    frames, n = Frames(plots), len(plots)
    lanes = []
    for position, lengthwise in LANES:
        run = np.tile(np.linspace(-0.6, 0.6, 3), (n, 1))
        if not lengthwise:
            run[rng.random(n) < 0.25, 2] = 0.25
        offset = position + rng.normal(0, 0.04, (n, 1)) + rng.normal(0, 0.012, (n, 3))
        lanes.append(frames.place(run, offset) if lengthwise else frames.place(offset, run))
    return shapely.intersection(shapely.linestrings(np.stack(lanes)), plots).ravel()


def _join(lines: np.ndarray, *, side_street: np.ndarray) -> np.ndarray:
    """Put one shared vertex into both lines wherever two cross, and end side streets on a junction."""
    start, end, line = segments(lines)
    first, last = np.diff(line, prepend=-1) > 0, np.diff(line, append=len(lines)) > 0
    heading = (end - start) / np.linalg.norm(end - start, axis=1, keepdims=True)
    start = start - OVERSHOOT * heading * (first & side_street[line])[:, None]
    end = end + OVERSHOOT * heading * (last & side_street[line])[:, None]
    crossed, fraction, junctions = _crossings(start, end, line)

    piece = np.concatenate([np.arange(len(line)), np.flatnonzero(last), crossed])
    fraction = np.concatenate([np.zeros(len(line)), np.ones(last.sum()), fraction])
    xy = np.concatenate([start, end[last], junctions])
    is_junction = np.arange(len(piece)) >= len(piece) - len(crossed)
    length = np.linalg.norm(end - start, axis=1)
    along = (np.cumsum(length) - length)[piece] + fraction * length[piece]
    order = np.lexsort((fraction, piece))
    xy, along, is_junction, line = xy[order], along[order], is_junction[order], line[piece[order]]

    begins = np.flatnonzero(np.diff(line, prepend=-1))
    low, high = np.minimum.reduceat(along, begins), np.maximum.reduceat(along, begins)
    first_junction = np.minimum.reduceat(np.where(is_junction, along, np.inf), begins)
    last_junction = np.maximum.reduceat(np.where(is_junction, along, -np.inf), begins)
    trim = side_street & (last_junction - first_junction > 1)
    low = np.where(trim & (first_junction - low < 2 * OVERSHOOT), first_junction, low)
    high = np.where(trim & (high - last_junction < 2 * OVERSHOOT), last_junction, high)
    kept = (along >= low[line]) & (along <= high[line])
    return shapely.remove_repeated_points(shapely.linestrings(xy[kept].round(2), indices=line[kept]))


def _crossings(start: np.ndarray, end: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where pieces of different lines cross: the piece, the fraction along it and the point, for both."""
    pieces = shapely.linestrings(np.stack([start, end], axis=1))
    a, b = shapely.STRtree(pieces).query(pieces)
    a, b = a[line[a] < line[b]], b[line[a] < line[b]]
    origin, run = start @ [1, 1j], (end - start) @ [1, 1j]
    gap = (origin[b] - origin[a]).conj()
    with np.errstate(divide="ignore", invalid="ignore"):
        turn = (run[a].conj() * run[b]).imag
        s, t = (gap * run[b]).imag / turn, (gap * run[a]).imag / turn
    # A bridge continues its road in a straight line, where rounding would make up a crossing.
    cross = (np.abs(turn) > 1e-4) & (s >= 0) & (s <= 1) & (t >= 0) & (t <= 1)
    a, b, s, t = a[cross], b[cross], s[cross], t[cross]
    points = start[a] + s[:, None] * (end - start)[a]
    return np.concatenate([a, b]), np.concatenate([s, t]), np.concatenate([points, points])
