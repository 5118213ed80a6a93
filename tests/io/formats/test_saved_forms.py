"""One table of POIs, in the forms that databases, pandas and web sites save it."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.io.samples import clean, points, street_town
from urbanzones import InputError
from urbanzones.io.activity import read_activity
from urbanzones.io.columns import words
from urbanzones.io.formats.notes import notes_of
from urbanzones.io.loading import load_city
from urbanzones.io.pois.reading import read_pois
from urbanzones.io.roads import read_roads
from urbanzones.io.roles import guess_roles

TABLE = pd.DataFrame(
    {
        "name": [f"Place {i}" for i in range(8)],
        "category": ["cafe", "bookstore"] * 4,
        "lon": 6.0501 + np.arange(8) / 512,
        "lat": 50.7501 + np.arange(8) % 3 / 512,
    }
)


def assert_read(path, table=TABLE):
    pois, found = read_pois(path)
    assert pois[["name", "category"]].to_numpy().tolist() == table[["name", "category"]].to_numpy().tolist()
    assert found.rows_read == len(table)


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("categories", "{'primary': X, 'alternate': [shop, bar]}"),
        ("categories", "{primary=X, alternate=[shop, bar]}"),
        ("categories", "{'primary': 'X', 'alternate': array(['shop', 'bar'],\n  dtype=object)}"),
        ("categories", "[{'alias': 'a', 'title': 'X'}, {'alias': 'b', 'title': 'bar'}]"),
        ("categories", '[{"id": 7, "name": "X"}]'),
        ("categories", "[{'id': 7, 'name': X}, {'id': 8, 'name': bar}]"),
        ("categories", '{"X","wine bar"}'),
        ("taxonomy", "{'primary': X, 'hierarchy': [shopping, X], 'alternates': NULL}"),
        ("types", "('X', 'bar')"),
        ("types", "X,point_of_interest,establishment"),
        ("category", '="X"'),
    ],
)
def test_records_and_lists_in_cells(tmp_path, column, cell):
    cells = [cell.replace("X", category) for category in TABLE["category"]]
    TABLE.drop(columns="category").assign(**{column: cells}).to_csv(path := tmp_path / "a.csv", index=False)
    assert_read(path)


def test_duckdb_names_with_commas_and_inner_records(tmp_path):
    table = TABLE.assign(name="Joe's, " + TABLE["name"])
    names = "{'primary': " + table["name"] + ", 'common': {en=A}, 'rules': [{'primary': B}]}"
    table.drop(columns="name").assign(names=names).to_csv(path := tmp_path / "a.csv", index=False)
    assert_read(path, table)


def test_foursquares_reply(tmp_path):
    places = TABLE.rename(columns={"category": "categories"}).to_dict("records")
    places = [place | {"categories": [{"id": 1, "name": place["categories"]}]} for place in places]
    (path := tmp_path / "a.json").write_text(json.dumps({"results": places}))
    assert_read(path)


@pytest.mark.parametrize("orient", ["columns", "index", "records", "table"])
def test_json_that_pandas_wrote(tmp_path, orient):
    TABLE.to_json(path := tmp_path / "a.json", orient=orient)
    assert_read(path)


def test_the_content_corrects_a_wrong_suffix(tmp_path):
    TABLE.to_csv(text := tmp_path / "a.xls", sep="\t", index=False)
    TABLE.to_excel(book := tmp_path / "a.xlsx", index=False)
    assert_read(text)
    assert_read(book.rename(tmp_path / "a.csv"))


@pytest.mark.parametrize(("name", "encoding"), [("a.csv", "utf-16-le"), ("a.csv.bz2", "utf-8")])
def test_utf16_without_a_mark_and_bzip2(tmp_path, name, encoding):
    clean().to_csv(path := tmp_path / name, index=False, encoding=encoding)
    assert_read(path, clean())


def test_joined_files_with_columns_in_another_order_are_refused(tmp_path):
    TABLE[:4].to_csv(path := tmp_path / "a.csv", index=False)
    TABLE[4:][["category", "name", "lon", "lat"]].to_csv(path, index=False, mode="a")
    with pytest.raises(InputError, match="another order"):
        read_pois(path)


def test_kml_folders_of_one_name_are_one_category(tmp_path):
    folder = (
        "<Folder><name>{category}</name><Placemark><name>{name}</name>"
        "<Point><coordinates>{lon},{lat}</coordinates></Point></Placemark></Folder>"
    )
    folders = "".join(map(folder.format_map, TABLE.to_dict("records")))
    (path := tmp_path / "a.kml").write_text(f"<kml><Document>{folders}</Document></kml>")
    assert_read(path)


def test_only_a_real_date_or_yelps_flag_closes_a_place():
    dates = ["Monday 1pm", "9999-12-31", "31/12/2999", "0000-00-00", "1999-05-01", "3/1/21", "2021", None]
    assert list(read_pois(points(TABLE.assign(closed_on=dates)))[0]["name"].str[-1]) == list("01237")
    flagged = TABLE.assign(is_open=[0, 1] * 4)
    assert len(read_pois(points(flagged))[0]) == 8
    assert set(read_pois(points(flagged.assign(business_id="x")))[0]["category"]) == {"bookstore"}


@pytest.mark.parametrize(
    ("separator", "other", "refused"),
    [(";", "a", True), ("\t", "0,5", True), (";", "0.5", False), (",", "a", False)],
)
def test_three_decimals_in_a_european_file_get_a_question(tmp_path, separator, other, refused):
    table = pd.DataFrame({"zone_id": 1, "hour": [3, 9], "value": ["1.670", "2.265"], "note": other})
    table.to_csv(path := tmp_path / "a.csv", sep=separator, index=False)
    city = load_city(pois=points(clean()))
    if refused:
        with pytest.raises(InputError, match="thousands separator"):
            read_activity(path, city)
    else:
        assert list(read_activity(path, city).records["value"]) == [1.67, 2.265]


@pytest.mark.parametrize(
    ("content", "role"),
    [
        ("category,function\ncafe,commercial", "prior"),
        ("Category,Residential,Commercial,ground_m2\ncafe,0.1,0.9,80", "prior"),
        ("類別,功能\n咖啡廳,商業", "prior"),
        ("id,category,function\n1,R2,residential", "labels"),
        ("zone_id,category,function\n1,R2,residential", "labels"),
    ],
)
def test_a_dropped_prior_is_told_from_labels(tmp_path, content, role):
    (path := tmp_path / "a.csv").write_text(content, encoding="utf-8")
    assert guess_roles([path]) == {path: role}


def test_activity_with_units_is_refused_and_indian_grouping_is_read(tmp_path):
    path, city = tmp_path / "a.csv", load_city(pois=points(clean()))
    for cell in ("1.2万", "3k", "1000+"):
        path.write_text(f"zone_id,hour,value\n1,3,810\n1,4,900\n1,9,{cell}\n", encoding="utf-8")
        with pytest.raises(InputError, match="not a plain number"):
            read_activity(path, city)
    path.write_text('zone_id,hour,value\n1,3,810\n1,4,<10\n1,8,"2,265"\n1,9,"1,23,456"\n')
    assert list(read_activity(path, city).records["value"]) == [810, 2265, 123456]


def test_roads_among_the_lines_that_qgis_exports_from_an_extract():
    lines = street_town()[1][:4].assign(
        highway=["primary", "主幹道", None, None],
        tunnel=["無", "none", None, None],
        other_tags=['"bridge"=>"yes"', None, '"railway"=>"rail"', '"power"=>"line"'],
    )
    roads = read_roads(lines)
    assert roads[["road_class", "separated"]].to_numpy().tolist() == [["primary", True], ["primary", False]]
    assert "kept 2 of 4" in str(*notes_of(roads))


def test_a_file_name_with_undecodable_bytes_has_words():
    assert words("a\udcb5\udcc0經度") == ["a", "经度"]
