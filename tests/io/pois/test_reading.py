import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.io.samples import assert_same, clean, lonlat, places, points, shifted
from urbanzones.errors import InputError
from urbanzones.io.options import ReadOptions
from urbanzones.io.pois.reading import inspect, read_pois
from urbanzones.messages import Column


@pytest.fixture
def read(tmp_path):
    """Read a table by way of a CSV file."""

    def read(table, **options):
        table.to_csv(tmp_path / "pois.csv", index=False)
        return read_pois(tmp_path / "pois.csv", options=ReadOptions(**options))

    return read


@pytest.mark.parametrize(
    "name",
    [
        "clean.csv", "chinese-headers-gbk.csv", "title-row.xlsx", "lat-first-semicolons.csv",
        "amap-export-gcj02.csv", "typecode-lost-zero-two-datums.csv", "shapefile-gbk-no-cpg.zip",
        "five-bad-rows.csv", "refuse-metres-no-crs.csv",
    ],
)  # fmt: skip
def test_researchers_layouts(shared, name):
    options = ReadOptions(crs="EPSG:32649" if "no-crs" in name else None)
    found = json.loads(json.dumps(inspect(shared / "formats" / name, options=options).to_dict()))
    assert (found["rows_kept"], found["groups"], found["categories"]) == (80, 7, 8)
    assert found["bounds"] == pytest.approx([108.92118, 34.24005, 108.97823, 34.27999], abs=3e-5)
    assert found["datum"] == ("gcj02" if "gcj" in name else "wgs84")
    assert sum(found["dropped"].values()) == found["rows_read"] - 80 == (5 if "bad" in name else 0)


def test_real_overture_places(shared):
    pois, inspection = read_pois(shared / "formats" / "overture-places.parquet")
    assert inspection.rows_kept == 1445
    assert list(pois.loc[0, ["group", "category", "name"]]) == ["shopping", "bookstore", "Biblias Colibrí"]


@pytest.mark.parametrize(
    "headers",
    [
        "大类 中类 小类 WGS84_lon WGS84_lat",
        "医院大类 医院中类 医院小类 longitude_WGS84 latitude_WGS84",
        "bigType midType smallType wgs84Lng wgs84Lat",
        "big_type mid_type sub_type POINT_X POINT_Y",
        "一级分类 二级分类 三级分类 经度（度） 纬度（度）",
        "CATEGORY other SUBCATEGORY wgslng wgslat",
        "level1 level2 level3 x坐标 y坐标",
        "group other category lat lon",
        "类别 other 类型 经度 纬度",
        "group other category lngwgs84 latwgs84",
        "group other category xcoord ycoord",
        "category_1 category_2 category_3 Lng Lat",
    ],
)
def test_headers(read, headers):
    assert_same(
        read(places()[["group", "middle", "category", "lon", "lat"]].set_axis(headers.split(), axis=1))[0]
    )


@pytest.mark.parametrize(
    "pattern", ["{};{}", "{};中;{};", "{} > {}", "{}:{}", "{}|{}", "{};{}|别的;其他", "['{} > {}']"]
)
def test_a_hierarchy_in_one_column(read, pattern):
    table = clean()
    tags = [pattern.format(*pair) for pair in zip(table["group"], table["category"], strict=True)]
    assert_same(read(table[["lon", "lat"]].assign(tag=tags))[0])


@pytest.mark.parametrize(
    "write",
    [
        lambda x, y: {"坐标": f"{x},{y}"},
        lambda x, y: {"place": f"({y}, {x})"},
        lambda x, y: {"wkt": f"POINT ({x} {y})"},
        lambda x, y: {"lon": f"108°{(x - 108) * 60:.5f}′E", "lat": f"{y}° N"},
        lambda x, y: {"zone_lon": 108.95, "zone_lat": 34.26, "poi_lon": x, "poi_lat": y},
        lambda x, y: {"lon": round(x, 2), "lat": round(y, 2), "经度": x, "纬度": y},
        lambda x, y: {"gcj_lon": x + 0.005, "gcj_lat": y, "lon_84": x, "lat_84": y},
    ],
)
def test_ways_to_write_a_place(read, write):
    where = pd.DataFrame([write(x, y) for x, y in clean()[["lon", "lat"]].to_numpy()])
    assert_same(read(clean()[["group", "category"]].join(where))[0])


def test_a_pair_that_reads_both_ways_is_asked_about(read):
    table = pd.DataFrame({"category": ["cafe", "bar"], "place": ["60.17,24.94", "60.18,24.95"]})
    with pytest.raises(InputError, match="either order"):
        read(table)
    np.testing.assert_allclose(lonlat(read(table, columns=(("latlon", "place"),))[0])[0], [24.94, 60.17])


def test_type_codes_keep_their_zero(read):
    pois, _ = read(places()[["lon", "lat"]].assign(typecode=places()["code"].astype(int)))
    assert list(pois["group"]) == list(places()["group"])
    assert pois["category"][0] == "餐饮服务;050101"


def test_names_are_merged_by_spelling_but_not_across_groups(read):
    table = clean(6).assign(
        group=["美食", "购物", "娱乐", "娱乐", "娱乐", "酒店"],
        category=["其他", "其他", "KTV", "ktv ", "KTV", None],
    )
    assert list(read(table)[0]["category"]) == ["美食;其他", "购物;其他", "KTV", "KTV", "KTV", "酒店"]


def test_a_missing_fine_category_falls_to_the_middle_one(read):
    table = places(5).rename(columns={"group": "大类", "middle": "中类", "category": "小类"})
    table.loc[0, "小类"] = None
    assert list(read(table)[0]["category"][:2]) == ["中餐厅", "肯德基"]


@pytest.mark.parametrize("categories", [["a;b", "A;B", " c", "其他", "其他"], [3, 1, 2, 10, 1]])
def test_a_frame_keeps_its_categories_and_is_not_changed(categories):
    frame = points(clean(5)).assign(category=categories).set_axis([9, 9, 3, 2, 1])
    before = frame.copy()
    pois, _ = read_pois(frame)
    assert (list(pois["category"]), list(pois["group"])) == (categories, list(frame["group"]))
    pd.testing.assert_frame_equal(frame, before)
    assert not frame.attrs


def test_osm_tag_columns():
    tags = {"amenity": ["cafe", "bench", None], "shop": [None, None, "bakery"], "building": "yes"}
    pois, inspection = read_pois(points(clean(3)[["lon", "lat"]].assign(**tags)))
    assert list(pois["category"]) == ["amenity=cafe", "shop=bakery"]
    assert inspection.to_dict()["dropped"] == {"no category": 1}


def test_geofabrik_pois(read):
    pois, _ = read(
        clean(2)[["lon", "lat"]].assign(osm_id=[1, 2], code=[2303, 2502], fclass=["cafe", "bakery"])
    )
    assert (list(pois["group"]), list(pois["category"])) == (["catering", "shopping"], ["cafe", "bakery"])


def test_foursquare_places(tmp_path):
    labels = [["Dining and Drinking > Restaurant > Pizzeria", "Retail"], ["Retail"], None, ["Retail"]]
    table = clean(4)[["name", "lon", "lat"]].set_axis(["name", "longitude", "latitude"], axis=1)
    table = table.assign(
        fsq_place_id=list("abcd"), fsq_category_labels=labels, date_closed=[None] * 3 + ["2020"]
    )
    table.to_parquet(tmp_path / "a.parquet")
    pois, inspection = read_pois(tmp_path / "a.parquet")
    assert pois[["group", "category"]].to_numpy().tolist() == [
        ["Dining and Drinking", "Pizzeria"],
        ["Retail"] * 2,
    ]
    assert inspection.to_dict()["dropped"] == {"no category": 1, "closed": 1}


def test_only_an_id_or_a_name_and_place_make_a_repeat(read):
    twice = pd.concat([clean(), clean(10).assign(lon=clean()["lon"], lat=clean()["lat"])], ignore_index=True)
    nameless = twice.drop(columns="name")
    assert read(twice)[1].to_dict()["dropped"] == {"repeated": 10}
    assert read(nameless)[1].to_dict()["dropped"] == {}
    assert read(twice.assign(name=None))[1].to_dict()["dropped"] == {}
    assert read(clean().assign(name="肯德基"))[1].to_dict()["dropped"] == {}
    assert read(nameless.assign(id=np.arange(50) % 40))[1].to_dict()["dropped"] == {"repeated": 10}
    assert read(clean().assign(id=np.arange(40) % 20))[1].to_dict()["dropped"] == {}


def test_one_file_per_category_in_a_zip_from_windows(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "pois.zip", "w") as archive:
        archive.writestr("readme.txt", "Crawled in May")
        for i, (_, part) in enumerate(clean().groupby("group")):
            archive.writestr(f"pois/KIND{i:04}.csv", part[["lon", "lat"]].to_csv(index=False))
    data = path.read_bytes()
    for i, group in enumerate(sorted(set(clean()["group"]))):
        data = data.replace(f"KIND{i:04}".encode(), group.encode("gbk"))
    path.write_bytes(data)
    assert (
        read_pois(path)[0]["category"].value_counts().to_dict() == clean()["group"].value_counts().to_dict()
    )


def test_files_of_one_layer_may_differ_in_headers_and_datum(tmp_path):
    clean()[:20].to_csv(tmp_path / "a.csv", index=False)
    headers = ["名称", "大类", "小类", "百度经度", "百度纬度"]
    shifted(clean()[20:], "bd09").set_axis(headers, axis=1).to_excel(tmp_path / "b.xlsx", index=False)
    assert_same(read_pois(tmp_path)[0])


def test_refusals_name_the_option_that_fixes_them(read):
    odd = clean().set_axis(list("abcde"), axis=1)
    with pytest.raises(InputError, match=r"a, b, c, d, e.*--column category=NAME"):
        read(odd)
    with pytest.raises(InputError, match="--column lon=NAME"):
        read(odd, columns=(("category", "c"),))
    with pytest.raises(InputError, match="no column 'z'"):
        read(odd, columns=(("category", "z"),))
    assert_same(read(odd, columns=(("category", "C"), ("group", "b"), ("lon", "d"), ("lat", "e")))[0])

    projected = points(clean()).to_crs(32649)
    metres = clean()[["group", "category"]].assign(x=projected.geometry.x, y=projected.geometry.y)
    for crs in (None, "nonsense"):
        with pytest.raises(InputError, match="--crs"):
            read(metres, crs=crs)
    assert_same(read(metres, crs="EPSG:32649")[0])


def test_names_taken_for_categories_hit_the_limit(read):
    with pytest.raises(InputError, match="categories: 5,001 is past the limit"):
        read(clean(5001), columns=(("category", "name"),))


@pytest.mark.parametrize(
    ("missing", "roles"),
    [(["group", "category"], ["category"]), (["lon", "lat"], ["lon", "lat", "location"])],
)
def test_a_refusal_for_a_missing_column_is_about_its_role(read, missing, roles):
    with pytest.raises(InputError) as refusal:
        read(clean().drop(columns=missing))
    assert refusal.value.message.about == tuple(map(Column, roles))
