from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from urbanzones.models.topics.topics import Topics, trace_series, word_table


def make_topics(weights, counts=None, names=None):
    n_topics, n_words = np.shape(weights)
    rng = np.random.default_rng(0)
    return Topics(
        zone_topics=rng.dirichlet(np.ones(n_topics), 6),
        topic_words=word_table(
            np.array(weights, float), pd.Index(names or [f"w{i}" for i in range(n_words)])
        ),
        poi_topics=np.arange(-1, n_topics),
        groups=np.arange(-1, n_topics),
        prevalence=np.full(n_topics, 1 / n_topics),
        trace=trace_series({1: -1.0}),
        zone_counts=sparse.csr_array(np.full((6, n_words), 100) if counts is None else np.array(counts)),
    )


def test_coherence_equals_gensims_npmi_over_whole_zones():
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(1, 1, (80, 1)) * np.ones(14))
    counts = counts[counts.any(axis=1)]
    topics = make_topics(1 + rng.random((3, 14)), counts)
    texts = [[f"w{i}" for i in np.flatnonzero(row)] for row in counts]
    tops = [list(row.nlargest(10).index) for _, row in topics.topic_words.iterrows()]
    peer = CoherenceModel(
        topics=tops,
        texts=texts,
        dictionary=Dictionary(texts),
        coherence="c_npmi",
        window_size=99,
        processes=1,
    )
    assert topics.coherence == pytest.approx(peer.get_coherence_per_topic(), abs=1e-6)


def test_coherence_at_its_extreme_values():
    topics = make_topics([[1, 1, 0], [1, 0, 1], [1, 0, 0]], [[1, 1, 0], [0, 0, 1]])
    np.testing.assert_allclose(topics.coherence, [1, -1, np.nan])


def test_relevance_runs_from_frequent_to_distinctive():
    topics = make_topics(
        [[70, 29.999, 0.001, 1e-4]], [[9000, 1000, 0, 1]], ["common", "rare", "unused", "absent"]
    )
    assert list(topics.top_words(0, relevance=1)["category"]) == ["common", "rare", "absent"]
    assert list(topics.top_words(0, relevance=0, n=2)["category"]) == ["rare", "common"]
    assert topics.top_words(0, relevance=1)["overall"][0] == pytest.approx(0.9, abs=1e-3)


@given(order=st.permutations(range(5)))
def test_matching_undoes_a_renumbering(order):
    earlier = make_topics(np.eye(5) + 0.1)
    later = replace(
        make_topics((np.eye(5) + 0.2)[order]),
        zone_topics=earlier.zone_topics[:, order],
        poi_topics=np.array([-1, *np.argsort(order)]),
    )
    matched = later.matched_to(earlier)
    assert list(matched.topic_words.to_numpy().argmax(axis=1)) == list(matched.topic_words.index)
    assert (matched.zone_topics == earlier.zone_topics).all()
    assert (matched.poi_topics == earlier.poi_topics).all()


def test_matching_across_topic_counts_and_vocabularies():
    four = make_topics(np.eye(4), names=list("abcd"))
    two = make_topics(np.eye(3)[:2], names=list("bdz"))
    assert list(two.matched_to(four).topic_words.idxmax(axis=1)) == ["d", "b"]
    assert list(four.matched_to(two).topic_words.idxmax(axis=1)) == ["b", "d", "a", "c"]


def test_numbering_by_prevalence():
    topics = replace(make_topics(np.eye(3)), prevalence=np.array([0.2, 0.1, 0.7])).by_prevalence()
    assert list(topics.prevalence) == [0.7, 0.2, 0.1]
    assert list(topics.topic_words.idxmax(axis=1)) == ["w2", "w0", "w1"]
    assert list(topics.poi_topics) == [-1, 1, 2, 0]
