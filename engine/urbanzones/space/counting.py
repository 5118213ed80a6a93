"""Kernels that count the pairs of POIs within a distance. Each counts a pair once, in one direction."""

import numpy as np

from urbanzones.parallel import kernel


@kernel(inline="always")
def _push(keys: np.ndarray, nodes: np.ndarray, size: int, key: float, node: int) -> None:
    """Insert a node into a binary heap, starting at the free slot `size` and sifting up."""
    while size and keys[(size - 1) >> 1] > key:
        keys[size], nodes[size] = keys[(size - 1) >> 1], nodes[(size - 1) >> 1]
        size = (size - 1) >> 1
    keys[size], nodes[size] = key, node


@kernel(inline="always")
def _dijkstra(
    source: int,
    limit: float,
    first: np.ndarray,
    far: np.ndarray,
    span: np.ndarray,
    distance: np.ndarray,
    reached: np.ndarray,
    count: int,
    keys: np.ndarray,
    nodes: np.ndarray,
) -> int:
    """Run Dijkstra's search up to `limit`, and fill `distance`, which must be infinite at the start.

    The visited nodes are appended to the first `count` of `reached`, and the new count is returned.
    """
    distance[source] = keys[0] = 0.0
    nodes[0], size = source, 1
    while size:
        so_far, node = keys[0], nodes[0]
        size -= 1
        hole = 0
        while 2 * hole + 1 < size:
            child = 2 * hole + 1 + (keys[2 * hole + 2] < keys[2 * hole + 1])
            keys[hole], nodes[hole] = keys[child], nodes[child]
            hole = child
        _push(keys, nodes, hole, keys[size], nodes[size])
        if so_far > distance[node]:
            continue
        reached[count] = node
        count += 1
        for k in range(first[node], first[node + 1]):
            further = so_far + span[k]
            if further <= limit and further < distance[far[k]]:
                distance[far[k]] = further
                _push(keys, nodes, size, further, far[k])
                size += 1
    return count


@kernel(inline="always")
def _rank(values: np.ndarray, start: int, size: int, bound: float) -> int:
    """How many of the `size` sorted values from `start` are at most `bound`."""
    if bound < values[start]:
        return 0
    low = start
    while size > 1:
        half = size >> 1
        low += half * (values[low + half] <= bound)
        size -= half
    return low - start + 1


@kernel
def count_along_edges(
    sources: np.ndarray,
    limit: float,
    ends: np.ndarray,
    lengths: np.ndarray,
    first: np.ndarray,
    edges: np.ndarray,
    far: np.ndarray,
    span: np.ndarray,
    first_poi: np.ndarray,
    offset: np.ndarray,
    category: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add the pairs of a POI on one of the edges `sources` and a later POI, within `limit` along roads.

    POIs are sorted by edge and offset. One at offset p of an edge (u, v) of length L is
    min(p + d(u, q), L - p + d(v, q)) from a POI q, or |p - q| on the same edge. So the POIs of the edge that
    miss q form one run, and q is two events on a sweep along the edge, which keeps a tally of the categories
    in reach. The cost follows the number of POIs in reach of the edge, not the number of pairs.
    """
    from_u, from_v = np.full(len(first), np.inf), np.full(len(first), np.inf)
    reached = np.empty(2 * len(first), np.int64)
    keys, nodes = np.empty(len(far) + 2), np.empty(len(far) + 2, np.int64)
    seen_from = np.full(len(lengths), -1)
    tally, listed_for = np.zeros(len(counts), np.int64), np.full(len(counts), -1)
    listed = np.empty(len(counts), np.int64)
    # Each POI of the edge has a linked list of events. Even events leave the reach, and odd ones return.
    latest = np.empty(len(offset) + 1, np.int32)
    earlier, event_category = np.empty(4 * len(offset), np.int32), np.empty(2 * len(offset), np.int32)

    for e in sources:
        start, size = first_poi[e], first_poi[e + 1] - first_poi[e]
        left = limit - offset[start]
        n_reached = _dijkstra(ends[e, 0], left, first, far, span, from_u, reached, 0, keys, nodes)
        left = limit - lengths[e] + offset[start + size - 1]
        n_reached = _dijkstra(ends[e, 1], left, first, far, span, from_v, reached, n_reached, keys, nodes)
        for p in range(size + 1):
            latest[p] = -1
        n_listed = n_events = 0
        for r in range(n_reached):
            for k in range(first[reached[r]], first[reached[r] + 1]):
                f = edges[k]
                if f < e or seen_from[f] == e:
                    continue
                seen_from[f] = e
                u0, u1 = from_u[ends[f, 0]], from_u[ends[f, 1]] + lengths[f]
                v0, v1 = from_v[ends[f, 0]], from_v[ends[f, 1]] + lengths[f]
                for q in range(first_poi[f], first_poi[f + 1]):
                    at = offset[q]
                    before = size if f != e else q - start
                    leave = _rank(offset, start, size, limit - min(u0 + at, u1 - at))
                    bound = lengths[e] - limit + min(v0 + at, v1 - at)
                    back = _rank(offset, start, size, bound if f != e else min(bound, at - limit))
                    if leave == 0 and back >= before:
                        continue
                    c = category[q]
                    if listed_for[c] != e:
                        listed_for[c], listed[n_listed], tally[c] = e, c, 0
                        n_listed += 1
                    tally[c] += 1
                    # q is out of reach in [leave, back), and on its own edge also from itself onwards.
                    for out, again in ((leave, min(back, before)), (before, size)):
                        if out < again:
                            event_category[n_events >> 1] = c
                            earlier[n_events], latest[out] = latest[out], n_events
                            earlier[n_events + 1], latest[again] = latest[again], n_events + 1
                            n_events += 2
        for p in range(size):
            event = latest[p]
            while event >= 0:
                tally[event_category[event >> 1]] += 2 * (event & 1) - 1
                event = earlier[event]
            for k in range(n_listed):
                counts[category[start + p], listed[k]] += tally[listed[k]]
        for r in range(n_reached):
            from_u[reached[r]] = from_v[reached[r]] = np.inf


@kernel
def count_in_strips(
    sources: np.ndarray,
    limit: float,
    windows: np.ndarray,
    xy: np.ndarray,
    category: np.ndarray,
    weight: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add the pairs of one of the points `sources` and a later point, within `limit` in a straight line.

    Points are sorted by strip and x, so the candidates are two runs, `windows`: in the point's own strip and
    in the next one. A point stands for `weight` coincident POIs of one category.
    """
    for p in sources:
        row = counts[category[p]]
        row[category[p]] += weight[p] * (weight[p] - 1) // 2
        for strip in range(2):
            for q in range(windows[p, 2 * strip], windows[p, 2 * strip + 1]):
                near = (xy[p, 0] - xy[q, 0]) ** 2 + (xy[p, 1] - xy[q, 1]) ** 2 <= limit * limit
                row[category[q]] += near * weight[p] * weight[q]
