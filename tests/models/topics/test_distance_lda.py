"""What is particular to distance LDA. test_spatial_lda.py and test_gibbs.py cover what it shares."""

import numpy as np
import pandas as pd
import pytest

from urbanzones.models.topics.distance_lda import DistanceLDA


def fit(xy, categories, zone_of, **options):
    categories = pd.Series(categories, dtype="category")
    return DistanceLDA(2, 500, **options).fit_points(categories, xy, np.array(zone_of), max(zone_of) + 1)


def test_the_chance_of_sharing_a_node_falls_with_distance_and_ends_at_the_threshold():
    xy = np.column_stack([np.arange(0, 5000, 10.0), np.zeros(500)])
    corpus = fit(xy, ["a"] * 500, [0] * 500, iterations=1).run_.corpus
    weights = np.zeros((500, corpus.nodes.max() + 1))
    np.put_along_axis(weights, corpus.nodes, corpus.node_weights, axis=1)
    chances = np.array([np.diagonal(weights @ weights.T, gap).mean() for gap in range(60)])
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert (np.diff(chances[:48]) < 0).all()
    assert (chances[50:] == 0).all()


def test_an_ambiguous_category_takes_the_topic_of_its_neighbours():
    rng = np.random.default_rng(0)
    xy = rng.random((2000, 2)) * [6000, 500]
    west, shared = xy[:, 0] < 3000, rng.random(2000) < 0.2
    topics = fit(xy, np.where(shared, "cafe", np.where(west, "shop", "works")), [0] * 2000).topics_
    of_shops = topics.poi_topics == topics.topic_words["shop"].idxmax()
    assert (of_shops == west)[shared].mean() > 0.9


def test_a_thinly_occupied_place_counts_as_much_as_a_crowded_one():
    rng = np.random.default_rng(0)
    xy = rng.random((1100, 2)) * 1000 + np.repeat([[0, 0], [3000, 0]], [1000, 100], axis=0)
    topics = fit(xy, ["shop"] * 1000 + ["works"] * 100, [0] * 1100).topics_
    assert topics.zone_topics[0] == pytest.approx([0.5, 0.5], abs=0.05)
