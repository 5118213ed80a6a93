"""Untidy POI tables give the right result or a question, in Python, on the command line and in the dialog."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.io.samples import assert_same, clean, lonlat, places, points, shifted, street_town
from urbanzones import InputError, Study
from urbanzones.cli import main
from urbanzones.io.loading import load_city, load_snapshot
from urbanzones.io.options import ReadOptions
from urbanzones.io.pois.reading import read_pois
from urbanzones.messages import Column, Setting
from urbanzones_dashboard.data.uploads import Uploads

TOWN, ROADS = street_town(n=600)


@pytest.fixture
def saved(tmp_path):
    def save(table, name="pois.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def dropped(path):
    return read_pois(path)[1].to_dict()["dropped"]


def offset_roads(*columns):
    shapes = ROADS.geometry.transform(
        lambda xy: shifted(pd.DataFrame(xy, columns=["lon", "lat"]), "gcj02").values
    )
    return gpd.GeoDataFrame(dict.fromkeys(columns, "primary"), index=ROADS.index, geometry=shapes)


@pytest.mark.parametrize(
    ("name", "kept", "left_out", "first"),
    [
        ("placeholder-id.csv", 80, {}, "综合酒楼"),
        ("closed-places.csv", 60, {"closed": 20}, "综合酒楼"),
        ("repeats-rounded.csv", 80, {"repeated": 80}, "综合酒楼"),
        ("building-column.csv", 80, {}, "restaurant"),
        ("german-industry-codes.csv", 399, {}, "56101"),
        ("duckdb-lists.csv", 20, {}, "Pharmacy"),
        ("degrees-minutes-seconds.csv", 80, {}, "shop"),
        ("earth-engine.csv", 80, {}, "综合酒楼"),
    ],
)
def test_researchers_files(shared, capsys, name, kept, left_out, first):
    path = shared / "faults" / name
    city = Study(pois=path).city
    assert (len(city.pois), city.pois["category"][0]) == (kept, first)
    main(["inspect", str(path), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["rows_kept"], found["dropped"]) == (kept, left_out)
    assert f"{found['columns']['category']} (" in str(city.notes[-1])
    uploads = Uploads()
    uploads.keep(name, path.read_bytes())
    assert uploads.guess([name]) == {name: "pois"}


@pytest.mark.parametrize("placeholder", ["unknown", "无", "0", "-1", "B000000000", "6.1E+11"])
@pytest.mark.parametrize("count", [2, 15, 40])
def test_a_placeholder_is_no_id(saved, placeholder, count):
    ids = [placeholder if i < count else f"B{i}" for i in range(40)]
    assert dropped(saved(clean().assign(id=ids))) == {}


def test_an_id_repeats_only_where_its_rows_agree(saved):
    table = clean().assign(id=[f"P{i}" for i in range(40)])
    renamed, moved = table[:5].assign(name="新店"), table[5:8].assign(lon=table["lon"] + 0.005)
    assert dropped(saved(pd.concat([table, renamed, moved]))) == {"repeated": 8}
    assert dropped(saved(table.assign(id=[f"P{i % 30}" for i in range(40)]))) == {}


@pytest.mark.parametrize("decimals", [4, 5, 6])
def test_a_rounded_copy_is_a_repeat(saved, decimals):
    assert dropped(saved(pd.concat([clean().round(decimals), clean()]))) == {"repeated": 40}


def test_neighbours_of_one_name_are_both_kept(saved):
    assert dropped(saved(pd.concat([clean(), clean().assign(lat=clean()["lat"] + 5e-5)]))) == {}


@pytest.mark.parametrize(
    ("column", "closed", "still_open"),
    [
        ("businessStatus", "CLOSED_PERMANENTLY", "CLOSED_TEMPORARILY"),
        ("operating_status", "permanently_closed", "temporarily_closed"),
        ("Status", "Permanently closed", "Open"),
        ("營業狀態", "已關閉", "暫停營業"),
        ("登记状态", "吊销，未注销", "存续"),
        ("permanently_closed", True, False),
        ("date_closed", "2020-01-31", "NULL"),
    ],
)
def test_closed_places(saved, column, closed, still_open):
    assert dropped(saved(clean().assign(**{column: [closed] * 7 + [still_open] * 33}))) == {"closed": 7}


def test_geofabriks_street_furniture(tmp_path):
    classes = {"cafe": 2303, "recycling_glass": 2031, "shelter": 2421, "bench": 2902, "vending_any": 2593}
    table = clean(5)[["lon", "lat"]].assign(osm_id=list("12345"), code=classes.values(), fclass=list(classes))
    points(table).to_file(path := tmp_path / "gis_osm_pois_free_1.shp")
    assert dropped(path) == {"street furniture": 4}


def test_only_overtures_confidence_counts(saved):
    table = clean(5).assign(confidence=[0, 0.2, 0.21, None, 1])
    assert dropped(saved(table)) == {}
    assert dropped(saved(table.rename(columns={"name": "names.primary"}))) == {"low confidence": 2}


FAULTS = [{}, {"lon": None}, {"lon": 0, "lat": 0}, {"lat": 134}, {"lon": 10.9}, {"status": "closed"},
          {"group": None, "category": None}]  # fmt: skip


@settings(max_examples=15, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 39), st.sampled_from(FAULTS)), max_size=20))
def test_every_row_is_kept_or_counted_once(extra):
    rows = clean().to_dict("records")
    pois, found = read_pois(pd.DataFrame(rows + [rows[row] | fault for row, fault in extra]))
    assert (len(pois), sum(found.dropped.values())) == (40, len(extra))


@pytest.mark.parametrize(
    "other", [{"building": "yes"}, {"building": "apartments"}, {"shop": "Joe's"}, {"office": "Room 12"}]
)
def test_a_column_named_like_a_tag_is_not_taken_for_one(saved, other):
    assert_same(read_pois(saved(clean().rename(columns={"category": "type"}).assign(**other)))[0])


@pytest.mark.parametrize(
    "codes",
    [[56101, 47111, 85200], [722511, 445110, 111110], [13065, 10001, 17069], [10710, 86210, 96020]],
    ids=["German", "NAICS", "Foursquare", "British"],
)
@pytest.mark.parametrize("header", ["category", "分类代码"])
def test_other_code_lists_are_not_amaps(saved, codes, header):
    pois, _ = read_pois(saved(clean(3)[["lon", "lat"]].assign(**{header: codes})))
    assert list(pois["category"]) == list(pois["group"]) == list(map(str, codes))


def test_amaps_codes_are_known_by_their_values(saved):
    pois, _ = read_pois(saved(places()[["lon", "lat"]].assign(category=places()["code"].astype(int))))
    assert pois["category"][0] == "餐饮服务;050101"


@pytest.mark.parametrize(
    "pattern",
    ["[{}, {}]", "['{}', '{}']", "['{}' '{}']", '["{}","{}"]', '{{"{}","{}"}}', "[{}, '{}']", "{}, {}"],
)
def test_the_first_of_a_list_of_types_counts(saved, pattern):
    cafe = "Dining and Drinking > Cafe, Coffee, and Tea House"
    cells = [pattern.format(cafe, "Retail"), pattern.format("Retail > Pharmacy", cafe)]
    pois, _ = read_pois(saved(clean(2)[["lon", "lat"]].assign(fsq_category_labels=cells)))
    assert list(pois["category"]) == ["Cafe, Coffee, and Tea House", "Pharmacy"]


@pytest.mark.parametrize("pattern", ["[{}, establishment]", "{}|establishment", "{}, establishment"])
def test_a_list_of_plain_types(saved, pattern):
    table = clean(2)[["lon", "lat"]].assign(types=[pattern.format(kind) for kind in ("cafe", "bank")])
    assert list(read_pois(saved(table))[0]["category"]) == ["cafe", "bank"]


def test_overtures_hierarchy_saved_as_text(saved):
    table = clean(1)[["lon", "lat"]].assign(**{"taxonomy.hierarchy": "[shopping, bookstore]"})
    assert list(read_pois(saved(table))[0].loc[0, ["group", "category"]]) == ["shopping", "bookstore"]


@pytest.mark.parametrize("headers", [("type", "kind"), ("类别", "类型"), ("owner_type", "business_type")])
def test_two_likely_columns_get_a_question(saved, headers):
    cells = (["私营", "国有"] * 20, clean()["category"])
    path = saved(clean()[["lon", "lat"]].assign(**dict(zip(headers, cells, strict=True))))
    with pytest.raises(InputError) as question:
        read_pois(path)
    assert set(question.value.message.about) == {Column("category", header) for header in headers}
    assert list(Study(pois=path, columns={"category": headers[1]}).city.pois["category"]) == list(cells[1])


@pytest.mark.parametrize(
    "headers", ["名稱 一級分類 二級分類 火星經度 火星緯度", "名稱 大類 細類 高德X座標 高德Y座標"]
)
def test_traditional_headers(saved, headers):
    pois, _ = read_pois(saved(shifted(clean(), "gcj02").set_axis(headers.split(), axis=1)))
    assert_same(pois)
    assert list(pois["name"]) == list(clean()["name"])


ANGLES = [
    "{d}°{m}'{s}\"{h}", "{d}º{m}’{s}”{h}", "{d}˚ {m}′ {s}″ {h}", "{h} {d}° {m}' {s}''", "{sign}{d}:{m}:{s}",
    "{sign}{d} {m} {s}", "{d}d{m}m{s}s {h}", "{d}-{m}-{s}{h}", "{chinese}{d}度{m}分{s}秒",
]  # fmt: skip


def sao_paulo(pattern):
    lon = pattern.format(d=46, m=38, s=27.5, h="W", sign="-", chinese="西經")
    return lon, pattern.format(d=23, m=2, s=9.5, h="S", sign="-", chinese="南纬")


def assert_in_sao_paulo(path, **options):
    pois, _ = read_pois(path, options=ReadOptions(**options))
    np.testing.assert_allclose(lonlat(pois), [[-46.6409722, -23.0359722]], atol=1e-6, rtol=0)


@pytest.mark.parametrize("pattern", ANGLES)
def test_degrees_minutes_and_seconds(saved, pattern):
    lon, lat = sao_paulo(pattern)
    assert_in_sao_paulo(saved(pd.DataFrame({"category": ["cafe"], "lon": lon, "lat": lat})))


@pytest.mark.parametrize("between", [" ", ", "])
@pytest.mark.parametrize("pattern", ANGLES)
def test_two_angles_in_one_cell(saved, pattern, between):
    header = "lat_lon" if "sign" in pattern else "where"
    assert_in_sao_paulo(
        saved(pd.DataFrame({"category": ["cafe"], header: between.join(sao_paulo(pattern)[::-1])}))
    )


@pytest.mark.parametrize(
    "pattern",
    [
        "GEOMETRYCOLLECTION (POINT ({} {}))",
        '{{"geodesic":false,"type":"Point","coordinates":[{},{}]}}',
        "{{'type': 'Point', 'coordinates': ({}, {})}}",
    ],
)
def test_shapes_in_cells(saved, pattern):
    shapes = [pattern.format(*xy) for xy in clean()[["lon", "lat"]].to_numpy()]
    assert_same(read_pois(saved(clean()[["group", "category"]].assign(shape=shapes)))[0])


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"hours": "08:00 22:00"}, "has no coordinates"),
        ({"lon": "108°75'", "lat": "34°61'"}, "cells such as '108°75'' in 'lon' cannot be read"),
        ({"lon": None, "lat": 34.2}, "in 'lon', which is empty"),
        ({"Länge": 6.0884, "Breite": 50.7899}, "no two headers name"),
    ],
)
def test_a_refusal_says_what_is_wrong_with_the_coordinates(saved, columns, words):
    with pytest.raises(InputError, match=words):
        read_pois(saved(clean()[["name", "category"]].assign(**columns)))


@pytest.mark.parametrize("column", ["fclass", "highway", "name"])
@pytest.mark.parametrize("datum", ["gcj02", "bd09", "wgs84"])
def test_a_datum_in_the_header_holds_beside_offset_roads(saved, column, datum):
    path = saved(shifted(TOWN, datum).rename(columns={"lon": f"{datum}_lng", "lat": f"{datum}_lat"}))
    city = Study(pois=path, roads=offset_roads(column)).city
    assert_same(city.pois, TOWN)
    np.testing.assert_allclose(lonlat(city.roads), lonlat(ROADS), atol=1e-5, rtol=0)


def test_layers_that_fit_but_name_no_datum_get_one_question(saved, tmp_path, capsys):
    offset_roads().to_file(roads := tmp_path / "roads.geojson")
    path = saved(shifted(TOWN, "gcj02"))
    assert main(["inspect", str(path), "--roads", str(roads)])
    assert "neither says its datum" in capsys.readouterr().err
    city = Study(pois=path, roads=roads, datum="gcj02").city
    assert_same(city.pois, TOWN)
    np.testing.assert_allclose(lonlat(city.roads), lonlat(ROADS), atol=1e-5, rtol=0)
    assert_same(Study(pois=path, roads=roads, datum="wgs84").city.pois, shifted(TOWN, "gcj02"))
    assert_same(load_snapshot(saved(TOWN, "later.csv"), city), TOWN)


def test_pois_that_fit_openstreetmaps_roads_get_no_question(saved):
    assert_same(Study(pois=saved(TOWN), roads=ROADS).city.pois, TOWN)


def test_baidu_mercator(saved):
    """The polynomials of Baidu's map client turn this pair into 116.404, 39.915 in BD-09."""
    table = pd.DataFrame({"category": ["cafe"], "x": 12958175, "y": 4825923.77})
    for crs in (None, "EPSG:3857"):
        with pytest.raises(InputError, match="Baidu Mercator") as question:
            read_pois(saved(table), options=ReadOptions(crs=crs))
        assert Setting("datum", "bd09") in question.value.message.about
    named = saved(table.rename(columns={"x": "bd_x", "y": "bd_y"}), "named.csv")
    for study in (Study(pois=saved(table), datum="bd09"), Study(pois=named)):
        found = pd.DataFrame(lonlat(study.city.pois), columns=["lon", "lat"])
        np.testing.assert_allclose(shifted(found, "bd09"), [[116.404, 39.915]], atol=1e-5, rtol=0)
    web = Study(pois=saved(table), crs="EPSG:3857", datum="wgs84").city.pois
    np.testing.assert_allclose(web.to_crs(3857).get_coordinates(), table[["x", "y"]])


def test_of_two_cities_the_larger_is_zoned_unless_a_layer_chooses(saved):
    aachen, _ = street_town(6.05, 50.75, n=700)
    path = saved(pd.concat([shifted(TOWN, "gcj02"), aachen]))
    city = load_city(pois=path)
    assert_same(city.pois, aachen)
    assert city.notes[0].severity == "warning"
    assert "Zoned: 700 POIs around 6.08°, 50.78°. Left out: 600 POIs around 108.9" in str(city.notes[0])
    assert_same(load_city(pois=path, roads=ROADS).pois, TOWN)
    assert len(load_city(pois=path, boundary=shapely.box(6, 50, 7, 51)).pois) == 700


@pytest.mark.parametrize("spread", [0.3, 1, 5, 30])
def test_scattered_wrong_coordinates_do_not_widen_the_study_area(spread):
    table, _ = street_town(6.05, 50.75, n=3000)
    table.loc[2200:, ["lon", "lat"]] += np.random.default_rng(0).uniform(-spread, spread, (800, 2))
    city = load_city(pois=table)
    assert city.boundary.area < 150e6
    assert any(note.about == (Setting("boundary"),) or "far from" in str(note) for note in city.notes)
    assert city.pois[:2200].within(city.boundary).all()


def test_a_region_keeps_all_its_towns():
    towns = [street_town(5 + 0.9 * i, 48 + 0.6 * j, n=100)[0] for i in range(4) for j in range(4)]
    city = load_city(pois=pd.concat(towns))
    assert (len(city.pois), len(city.boundary.geoms)) == (1600, 16)
    assert city.pois.within(city.boundary).mean() > 0.98
