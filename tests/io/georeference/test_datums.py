import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from tests.io.samples import assert_same, clean, points, shifted, street_town
from urbanzones.errors import InputError
from urbanzones.io.georeference.datums import region, to_wgs84
from urbanzones.io.loading import load_city
from urbanzones.io.options import DATUMS, ReadOptions
from urbanzones.io.pois.reading import inspect, read_pois


def error_in_metres(lon, lat, datum):
    moved = shifted(pd.DataFrame({"lon": [lon], "lat": [lat]}), datum).to_numpy()
    return Geod(ellps="WGS84").inv(*to_wgs84(moved, datum)[0], lon, lat)[2]


@given(st.floats(100, 122), st.floats(24, 41), st.sampled_from(["gcj02", "bd09"]))
def test_conversions_undo_those_of_prcoords(lon, lat, datum):
    assert error_in_metres(lon, lat, datum) < 0.3


@pytest.mark.parametrize(
    "place",
    [
        (75.99, 39.47),
        (87.6, 43.8),
        (91.1, 29.65),
        (109.5, 18.25),
        (126.6, 45.75),
        (124.38, 40.13),
        (114.17, 22.3),
    ],
    ids=["Kashgar", "Urumqi", "Lhasa", "Sanya", "Harbin", "Dandong", "Hong Kong"],
)
def test_the_far_corners_are_converted(place):
    assert error_in_metres(*place, "bd09") < 0.3


def test_neighbouring_countries_are_never_shifted():
    # Seoul, Hanoi, Ulaanbaatar, Almaty, Delhi, Kathmandu, Vladivostok, Fukuoka, Manila
    lon = [126.98, 105.85, 106.9, 76.9, 77.2, 85.32, 131.9, 130.4, 121.0]
    lat = [37.57, 21.03, 47.9, 43.25, 28.6, 27.7, 43.12, 33.6, 14.6]
    np.testing.assert_array_equal(to_wgs84(np.column_stack([lon, lat]), "gcj02"), np.column_stack([lon, lat]))
    seoul, _ = street_town(126.95, 37.5)
    pois, inspection = read_pois(seoul, options=ReadOptions(datum="gcj02"))
    assert_same(pois, seoul)
    assert inspection.datum == "wgs84"


@pytest.mark.parametrize("datum", DATUMS)
def test_roads_settle_the_datum_of_geojson_that_claims_wgs84(tmp_path, datum):
    table, roads = street_town()
    points(shifted(table, datum)).to_file(tmp_path / "a.geojson")
    assert_same(load_city(pois=tmp_path / "a.geojson", roads=roads).pois, table)


def test_the_user_decides_between_a_header_and_roads_that_contradict_it():
    table, roads = street_town()
    wrong = shifted(table, "gcj02").rename(columns={"lon": "lon_wgs84", "lat": "lat_wgs84"})
    with pytest.raises(InputError, match=r"says WGS84, but the median distance.*--datum"):
        inspect(wrong, roads=roads)
    assert inspect(wrong, roads=roads, options=ReadOptions(datum="bd09")).datum == "bd09"


def test_roads_that_do_not_tell_leave_it_to_the_header_or_the_user():
    _, roads = street_town()
    with pytest.raises(InputError, match=r"median distance.*--datum"):
        inspect(clean(300), roads=roads)
    assert (
        inspect(clean(300).rename(columns={"lon": "火星经度", "lat": "火星纬度"}), roads=roads).datum
        == "gcj02"
    )


def test_an_open_datum_is_asked_only_when_layers_are_overlaid():
    assert "assumed" in str(load_city(pois=clean()).notes[0])
    zones = points(clean()).to_crs(32649).buffer(300)
    with pytest.raises(InputError, match="--datum"):
        load_city(pois=clean(), zones=zones)
    assert_same(load_city(pois=clean(), zones=zones, options=ReadOptions(datum="wgs84")).pois)
    assert_same(load_city(pois=points(clean()), zones=zones).pois)


def test_layouts_and_copied_columns_tell_the_datum(tmp_path):
    baidu = shifted(clean(), "bd09").rename(columns={"lon": "lng"}).assign(uid=clean()["name"], street_id="")
    assert_same(read_pois(baidu)[0])
    gcj = shifted(clean(), "gcj02")
    assert_same(read_pois(gcj.assign(坐标系="GCJ-02"))[0])
    points(gcj.assign(gcj_x=gcj["lon"], gcj_y=gcj["lat"])).to_file(tmp_path / "a.gpkg")
    assert_same(read_pois(tmp_path / "a.gpkg")[0])


@pytest.mark.parametrize(("name", "datum"), [("pois.csv", "wgs84"), ("pois_other_crawl.csv", "bd09")])
def test_real_crawls_of_xian(shared, name, datum):
    xian = shared / "cities" / "xian"
    assert inspect(xian / name, roads=xian / "roads.parquet").datum == datum


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ((113.92, 22.485), "mainland"),  # Shekou, across the bay from Hong Kong
        ((113.53, 22.13), "mainland"),  # Hengqin, beside Macao
        ((114.13, 22.505), "local"),  # Sheung Shui
        ((124.38, 40.12), "mainland"),  # Dandong
        ((124.40, 40.09), None),  # Sinuiju, across the river
        ((107.97, 21.52), None),  # Móng Cái
        ((87.6, 43.8), "mainland"),
    ],
)
def test_towns_on_a_border_are_on_their_own_side(place, expected):
    assert region(np.array([place])) == expected
