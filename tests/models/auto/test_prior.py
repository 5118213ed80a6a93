import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbanzones.io.pois.reading import read_pois
from urbanzones.models.auto.prior import SHARES, category_prior, knows_vocabulary, shares_from_name


def table(categories, groups="x"):
    return pd.DataFrame({"category": categories, "group": groups}).astype("category")


@pytest.mark.parametrize(
    ("group", "category", "function"),
    [
        ("building", "building=apartments", "residential"),
        ("shop", "shop=garden_furniture", "commercial"),
        ("shop", "shop=park;school", "commercial"),
        ("leisure", "park", "green"),
        ("商务住宅", "住宅小区", "residential"),
        ("餐饮服务", "肯德基", "commercial"),
        ("公司企业", "公司企业;170300", "industrial"),
        ("科教文化服务", "141201", "public"),
        ("05", "50101", "commercial"),
        ("公司企业", "厂矿", "industrial"),
        ("美食", "美食;其他", "commercial"),
        ("shopping", "school_supply_store", "commercial"),
        ("services_and_business", "chemical_plant", "industrial"),
        ("Community and Government", "Elementary School", "public"),
        ("Dining and Drinking", "Creperie", "commercial"),
        ("Landmarks and Outdoors", "Dog Park", "green"),
        ("x", "Car Park Warehouses", "industrial"),
    ],
)
def test_each_providers_categories_are_recognised(group, category, function):
    assert category_prior(table([category], group))[SHARES].idxmax(axis=1).item() == function


@pytest.mark.parametrize("file", ["formats/overture-places.parquet", "cities/xian/pois.csv"])
def test_nearly_all_real_pois_are_known(shared, file):
    pois, _ = read_pois(shared / file)
    assert (category_prior(pois)["source"].to_numpy()[pois["category"].cat.codes] != "unknown").mean() > 0.97


def test_an_unknown_category_gets_the_prior_of_its_neighbours():
    names = ["factory", "warehouse", "park", "forest", "zzz"]
    vectors = pd.DataFrame([[1, 0], [1, 0.1], [-1, 0], [-1, 0.1], [1, 0.05]], index=names)
    learned = category_prior(table(names), vectors).loc["zzz"]
    assert learned["source"] == "embedding"
    assert learned["industrial"] > 0.8
    assert category_prior(table(names)).loc["zzz", "weight"] == 0


def test_a_stray_match_does_not_make_a_vocabulary_known():
    assert not knows_vocabulary(category_prior(table([f"k{i}" for i in range(20)] + ["bar"])))


@pytest.mark.parametrize("name", ["工业用地", "工業用地", "Light industry"])
def test_a_class_name_suggests_a_function(name):
    assert SHARES[shares_from_name(name).argmax()] == "industrial"


@given(st.lists(st.text("ab =;>_*05店公园園é\0", max_size=12), min_size=1, max_size=6))
def test_any_names_give_shares_that_sum_to_one(names):
    np.testing.assert_allclose(category_prior(table(names, names[::-1]))[SHARES].sum(axis=1), 1)
