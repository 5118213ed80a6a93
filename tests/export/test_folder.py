import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

from urbanzones import Study
from urbanzones.errors import InputError
from urbanzones.export.bundle import json_bytes
from urbanzones.export.folder import OutputFolder
from urbanzones.export.layers import layer_to_bytes
from urbanzones.export.tables.spreadsheets import table_to_bytes

MANIFEST = "urbanzones-run-manifest.json"
NAMES = ["a.csv", "b.csv", "tables/c.csv"]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def write(folder, content, names=NAMES, inputs=()):
    OutputFolder(folder, "run", names, NAMES, inputs).write((name, content) for name in names)


def results(folder):
    return {name: content for name, content in contents(folder).items() if name != MANIFEST}


@pytest.fixture
def study(town):
    return Study(town, method="counts")


@pytest.fixture
def released(study, tmp_path):
    """The zones' files as `run --everything` of release 0.1.0 wrote them, with no manifest."""
    zones = study.result.filter(
        regex="^(zone_id|function|cluster|confidence|share_.*|mix|pois|origin|geometry)$"
    )
    for format in ("gpkg", "geojson", "parquet"):
        (tmp_path / f"zones.{format}").write_bytes(layer_to_bytes(zones, format, study.colours))
    for format in ("csv", "xlsx", "tex"):
        table = pd.DataFrame(zones).drop(columns="geometry")
        (tmp_path / f"zones.{format}").write_bytes(table_to_bytes(table, format))
    (tmp_path / "metrics.json").write_bytes(json_bytes(study.metrics))
    return tmp_path


def test_a_rerun_replaces_and_removes_our_files_but_keeps_an_edited_one(tmp_path, caplog):
    write(tmp_path, b"old")
    (tmp_path / "b.csv").write_bytes(b"edited")
    write(tmp_path, b"new", ["a.csv"])
    assert results(tmp_path) == {"a.csv": b"new", "b.csv": b"edited"}
    assert "b.csv" in caplog.text


def test_everything_and_then_a_plain_run_leave_one_set(study, tmp_path):
    study.variant(iterations=10, dimensions=4).export(tmp_path / "out", tables_only=True, everything=True)
    for folder in ("out", "fresh"):
        study.variant(zone_kind="square").export(tmp_path / folder, tables_only=True)
    assert contents(tmp_path / "out").keys() == contents(tmp_path / "fresh").keys() | {"study.uzs"}
    assert contents(tmp_path / "out")["zones.csv"] == contents(tmp_path / "fresh")["zones.csv"]


def test_an_edited_result_is_refused(tmp_path):
    write(tmp_path, b"old")
    (tmp_path / "b.csv").write_bytes(b"Old")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"b\.csv was changed.*--out"):
        write(tmp_path, b"new")
    assert contents(tmp_path) == before


def test_a_file_that_is_saved_during_the_work_is_kept(tmp_path):
    output = OutputFolder(tmp_path, "run", NAMES)
    (tmp_path / "b.csv").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"b\.csv is your own"):
        output.write((name, b"new") for name in NAMES)
    assert contents(tmp_path) == {"b.csv": b"mine"}


def test_opening_a_geopackage_is_no_edit_but_saving_to_its_log_is(study, tmp_path):
    study.export(tmp_path, tables_only=True)
    with closing(sqlite3.connect(tmp_path / "zones.gpkg")) as database:
        database.execute("pragma journal_mode = wal")  # As QGIS does.
    study.export(tmp_path, tables_only=True)
    with closing(sqlite3.connect(tmp_path / "zones.gpkg")) as database:
        database.executescript("pragma journal_mode = wal; update layer_styles set owner = 'me'")
        with pytest.raises(InputError, match=r"zones\.gpkg was changed"):
            study.export(tmp_path, tables_only=True)


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("given", ["inputs", "inputs/linked.csv"])
def test_an_input_is_known_under_another_name(link, given, tmp_path):
    write(tmp_path / "out", b"old")
    (tmp_path / "inputs").mkdir()
    link(tmp_path / "out/a.csv", tmp_path / "inputs/linked.csv")
    with pytest.raises(InputError, match=r"a\.csv is an input"):
        write(tmp_path / "out", b"new", inputs=[tmp_path / given])
    write(tmp_path / "out", b"new", ["b.csv"], inputs=[tmp_path / given])
    assert results(tmp_path / "out") == {"a.csv": b"old", "b.csv": b"new"}


def test_the_folder_of_the_zones_is_refused(study, tmp_path):
    study.zone_layer.to_file(tmp_path / "parcels.gpkg")
    with pytest.raises(InputError, match="is an input"):
        study.variant(zones=tmp_path).export(tmp_path)
    assert list(contents(tmp_path)) == ["parcels.gpkg"]


def test_a_manifest_leads_to_no_other_file(tmp_path):
    write(out := tmp_path / "out", b"old")
    (out / "tables").rename(tmp_path / "moved")
    (out / "tables").symlink_to(tmp_path / "moved")
    (out / "b.csv").rename(tmp_path / "b.csv")
    (out / "b.csv").symlink_to(tmp_path / "b.csv")
    (out / "notes.csv").write_bytes(b"old")
    listed = json.loads((out / MANIFEST).read_bytes())["sha256"]
    listed |= dict.fromkeys(["../b.csv", str(tmp_path / "b.csv"), "notes.csv"], listed["a.csv"])
    (out / MANIFEST).write_text(json.dumps({"sha256": listed}))
    for name in NAMES[1:]:
        with pytest.raises(InputError, match="--out"):
            write(out, b"new", [name])
    write(out, b"new", ["a.csv"])
    assert {contents(tmp_path)[name] for name in ("b.csv", "moved/c.csv", "out/notes.csv")} == {b"old"}


@pytest.mark.parametrize("text", ["", "[]", '{"sha256": 1}', '{"sha256": {"a.csv": 1}}', "[" * 5000], ids=len)
def test_a_damaged_or_linked_manifest_counts_as_none(text, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / MANIFEST).write_text(text)
    write(out, b"new", ["a.csv"])
    (out / MANIFEST).rename(tmp_path / "elsewhere")
    (out / MANIFEST).symlink_to(tmp_path / "elsewhere")
    before = (tmp_path / "elsewhere").read_bytes()
    write(out, b"new", ["b.csv"])
    assert (tmp_path / "elsewhere").read_bytes() == before
    assert results(out) == {"a.csv": b"new", "b.csv": b"new"}


@pytest.mark.parametrize("moves", range(10))
@pytest.mark.parametrize("listed", [True, False])
def test_a_run_that_stops_between_two_files_can_be_repeated(released, listed, moves, monkeypatch):
    def rerun(content):
        names = ["metrics.json", "zones.csv", "zones.gpkg"]
        others = ["zones.xlsx", "zones.tex"]
        OutputFolder(released, "run", names, others).write((name, content * 200) for name in names)
        return {(released / name).read_bytes() for name in names}

    def replace(source, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        move(source, target)

    if listed:
        rerun(b"1")
    left, move = iter(range(moves)), Path.replace
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        rerun(b"2")
    assert rerun(b"3") == {b"3" * 200}


def test_the_results_of_the_first_release_are_moved_aside_and_the_users_files_stay(study, released, caplog):
    study.zone_layer.to_parquet(released / "zones.parquet")
    (released / "figures").mkdir()
    (released / "figures/map-mix.png").write_bytes(b"mine")
    earlier = contents(released)
    mine = {name: earlier.pop(name) for name in ("zones.parquet", "figures/map-mix.png")}
    for _ in range(2):
        study.variant(zone_kind="square").export(released, tables_only=True)
    assert contents(released / "earlier-run") == earlier
    assert mine.items() < contents(released).items()
    assert {path.suffix for path in released.glob("zones.*")} == {".csv", ".gpkg", ".parquet"}
    assert caplog.text.count("earlier-run") == 1


@pytest.mark.parametrize("edit", ["column", "function", "layer", "replaced"])
def test_zones_that_were_edited_in_a_folder_of_the_first_release_are_refused(study, released, edit):
    path = released / "zones.gpkg"
    zones = gpd.read_file(path, layer="zones")
    if edit == "replaced":
        path.write_text("mine")
    else:
        changes = {"column": {"truth": "green"}, "function": {"function": "green"}, "layer": {}}[edit]
        zones.assign(**changes).to_file(path, layer="mine" if edit == "layer" else "zones")
    before = contents(released)
    with pytest.raises(InputError, match=r"zones\.gpkg is your own or was edited"):
        study.export(released)
    assert contents(released) == before
