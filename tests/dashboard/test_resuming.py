import os
import shutil

import pytest

from urbanzones import Study
from urbanzones.folders import studies_folder
from urbanzones.io.study_file import read_summary
from urbanzones_dashboard.state import recent_studies
from urbanzones_dashboard.state.recent_studies import Library


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("URBANZONES_HOME", str(tmp_path))


def arrive(served, study_id=None, private=True):
    """Visit a server that has just started."""
    return Library(served, private).on_arrival(study_id)


def saved_work(served, name="harbour", file=None, private=True, **changes):
    opened = arrive(served, private=private)
    study, file = opened.study.variant(**changes), file or opened.file
    study.relabel([1], name)
    file.save(study)
    return file.path


def labels(opened):
    return [mark.label for mark in opened.study.edits.marks]


@pytest.fixture(scope="module")
def other():
    return Study("dataset3")


def test_the_same_data_comes_back_with_its_work_and_tabs_share_the_cache(town, town_study):
    saved_work(town_study, n_clusters=4)
    library = Library(again := Study(town), True)
    opened = library.on_arrival(None)
    assert (labels(opened), opened.study.n_clusters) == (["harbour"], 4)
    assert opened.study.cache is library.on_arrival(None).study.cache
    assert not again.edits.marks


def test_a_study_keeps_its_file_when_its_layers_change(town):
    path = saved_work(Study(pois=town.pois), roads=town.roads)
    for served in (Study(pois=town.pois), Study(pois=town.pois, roads=town.roads)):
        opened = arrive(served)
        assert (opened.file.path, len(opened.study.city.roads)) == (path, len(town.roads))
    assert saved_work(Study(pois=town.pois), "docks", roads=None) == path
    assert Library(Study(), True).on_switch(Study(pois=town.pois)).study.city.roads is None
    assert Library(Study(), True).files() == [path]


def test_a_study_named_by_an_earlier_fingerprint_is_resumed_also_after_a_new_layer(town):
    served = Study(pois=town.pois)
    city = saved_work(served).name.rsplit("-", 2)[0]
    path = next(studies_folder().glob("*.uzs")).rename(studies_folder() / f"{city}-{'0' * 16}.uzs")
    renamed = town.pois.assign(category=town.pois["category"].to_numpy()[::-1])
    assert labels(arrive(Study(pois=renamed))) == []
    assert saved_work(served, "docks", roads=town.roads) == path
    assert labels(arrive(served)) == labels(arrive(served, path.stem)) == ["harbour", "docks"]


def test_the_command_line_wins_over_an_earlier_run_but_not_over_a_later_change(town, town_study):
    path = saved_work(town_study, n_clusters=4, n_topics=9)
    served = Study(town, n_clusters=8)
    assert arrive(served, path.stem).study.n_clusters == 4
    os.utime(path, (0, recent_studies.STARTED - 60))
    for study in (arrive(served).study, arrive(served, path.stem).study):
        assert (study.n_clusters, study.n_topics) == (8, 9)


def test_a_damaged_save_is_reported_and_left_alone(town_study):
    path = saved_work(town_study)
    path.write_bytes(damaged := path.read_bytes()[:2000])
    for asked in (None, path.stem):
        assert "damaged" in arrive(town_study, asked).notice
    assert saved_work(town_study, "docks") != path
    assert path.read_bytes() == damaged
    assert labels(arrive(town_study)) == ["docks"]


def test_an_id_is_never_a_path(town_study, tmp_path):
    outside = shutil.copy(saved_work(town_study), tmp_path / "outside.uzs")
    shutil.rmtree(studies_folder())
    for asked in ("../outside", str(outside), str(outside.with_suffix("")), "*"):
        opened = arrive(town_study, asked)
        assert "not on this server" in opened.notice
        assert labels(opened) == []


def test_a_copy_is_resumed_only_by_its_id(town_study):
    saved_work(town_study)
    file = Library(town_study, True).new_file(town_study, tag=recent_studies.COPY)
    copy = saved_work(town_study, "docks", file)
    assert labels(arrive(town_study)) == ["harbour"]
    assert labels(arrive(town_study, copy.stem)) == ["harbour", "docks"]
    assert "(copy)" in recent_studies.describe(copy)


def test_a_kept_study_opens_under_a_server_of_other_data(town_study, other):
    opened = arrive(other, saved_work(town_study).stem)
    assert labels(opened) == ["harbour"]
    assert opened.study.zone_layer.equals(town_study.zone_layer)


def test_a_study_that_brings_its_own_work_is_not_replaced(town_study):
    path = saved_work(town_study)
    brought = town_study.variant()
    brought.relabel([2], "docks")
    opened = Library(town_study, True).on_switch(brought)
    assert labels(opened) == ["docks"]
    assert opened.file.path != path


def test_a_study_file_is_saved_in_place_unless_it_is_read_only(town, town_file, tmp_path, monkeypatch):
    path = shutil.copy(town_file, tmp_path / "mine.uzs")
    served = Study(path)
    assert saved_work(served, later_pois=town.pois[:2000]) == path
    for opened in (arrive(served), arrive(Study(path))):  # A reload, and a restart.
        assert (labels(opened), len(opened.study.later_layer)) == (["harbour"], 2000)
    monkeypatch.setattr(os, "access", lambda *arguments: False)  # Root may write anywhere.
    assert arrive(served).file.path.parent == studies_folder()


def test_a_study_file_keeps_its_layers_when_the_command_line_replaces_one(town, town_file, tmp_path):
    path = shutil.copy(town_file, tmp_path / "mine.uzs")
    assert saved_work(Study(path, pois=town.pois[:2000])).parent == studies_folder()
    assert path.read_bytes() == town_file.read_bytes()


def test_later_work_on_other_data_is_offered(town_study, other):
    path = saved_work(town_study)
    assert arrive(town_study).offer is None
    assert arrive(other).offer == path
    os.utime(path, (0, recent_studies.STARTED - 60))
    assert arrive(other).offer is None


def test_a_bare_private_server_goes_on_with_the_latest_work(town_study, other):
    path = saved_work(town_study)
    opened = arrive(bare := Study())
    assert (labels(opened), opened.file.path, opened.offer) == (["harbour"], path, None)
    for served in (other, Study(n_clusters=3)):
        assert (labels(opened := arrive(served)), opened.offer) == ([], path)

    path.write_bytes(path.read_bytes()[:2000])
    opened = arrive(bare)
    assert "damaged" in opened.notice
    assert opened.study.cache is bare.cache


def test_a_shared_server_admits_only_to_its_own_studies(town_study, other):
    served = saved_work(other, "served")
    private = saved_work(town_study, "private")
    elsewhere = saved_work(Study("dataset2-share0.6"), "of another team", private=False)
    library = Library(other, False)
    assert library.files() == [served]
    assert (labels(opened := library.on_arrival(None)), opened.offer) == (["served"], None)
    for path in (private, elsewhere):
        assert labels(library.on_arrival(path.stem)) == ["served"]
    library.delete(served)

    uploaded = library.on_switch(town_study)
    assert labels(uploaded) == []
    library.save(uploaded.file, uploaded.study)
    assert Library(other, False).files() == [uploaded.file.path, served]  # After a restart too.
    assert set(Library(other, True).files()) == {served, private, elsewhere, uploaded.file.path}


def test_renaming_keeps_the_work_and_the_order(town_study, other):
    older, newer = saved_work(town_study), saved_work(other)
    library = Library(other, True)
    library.rename(older, "港口 draft")
    assert (read_summary(older).title, library.files()) == ("港口 draft", [newer, older])
    assert labels(arrive(town_study)) == ["harbour"]
