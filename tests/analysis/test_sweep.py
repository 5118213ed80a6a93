from dataclasses import replace

import pandas as pd
import pytest

from urbanzones import Study
from urbanzones.analysis import tasks
from urbanzones.analysis.sweep import sweep, sweep_of
from urbanzones.errors import Cancelled, InputError

KS = {"n_clusters": [2, 3, 4]}


@pytest.fixture(scope="module")
def study(town):
    return Study(town, method="counts", iterations=30, n_topics=5, dimensions=8)


@pytest.fixture
def ran(monkeypatch):
    """The tasks that are computed, as against read back."""
    seen, run = [], tasks.run_task
    monkeypatch.setattr(tasks, "run_task", lambda study, task: seen.append(task) or run(study, task))
    return seen


def test_each_parameter_is_swept_for_a_method_that_it_moves(study):
    ranges = {
        "distance_threshold": [50, 900],
        "network_distance": [40, 300],
        "n_clusters": [2, 6.0],
        "n_topics": [3, 9],
    }
    table = sweep(study, ranges)
    assert table["method"].tolist()[::2] == ["spatial-lda", "road-glove", "counts", "spatial-lda"]
    assert table["task"].tolist()[::2] == ["classify", "classify", "cluster", "classify"]
    assert (table.groupby("parameter")["silhouette"].nunique() == 2).all()
    alone = study.variant(method="spatial-lda", n_topics=9, train_on="reference").evaluation.scores
    assert table["kappa"].iloc[-1] == alone.overall.loc["kappa", "value"]


def test_a_rerun_resumes_after_an_interruption_and_a_damaged_file(study, tmp_path, ran, monkeypatch):
    run = tasks.run_task

    def interrupted(study, task):
        if task.value == 4:
            raise Cancelled
        return run(study, task)

    with monkeypatch.context() as patch, pytest.raises(Cancelled):
        patch.setattr(tasks, "run_task", interrupted)
        sweep(study, KS, folder=tmp_path)
    _, damaged = tmp_path.iterdir()
    damaged.write_text('{"kappa"')
    ran.clear()
    resumed = sweep(study.variant(source=replace(study.city)), KS, folder=tmp_path)
    assert len(ran) == 2
    pd.testing.assert_frame_equal(resumed, sweep(study, KS), check_exact=True)


@pytest.mark.parametrize("change", ["parameter", "pois", "reference", "seed", "method"])
def test_saved_tasks_are_not_reused_for_other_inputs(study, town, tmp_path, ran, change):
    changes = {
        "parameter": {"min_pois": 5},
        "pois": {"source": replace(town, pois=town.pois[:-1])},
        "reference": {"source": replace(town, reference=town.reference[:-1])},
        "seed": {"seed": 1},
        "method": {"method": "road-glove"},
    }
    for variant in (study, study, study.variant(**changes[change])):
        sweep(variant, {"n_clusters": [3]}, folder=tmp_path)
    assert len(ran) == 2


def test_one_bad_city_does_not_stop_the_rest(study, tmp_path):
    (broken := tmp_path / "broken.osm.pbf").write_bytes(b"half a download")
    table = sweep([broken, study, study], KS, seeds=[0, 1])
    assert "broken.osm.pbf" in table["note"][0]
    assert table["kappa"].notna().tolist() == [False] + [True] * 12
    assert table["city"].nunique() == 3
    with pytest.raises(InputError, match="broken"):
        sweep(broken, KS)


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [
        ({"n_clusters": [2.5]}, "n-clusters takes a whole number"),
        ({"n_topics": [0]}, "n-topics takes"),
        ({"n_topics": []}, "no values"),
        ({"window": [3]}, "cannot be swept"),
    ],
)
def test_bad_ranges_are_refused_before_any_work(study, ran, ranges, cause):
    with pytest.raises(InputError, match=cause):
        sweep(study, KS | ranges)
    assert not ran


@pytest.mark.parametrize(
    ("method", "train_on", "task"),
    [
        ("auto", "labels", "name zones"),
        ("spatial-lda", "labels", "cluster"),
        ("auto", "reference", "classify"),
    ],
)
def test_the_sweep_of_a_map_has_the_kappa_that_the_map_shows(study, method, train_on, task):
    shown = study.variant(method=method, train_on=train_on, distance_threshold=250)
    row = sweep_of(shown, "distance_threshold").set_index("value").loc[250]
    assert row["kappa"] == shown.evaluation.scores.overall.loc["kappa", "value"]
    assert (row["method"], row["task"]) == (method, task)
    assert row["trained_on"] == ("reference" if shown.trained else "nothing")


def test_a_map_is_not_swept_over_a_parameter_that_it_ignores(study):
    with pytest.raises(InputError, match="does not depend on --n-topics"):
        sweep_of(study, "n_topics")
