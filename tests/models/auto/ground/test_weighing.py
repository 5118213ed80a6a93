import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from urbanzones import Study
from urbanzones.methods import auto
from urbanzones.models.auto.ground.completeness import poi_completeness
from urbanzones.models.auto.ground.footprints import depth
from urbanzones.models.auto.ground.sites import kinds_by_name, read_names, trace_sites
from urbanzones.uses import FUNCTION_USES

X, Y = 500_000, 5_500_000


def layer(shapes, **columns):
    return gpd.GeoDataFrame(columns, geometry=gpd.GeoSeries(shapes).translate(X, Y), crs=32632)


def places(rows):
    """POIs from rows of category, x, y and perhaps a name."""
    table = pd.DataFrame([dict(enumerate(row)) for row in rows]).rename(columns={0: "category", 3: "name"})
    return layer(shapely.points(table[[1, 2]]), **table.drop(columns=[1, 2]), group=table["category"])


def squares(n):
    return layer([shapely.box(200 * i, 0, 200 * (i + 1), 200) for i in range(n)], zone_id=range(n))


def scattered(category, zone, n):
    return [
        (category, *xy)
        for xy in np.random.default_rng(zone).uniform(10, 190, (n, 2)) + np.array([200 * zone, 0])
    ]


def town(n=4, extra=(), **layers):
    """Homes in each of a row of zones."""
    homes = [row for zone in range(n) for row in scattered("house", zone, 6)]
    return Study(pois=places([*homes, *extra]), zones=squares(n), **layers)


def test_depth_is_the_short_side_of_a_house_a_slab_and_a_shed():
    buildings = layer([shapely.box(0, 0, 10, 10), shapely.box(0, 0, 70, 14), shapely.box(0, 0, 50, 90)])
    np.testing.assert_allclose(depth(buildings), [10, 14, 50])


def test_a_factory_speaks_for_the_ground_that_it_covers():
    works = layer([shapely.box(0, 0, 172, 200)], category=["factory"], name=["Steel works"])
    plain, study = town(), town(areas=works)
    assert plain.functions[0] == "residential"
    assert list(study.functions) == ["industrial", *["residential"] * 3]
    assert study.mapped["share_industrial"][0] == pytest.approx(0.86 * 0.95, abs=0.04)
    assert "Steel works covers 8" in study.reason(0)


def test_the_smaller_of_two_outlines_keeps_its_ground():
    shapes = [shapely.box(0, 0, 800, 200), shapely.box(0, 0, 200, 200)]
    study = town(areas=layer(shapes, category=["housing estate", "school"]))
    assert list(study.functions) == ["public", *["residential"] * 3]
    assert auto.use_shares(study).loc[0].idxmax() == "education"


def test_areas_of_unknown_categories_are_named_and_change_nothing():
    study = town(areas=layer([shapely.box(0, 0, 200, 200)], category=["qzx"]))
    pd.testing.assert_frame_equal(study.prediction.shares, town().prediction.shares)
    assert any("not known" in note and "qzx" in note for note in study.notes)


def test_sheds_are_not_homes_and_unbuilt_ground_is_green():
    houses = [shapely.box(x, y, x + 10, y + 10) for x in range(10, 400, 30) for y in range(10, 190, 30)]
    sheds = [shapely.box(x, 20, x + 80, 180) for x in (410, 510)]
    rows = [("atm", 100, 100), ("atm", 1700, 100), ("bakery", 15, 15), ("school", 2390, 190)]
    buildings = layer([*houses, *sheds, shapely.box(2380, 180, 2400, 200)])
    study = Study(pois=places(rows), zones=squares(12), buildings=buildings)
    assert (study.functions[1], study.functions[8]) == ("residential", "green")
    assert study.prediction.shares["residential"][2] < 0.25
    assert "Buildings cover little of it." in study.reason(8)


def test_a_district_whose_buildings_are_not_mapped_is_not_taken_for_open_land():
    houses = [shapely.box(x, y, x + 10, y + 10) for x in range(10, 400, 30) for y in range(10, 190, 30)]
    streets = layer([shapely.LineString([(0, y), (3000, y)]) for y in (50, 150)], highway=["residential"] * 2)
    pois = places([("bakery", x, 100) for x in range(100, 3000, 400)])
    study = Study(pois=pois, zones=squares(15), roads=streets, buildings=layer(houses))
    assert "green" not in set(study.functions)


def test_emptiness_is_open_land_in_a_complete_crawl_and_not_on_a_thin_map():
    def middle(rows):
        return Study(pois=places(rows), zones=squares(4)).functions[1]

    shops = [row for zone in (0, 3) for row in scattered("convenience store", zone, 60)]
    homes = [row for zone in (0, 3) for row in scattered("apartments", zone, 3)]
    assert middle([*shops, *homes]) == "green"
    assert middle([*shops[::30], *homes[::3]]) == "residential"


def test_completeness_tells_a_directory_from_a_map():
    kinds, xy = (
        pd.Series(["local shop"] * 200 + ["house"]),
        np.repeat([[50, 50], [5050, 50]], [100, 101], axis=0),
    )
    assert vars(poi_completeness(kinds, xy)) == {"directory": 1, "homes": 0.5}
    assert poi_completeness(kinds.mask(kinds.index < 30, "playground"), xy).directory == 0


def test_a_zone_without_pois_has_a_function_and_only_one_without_evidence_has_none():
    zones = layer([*squares(3).translate(-X, -Y), shapely.box(9000, 0, 9200, 200)], zone_id=range(4))
    study = Study(pois=places([*scattered("house", 0, 9), *scattered("house", 2, 9)]), zones=zones)
    assert list(study.functions) == [*["residential"] * 3, "unidentified"]
    assert 0 < study.mapped["confidence"][1] < study.mapped["confidence"][0]
    assert "judged by its surroundings" in study.reason(1)
    for changed in {"min_pois": 3}, {"method": "counts"}:
        assert list(study.variant(**changed).identified) == [True, False, True, False]


def test_junctions_and_bus_stops_are_no_sign_of_industry():
    stops = [(name, x, 100) for name in ("路口", "公交车站") for x in range(900, 3000, 150)]
    built = [*scattered("商铺", 0, 90), *scattered("住宅区", 0, 3), *scattered("公司", 0, 9)]
    study = Study(pois=places([*built, *stops]), zones=squares(15))
    assert set(study.functions[5:]) == {"green"}
    assert set(auto.use_shares(study)[5:].idxmax(axis=1)) == {"open_land"}


def test_gates_and_buildings_trace_a_campus_but_a_branch_and_a_road_do_not():
    corners = [(20, 20, "(北門)"), (180, 20, "东2区宿舍"), (180, 180, "-图书馆"), (20, 180, "3号楼")]
    campus = [("门", x, y, f"江城大學{part}") for x, y, part in corners]
    others = [
        ("餐厅", 300, 100, "麦当劳(江城大学店)"),
        ("道路", 350, 50, "江城大学路"),
        ("门", 7000, 0, "江城大学附楼"),
    ]
    pois = places([*campus, *others])
    sites = trace_sites(pois, read_names(pois))
    assert sites[["name", "kind"]].to_numpy().tolist() == [["江城大学", "campus"]]
    np.testing.assert_allclose(sites.total_bounds - [X, Y, X, Y], [-5, -5, 205, 205])
    study = town(extra=campus)
    assert study.functions[0] == "public"
    assert "江城大学" in study.reason(0)


@pytest.mark.parametrize(
    ("name", "by_category", "kind"),
    [
        ("华兴物流有限公司", "company", "warehouse"),
        ("第二印染厂(西门)", "company", "factory"),
        ("Acme Logistics Co., Ltd", "company", "warehouse"),
        ("丽昌花园2期23座", "office building", "housing estate"),
        ("童装工厂", "shop", None),
        ("明业有限公司", "company", None),
    ],
)
def test_a_name_overrules_only_a_vague_category(name, by_category, kind):
    found = kinds_by_name(read_names(pd.DataFrame({"name": [name]})), pd.Series([by_category]))
    assert found.to_numpy(object, na_value=None)[0] == kind


def test_the_functions_are_sums_of_the_fine_uses():
    study = town(extra=[("hospital", 300, 100), ("airport", 500, 100)])
    uses, shares = auto.use_shares(study), study.prediction.shares
    for function, parts in FUNCTION_USES.items():
        np.testing.assert_allclose(uses[list(parts)].sum(axis=1), shares[function], atol=1e-6)
    assert list(uses[list(FUNCTION_USES["public"])].idxmax(axis=1)[1:3]) == ["health", "transport"]
