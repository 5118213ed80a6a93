import numpy as np
import pandas as pd

from urbanzones.evaluation.indicators import indicators
from urbanzones.models.naming import name_chances, suggest_names

CATEGORIES = ["flat"] * 30 + ["cafe"] * 10 + ["mill"] * 10 + ["cafe"] * 10
POIS = pd.DataFrame({"category": CATEGORIES, "group": CATEGORIES}).astype("category")
CLUSTER_OF_POI = np.repeat([0, 1], [40, 20])


def names(shares, **options):
    table = indicators(POIS["group"], CLUSTER_OF_POI)
    return suggest_names(POIS, CLUSTER_OF_POI, table, clusters=np.array([0, 0, 1]), shares=shares, **options)


def test_a_cluster_is_named_with_its_evidence():
    cards = names(np.array([[0.8, 0.2, 0, 0, 0], [0.6, 0.4, 0, 0, 0], [0, 0.3, 0.7, 0, 0]]))
    assert list(cards["suggested"]) == ["residential", "industrial"]
    assert "residential use on 70%" in str(cards["evidence"][0])
    assert "mill (EF 3.0, CR 67%)" in str(cards["evidence"][1])  # (10/20) / (10/60), and 3 / (3 + 1.5)
    assert list(cards["typical"]) == ["flat, cafe", "mill, cafe"]


def test_activity_decides_between_equal_shares():
    rhythm = pd.DataFrame({"night_day": [0.5, -0.5], "weekend_workday": np.nan, "evening_day": 0.0})
    cards = names(np.tile([0.5, 0.5, 0, 0, 0], (3, 1)), rhythm=rhythm)
    assert list(cards["suggested"]) == ["residential", "commercial"]
    assert "busier at night" in str(cards["evidence"][0])
    assert "weekend" not in str(cards["evidence"][0])


def test_an_unknown_vocabulary_leaves_clusters_unnamed():
    cards = names(None)
    assert cards["suggested"].isna().all()
    assert str(cards["evidence"][1]) == "It is rich in mill (EF 3.0, CR 67%) and cafe (EF 1.5, CR 33%)."


def test_a_close_choice_of_name_has_about_even_chances():
    shares = np.array([[0.5, 0.5, 0, 0, 0], [0.05, 0.05, 0.9, 0, 0]])
    chances = name_chances(np.array([0, 1]), shares)
    np.testing.assert_allclose(chances, [[0.5, 0.5, 0, 0, 0], [0, 0, 1, 0, 0]], atol=1e-6)
