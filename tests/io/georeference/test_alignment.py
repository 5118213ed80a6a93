import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from tests.io.samples import assert_same, lonlat, points, shifted, street_town
from urbanzones.errors import InputError
from urbanzones.io.labels import read_labels
from urbanzones.io.loading import load_city, place_labels
from urbanzones.io.options import ReadOptions
from urbanzones.io.polygons import read_boundary

TABLE, ROADS = street_town(n=600)
BLOCKS = gpd.GeoDataFrame(geometry=ROADS.polygonize())
OUTLINE = gpd.GeoDataFrame(geometry=[shapely.box(108.918, 34.238, 108.982, 34.302)], crs=4326)


def offset(layer, datum="gcj02"):
    """The layer's bare shapes in another datum, by prcoords."""
    shapes = layer.geometry.transform(
        lambda xy: shifted(pd.DataFrame(xy, columns=["lon", "lat"]), datum).values
    )
    return gpd.GeoDataFrame(geometry=shapes)


def assert_in_place(layer, true):
    np.testing.assert_allclose(lonlat(layer), lonlat(true), atol=1e-5, rtol=0)


@pytest.fixture
def saved(tmp_path):
    """POIs as a file in a datum, which its header names or not."""

    def save(datum, *, named=True):
        names = {"lon": f"lon_{datum}", "lat": f"lat_{datum}"} if named else {}
        shifted(TABLE, datum).rename(columns=names).to_csv(tmp_path / "pois.csv", index=False)
        return tmp_path / "pois.csv"

    return save


@pytest.mark.parametrize("named", [True, False])
def test_a_city_that_is_all_in_gcj02_is_converted_whole(saved, named):
    city = load_city(
        pois=saved("gcj02", named=named),
        roads=offset(ROADS),
        zones=offset(BLOCKS),
        boundary=offset(OUTLINE),
        options=ReadOptions(datum=None if named else "gcj02"),
    )
    assert_same(city.pois, TABLE)
    assert_in_place(city.roads, ROADS)
    assert_in_place(city.zones, BLOCKS)
    assert gpd.GeoSeries([city.boundary], crs=city.crs).to_crs(4326).total_bounds == pytest.approx(
        OUTLINE.total_bounds, abs=1e-5
    )
    assert sum("read as GCJ-02" in str(note) for note in city.notes) == 4


@pytest.mark.parametrize(("pois", "roads"), [("wgs84", "gcj02"), ("bd09", "gcj02"), ("gcj02", "wgs84")])
def test_roads_may_have_a_datum_of_their_own(saved, pois, roads):
    city = load_city(pois=saved(pois), roads=offset(ROADS, roads))
    assert_same(city.pois, TABLE)
    assert_in_place(city.roads, ROADS)


@pytest.mark.parametrize("roads", [ROADS, None])
@pytest.mark.parametrize("datum", ["wgs84", "gcj02"])
def test_street_blocks_show_their_datum_by_the_roads_or_the_pois(saved, datum, roads):
    assert_in_place(load_city(pois=saved("gcj02"), roads=roads, zones=offset(BLOCKS, datum)).zones, BLOCKS)


def test_labelled_blocks_show_their_datum_by_the_roads():
    city = load_city(pois=points(TABLE), roads=ROADS)
    labels = place_labels(read_labels(offset(BLOCKS).assign(label="green"), None), city)
    assert labels.to_crs(4326).total_bounds == pytest.approx(BLOCKS.total_bounds, abs=1e-5)


def test_a_boundary_is_converted_only_if_its_name_gives_a_datum(saved, tmp_path):
    city = load_city(pois=saved("gcj02"), roads=ROADS, boundary=OUTLINE)
    assert "with gcj02 in its name" in str(city.notes[-1])
    for name, datum in (("area_GCJ02", "gcj02"), ("area_gcj02_to_wgs84", "wgs84"), ("area_2020_09", "wgs84")):
        offset(OUTLINE, datum).to_file(tmp_path / f"{name}.geojson")
        assert read_boundary(tmp_path / f"{name}.geojson").total_bounds == pytest.approx(OUTLINE.total_bounds)


@pytest.mark.parametrize("datum", ["gcj02", "wgs84"])
def test_a_datav_district_is_converted_once(tmp_path, datum):
    centroid = offset(OUTLINE).geometry[0].centroid
    properties = {
        "adcode": 610103,
        "centroid": [centroid.x, centroid.y],
        "childrenNum": 0,
        "level": "district",
    }
    shape = shapely.geometry.mapping(offset(OUTLINE, datum).geometry[0])
    (tmp_path / "碑林区.json").write_text(
        json.dumps({"type": "Feature", "properties": properties, "geometry": shape})
    )
    assert read_boundary(tmp_path / "碑林区.json").total_bounds == pytest.approx(
        OUTLINE.total_bounds, abs=1e-5
    )


def test_an_offset_boundary_is_not_moved_away_from_layers_that_may_be_offset_too(saved, tmp_path):
    offset(OUTLINE).to_file(area := tmp_path / "area_gcj02.geojson")
    layers = {"pois": saved("gcj02", named=False), "roads": offset(ROADS), "boundary": area}
    with pytest.raises(InputError, match="neither says its datum"):
        load_city(**layers)
    assert_same(load_city(**layers, options=ReadOptions(datum="gcj02")).pois, TABLE)
