import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tests.space.graphs import ORIGIN, road_layer, street_grid
from urbanzones import InputError
from urbanzones.space.cooccurrence import neighbours
from urbanzones.space.network.graph import RoadNetwork
from urbanzones.space.network.snapping import snap


def walk(roads, start, end):
    """The distance along roads between two points."""
    network = RoadNetwork.from_roads(roads)
    found = neighbours(network, snap(network, np.array([start, end]) + ORIGIN), 0, 5000)[1]
    return round(found[0], 3) if len(found) else np.inf


def test_a_flyover_is_no_junction_but_a_shared_vertex_is():
    east, north = [(-100, 0), (0, 0), (100, 0)], [(0, -100), (0, 0), (0, 100)]
    assert walk(road_layer([east, north]), (30, 0), (0, 40)) == 70
    assert walk(road_layer([east, north[::2]]), (30, 0), (0, 40)) == np.inf


def test_a_file_without_shared_vertices_is_joined_at_crossings_except_on_bridges():
    lines = [*street_grid(6, 100), [(150, 0), (150, 500)], [(250, 130), (250, 100.4)]]
    roads = road_layer(lines, separated=[False] * 12 + [True, False])
    assert "joined where they cross" in str(RoadNetwork.from_roads(roads).notes[0])
    assert walk(roads, (130, 200), (200, 240)) == 110
    assert walk(roads, (150, 90), (140, 100)) == 90 + 50 + 100 + 40
    assert walk(roads, (250, 130), (280, 100)) == pytest.approx(60, abs=0.5)


def test_separate_villages_are_not_taken_for_a_badly_drawn_file():
    village = np.array([[(0, 0), (100, 0)], [(100, 0), (100, 100)]])
    roads = road_layer([line for k in range(8) for line in village + 1000 * k])
    assert RoadNetwork.from_roads(roads).notes == ()


def test_motorways_are_not_routed_along_unless_there_is_nothing_else():
    lines = [[(0, 0), (100, 0)], [(0, 0), (0, 100), (100, 100), (100, 0)]]
    assert walk(road_layer(lines, walkable=[False, True]), (0, 10), (100, 10)) == 280
    assert walk(road_layer(lines, walkable=False), (0, 10), (100, 10)) == 120


def test_a_poi_beside_a_stray_footpath_or_over_a_tunnel_goes_to_the_street():
    lines = [[(0, 0), (1000, 0)], [(90, 30), (110, 30)]]
    assert walk(road_layer(lines, road_class=["residential", "footway"]), (100, 29), (200, 0)) == 100
    assert walk(road_layer(lines, separated=[False, True]), (100, 20), (200, 0)) == 100
    assert walk(road_layer(lines), (100, 20), (200, 0)) == np.inf


def test_roads_of_no_length_are_refused():
    with pytest.raises(InputError, match="no line"):
        RoadNetwork.from_roads(road_layer([[(0, 0), (0, 0)]]))


@given(st.integers(0, 10_000), st.sampled_from([10.0, 200.0, 500.0]))
def test_snapping_finds_what_shapely_finds(seed, limit):
    rng = np.random.default_rng(seed)
    starts = rng.uniform(-1000, 3000, (rng.integers(1, 200), 1, 2))
    lines = starts + rng.normal(0, rng.choice([20, 2000]), (len(starts), 3, 2)) * rng.integers(0, 2, 2).clip(
        [1, 0]
    )
    roads = road_layer(lines, separated=True)
    network = RoadNetwork.from_roads(roads)
    xy = rng.uniform(0, 2000, (300, 2)) + ORIGIN
    snapped = snap(network, xy, max_distance=limit)

    points = shapely.points(xy)
    away = shapely.distance(points, shapely.multilinestrings(roads.geometry.to_numpy()))
    np.testing.assert_array_equal(snapped.edge < 0, away > limit)
    assert snapped.unsnapped == (away > limit).sum()
    edges = shapely.linestrings(network.segments.reshape(-1, 2), indices=network.segment_edge.repeat(2))
    near = snapped.edge >= 0
    spots = shapely.line_interpolate_point(edges[snapped.edge[near]], snapped.offset[near])
    np.testing.assert_allclose(shapely.distance(spots, points[near]), away[near], atol=1e-5)
