import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from urbanzones.space.point_grid import PointGrid

LAYOUTS = {
    "even": lambda random, n: random.uniform(0, 3000, (n, 2)),
    "clustered": lambda random, n: random.standard_cauchy((n, 2)) * 50,
    "on a line": lambda random, n: np.column_stack([random.uniform(0, 3000, n), np.zeros(n)]),
    "stacked": lambda random, n: random.integers(0, 3, (n, 2)) * 100.0,
}
layouts = st.sampled_from(list(LAYOUTS))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 300), layouts, layouts, st.integers(1, 12), st.sampled_from([30, 100, 1000, np.inf]))
def test_the_nearest_points_are_those_of_a_kd_tree(n, of_points, of_places, k, within):
    random, offset = np.random.default_rng(n), (500_000, 3_800_000)
    points, places = LAYOUTS[of_points](random, n) + offset, LAYOUTS[of_places](random, 60) + offset
    metres, rows = PointGrid(points).nearest(places, k, within)
    expected = KDTree(points).query(places, range(1, k + 1), distance_upper_bound=within)[0]
    np.testing.assert_allclose(metres, expected, rtol=1e-6)
    place, rank = np.nonzero(np.isfinite(metres))
    apart = np.hypot(*(points[rows[place, rank]] - places[place]).T)
    np.testing.assert_allclose(apart, metres[place, rank], rtol=1e-6)
    assert len(set(zip(place, rows[place, rank], strict=True))) == len(place)
    assert not rows[np.isinf(metres)].any()


def test_of_equally_near_points_the_same_are_found_whatever_the_place_before():
    random = np.random.default_rng(0)
    grid, places = PointGrid(random.integers(0, 20, (500, 2)) * 10.0), random.integers(0, 40, (200, 2)) * 5.0
    alone = np.vstack([grid.nearest(place[None], 5, np.inf)[1] for place in places])
    np.testing.assert_array_equal(grid.nearest(places, 5, np.inf)[1], alone)


def test_among_some_points_the_rows_are_still_those_of_all():
    points = np.array([(0, 0), (10, 0), (20, 0), (30, 0)], float)
    metres, rows = PointGrid(points, np.array([1, 3])).nearest(np.array([(21.0, 0)]), 2, np.inf)
    assert (metres.tolist(), rows.tolist()) == ([[9, 11]], [[3, 1]])
