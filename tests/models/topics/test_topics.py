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
def test_topic_numbers_do_not_depend_on_the_order_in_which_the_sampler_found_them(order):
    one = make_topics(np.eye(5) + 0.1)
    other = replace(
        make_topics((np.eye(5) + 0.2)[order]),
        zone_topics=one.zone_topics[:, order],
        poi_topics=np.array([-1, *np.argsort(order)]),
        zone_counts=one.zone_counts,
    )
    one, other = one.by_category(), other.by_category()
    assert one.topic_words.idxmax(axis=1).equals(other.topic_words.idxmax(axis=1))
    assert (one.zone_topics == other.zone_topics).all()
    assert (one.poi_topics == other.poi_topics).all()


def test_topics_are_numbered_by_the_citys_commonest_categories_and_then_by_prevalence():
    topics = make_topics(np.array([[9, 1], [5, 5], [1, 9], [4, 6]]), names=["rare", "common"])
    counts, prevalence = sparse.csr_array([[1, 8]]), np.array([0.1, 0.2, 0.3, 0.4])
    numbered = replace(topics, zone_counts=counts, prevalence=prevalence).by_category()
    assert numbered.topic_words["common"].tolist() == pytest.approx([0.9, 0.6, 0.5, 0.1], abs=1e-3)
