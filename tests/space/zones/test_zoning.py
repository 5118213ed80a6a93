from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.space.graphs import CRS, ORIGIN, poi_layer, road_layer, street_grid
from urbanzones import InputError
from urbanzones.city import City
from urbanzones.errors import MissingInputError
from urbanzones.io.loading import load_city
from urbanzones.space.zones.parcels import HECTARE, MAIN_ROADS
from urbanzones.space.zones.zoning import assign, dry_ground, make_zones


def box(*bounds):
    return shapely.box(*np.array(bounds) + np.tile(ORIGIN, 2))


def layer(*shapes):
    return gpd.GeoDataFrame(geometry=list(shapes), crs=CRS)


def square_city(lines, road_class="primary", size=1000, n_pois=3000):
    pois = poi_layer(np.random.default_rng(0).uniform(0, size, (n_pois, 2)))
    return City("square", pois, box(0, 0, size, size), road_layer(lines, road_class=road_class))


def assert_tiles(zones, ground):
    shapes = zones.geometry.to_numpy()
    assert shapely.is_valid(shapes).all()
    assert shapely.coverage_is_valid(shapes)
    assert shapely.union_all(shapes).symmetric_difference(ground).area < 1e-3 * ground.area
    assert zones["zone_id"].is_unique


@pytest.mark.parametrize("road_class", ["primary", "residential", "a class of the user's"])
def test_a_grid_of_roads_gives_its_blocks(road_class):
    city = square_city(street_grid(6, 200), road_class)
    zones, _ = make_zones(city)
    assert_tiles(zones, city.boundary)
    np.testing.assert_allclose(zones.area, np.full(25, 4 * HECTARE), rtol=0.04)
    assert zones.count_coordinates().max() <= 9


def test_two_carriageways_become_one_line_midway_and_a_dead_end_none():
    lines = [[(0, 391), (1000, 591)], [(0, 409), (1000, 609)], [(500, 0), (500, 300)]]
    zones, _ = make_zones(square_city(lines), road_classes=("primary",))
    np.testing.assert_allclose(zones.area, [50 * HECTARE] * 2, rtol=0.01)


def test_only_large_blocks_are_cut_along_streets():
    main = [[(0, 100), (1000, 100)], *([(x, 0), (x, 100)] for x in range(200, 1000, 200))]
    city = square_city(main + street_grid(11, 100), ["primary"] * 5 + ["residential"] * 22)
    zones, (note,) = make_zones(city)
    south = zones.centroid.y < ORIGIN[1] + 100
    assert south.sum() == 5
    assert (~south).sum() > 40
    assert "smaller streets" in str(note)
    assert len(make_zones(city, road_classes=("primary",))[0]) == 6


def test_a_village_is_not_merged_with_the_land_around_it():
    village = np.random.default_rng(0).normal(3000, 60, (200, 2))
    city = replace(square_city([[(0, 500), (6000, 500)]], size=6000), pois=poi_layer(village))
    zones, _ = make_zones(city)
    assert_tiles(zones, city.boundary)
    assert zones.area[assign(city.pois, zones)].max() < 60 * HECTARE


def test_a_lake_is_no_parcel_but_a_pond_is_part_of_one():
    lake, pond = box(300, 300, 700, 700), box(50, 50, 90, 90)
    city = replace(square_city(street_grid(6, 200)), water=layer(lake, pond))
    assert_tiles(make_zones(city)[0], city.boundary - lake)


def test_towns_far_apart_get_parcels_as_fine_as_one_alone():
    lines = np.array(street_grid(6, 200))
    city = square_city([*lines, *lines + 400_000])
    city = replace(city, boundary=city.boundary | box(400_000, 400_000, 401_000, 401_000))
    np.testing.assert_allclose(make_zones(city)[0].area, np.full(50, 4 * HECTARE), rtol=0.04)


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_random_roads_give_an_exact_tiling(seed):
    rng = np.random.default_rng(seed)
    lines = rng.uniform(-200, 1700, (rng.integers(1, 40), 3, 2)).round(rng.choice([-2, 3]))
    classes = rng.choice(["primary", "residential"], len(lines))
    city = square_city(lines, classes, size=1500, n_pois=rng.choice([5, 100, 2000]))
    city = replace(city, water=layer(shapely.Point(ORIGIN + 750).buffer(rng.uniform(50, 400))))
    zones, _ = make_zones(city)
    assert_tiles(zones, dry_ground(city))
    assert zones.area.min() > 0.3 * HECTARE


def test_parcels_and_their_ids_do_not_depend_on_the_order_of_rows(town):
    zones, _ = make_zones(town)
    again, _ = make_zones(replace(town, roads=town.roads[::-1], pois=town.pois[::-1]))
    assert_tiles(zones, dry_ground(town))
    assert zones.geom_equals_exact(again, 1e-6).all()


def test_xians_parcels_are_large_enough_and_follow_the_roads(shared):
    city = load_city(pois=shared / "cities/xian/pois.csv", roads=shared / "cities/xian/roads.parquet")
    city = replace(city, boundary=shapely.box(*city.pois.total_bounds))
    zones, _ = make_zones(city, road_classes=MAIN_ROADS)
    assert_tiles(zones, city.boundary)
    assert len(zones) > 500
    assert (zones.area < HECTARE).mean() < 0.05
    points = shapely.points(shapely.get_coordinates(zones.boundary.segmentize(100)))
    main = city.roads[city.roads["road_class"].str.startswith(MAIN_ROADS)]
    tree = shapely.STRtree([*main.geometry, city.boundary.boundary])
    assert (tree.query_nearest(points, return_distance=True)[1] < 25).mean() > 0.95


@pytest.mark.parametrize("kind", ["square", "h3"])
def test_grids_cover_the_ground_with_whole_cells(town, kind):
    zones, _ = make_zones(town, kind=kind, cell_size=300)
    assert shapely.coverage_is_valid(zones.geometry.to_numpy())
    assert (dry_ground(town) - zones.union_all()).area < 1
    assert zones.intersects(town.boundary).all()
    assert zones.area.max() / zones.area.min() < 1.01
    assert 1 / 3 < zones.area.mean() / 300**2 < 3
    assert len(make_zones(town, kind=kind, cell_size=1e5)[0]) <= 4


def test_auto_takes_the_users_zones_and_without_roads_squares():
    city = replace(square_city(street_grid(2, 1000)), roads=None)
    assert make_zones(city)[0].area.tolist() == [500**2] * 4
    own = layer(box(0, 0, 9, 9)).assign(zone_id="007")
    assert make_zones(replace(city, zones=own))[0]["zone_id"].tolist() == ["007"]
    with pytest.raises(MissingInputError, match="--roads"):
        make_zones(city, kind="parcels")


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"road_classes": ("motorway",)}, "Choose among primary"),
        ({}, {"kind": "square", "cell_size": 1}, "at least 3 m"),
        ({}, {"kind": "h3", "cell_size": 0}, "positive"),
        ({}, {"kind": "circles"}, "must be one of"),
        ({"water": layer(box(-9, -9, 2000, 2000))}, {}, "no land"),
        ({"boundary": box(0, 0, 5, 5)}, {}, "too small"),
        ({"boundary": box(0, 0, 2e6, 2e6)}, {}, "past the limit"),
    ],
)
def test_refusals_name_the_cause(changes, options, message):
    with pytest.raises(InputError, match=message):
        make_zones(replace(square_city(street_grid(6, 200)), **changes), **options)


@given(st.integers(0, 10_000))
def test_each_poi_gets_the_smallest_then_the_northmost_zone_that_covers_it(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(-2, 10, (12, 2)) * 10
    shapes = [box(*corner, *corner + rng.integers(1, 5, 2) * 10) for corner in corners]
    zones = layer(*shapes, box(0, 0, 90, 90) - box(10, 10, 80, 80))
    pois = poi_layer(rng.integers(0, 20, (rng.integers(1, 200), 2)) * 5)
    covers = shapely.covers(zones.geometry.to_numpy(), pois.geometry.to_numpy()[:, None])
    keys = list(
        zip(
            zones.area,
            *(zones.bounds[["maxy", "minx", "miny", "maxx"]] * [-1, 1, -1, 1]).T.values,
            strict=True,
        )
    )
    expected = [min(np.flatnonzero(row), key=keys.__getitem__, default=-1) for row in covers]
    np.testing.assert_array_equal(assign(pois, zones), expected)
