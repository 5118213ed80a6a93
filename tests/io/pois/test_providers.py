"""Replies and exports of POI providers, as people save them."""

import json

import pandas as pd
import pytest
import shapely

from tests.io.samples import assert_same, clean, points, shifted
from urbanzones.io.options import ReadOptions
from urbanzones.io.pois.reading import read_pois


def amap(row):
    kind, place = f"{row.group};{row.category}", f"{row.lon},{row.lat}"
    return {"id": row.name, "type": kind, "typecode": "", "location": place, "photos": [{"url": ""}]}


def baidu(row):
    place, details = {"lat": row.lat, "lng": row.lon}, {"tag": f"{row.group};{row.category}", "type": "life"}
    return {"uid": row.name, "location": place, "street_id": "", "detail_info": details}


def tencent(row):
    place, kind = {"lat": row.lat, "lng": row.lon}, f"{row.group}:{row.category}"
    return {"title": row.name, "category": kind, "type": 0, "location": place, "ad_info": {"adcode": 610103}}


SAVED_AS = {
    "reply.json": lambda records: json.dumps({"status": 0, "results": records}),
    "pages.json": lambda records: json.dumps([{"pois": records[:9]}, {"pois": records[9:]}, {"pois": []}]),
    "lines.jsonl": lambda records: "\n".join(map(json.dumps, records)),
    "frame.csv": lambda records: pd.DataFrame(records).to_csv(),
}


@pytest.mark.parametrize("name", SAVED_AS)
@pytest.mark.parametrize(("record", "datum"), [(amap, "gcj02"), (baidu, "bd09"), (tencent, "gcj02")])
def test_web_services(tmp_path, record, datum, name):
    records = [record(row) for row in shifted(clean(), datum).itertuples()]
    (tmp_path / name).write_text(SAVED_AS[name](records), encoding="utf-8")
    assert_same(read_pois(tmp_path / name)[0])


def test_overpass(tmp_path):
    elements = [
        {"type": "node", "id": 1, "lat": 60.17, "lon": 24.94, "tags": {"amenity": "cafe"}},
        {"type": "way", "id": 1, "center": {"lat": 60.1701, "lon": 24.94}, "tags": {"shop": "mall"}},
        {"type": "node", "id": 2, "lat": 60.17, "lon": 24.95},
    ]
    (tmp_path / "export.json").write_text(json.dumps({"version": 0.6, "elements": elements}))
    pois, _ = read_pois(tmp_path / "export.json")
    assert list(pois["category"]) == ["amenity=cafe", "shop=mall"]


def test_openstreetmap_by_way_of_gdal():
    tags = ['"cuisine"=>"tea","amenity"=>"cafe"', '"disused:amenity"=>"bank","shop"=>"mall"']
    pois, _ = read_pois(points(clean(2)[["lon", "lat"]].assign(osm_id=[1, 2], other_tags=tags)))
    assert list(pois["category"]) == ["amenity=cafe", "shop=mall"]


@pytest.mark.parametrize(
    "headers",
    [
        ("大类代码", "大类名称", "中类代码", "中类名称"),
        ("a", "类别1", "b", "类别2"),
        ("a", "first_type", "b", "second_type"),
        ("a", "group", "venueCategoryId", "venueCategory"),
    ],
)
def test_levels_are_found_and_names_come_before_their_ids(tmp_path, headers):
    table = clean()
    codes = {level: [f"k{code}" for code in table[level].factorize()[0]] for level in ("group", "category")}
    cells = (codes["group"], table["group"], codes["category"], table["category"])
    table[["lon", "lat"]].assign(**dict(zip(headers, cells, strict=True))).to_csv(tmp_path / "pois.csv")
    assert_same(read_pois(tmp_path / "pois.csv")[0])


@pytest.mark.parametrize("order", ["xy", "yx"])
def test_surveyors_write_the_northing_as_x(tmp_path, order):
    metres = points(clean()).to_crs(4546).get_coordinates().set_axis(list(order), axis=1)
    clean()[["group", "category"]].join(metres).to_csv(tmp_path / "pois.csv")
    assert_same(read_pois(tmp_path / "pois.csv", options=ReadOptions(crs="EPSG:4546"))[0])


@pytest.mark.parametrize("binary", [True, False])
def test_postgis_dumps_carry_their_crs(tmp_path, binary):
    shapes = points(clean()).to_crs(32649).geometry
    hexadecimal = shapely.to_wkb(shapely.set_srid(shapes.array, 32649), hex=True, include_srid=True)
    geom = hexadecimal if binary else "SRID=32649;" + shapes.to_wkt()
    clean()[["group", "category"]].assign(geom=geom).to_csv(tmp_path / "pois.csv")
    assert_same(read_pois(tmp_path / "pois.csv")[0])
