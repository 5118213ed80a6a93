import os
import shutil

import pytest

from urbanzones import Study
from urbanzones.folders import studies_folder
from urbanzones_dashboard.state import recent_studies


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("URBANZONES_HOME", str(tmp_path))


def saved_work(shared, name="harbour", file=None, **parameters):
    opened = recent_studies.on_arrival(shared, None)
    study, file = opened.study.variant(**parameters), file or opened.file
    study.relabel([1], name)
    file.save(study)
    return file.path


def labels(opened):
    return [mark.label for mark in opened.study.edits.marks]


def test_the_same_data_comes_back_with_its_work_and_shares_the_cache(town, town_study):
    saved_work(town_study, n_clusters=4)
    again = Study(town)
    opened = recent_studies.on_arrival(again, None)
    assert (labels(opened), opened.study.n_clusters) == (["harbour"], 4)
    assert opened.study.cache is again.cache
    assert not again.edits.marks


def test_the_command_line_wins_over_an_earlier_run_but_not_over_a_later_change(town, town_study):
    path = saved_work(town_study, n_clusters=4, n_topics=9)
    shared = Study(town, n_clusters=8)
    assert recent_studies.on_arrival(shared, path.stem).study.n_clusters == 4
    os.utime(path, (0, recent_studies.STARTED - 60))
    study = recent_studies.on_arrival(shared, None).study
    assert (study.n_clusters, study.n_topics) == (8, 9)


def test_a_damaged_save_is_reported_and_left_alone(town_study):
    path = saved_work(town_study)
    path.write_bytes(damaged := path.read_bytes()[:2000])
    for asked in (None, path.stem):
        assert "damaged" in recent_studies.on_arrival(town_study, asked).notice
    assert saved_work(town_study, "docks") != path
    assert path.read_bytes() == damaged
    assert labels(recent_studies.on_arrival(town_study, None)) == ["docks"]


def test_an_id_is_never_a_path(town_study, town_file, tmp_path):
    outside = shutil.copy(saved_work(town_study), tmp_path / "outside.uzs")
    shutil.rmtree(studies_folder())
    for asked in ("../outside", str(outside), str(outside.with_suffix("")), "*"):
        opened = recent_studies.on_arrival(town_study, asked)
        assert "not on this machine" in opened.notice
        assert labels(opened) == []


def test_a_copy_is_resumed_only_by_its_id(town_study):
    saved_work(town_study)
    copy = saved_work(town_study, "docks", recent_studies.new_file(town_study, recent_studies.COPY))
    assert labels(recent_studies.on_arrival(town_study, None)) == ["harbour"]
    assert labels(recent_studies.on_arrival(town_study, copy.stem)) == ["harbour", "docks"]
    assert "(copy)" in recent_studies.describe(copy)


def test_a_kept_study_opens_under_a_server_of_other_data(town_study):
    path = saved_work(town_study)
    opened = recent_studies.on_arrival(Study("dataset3"), path.stem)
    assert labels(opened) == ["harbour"]
    assert opened.study.zone_layer.equals(town_study.zone_layer)


def test_a_study_that_brings_its_own_work_is_not_replaced(town_study):
    path = saved_work(town_study)
    brought = town_study.variant()
    brought.relabel([2], "docks")
    opened = recent_studies.on_switch(brought)
    assert labels(opened) == ["docks"]
    assert opened.file.path != path


def test_a_study_file_is_saved_in_place_unless_it_is_read_only(town_file, tmp_path, monkeypatch):
    path = shutil.copy(town_file, tmp_path / "mine.uzs")
    shared = Study(path)
    assert saved_work(shared) == path
    assert labels(recent_studies.on_arrival(shared, None)) == ["harbour"]
    monkeypatch.setattr(os, "access", lambda *arguments: False)  # Root may write anywhere.
    assert recent_studies.on_arrival(shared, None).file.path.parent == studies_folder()


def test_a_study_file_keeps_its_layers_when_the_command_line_replaces_one(town, town_file, tmp_path):
    path = shutil.copy(town_file, tmp_path / "mine.uzs")
    assert saved_work(Study(path, pois=town.pois[:2000])).parent == studies_folder()
    assert path.read_bytes() == town_file.read_bytes()


def test_later_work_on_other_data_is_offered(town_study):
    path = saved_work(town_study)
    assert recent_studies.on_arrival(town_study, None).offer is None
    assert recent_studies.on_arrival(other := Study("dataset3"), None).offer == path
    os.utime(path, (0, recent_studies.STARTED - 60))
    assert recent_studies.on_arrival(other, None).offer is None


def test_a_bare_private_server_goes_on_with_the_latest_work(town_study):
    path = saved_work(town_study)
    opened = recent_studies.on_arrival(bare := Study(), None, private=True)
    assert (labels(opened), opened.file.path, opened.offer) == (["harbour"], path, None)
    for shared, private in ((bare, False), (Study("dataset3"), True), (Study(n_clusters=3), True)):
        opened = recent_studies.on_arrival(shared, None, private=private)
        assert (labels(opened), opened.offer) == ([], path)

    path.write_bytes(path.read_bytes()[:2000])
    opened = recent_studies.on_arrival(bare, None, private=True)
    assert "damaged" in opened.notice
    assert opened.study.cache is bare.cache
