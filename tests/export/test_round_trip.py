"""An exported layer that was edited in a GIS comes back as labels."""

import sqlite3
from contextlib import closing

import pytest

from urbanzones import Study
from urbanzones.errors import InputError
from urbanzones.export.bundle import layer_bytes


@pytest.fixture
def study(full):
    return full.variant(zones=full.zone_layer.assign(区县="雁塔区"), later_pois=None)


def exported(study, path, edits=()):
    """Write zones.gpkg, and change the function of some zone rows in place, as QGIS does."""
    path.write_bytes(layer_bytes(study))
    with closing(sqlite3.connect(path)) as database, database:
        for (trigger,) in database.execute(
            "select name from sqlite_master where type = 'trigger'"
        ).fetchall():
            database.execute(f"drop trigger {trigger}")  # They call functions that only a GIS has.
        for row, function in edits:
            database.execute("update zones set function = ? where fid = ?", (function, int(row) + 1))
    return path


def test_only_edited_rows_and_earlier_labels_train(study, town, tmp_path):
    first, second, third, fourth, same = study.mapped.query("function == 'residential'").index[:5]
    study.relabel([study.zone_layer["zone_id"][first]], "public")
    study.relabel([study.zone_layer["zone_id"][second]], "residential", teach=True)
    study.name_cluster(0, "Old town")
    edits = [(third, "Harbour"), (fourth, "green"), (same, f" {study.mapped['function'][same].upper()}")]
    again = Study(town, labels=exported(study, tmp_path / "zones.gpkg", edits), n_topics=6, iterations=40)
    expected = {first: "public", second: "residential", third: "Harbour", fourth: "green"}
    assert again.training_labels.dropna().to_dict() == expected
    assert (
        f"zones.gpkg: the labels are the zones whose function you edited or labelled: 4 of {study.n_zones}."
        in again.notes
    )


def test_an_unedited_layer_gives_labels_only_on_request(full, town, tmp_path):
    path = exported(full, tmp_path / "zones.gpkg")
    with pytest.raises(InputError, match=r"only a model's own results.*--column label=function"):
        _ = Study(town, labels=path).given_labels
    labels = Study(town, labels=path, columns={"label": "function"}).given_labels
    assert labels.fillna("unidentified").tolist() == full.mapped["function"].tolist()


def test_an_exported_layer_as_zones_keeps_its_ids_and_doubles_no_column(study, town, tmp_path):
    again = study.variant(zones=exported(study, tmp_path / "zones.gpkg"))
    assert again.result["zone_id"].tolist() == study.result["zone_id"].tolist()
    assert list(again.result) == list(study.result)
    assert [name for name in again.result if "区县" in name] == ["区县"]


@pytest.mark.parametrize("method", ["auto", "counts"])
def test_two_zones_edited_to_new_classes_leave_the_rest_of_the_map_its_functions(full, tmp_path, method):
    first, second = full.mapped.query("function == 'residential'").index[:2]
    path = exported(full, tmp_path / "zones.gpkg", [(first, "Harbour"), (second, "Campus")])
    again = Study(full.variant(method=method, labels=path).save(tmp_path / "again"))
    assert again.mapped["function"][[first, second]].tolist() == ["Harbour", "Campus"]
    assert again.mapped["function"].isin(["Harbour", "Campus"]).mean() < 0.2
