import pandas as pd
import pytest

from urbanzones.analysis import experiments
from urbanzones.analysis.experiments import LDA, SPATIAL, run_experiments
from urbanzones.export.figures.paper_figures import write_experiments
from urbanzones.simulation import datasets


@pytest.fixture(scope="module")
def results():
    """The datasets that the paper draws topics for, with one chain each."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets, "CLUSTERED_SHARES", (0.5,))
        patch.setattr(datasets, "TOPIC_SHARES", (0.6,))
        patch.setattr(experiments, "CHAINS", 1)
        return run_experiments(seed=0)


@pytest.mark.parametrize(("dataset", "least"), [(1, 0.99), (2, 0.98)])
def test_spatial_lda_tells_apart_what_lda_cannot(results, dataset, least):
    row = results.summary.set_index("dataset").loc[dataset]
    assert row[SPATIAL] >= least
    assert row[LDA] == pytest.approx(0.5, abs=0.12)  # three standard errors for 160 zones


def test_only_spatial_lda_ignores_how_many_pois_a_patch_has(results):
    rows = results.summary.query("dataset == 3")
    assert list(rows[SPATIAL]) == pytest.approx([0.5] * 5, abs=0.05)
    assert list(rows[LDA]) == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5], abs=0.06)


def test_figures_7_to_14_are_written_with_their_tables(results, tmp_path):
    write_experiments(results, tmp_path)
    assert sorted(p.stem for p in tmp_path.glob("*.png")) == [f"figure-{n:02}" for n in range(7, 15)]
    assert list(pd.read_csv(tmp_path / "summary.csv")[LDA]) == pytest.approx(
        list(results.summary[LDA]), abs=1e-3
    )
    words = pd.read_csv(tmp_path / "topic_words.csv").groupby(["dataset", "method", "topic"])["probability"]
    assert list(words.sum()) == pytest.approx([1] * 30, abs=1e-3)
