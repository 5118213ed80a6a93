"""Kernels that count the pairs of POIs within a distance. Each counts a pair once, in one direction."""

import heapq

import numpy as np

from urbanzones.parallel import kernel


@kernel(inline="always")
def _dijkstra(source: int, limit: float, incidence: tuple, distance: np.ndarray, reached: list[int]) -> None:
    """Fill `distance`, which must be infinite at the start, up to `limit`, and list the nodes `reached`."""
    first, _, far, span = incidence
    distance[source] = 0.0
    heap = [(0.0, source)]
    while heap:
        so_far, node = heapq.heappop(heap)
        if so_far > distance[node]:
            continue
        reached.append(node)
        for k in range(first[node], first[node + 1]):
            further = so_far + span[k]
            if further <= limit and further < distance[far[k]]:
                distance[far[k]] = further
                heapq.heappush(heap, (further, far[k]))


@kernel
def count_along_edges(
    sources: np.ndarray,
    limit: float,
    ends: np.ndarray,
    lengths: np.ndarray,
    incidence: tuple,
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
    first, edges, _, _ = incidence
    from_u, from_v = np.full(len(first), np.inf), np.full(len(first), np.inf)
    seen_from = np.full(len(lengths), -1)
    tally, listed_for = np.zeros(len(counts), np.int64), np.full(len(counts), -1)
    listed = np.empty(len(counts), np.int64)
    # Each POI of the edge has a linked list of events. Even events leave the reach, and odd ones return.
    latest = np.empty(len(offset) + 1, np.int32)
    earlier, event_category = np.empty(4 * len(offset), np.int32), np.empty(2 * len(offset), np.int32)

    for e in sources:
        start, size = first_poi[e], first_poi[e + 1] - first_poi[e]
        here, reached = offset[start : start + size], [ends[e, 0]]
        _dijkstra(ends[e, 0], limit - here[0], incidence, from_u, reached)
        _dijkstra(ends[e, 1], limit - lengths[e] + here[-1], incidence, from_v, reached)
        latest[: size + 1] = -1
        n_listed = n_events = 0
        for node in reached:
            for k in range(first[node], first[node + 1]):
                f = edges[k]
                if f < e or seen_from[f] == e:
                    continue
                seen_from[f] = e
                u0, u1 = from_u[ends[f, 0]], from_u[ends[f, 1]] + lengths[f]
                v0, v1 = from_v[ends[f, 0]], from_v[ends[f, 1]] + lengths[f]
                for q in range(first_poi[f], first_poi[f + 1]):
                    at = offset[q]
                    before = size if f != e else q - start
                    leave = np.searchsorted(here, limit - min(u0 + at, u1 - at), "right")
                    bound = lengths[e] - limit + min(v0 + at, v1 - at)
                    back = np.searchsorted(here, bound if f != e else min(bound, at - limit), "right")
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
        for node in reached:
            from_u[node] = from_v[node] = np.inf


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
