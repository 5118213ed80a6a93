"""Building the sea from coastlines that are cut at the edge of an extract."""

import numpy as np
import shapely


def sea(coastlines: np.ndarray, frame: shapely.Polygon, on_land: np.ndarray) -> np.ndarray:
    """Return the parts of `frame` to the right of the coastlines, where OpenStreetMap has the water.

    Loose ends are joined to each other or to the frame. A face is sea if more coastline has it on the right
    than on the left. A face with many of the points `on_land` is never sea, so that a gap in the coastline
    cannot turn the city into water.
    """
    merged = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(coastlines), directed=True))
    lines = shapely.get_parts(shapely.clip_by_rect(merged, *frame.buffer(1).bounds))
    if not len(lines):
        return np.empty(0, object)
    edges = shapely.union_all([frame.exterior, *lines, *_closing_lines(lines, frame)])
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(edges)))
    faces = faces[shapely.contains(frame, shapely.point_on_surface(faces))]

    xy, line = shapely.get_coordinates(lines, return_index=True)
    steps = np.diff(xy, axis=0)
    length = np.hypot(*steps.T)
    real = (np.diff(line) == 0) & (length > 0)
    middle, length = (xy[:-1] + steps / 2)[real], length[real]
    right = steps[real, ::-1] * (1, -1) / length[:, None] * 0.05
    votes = _sum_inside(faces, middle + right, length) - _sum_inside(faces, middle - right, length)
    crowding = _sum_inside(faces, on_land, np.ones(len(on_land))) / max(len(on_land), 1)
    return faces[(votes > 0) & ((crowding < 0.05) | (crowding < 0.3 * shapely.area(faces) / frame.area))]


def _sum_inside(faces: np.ndarray, xy: np.ndarray, weights: np.ndarray) -> np.ndarray:
    face, point = shapely.STRtree(shapely.points(xy)).query(faces, predicate="contains")
    return np.bincount(face, weights[point], len(faces))


def _closing_lines(lines: np.ndarray, frame: shapely.Polygon) -> list[shapely.LineString]:
    """A line from each loose end to the nearest loose start, or to the frame if that is nearer."""
    open_lines = lines[~shapely.is_closed(lines)]
    starts, ends = ([p for p in shapely.get_point(open_lines, i) if frame.contains(p)] for i in (0, -1))
    beyond = frame.buffer(1, join_style="mitre").exterior
    ties = []
    for end in ends:
        start = min(starts, key=end.distance, default=None)
        if start is not None and end.distance(start) < end.distance(beyond) + start.distance(beyond):
            starts.remove(start)
            ties.append(shapely.LineString([end, start]))
        else:
            ties.append(shapely.shortest_line(end, beyond))
    return ties + [shapely.shortest_line(start, beyond) for start in starts]
