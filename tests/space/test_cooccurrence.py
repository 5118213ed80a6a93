import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from tests.space.graphs import brute_distances, by_category, poi_layer, random_town, road_layer
from urbanzones import InputError, network_cooccurrence
from urbanzones.city import coordinates
from urbanzones.errors import Cancelled
from urbanzones.limits import MAX_NETWORK_DISTANCE
from urbanzones.progress import Monitor
from urbanzones.space.cooccurrence import count_pairs, neighbours, straight_pairs, suggest_distance
from urbanzones.space.network.graph import RoadNetwork
from urbanzones.space.network.snapping import snap

seeds = st.integers(0, 10_000)
distances = st.sampled_from([1.0, 30.0, 150.0, 400.0, MAX_NETWORK_DISTANCE])


def prepared(roads, pois):
    network = RoadNetwork.from_roads(roads)
    return network, snap(network, coordinates(pois))


@given(seeds, distances)
def test_counts_neighbours_and_the_papers_rule_equal_brute_force(seed, distance):
    roads, pois = random_town(seed)
    apart = brute_distances(roads, pois)
    network, snapped = prepared(roads, pois)

    counts = network_cooccurrence(pois, roads, distance)
    np.testing.assert_array_equal(counts, by_category(apart <= distance, pois["category"]))

    for poi in range(0, len(pois), 9):
        rows, found = neighbours(network, snapped, poi, distance)
        assert sorted(rows) == np.flatnonzero(apart[poi] <= distance).tolist()
        np.testing.assert_allclose(found, apart[poi, rows], atol=1e-6)

    nearest = apart.min(axis=1)
    assert suggest_distance(network, snapped) == pytest.approx(nearest[np.isfinite(nearest)].mean())


@given(seeds, distances)
def test_straight_pairs_equal_brute_force(seed, distance):
    pois = random_town(seed)[1]
    xy = coordinates(pois)
    near = (cdist(xy, xy) <= distance) & ~np.eye(len(xy), dtype=bool)
    counts = straight_pairs(xy, pois["category"], distance)
    np.testing.assert_array_equal(counts, by_category(near, pois["category"]))


def test_a_pair_exactly_at_the_distance_counts():
    roads = road_layer([[(0, 0), (90, 120)], [(90, 120), (600, 800)]])
    pois = poi_layer([(30 * k, 40 * k) for k in range(11)])
    assert count_pairs(*prepared(roads, pois), pois["category"], 150).iloc[0, 0] == 2 * (10 + 9 + 8)


def test_fifty_thousand_coincident_pois():
    pois = poi_layer(np.full((50_000, 2), 5), ["a", "b"] * 25_000)
    expected = np.full((2, 2), 25_000**2) - 25_000 * np.eye(2)
    along = count_pairs(*prepared(road_layer([[(0, 0), (100, 0)]]), pois), pois["category"], 150)
    np.testing.assert_array_equal(along, expected)
    np.testing.assert_array_equal(straight_pairs(coordinates(pois), pois["category"], 150), expected)


def test_no_snapped_poi_gives_zeros_and_no_suggestion():
    pois = poi_layer([(0, 900), (5, 900)])
    network, snapped = prepared(road_layer([[(0, 0), (100, 0)]]), pois)
    assert count_pairs(network, snapped, pois["category"], 150).iloc[0, 0] == 0
    with pytest.raises(InputError, match="No two POIs"):
        suggest_distance(network, snapped)


def test_the_public_function_takes_degrees_and_reports_far_pois(caplog):
    roads = road_layer([[(0, 0), (1000, 0)], [(1000, 0), (1000, 1000)]])[["geometry"]]
    pois = poi_layer([(950, 5), (1005, 90), (1005, 130), (100, 900)], ["a", "b", "b", "a"])
    counts = network_cooccurrence(pois.to_crs(4326), roads.to_crs(3857), distance=150)
    assert counts.to_dict() == {"a": {"a": 0, "b": 1}, "b": {"a": 1, "b": 2}}
    assert counts.attrs["unsnapped"] == 1
    assert "1 of 4 POIs" in caplog.text


@pytest.mark.parametrize("distance", [-1, np.nan, MAX_NETWORK_DISTANCE + 1])
def test_a_bad_distance_is_refused(distance):
    roads, pois = random_town(0)
    with pytest.raises(InputError, match="network distance"):
        network_cooccurrence(pois, roads, distance)


def test_the_thread_count_changes_nothing(town, monkeypatch):
    results = []
    for threads in (1, 3):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        results.append(count_pairs(*prepared(town.roads, town.pois), town.pois["category"], 2000))
    pd.testing.assert_frame_equal(*results)


def test_counting_can_be_cancelled(town):
    network, snapped = prepared(town.roads, town.pois)
    with Monitor(lambda step: monitor.cancel()) as monitor, pytest.raises(Cancelled):
        count_pairs(network, snapped, town.pois["category"], 150)
