import geopandas as gpd
import numpy as np
import osmium
import pandas as pd
import pytest
import shapely
from osmium.osm.mutable import Node, Relation, Way

from urbanzones.errors import InputError
from urbanzones.io.loading import load_city
from urbanzones.io.osm.coast import sea
from urbanzones.io.osm.extract import read_extract
from urbanzones.io.pois.reading import inspect

ORIGIN = np.array([108.9, 34.2])


def square(x, y, size):
    return [(x, y), (x + size, y), (x + size, y + size), (x, y + size), (x, y)]


def write_extract(path):
    """A village on a grid of thousandths of a degree. None is a node that the extract lacks."""
    nodes = {
        (1, 1): {"amenity": "cafe", "name": "Cafe"},
        (19, 19): {"shop": "bakery"},
        (2, 2): {"amenity": "bench"},
    }
    ways = [
        (square(10, 10, 8), {}),
        (square(12, 12, 2), {}),
        ([(0, 0), (5, 0), None, (9, 0), (20, 0)], {"highway": "primary"}),
        ([(5, 0), (5, 20)], {"highway": "motorway", "bridge": "yes"}),
        ([(6, 0), (6, 20)], {"highway": "proposed"}),
        (square(0, 3, 4), {"landuse": "residential"}),
        (square(1, 4, 2), {"amenity": "school", "building": "yes"}),
        (square(7, 1, 1), {"building": "house"}),
        (square(7, 3, 1), {"building": "yes"}),
    ]
    places = dict.fromkeys([*nodes, *(place for way, _ in ways for place in way if place)])
    ids = {place: i for i, place in enumerate(places, 1)}
    with osmium.SimpleWriter(path) as writer:
        for place, i in ids.items():
            writer.add(Node(id=i, location=tuple(ORIGIN + np.divide(place, 1000)), tags=nodes.get(place, {})))
        for i, (way, tags) in enumerate(ways, 1):
            writer.add(Way(id=i, nodes=[ids.get(place, 999) for place in way], tags=tags))
        members = [("w", 1, "outer"), ("w", 2, "inner")]
        writer.add(Relation(id=1, members=members, tags={"type": "multipolygon", "natural": "water"}))
    return path


@pytest.mark.parametrize("name", ["village.osm.pbf", "village.osm", "village.osm.bz2"])
def test_an_extract_gives_every_layer(tmp_path, name):
    city = read_extract(write_extract(tmp_path / name))
    assert set(city.pois["category"]) == {"amenity=cafe", "shop=bakery", "amenity=school", "building=house"}
    np.testing.assert_allclose(city.pois.to_crs(4326).geometry[0].coords[0], ORIGIN + 0.001)
    assert city.roads.drop(columns="geometry").to_numpy().tolist() == [
        ["primary", True, False], ["primary", True, False], ["motorway", False, True]
    ]  # fmt: skip
    assert city.roads.geometry[0].coords[-1] == city.roads.geometry[2].coords[0]
    areas = city.reference.area.groupby(city.reference["label"]).sum()
    assert areas["residential"] / areas["public"] == pytest.approx(12 / 4, rel=1e-3)
    assert city.water.area.sum() / areas["public"] == pytest.approx(60 / 4, rel=1e-3)


def test_an_extract_is_read_by_the_study_area_and_serves_as_a_single_layer(tmp_path):
    path = write_extract(tmp_path / "village.osm.pbf")
    assert len(read_extract(path, boundary=shapely.box(108.9, 34.2, 108.905, 34.21)).pois) == 2
    with pytest.raises(InputError, match="overlap"):
        read_extract(path, boundary=shapely.box(8, 4, 9, 5))
    city = load_city(pois=path, roads=path)
    assert (len(city.pois), len(city.roads), inspect(path).rows_kept) == (4, 3, 4)
    assert "OpenStreetMap" in city.credit


@pytest.mark.parametrize("name", ["cut.osm.pbf", "cut.osm"])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.95])
def test_a_truncated_extract_is_refused(tmp_path, name, share):
    data = write_extract(tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=f"{name}.*again"):
        read_extract(tmp_path / name)


@pytest.mark.parametrize(
    ("coast", "area"),
    [
        ([[(-10, 40), (110, 40)]], 4000),
        ([[(110, 40), (-10, 40)]], 6000),
        ([[(5, 40), (45, 40)], [(50, 40), (93, 40)]], 4000),
        ([[(-10, 40), (110, 40)], square(10, 10, 10)], 3900),
        ([square(10, 10, 80)], 3600),
        ([[(200, 40), (300, 40)]], 0),
        ([], 0),
    ],
    ids=["shore", "reversed", "cut and gapped", "island", "only an island", "elsewhere", "inland"],
)
def test_the_sea_lies_to_the_right_of_the_coast(coast, area):
    lines = np.array([shapely.LineString(line) for line in coast], object)
    assert shapely.area(sea(lines, shapely.box(0, 0, 100, 100), np.empty((0, 2)))).sum() == pytest.approx(
        area
    )


def test_an_area_full_of_pois_is_never_sea():
    shore = np.array([shapely.LineString([(110, 40), (-10, 40)])])
    assert not len(sea(shore, shapely.box(0, 0, 100, 100), np.full((50, 2), 70.0)))


def test_helsinki_agrees_with_its_prepared_pois_and_has_its_sea(shared):
    folder = shared / "cities" / "helsinki"
    city = read_extract(folder / "helsinki.osm.pbf")
    prepared = pd.read_parquet(folder / "pois.parquet")["category"].value_counts()
    difference = city.pois["category"].astype(str).value_counts().sub(prepared, fill_value=0)
    assert difference.abs().sum() < 0.02 * prepared.sum()
    south_harbour, senate_square = gpd.GeoSeries.from_xy(
        [24.96, 24.952], [60.1645, 60.1695], crs=4326
    ).to_crs(city.crs)
    assert city.water.contains(south_harbour).any()
    assert not city.water.contains(senate_square).any()


def test_overpass_xml_with_nodes_after_ways(tmp_path):
    (tmp_path / "export.osm").write_text(
        """<osm version="0.6"><node id="9" lat="50" lon="6"><tag k="shop" v="bakery"/></node>
        <way id="5"><nd ref="1"/><nd ref="9"/><tag k="highway" v="primary"/></way>
        <way id="4"><nd ref="1"/><nd ref="2"/><nd ref="9"/><nd ref="1"/><tag k="amenity" v="school"/></way>
        <node id="2" lat="50.001" lon="6"/><node id="9" lat="50" lon="6"/>
        <node id="1" lat="50.001" lon="6.001"/></osm>"""
    )
    city = read_extract(tmp_path / "export.osm")
    assert (list(city.pois["category"]), len(city.roads)) == (["shop=bakery", "amenity=school"], 1)
