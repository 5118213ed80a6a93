import pandas as pd
import pytest
from opencc import OpenCC

from urbanzones import Study
from urbanzones.cli import main
from urbanzones.models.auto.vocabulary import FOLDER, PROVIDERS, kinds, recognise


def kind(category, group=None):
    return recognise([category], [group or category])[0][0]


def rows(name):
    return pd.read_csv(FOLDER / f"{name}.csv", comment="#", dtype=str)


def fullest(zones):
    return zones["function"][zones["pois"].idxmax()]


def amap_types():
    """The group, code and name of each entry of the table."""
    for group, _, cell in rows("amap").ffill().itertuples(index=False):
        for entry in cell.split():
            if entry.isdecimal():
                code = entry.ljust(6, "0")
            if len(entry) == 2 or not entry.isdecimal():
                yield group, code, group if entry.isdecimal() else entry


@pytest.mark.parametrize("name", [*PROVIDERS, "osm", "keywords"])
def test_the_files_name_only_listed_kinds_and_each_term_once_in_a_group(name):
    table = rows(name)
    assert table["kind"].isin(kinds().index).all()
    terms = table.reindex(columns=["group"]).ffill().assign(term=table["categories"].str.split())
    terms = terms.explode("term").dropna(subset="term")
    assert list(terms["term"][terms.duplicated()]) == []
    assert (FOLDER / f"{name}.csv").read_text("utf-8").startswith("# Model-labelled")


@pytest.mark.parametrize(
    ("group", "code", "name", "expected"),
    [
        ("商务住宅", "120201", "商务写字楼", "office building"),
        ("商务住宅", "120202", "工业大厦建筑物", "industrial building"),
        ("购物服务", "060600", "家居建材市场", "large store"),
        ("购物服务", "060800", "文化用品店", "shop"),
        ("购物服务", "060201", "7-ELEVEn便利店", "local shop"),
        ("购物服务", "060413", "惠康超市", "supermarket"),
        ("购物服务", "060906", "高尔夫用品店", "shop"),
        ("公司企业", "170203", "医药公司", "company"),
        ("公司企业", "170204", "机械电子", "industrial building"),
        ("生活服务", "070800", "人才市场", "office"),
        ("生活服务", "070603", "中国移动营业厅", "local shop"),
        ("餐饮服务", "050503", "Pacific Coffee Company", "food and drink"),
        ("汽车维修", "036300", "沃尔沃卡车维修", "vehicle trade"),
        ("住宿服务", "100102", "五星级宾馆", "hotel"),
        ("政府机构及社会团体", "130601", "交通管理机构", "government"),
        ("政府机构及社会团体", "130101", "国家级机关及事业单位", "government"),
        ("科教文化服务", "140101", "奥迪博物馆", "culture"),
        ("交通设施服务", "150903", "换乘停车场", "parking"),
        ("金融保险服务", "160108", "交通银行", "bank"),
        ("金融保险服务", "160344", "中信银行(国际)ATM", "neutral"),
        ("金融保险服务", "160407", "华泰财产保险股份有限公司", "bank"),
        ("地名地址信息", "190311", "铁路", "neutral"),
        ("事件活动", "220103", "体育赛事", "neutral"),
    ],
)
def test_amap_types_have_the_right_kind_by_code_and_by_name(group, code, name, expected):
    assert kind(f"{group};{code}", group) == kind(name, group) == expected


def test_every_listed_amap_name_agrees_with_its_code():
    assert [name for group, code, name in amap_types() if kind(name, group) != kind(code, group)] == []


def test_real_amap_types_agree_with_the_code_of_their_branch(shared):
    codes = {(group, name): code for group, code, name in amap_types()}
    types = pd.read_parquet(shared / "cities/wuhan/pois.parquet", columns=["type"])["type"].drop_duplicates()
    paths = {tuple(cell.split("|")[0].split(";")) for cell in types}
    assert len(paths) > 600
    for group, middle, name in paths:
        branch = codes.get((group, middle), codes[group, group])
        code = codes.get((group, name), branch)
        assert code[:4] == branch[:4] or middle == group or kind(code, group) == kind(branch, group), name
        assert kind(name, group) == kind(code, group), name


def test_traditional_characters_read_like_simplified_ones():
    for script in ("s2t", "s2hk", "s2tw"):
        convert = OpenCC(script).convert
        assert [n for g, _, n in amap_types() if kind(convert(n), convert(g)) != kind(n, g)] == []
    assert kind("工業大廈建築物") == "industrial building"


def test_bare_codes_are_amaps_only_if_they_fit_its_list():
    amap, industries = ["50101", "120201", "20301", "170300"], ["47110", "56101", "86210", "10710", "85200"]
    assert all(found for found, _ in recognise(amap, amap))
    assert not any(found for found, _ in recognise(industries, industries))


@pytest.mark.parametrize(
    ("groups", "category", "expected"),
    [
        ("home_service services_and_business", "home_cleaning", "neighbourhood service"),
        ("home_service services_and_business", "house_sitting", "neighbourhood service"),
        ("eat_and_drink food_and_drink", "pancake_house", "food and drink"),
        ("community_and_government", "food_bank", "civic"),
        ("public_service_and_government", "food_banks", "civic"),
        ("real_estate services_and_business", "mobile_home_park", "housing estate"),
        ("retail shopping", "auction_house", "shop"),
        ("arts_and_entertainment", "haunted_house", "entertainment"),
        ("pets lifestyle_services", "animal_hospital", "neighbourhood service"),
        ("business_to_business services_and_business", "steel_fabricators", "industrial building"),
        ("amenity", "amenity=food_bank", "civic"),
    ],
)
def test_no_stray_word_decides_with_or_without_a_group(groups, category, expected):
    assert {kind(category, group) for group in [*groups.split(), None]} == {expected}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("Landmarks and Outdoors > States and Municipalities > City", "neutral"),
        ("Landmarks and Outdoors > States and Municipalities > Village", "neutral"),
        ("Landmarks and Outdoors > Park > Urban Park", "park"),
        ("Business and Professional Services > Funeral Home", "local shop"),
        ("Business and Professional Services > Chemicals and Gasses Manufacturer", "industrial building"),
        ("Community and Government > Organization > Club House", "association"),
        (
            "Community and Government > Education > College and University > College Stadium",
            "campus building",
        ),
        ("Dining and Drinking > Restaurant > Fish and Chips Shop", "food and drink"),
        ("Retail > Warehouse or Wholesale Store", "large store"),
        ("Travel and Transportation > Toll Plaza", "neutral"),
        ("Event > Marketplace > Christmas Market", "neutral"),
        ("food_and_drink > restaurant > invented_dumpling_factory", "food and drink"),
        ("health_care > invented_tissue_bank", "clinic"),
        ("出入口 > 机场出口", "neutral"),
        ("Restaurants > Waffle House", "food and drink"),
        ("Services > Cement Plant", "factory"),
    ],
)
def test_the_hierarchy_decides_whole_or_as_its_first_and_last_levels(path, expected):
    top, *_, leaf = path.split(" > ")
    assert kind(leaf, top) == kind(path) == expected


def test_an_unknown_category_takes_its_nearest_known_ancestor():
    path = "services_and_business;financial_service;something_new"
    assert recognise([path], ["services_and_business"]) == [("bank", "group")]


@pytest.mark.parametrize(
    ("column", "value", "function"),
    [
        ("typecode", "120201", "commercial"),
        ("typecode", "120202", "industrial"),
        ("type", "商務住宅;樓宇;工業大廈建築物", "industrial"),
        ("categories.primary", "pancake_house", "commercial"),
    ],
)
def test_a_district_of_one_type_is_mapped_as_its_function(tmp_path, column, value, function):
    places = [(6 + x / 2000, 50 + y / 3000, value) for x in range(20) for y in range(20)]
    pd.DataFrame(places, columns=["lon", "lat", column]).to_csv(tmp_path / "pois.csv", index=False)
    assert fullest(Study(pois=tmp_path / "pois.csv").result) == function
    assert not main(["run", "--pois", str(tmp_path / "pois.csv"), "--out", str(tmp_path / "out")])
    assert fullest(pd.read_csv(tmp_path / "out/zones.csv")) == function
