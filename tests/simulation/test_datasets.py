import numpy as np
import pandas as pd
import pytest

from urbanzones.city import coordinates
from urbanzones.simulation.datasets import DATASETS, LIFE, TOPICS
from urbanzones.space.zones.zoning import assign


def described(name):
    city = DATASETS[name](0)
    zone, (x, y) = assign(city.pois, city.zones), (coordinates(city.pois) % 1000).T
    return pd.DataFrame(
        {
            "zone": zone,
            "label": city.reference["label"].to_numpy()[zone],
            "first_topic": city.pois["group"] == LIFE,
            "first_patch": (abs(x - 250) <= 200) & (abs(y - 750) <= 200),
            "second_patch": (abs(x - 750) <= 200) & (abs(y - 250) <= 200),
        }
    )


@pytest.mark.parametrize("name", DATASETS)
def test_400_zones_of_a_square_kilometre_hold_100_pois_each(name):
    city = DATASETS[name](0)
    assert city.simulated
    assert (city.zones.area == 1e6).all()
    assert list(np.bincount(assign(city.pois, city.zones))) == [100] * 400


def test_categories_follow_table_1_and_the_seed():
    pois = DATASETS["dataset1-p0.5"](0).pois
    for name, topic in TOPICS.items():
        shares = pois["category"][pois["group"] == name].value_counts(normalize=True)
        assert shares[list(topic)].to_dict() == pytest.approx(topic, abs=0.01)
    assert pois.equals(DATASETS["dataset1-p0.5"](0).pois)
    assert not pois.equals(DATASETS["dataset1-p0.5"](1).pois)


def test_dataset_1_differs_in_layout_alone():
    pois = described("dataset1-p0.2")
    clustered, mixed = (pois[pois["label"] == label] for label in ("clustered", "mixed"))
    assert clustered["zone"].nunique() == 80
    assert (clustered["first_topic"] == clustered["first_patch"]).all()
    assert mixed["first_patch"].mean() == pytest.approx(0.16, abs=0.01)
    assert (pois.groupby("zone")["first_topic"].sum() == 50).all()


def test_dataset_2_differs_in_the_blend_of_its_patches():
    pois = described("dataset2-share0.7")
    assert (pois["first_patch"] != pois["second_patch"]).all()
    assert list(pois.groupby(["label", "first_patch"])["first_topic"].mean()) == [0.3, 0.7, 0, 1]


def test_dataset_3_differs_in_the_size_of_its_patches():
    pois = described("dataset3")
    assert (pois["first_topic"] == pois["first_patch"]).all()
    assert list(pois.groupby("label")["first_patch"].mean()) == [0.1, 0.2, 0.3, 0.4, 0.5]
