"""The order of the rows of a layer changes no result."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from urbanzones import SpatialLDA, Study, network_cooccurrence
from urbanzones.functions import FUNCTIONS
from urbanzones.methods import METHODS
from urbanzones.models.topics.distance_lda import DistanceLDA

SEEDS = st.integers(1, 2**32 - 1)


@pytest.fixture(scope="module")
def layers(town):
    """A chessboard, full of ties: POIs coincide, lie on the zones' edges, and lie midway between roads."""
    rng, corner = np.random.default_rng(0), town.pois.total_bounds[:2].round(-3)
    xy = corner + 25 * rng.integers(0, 65, (2500, 2))
    pois = town.pois[["category", "group"]].head(len(xy)).set_geometry(shapely.points(xy), crs=town.crs)
    nodes = corner + 100 * np.indices((16, 16)).reshape(2, -1).T
    lines = np.concatenate([np.stack([nodes, nodes + step], axis=1) for step in ([100, 0], [0, 100])])
    classes = rng.choice(["residential", "primary", "footway"], len(lines))
    roads = gpd.GeoDataFrame({"highway": classes}, geometry=shapely.linestrings(lines), crs=town.crs)
    low = corner + 200 * np.indices((8, 8)).reshape(2, -1).T
    zones = gpd.GeoDataFrame(
        {"zone_id": range(64)}, geometry=shapely.box(*low.T, *(low + 200).T), crs=town.crs
    )
    return {"pois": pois.drop_duplicates().reset_index(drop=True), "roads": roads, "zones": zones}


def shuffled(layers, seed):
    return {role: layer.sample(frac=1, random_state=seed) for role, layer in layers.items()}


def mapped(**values):
    study = Study(**values, iterations=60, n_topics=8, dimensions=12)
    return pd.DataFrame(study.mapped).set_index("zone_id").sort_index()[["function", "cluster", "confidence"]]


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=2)
@given(seed=SEEDS)
def test_each_zone_keeps_its_function_cluster_and_confidence(layers, method, labelled, seed):
    labels = pd.DataFrame({"zone_id": range(56), "label": np.repeat(FUNCTIONS[:4], 14)}) if labelled else None
    before, after = (
        mapped(**given, labels=labels, method=method) for given in (layers, shuffled(layers, seed))
    )
    pd.testing.assert_frame_equal(after, before, rtol=0, atol=1e-12)


def test_parcels_and_their_functions_are_the_same(town):
    layers = {"pois": town.pois, "roads": town.roads}
    pd.testing.assert_frame_equal(mapped(**shuffled(layers, 1)), mapped(**layers), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "model", [SpatialLDA(5, 120, 30), SpatialLDA(5, 30, 30, linkage="single"), DistanceLDA(5, 120, 30)]
)
@settings(max_examples=5)
@given(seed=SEEDS)
def test_topics_follow_their_pois_and_zones(layers, model, seed):
    other = shuffled(layers, seed)
    before, after = (model.fit(given["pois"], given["zones"]).topics_ for given in (layers, other))
    assert (after.zone_topics == before.zone_topics[other["zones"].index]).all()
    assert (after.poi_topics == before.poi_topics[other["pois"].index]).all()
    assert (after.groups == before.groups[other["pois"].index]).all()
    assert after.topic_words.equals(before.topic_words)


@settings(max_examples=5)
@given(seed=SEEDS)
def test_pairs_along_roads_are_the_same(layers, seed):
    before, after = (
        network_cooccurrence(given["pois"], given["roads"]) for given in (layers, shuffled(layers, seed))
    )
    assert after.equals(before)
