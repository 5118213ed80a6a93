import pickle

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from urbanzones.errors import Cancelled, InputError
from urbanzones.models.topics.distance_lda import DistanceLDA
from urbanzones.models.topics.spatial_lda import SpatialLDA
from urbanzones.progress import Monitor
from urbanzones.simulation.datasets import LIFE, TOPICS, dataset3

both_models = pytest.mark.parametrize("model", [SpatialLDA, DistanceLDA])


@pytest.fixture(scope="module")
def layers():
    """Forty zones with two pure patches each, and five more without a POI."""
    city = dataset3(seed=1)
    return city.pois.iloc[:4000], city.zones.iloc[:45]


def arrays(zone_of, *, n_categories=3, spread=100.0):
    rng, zone_of = np.random.default_rng(0), np.array(zone_of)
    categories = pd.Series(rng.integers(n_categories, size=len(zone_of)).astype(str), dtype="category")
    return categories, rng.random((len(zone_of), 2)) * spread, zone_of, max(zone_of.max(), 0) + 2


@both_models
def test_it_recovers_the_true_topics(model, layers):
    topics = model(2, 500, 200).fit(*layers).topics_
    first = topics.topic_words["Travel Agency"].idxmax()
    assert topics.topic_words.loc[first, list(TOPICS[LIFE])].to_dict() == pytest.approx(
        TOPICS[LIFE], abs=0.03
    )
    assert ((topics.poi_topics == first) == (layers[0]["group"] == LIFE)).mean() > 0.99
    assert topics.trace.iloc[-1] > topics.trace.iloc[0]
    assert topics.sweeps == 200


def test_one_state_gives_equations_3_and_4_and_the_plain_mean_over_groups():
    categories, xy, zone_of, n_zones = arrays([0] * 30 + [1] * 20 + [-1] * 3)
    topics = SpatialLDA(4, 80, 7, alpha=0.3, beta=0.2).fit_points(categories, xy, zone_of, n_zones).topics_
    pois = pd.DataFrame({"zone": zone_of, "group": topics.groups, "word": categories})[zone_of >= 0]
    topic = topics.poi_topics[zone_of >= 0]
    theta = pd.crosstab([pois["zone"], pois["group"]], topic).reindex(columns=range(4), fill_value=0) + 0.3
    phi = pd.crosstab(topic, pois["word"]).reindex(range(4), fill_value=0) + 0.2
    assert len(theta) > 4
    expected = theta.div(theta.sum(axis=1), axis=0).groupby("zone").mean()
    np.testing.assert_allclose(topics.zone_topics, [*expected.to_numpy(), [0.25] * 4])
    np.testing.assert_allclose(topics.topic_words, phi.div(phi.sum(axis=1), axis=0))
    assert list(topics.poi_topics[-3:]) == list(topics.groups[-3:]) == [-1] * 3


def test_zones_that_share_an_id_or_are_empty_keep_their_rows(layers):
    pois, zones = layers
    features = SpatialLDA(2, 500, 60).fit_transform(pois, zones)
    empty = zones.iloc[:1].set_geometry([None], crs=zones.crs)
    awkward = pd.concat([empty, zones]).assign(zone_id=np.arange(len(zones) + 1) // 2)
    np.testing.assert_allclose(SpatialLDA(2, 500, 60).fit_transform(pois, awkward)[1:], features)


@both_models
def test_rows_follow_the_zones_in_any_crs(model, layers):
    pois, zones = layers
    features = model(2, 500, 100).fit_transform(pois, zones)
    again = model(2, 500, 100).fit_transform(pois, zones.iloc[::-1].to_crs(4326))
    assert features.shape == (45, 2)
    np.testing.assert_allclose(features.sum(axis=1), 1)
    np.testing.assert_allclose(np.sort(again[::-1], axis=1), np.sort(features, axis=1), atol=0.03)


@both_models
def test_the_seed_decides_the_result(model):
    data = arrays([0] * 200)
    a, b, c = (model(4, 50, 30, random_state=s).fit_points(*data).topics_.poi_topics for s in (1, 1, 2))
    assert (a == b).all()
    assert (a != c).any()


@both_models
@pytest.mark.parametrize("pause", [3, 50, 97])
def test_a_resumed_fit_equals_an_unbroken_one(model, pause):
    data = arrays([0] * 200 + [1] * 100, n_categories=9)
    whole = model(4, 50, 120).fit_points(*data).topics_
    resumed = pickle.loads(pickle.dumps(model(4, 50, pause).fit_points(*data))).resume(120).topics_
    assert (resumed.zone_topics == whole.zone_topics).all()
    assert (resumed.poi_topics == whole.poi_topics).all()
    assert resumed.trace.equals(whole.trace)


@both_models
def test_it_shows_early_topics_and_resumes_after_a_cancel(model):
    data, early, stopped = arrays([0] * 200), [], model(4, 50, 100)

    def listen(step):
        if step.partial is not None:
            early.append(step.partial)
            monitor.cancel()

    with Monitor(listen) as monitor, pytest.raises(Cancelled):
        stopped.fit_points(*data)
    assert early[0].sweeps <= 5
    assert early[0].zone_topics.shape == (2, 4)
    assert (
        stopped.resume().topics_.zone_topics == clone(stopped).fit_points(*data).topics_.zone_topics
    ).all()


def test_priors_are_learned_only_when_asked(layers):
    learned, fixed = (SpatialLDA(2, 2000, 100, **p).fit(*layers) for p in ({}, {"alpha": 0.5, "beta": 0.3}))
    assert learned.alpha_.max() < 0.05  # every group has one topic
    assert (list(fixed.alpha_), fixed.beta_) == ([0.5, 0.5], 0.3)


@both_models
def test_transform_applies_the_fitted_topics_to_other_data(model, layers):
    pois, zones = layers
    fitted = model(2, 500, 100).fit(pois, zones)
    first = fitted.topics_.topic_words["Travel Agency"].idxmax()
    np.testing.assert_allclose(fitted.transform(pois, zones), fitted.topics_.zone_topics, atol=0.06)
    only_first = pois[pois["group"] == LIFE].astype({"category": str})
    only_first.loc[only_first.index[::10], "category"] = "Never seen"
    assert fitted.transform(only_first, zones)[:40, first].min() > 0.9
    with pytest.raises(InputError, match="no category"):
        fitted.transform(pois.assign(category="Never seen"), zones)
    with pytest.raises(NotFittedError):
        model().transform(pois, zones)


@both_models
@pytest.mark.parametrize(
    ("data", "n_topics", "threshold"),
    [
        (arrays([0]), 5, 500),
        (arrays([0, 2, 2, -1]), 1, 0),
        (arrays([0] * 40, spread=0), 5, 500),
        (arrays([0] * 40, n_categories=1), 200, np.inf),
        (arrays([0] * 50_000, spread=3000), 20, 500),
    ],
    ids=["one POI", "empty zones", "coincident", "more topics than categories", "a zone of 50,000"],
)
def test_awkward_zones_give_distributions(model, data, n_topics, threshold):
    topics = model(n_topics, threshold, 60).fit_points(*data).topics_
    for rows in (topics.zone_topics, topics.topic_words.to_numpy(), topics.prevalence[None]):
        assert (rows >= 0).all()
        np.testing.assert_allclose(rows.sum(axis=1), 1)
    assert np.isfinite(topics.trace).all()
    assert topics.coherence.shape == (n_topics,)
    assert len(topics.top_words(0)) > 0


@both_models
@pytest.mark.parametrize(
    "option",
    [
        {"n_topics": 0},
        {"n_topics": 2.5},
        {"n_topics": 10**6},
        {"iterations": 0},
        {"distance_threshold": -1},
        {"distance_threshold": "far"},
        {"alpha": 0},
        {"alpha": [1, 2]},
        {"beta": "learn"},
        {"random_state": -1},
    ],
)
def test_a_bad_parameter_is_named(model, option):
    with pytest.raises(InputError, match=next(iter(option))):
        model(**option).fit_points(*arrays([0] * 5))


def test_zones_elsewhere_are_refused(layers):
    pois, zones = layers
    elsewhere = gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 10, 10)], crs=zones.crs)
    with pytest.raises(InputError):
        SpatialLDA().fit(pois, elsewhere)
