import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from threadpoolctl import threadpool_info, threadpool_limits

from urbanzones.models.clustering import (
    cluster,
    k_curves,
    membership,
    renumbered,
    silhouettes,
    stability,
    suggest_k,
    sum_of_squares,
)

MIXTURES = np.random.default_rng(0).dirichlet(np.full(20, 0.3), 600)


def plain_sse(rows, clusters):
    return sum(((rows[clusters == c] - rows[clusters == c].mean(axis=0)) ** 2).sum() for c in set(clusters))


def test_finds_planted_clusters_and_numbers_them_by_size():
    rows, planted = make_blobs([20, 80, 50], n_features=6, random_state=0)
    clusters = cluster(rows, 3, seed=0)
    assert adjusted_rand_score(planted, clusters) == 1
    assert np.bincount(clusters).tolist() == [80, 50, 20]


def test_starts_side_by_side_find_what_scikit_learn_finds_in_turn(monkeypatch):
    in_turn = [cluster(MIXTURES, 7, seed=seed) for seed in range(3)]
    monkeypatch.setattr("urbanzones.models.clustering._SIDE_BY_SIDE_FROM", 0)
    np.testing.assert_array_equal([cluster(MIXTURES, 7, seed=seed) for seed in range(3)], in_turn)


@pytest.mark.filterwarnings("error")
@given(
    arrays(np.int8, st.tuples(st.integers(1, 25), st.integers(1, 3)), elements=st.integers(0, 3)),
    st.integers(1, 30),
)
def test_each_row_has_its_nearest_mean_and_k_stops_at_the_distinct_rows(rows, k):
    clusters = cluster(rows, k, seed=1)
    assert set(clusters) == set(range(min(k, len(np.unique(rows, axis=0)))))
    assert sum_of_squares(rows, clusters) == pytest.approx(plain_sse(rows, clusters), abs=1e-9)
    distances = cdist(rows, pd.DataFrame(rows).groupby(clusters).mean())
    assert distances[np.arange(len(rows)), clusters] == pytest.approx(distances.min(axis=1), abs=1e-3)


def test_rows_that_differ_only_by_rounding_are_one_cluster():
    rows = np.array([np.full((n, 4), 0.1).sum(axis=0) / n for n in range(1, 30)])
    assert len(np.unique(rows, axis=0)) > 1
    assert cluster(rows, 5, seed=0).max() == 0


def test_thread_count_changes_nothing():
    runs = []
    for threads in (1, 4):
        with threadpool_limits(threads):
            runs.append(cluster(MIXTURES, 9, seed=3))
    assert (runs[0] == runs[1]).all()


def test_simultaneous_calls_agree_and_restore_the_thread_limits():
    alone, limits = cluster(MIXTURES, 9, seed=3), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: cluster(MIXTURES, 9, seed=3), range(12)))
    assert all((run == alone).all() for run in runs)
    assert threadpool_info() == limits


def test_silhouettes_equal_scikit_learns_also_with_a_lone_zone():
    runs = [cluster(MIXTURES, 4, seed=0), np.minimum(np.arange(len(MIXTURES)), 2)]
    assert silhouettes(MIXTURES, runs) == pytest.approx([silhouette_score(MIXTURES, run) for run in runs])
    assert np.isnan(silhouettes(MIXTURES, [np.zeros(len(MIXTURES), int)])).all()


def test_silhouette_of_ten_thousand_zones_needs_little_memory():
    rows, planted = make_blobs(10_000, random_state=0)
    tracemalloc.start()
    found = silhouettes(rows, [planted])[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # all distances at once would take 800 MB
    assert found == pytest.approx(silhouette_score(rows, planted, sample_size=2000, random_state=0), abs=0.02)


@pytest.mark.parametrize("k", [3, 5, 8])
def test_elbow_and_silhouette_find_the_planted_k(k):
    rows, _ = make_blobs(300, centers=15 * np.eye(k), random_state=0)
    assert suggest_k(k_curves(rows, seed=0)) == {"elbow": k, "silhouette": k, "suggested": k}


@pytest.mark.parametrize(("rows", "ks"), [(np.ones((9, 2)), []), (np.eye(1), []), (np.eye(3), [2])])
def test_curves_stop_where_the_zones_do(rows, ks):
    curves = k_curves(rows, seed=0)
    assert curves["k"].tolist() == ks
    assert suggest_k(curves)["suggested"] == max(ks, default=1)


def test_membership_sums_to_one_and_peaks_at_the_own_cluster():
    clusters = cluster(MIXTURES, 7, seed=0)
    soft = membership(MIXTURES, clusters)
    assert soft.sum(axis=1) == pytest.approx(1)
    assert (soft.argmax(axis=1) == clusters).all()
    assert membership(np.eye(2), np.arange(2)) == pytest.approx(np.eye(2))


def test_stability_is_the_share_of_the_commonest_class():
    runs = [pd.Series(list(run)).to_numpy() for run in ("aab", "abc", "aba", "abb")]
    assert stability(runs).tolist() == [1, 0.75, 0.5]


def test_renumbering_follows_the_overlap():
    assert renumbered(np.array([1, 1, 0, 0, 2]), np.array([0, 0, 1, 1, 1])).tolist() == [0, 0, 1, 1, 2]


def test_the_curves_of_many_rows_come_from_a_sample_whatever_their_order():
    rng = np.random.default_rng(0)
    rows = 30 * np.eye(3)[rng.integers(3, size=9000)] + rng.normal(size=(9000, 3))
    curves = k_curves(rows, seed=0, starts=1).set_index("k")
    assert curves["sse"][3] == pytest.approx(9000 * 3, rel=0.05)
    np.testing.assert_allclose(k_curves(rows[::-1], seed=0, starts=1).set_index("k"), curves)
