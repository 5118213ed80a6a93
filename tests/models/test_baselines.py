from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbanzones.errors import Cancelled, InputError
from urbanzones.models.baselines import category_shares, lda_topics
from urbanzones.models.embeddings.sequences import (
    _insertion_path,
    poi_sequences,
    sequence_pairs,
    word2vec_vectors,
)
from urbanzones.progress import Monitor


@pytest.fixture(scope="module")
def two_themes():
    """Even zones draw on twenty categories and odd zones on twenty others. Zone 30 and "unused" are empty."""
    rng = np.random.default_rng(0)
    zone_of = rng.integers(-1, 30, size=1500)
    names = [f"{theme}{i}" for theme in "ab" for i in range(20)] + ["unused"]
    categories = pd.Series(pd.Categorical.from_codes(zone_of % 2 * 20 + rng.integers(20, size=1500), names))
    return categories, rng.random((1500, 2)), zone_of


def length(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()


def test_shares_equal_a_cross_table(two_themes):
    categories, _, zone_of = two_themes
    expected = pd.crosstab(zone_of, categories, normalize="index", dropna=False).reindex(range(31)).fillna(0)
    np.testing.assert_allclose(category_shares(categories, zone_of, 31), expected)


def test_lda_finds_the_themes_repeatably_with_full_rows(two_themes):
    categories, _, zone_of = two_themes
    topics, again = (lda_topics(categories, zone_of, 31, n_topics=2, seed=0) for _ in range(2))
    even = topics.topic_words["a0"].idxmax()
    assert ((topics.zone_topics[:30, even] > 0.9) == (np.arange(30) % 2 == 0)).all()
    assert ((topics.poi_topics == even) == (zone_of % 2 == 0))[zone_of >= 0].all()
    assert (topics.poi_topics[zone_of < 0] == -1).all()
    assert (topics.zone_topics > 0).all()
    np.testing.assert_allclose(topics.zone_topics.sum(axis=1), 1)
    assert topics.trace.iloc[-1] == pytest.approx(np.log(1 / 20), abs=0.05)
    assert (topics.zone_topics == again.zone_topics).all()


@pytest.mark.parametrize("n_pois", [1, 50_000])
def test_lda_on_one_zone_with_more_topics_than_categories(n_pois):
    topics = lda_topics(pd.Series(["a"] * n_pois, dtype="category"), np.zeros(n_pois, int), 2, n_topics=30)
    np.testing.assert_allclose(topics.zone_topics.sum(axis=1), 1)


def test_lda_refuses_empty_zones():
    with pytest.raises(InputError, match="No POI"):
        lda_topics(pd.Series(["a"], dtype="category"), np.array([-1]), 1)


@given(seed=st.integers(0, 10**6), n=st.integers(3, 15))
def test_the_path_equals_plain_greedy_insertion(seed, n):
    xy = np.random.default_rng(seed).random((n, 2))
    path = list(max(combinations(range(n), 2), key=lambda pair: length(xy[list(pair)])))
    for poi in sorted(set(range(n)) - set(path)):
        options = [[*path[:at], poi, *path[at:]] for at in range(1, len(path))]
        path = min(options, key=lambda option: length(xy[option]))
    assert list(_insertion_path(*xy.T.copy())) == path


def test_sequences_hold_each_zones_pois_whatever_the_row_order(two_themes):
    _, xy, zone_of = two_themes
    sequences, backwards = poi_sequences(xy, zone_of), poi_sequences(xy[::-1], zone_of[::-1])
    assert sorted(map(sorted, sequences)) == sorted(list(np.flatnonzero(zone_of == z)) for z in range(30))
    assert (xy[np.concatenate(sequences)] == xy[::-1][np.concatenate(backwards)]).all()


@pytest.mark.parametrize("spread", [1, 0])
def test_a_zone_of_50_000_gets_one_short_sequence(spread):
    xy = np.random.default_rng(0).random((50_000, 2)) * spread
    (rows,) = poi_sequences(xy, np.zeros(50_000, int))
    assert sorted(rows) == list(range(50_000))
    assert length(xy[rows]) < 1.3 * 0.7124 * np.sqrt(50_000)  # the shortest tour of random points


@pytest.mark.parametrize("window", [1, 3, 100])
def test_pairs_equal_a_sliding_window(two_themes, window):
    categories, xy, zone_of = two_themes
    sequences, codes, expected = poi_sequences(xy, zone_of)[:3], categories.cat.codes, np.zeros((41, 41))
    for rows in sequences:
        for i, j in np.ndindex(len(rows), len(rows)):
            expected[codes[rows[i]], codes[rows[j]]] += 0 < abs(i - j) <= window
    assert (sequence_pairs(categories, sequences, window=window).to_numpy() == expected).all()


def test_word2vec_puts_a_theme_together_repeatably(two_themes):
    categories, xy, zone_of = two_themes
    vectors, again = (
        word2vec_vectors(categories, poi_sequences(xy, zone_of), dimensions=8) for _ in range(2)
    )
    similarity = vectors.iloc[:40].T.corr().to_numpy()
    assert similarity[:20, :20].min() > similarity[:20, 20:].max()
    assert not vectors.loc["unused"].any()
    assert vectors.equals(again)


def test_the_gensim_baselines_can_be_cancelled(two_themes):
    categories, xy, zone_of = two_themes
    sequences = poi_sequences(xy, zone_of)
    for work in (
        lambda: lda_topics(categories, zone_of, 31),
        lambda: word2vec_vectors(categories, sequences),
    ):
        with Monitor() as monitor, pytest.raises(Cancelled):
            monitor.listener = lambda step: step.done and monitor.cancel()
            work()
