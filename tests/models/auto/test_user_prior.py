import io

import pandas as pd
import pytest

from urbanzones import Study
from urbanzones.cli import main
from urbanzones.errors import InputError
from urbanzones.messages import Setting
from urbanzones.models.auto.prior import SHARES, category_prior
from urbanzones.models.auto.user_prior import check_matches, notes, saved_rows

POIS = pd.DataFrame(
    [
        ("leisure", "Park"),
        ("x", "茶园"),
        ("amenity", "amenity=cafe"),
        ("餐饮服务", "餐饮服务;050101"),
        ("餐饮服务", "餐饮服务;050301"),
        ("美食", "美食;其他"),
        ("food", "german_restaurant"),
    ],
    columns=["group", "category"],
).astype("category")


def own(text):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")), dtype=str)


def changed(text):
    prior = category_prior(POIS, extra=own(text))
    return prior.loc[prior["source"] == "user", SHARES].idxmax(axis=1).to_dict()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Category,Function,note / park, Industrial,old works", {"Park": "industrial"}),
        ("类别,功能 / 茶園,綠地", {"茶园": "green"}),
        ("category,function / cafe,public", {"amenity=cafe": "public"}),
        ("category,function / 美食;其他,green / 美食;其他,green / ,", {"美食;其他": "green"}),
        ("category,function / 0503,green", {"餐饮服务;050301": "green"}),
        (
            "category,function / 50101,green / 餐饮服务,public",
            {"餐饮服务;050101": "green", "餐饮服务;050301": "public"},
        ),
        ("category,function,public / park,green, / 茶园,,1", {"Park": "green", "茶园": "public"}),
    ],
)
def test_a_row_applies_to_the_categories_that_it_names(text, expected):
    assert changed(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "category,public,green,ground_m2,weight / 茶园,3,1,5000,0.5",
        "類別,公共,绿地,占地面积,权重 / 茶园,75%,25%,5000,50%",
        'category,function,public,green,ground_m2,weight / 茶园,public,"0,75","0,25",5000,"0,5"',
    ],
)
def test_shares_ground_and_weight_are_used(text):
    row = category_prior(POIS, extra=own(text)).loc["茶园"]
    assert list(row[["public", "green", "ground_m2", "weight"]]) == [0.75, 0.25, 5000, 0.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("category,green,transport / park,1,3", "column 'transport'"),
        ("category,green,comercial / park,1,3", "rename it to one of commercial.$"),
        ("category,green,绿地 / park,1,3", "two columns"),
        ("category,function / park,transport", "'park' needs one of the functions"),
        ("category,function,green / park,farming,1", "'park' needs one of the functions"),
        ("category,function,green / park,public,1", "not its largest share"),
        ("category,green / park,0", "'park' needs one of the functions"),
        ("category,green,public / park,-1,2", "`green` of 'park'"),
        ("category,green,public / park,lots,2", "`green` of 'park'"),
        ("category,green / park,inf", "`green` of 'park'"),
        ("category,green,ground_m2 / park,1,0", "`ground_m2` of 'park'"),
        ("category,green,weight / park,1,5", "`weight` of 'park'"),
        ("category,function / park,green / ,public", "no category"),
        ("category,function / park,green / Park,public", "two different rows"),
        ("category,ground_m2 / park,100", "needs rows"),
        ("category,function", "needs rows"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        category_prior(POIS, extra=own(text))
    assert refusal.value.message.about == (Setting("prior"),)


def test_rows_for_categories_that_the_city_lacks_are_named():
    text = "category,function / park,green / korean_restaurant,green / 果园,green"
    check_matches(own(text), POIS)
    assert str(notes(own(text), POIS)[0]).endswith(": korean_restaurant, 果园.")


def test_the_prior_of_an_older_study_file_keeps_its_meaning():
    table = saved_rows(own("Category,public,green,transport / park,1,0,5 / ,1,0,0 / Park,1,3,5"))
    assert list(category_prior(POIS, extra=table).loc["Park", ["public", "green"]]) == [0.25, 0.75]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("category,function / zoo,green", "No row"),
        ("category,function / park,green / german_restuarant,green", "the POIs have 'german_restaurant'"),
    ],
)
def test_a_prior_that_misses_its_categories_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        check_matches(own(text), POIS)


@pytest.fixture
def pois(tmp_path):
    places = [(6 + x / 2000, 50 + y / 3000, "depot") for x in range(20) for y in range(20)]
    pd.DataFrame(places, columns=["lon", "lat", "category"]).to_csv(tmp_path / "pois.csv", index=False)
    return tmp_path / "pois.csv"


def test_a_study_and_the_command_line_refuse_a_column_that_is_no_function(tmp_path, pois, capsys):
    prior = tmp_path / "prior.csv"
    prior.write_text("category,industrial,transport\ndepot,0.1,0.9\n")
    with pytest.raises(InputError, match="transport"):
        _ = Study(pois=pois, prior=prior).result
    assert main(["run", "--pois", str(pois), "--prior", str(prior), "--out", str(tmp_path / "out")])
    assert "column 'transport'" in capsys.readouterr().err


def test_a_study_uses_a_chinese_prior(tmp_path, pois):
    (tmp_path / "prior.csv").write_text("类别,功能\ndepot,绿地\n茶园,绿地\n", encoding="utf-8")
    study = Study(pois=pois, prior=tmp_path / "prior.csv")
    assert "green" in set(study.result["function"])
    assert "No POI has these categories of the prior file: 茶园." in study.notes
