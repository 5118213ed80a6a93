"""A study is its inputs as given: layers can be added in any order, replaced, removed and undone."""

import zipfile
from io import BytesIO
from itertools import permutations
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from tests.io.osm.test_extract import write_extract
from tests.io.samples import assert_same, points, shifted, street_town
from urbanzones import InputError, Study
from urbanzones.messages import Setting

TABLE, ROADS = street_town(n=600)
POIS = points(TABLE)
WEST, WHOLE = shapely.box(108.92, 34.24, 108.95, 34.3), shapely.box(108.9, 34.2, 109, 34.35)
STRIPS = [shapely.box(108.92 + n / 100, 34.24, 108.93 + n / 100, 34.3) for n in range(6)]
ZONES = gpd.GeoDataFrame({"zone_id": range(1, 7)}, geometry=STRIPS, crs=4326)
RENUMBERED = ZONES.assign(zone_id=range(6, 0, -1))
LABELS = pd.DataFrame({"zone_id": [1, 2], "label": ["green", "public"]})
IN_THE_WEST, IN_THE_EAST = ["green", "public", "", "", "", ""], ["", "", "", "", "public", "green"]


def new(**values):
    return Study(**{"method": "counts", "n_clusters": 2, "cell_size": 1000} | values)


def labels_of(study):
    return study.given_labels.fillna("").tolist()


@pytest.fixture(params=[False, True], ids=["live", "reopened"])
def again(request, tmp_path):
    """The study itself, or the study after it was saved and opened."""
    return lambda study: Study(study.save(tmp_path / "again.uzs")) if request.param else study


def test_layers_in_any_order_give_what_they_give_together():
    given = {"roads": ROADS, "zones": ZONES, "boundary": WHOLE, "labels": LABELS}
    first = new(pois=POIS)
    read = {role: first.read_layer(role, source) for role, source in given.items()}
    together = new(pois=POIS, **given).mapped
    for order in permutations(read):
        study = first.variant()
        for role in order:
            setattr(study, role, read[role])
        pd.testing.assert_frame_equal(study.mapped, together)


def test_a_layer_as_read_needs_no_file_and_keeps_no_other_column(tmp_path):
    TABLE.assign(phone="13800001111").to_csv(path := tmp_path / "shops.csv")
    study = new(datum="wgs84")
    study.pois = study.read_layer("pois", path)
    path.unlink()
    assert (len(study.city.pois), study.layer_names, study.city.name) == (600, {"pois": "shops.csv"}, "Shops")
    with zipfile.ZipFile(study.save(tmp_path / "a.uzs")) as archive:
        tables = [pd.read_parquet(BytesIO(archive.read(n))) for n in archive.namelist() if "parquet" in n]
    assert not any("phone" in table for table in tables)


def test_roads_that_come_later_settle_the_datum_and_the_user_can_revise_it(tmp_path, again):
    shifted(TABLE, "bd09").to_csv(path := tmp_path / "pois.csv")
    study = new()
    study.pois = study.read_layer("pois", path)
    study = again(study)
    assert_same(study.city.pois, shifted(TABLE, "bd09"))
    assert_same(again(study.variant(datum="bd09")).city.pois, TABLE)
    study.roads = ROADS.assign(highway="primary")
    assert_same(study.city.pois, TABLE)
    assert_same(again(study).variant(datum="wgs84").city.pois, shifted(TABLE, "bd09"))


def test_a_larger_boundary_or_none_brings_the_pois_back(again):
    study = again(new(pois=POIS, roads=ROADS, boundary=WEST))
    assert len(study.city.pois) == (TABLE["lon"] < 108.95).sum()
    assert len(study.variant(boundary=WHOLE).city.pois) == len(study.variant(boundary=None).city.pois) == 600


def test_an_extract_is_cropped_afresh(tmp_path, again):
    path, corner = write_extract(tmp_path / "town.osm.pbf"), shapely.box(108.9, 34.2, 108.905, 34.21)
    whole = Study(path).city
    study = new(boundary=corner, zone_kind="square")
    study.source = study.read_layer("source", path)
    path.unlink()
    study = again(study)
    assert len(study.city.pois) == 2
    study.boundary = None
    assert study.city.pois.equals(whole.pois) and study.city.roads.equals(whole.roads)


def test_a_large_file_that_was_read_in_part_says_when_the_area_outgrows_it(tmp_path, again):
    far = TABLE.sample(100_001, replace=True, random_state=0).assign(lon=110.0)
    pd.concat([TABLE, far]).to_parquet(path := tmp_path / "country.parquet")
    study = new(boundary=WEST, datum="wgs84")
    study.pois = study.read_layer("pois", path)
    study = again(study)

    def warnings(study):
        return [note.about for note in study.city.notes if note.severity == "warning"]

    assert warnings(study) == []
    assert warnings(study.variant(boundary=shapely.box(108.9, 34.2, 110.1, 34.35))) == [(Setting("pois"),)]


def test_undo_is_a_look_up(tmp_path, again):
    ROADS.to_parquet(path := tmp_path / "roads.parquet")
    study = again(new(pois=POIS, roads=path))
    before, roads = study.mapped, study.roads
    study.roads = None
    assert study.city.roads is None
    study.roads = roads
    assert study.mapped is before


def test_a_file_that_has_changed_is_read_again(tmp_path):
    LABELS.to_csv(path := tmp_path / "labels.csv")
    study = new(pois=POIS, zones=ZONES, labels=path)
    assert labels_of(study) == IN_THE_WEST
    LABELS[:1].to_csv(path)
    study.labels = path
    assert study.given_labels.count() == 1


def test_activity_can_be_read_before_its_city(again):
    hours = {f"H{hour}": float(hour) for hour in range(24)}
    study = new(pois=points(street_town(24.9, 60.1)[0]))
    activity = study.read_layer("activity", shifted(TABLE, "gcj02")[["lon", "lat"]].assign(**hours))
    study = again(study.variant(pois=POIS, roads=ROADS.assign(highway="primary"), activity=activity))
    found = study.activity_layer.places.to_crs(4326).get_coordinates()
    np.testing.assert_allclose(found, TABLE[["lon", "lat"]], atol=1e-5, rtol=0)


def test_assigning_a_study_file_opens_it(tmp_path):
    first = new(pois=POIS, zones=ZONES, datum="wgs84", title="Mine")
    first.relabel([3], "green")
    study = Study(pois=POIS[:50], roads=ROADS, n_clusters=9)
    study.source = path = first.save(tmp_path / "a.uzs")
    for opened in (study, Study(n_topics=3).variant(source=path), Study(path)):
        assert (opened.saved.path, opened.datum, opened.roads, opened.n_topics) == (path, "wgs84", None, 20)
        assert (opened.display_name, set(opened.layer_names)) == ("Mine", {"pois", "zones"})
        pd.testing.assert_frame_equal(opened.mapped, first.mapped)


def test_a_title_renames_the_study_and_computes_nothing_again():
    study = new(pois=POIS, zones=ZONES)
    before, name = study.mapped, study.display_name
    study.title = "西安"
    assert (name, study.metrics["city"]) == ("Study area", "西安")
    assert study.mapped is before


def test_labels_that_come_before_their_zones_land_on_them(again):
    study = again(new(pois=POIS, labels=LABELS))
    before = study.given_labels
    study.zones = ZONES
    assert labels_of(study) == IN_THE_WEST
    study.zones = None
    assert study.given_labels is before
    study.zones = RENUMBERED
    assert labels_of(study) == IN_THE_EAST


def test_matched_ids_are_counted_even_where_none_matches():
    study = new(pois=POIS, labels=LABELS.assign(zone_id=["a", "x"]))
    assert (study.matched_ids("labels"), study.matched_ids("reference")) == ((0, 2), None)
    study.zones = ZONES.assign(zone_id=list("abcdef"))
    assert study.matched_ids("labels") == (1, 2)


def test_labels_wait_for_the_first_zones_that_they_match(again):
    study = again(new(pois=POIS, labels=LABELS, zones=ZONES.assign(zone_id=list("abcdef"))))
    for study.zones in (ZONES, RENUMBERED):
        assert labels_of(study) == IN_THE_WEST


@pytest.mark.parametrize("labels_first", [False, True])
def test_labels_stay_on_their_ground_when_their_zones_are_renumbered(again, labels_first):
    study = new(pois=POIS, labels=LABELS, zones=None if labels_first else ZONES)
    study = again(study.variant(zones=ZONES) if labels_first else study)
    study.zones = study.read_layer("zones", RENUMBERED)
    assert labels_of(study) == IN_THE_WEST
    study = again(study)
    for role in ("labels", "zones") if study.saved else ("zones",):
        earlier = getattr(study, role)
        setattr(study, role, None)
        setattr(study, role, earlier)
        assert labels_of(study) == IN_THE_WEST


@pytest.mark.parametrize("order", [("zones", "labels"), ("labels", "zones")])
def test_labels_and_zones_that_are_given_together_are_bound_to_each_other(order):
    study = new(pois=POIS, zones=ZONES, labels=LABELS)
    both = {role: {"zones": RENUMBERED, "labels": LABELS}[role] for role in order}
    assert labels_of(study.variant(**both)) == IN_THE_EAST
    study.param.update(**both)
    assert labels_of(study) == IN_THE_EAST


def test_activity_by_id_stays_on_its_ground(again):
    table = pd.DataFrame({"zone_id": [1]} | {f"H{hour}": 5.0 for hour in range(24)})
    study = again(new(pois=POIS, zones=ZONES, activity=table)).variant(zones=RENUMBERED)
    for hours in study.zone_activity.values():
        assert np.nan_to_num(hours[:, 0]) == pytest.approx([5, 0, 0, 0, 0, 0])


def test_labels_of_generated_zones_stay_on_their_ground_under_a_boundary(again):
    study = new(pois=POIS, labels=pd.DataFrame({"zone_id": [10], "label": ["green"]}))
    ground = study.zone_layer.geometry[9]
    study = again(again(study).variant(boundary=shapely.box(108.92, 34.24, 108.98, 34.295), cell_size=250))
    labelled = study.zone_layer[study.given_labels.notna()]
    assert len(labelled) and labelled.intersects(ground).all()


def test_a_study_files_labels_never_attach_to_another_city(tmp_path):
    path = new(pois=POIS, zones=ZONES, labels=LABELS).save(tmp_path / "a.uzs")
    elsewhere = {"pois": POIS.translate(1, 1), "zones": ZONES.translate(1, 1)}
    study = Study(
        path, pois=POIS.set_geometry(elsewhere["pois"]), zones=ZONES.set_geometry(elsewhere["zones"])
    )
    with pytest.raises(InputError, match="labels none of the zones"):
        _ = study.mapped
    study.labels = None
    assert len(study.mapped) == 6


def test_zones_beside_a_grid_are_used_or_the_study_says_why_not(tmp_path):
    grid = new(pois=POIS, zone_kind="square")
    assert Study(grid.save(tmp_path / "a.uzs"), zones=ZONES).n_zones == 6
    [note] = [note for note in grid.variant(zones=ZONES).messages if "not used" in str(note)]
    assert note.severity == "warning" and Setting("zone_kind", "auto") in note.about


def test_a_snapshot_of_another_place_blocks_neither_saving_nor_the_export(again, tmp_path, caplog):
    study = again(new(pois=POIS, zones=ZONES, later_pois=points(street_town(24.9, 60.1)[0])))
    assert len(study.result) == 6 and study.metrics["pois"] == 600
    with pytest.raises(InputError, match="do not overlap"):
        _ = study.later_layer
    study.export(tmp_path / "out", tables_only=True)
    assert (tmp_path / "out" / "zones.csv").exists() and "do not overlap" in caplog.text


def test_the_columns_of_a_zones_layer_come_through_once():
    columns = new(pois=POIS, zones=ZONES.assign(区县="碑林")).result.columns
    assert [name for name in columns if "区县" in name] == ["区县"]


def test_real_pois_beside_a_simulated_study_file_take_none_of_its_layers():
    study = Study(Path(__file__).with_name("version-1.uzs"), pois=POIS)
    assert (study.city.simulated, study.city.roads, study.label_layer) == (False, None, None)
