import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from urbanzones import InputError
from urbanzones.models.embeddings.glove import GloVe, Objective
from urbanzones.models.embeddings.vectors import nearest


def plain_loss(counts, rows, two_sets):
    """Equations 4 and 5 of the paper."""
    total = 0.0
    for (i, j), x in np.ndenumerate(counts):
        if x > 0:
            a, b = rows[i], rows[j + two_sets * len(counts)]
            total += min(1, (x / 400) ** 0.75) * (a[:-1] @ b[:-1] + a[-1] + b[-1] - np.log(x)) ** 2
    return total


def districts(n, seed=0):
    """Counts of categories of very different frequency, each drawn to those of its own of three kinds."""
    rng = np.random.default_rng(seed)
    size, kind = 60 / np.arange(1, n + 1) ** 0.6, np.arange(n) % 3
    counts = rng.poisson(np.outer(size, size) * np.where(kind == kind[:, None], 1, 0.1))
    return pd.DataFrame(counts + counts.T)


@given(st.integers(0, 10_000), st.booleans(), st.booleans())
def test_loss_is_the_papers_and_its_gradient_passes_a_numerical_check(seed, two_sets, symmetric):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 600, (5, 5)) * (rng.random((5, 5)) < 0.6)
    counts = counts + symmetric * counts.T
    rows = rng.normal(size=(5 + 5 * two_sets, 4))
    loss, gradient = Objective.of(counts, 400, 0.75, two_sets=two_sets)(rows)
    assert loss == pytest.approx(plain_loss(counts, rows, two_sets))
    for nudge, slope in zip(np.eye(rows.size).reshape(-1, *rows.shape) * 1e-6, gradient.flat, strict=True):
        change = plain_loss(counts, rows + nudge, two_sets) - plain_loss(counts, rows - nudge, two_sets)
        assert slope == pytest.approx(change / 2e-6, abs=1e-4)


def test_planted_vectors_are_recovered_up_to_a_rotation():
    rng = np.random.default_rng(0)
    vectors, biases = rng.normal(0, 0.6, (30, 3)), rng.normal(3, 0.5, (30, 1))
    counts = np.exp(vectors @ vectors.T + (biases + biases.T))
    found = GloVe(dimensions=3, tolerance=0).fit(pd.DataFrame(counts)).vectors_.to_numpy()
    apart = [np.linalg.norm(v - v[:, None], axis=2) for v in (found, vectors)]
    np.testing.assert_allclose(*apart, atol=0.01)


@pytest.mark.parametrize("two_sets", [False, True])
def test_categories_of_one_kind_are_nearest_and_fitting_stops_by_itself(two_sets):
    model = GloVe(two_sets=two_sets).fit(districts(60))
    assert all(nearest(model.vectors_, category, 1).index[0] % 3 == category % 3 for category in range(60))
    assert len(model.losses_) < 100
    assert (np.diff(model.losses_) < 0).all()


def test_the_thread_count_changes_nothing():
    results = []
    for threads in (1, 4):
        with threadpool_limits(threads):
            results.append(GloVe().fit(districts(300)).vectors_)
    pd.testing.assert_frame_equal(*results, check_exact=True)


def test_a_category_without_pairs_lies_at_the_centre():
    counts = districts(9)
    counts.loc[4] = counts[4] = 0
    norms = np.linalg.norm(GloVe().fit(counts).vectors_, axis=1)
    assert norms[4] == 0
    assert (np.delete(norms, 4) > 0.1).all()


@pytest.mark.parametrize("counts", [np.zeros((4, 4)), [[6]], [[0, 1], [1, 0]], np.ones((3, 3))])
def test_uninformative_counts_give_vectors_near_zero(counts):
    vectors = GloVe().fit(pd.DataFrame(counts)).vectors_
    assert vectors.shape == (len(counts), 70)
    assert (abs(vectors) < 0.1).all(axis=None)


@pytest.mark.parametrize("counts", [np.ones((2, 3)), [[-1]], [[np.nan]]])
def test_other_tables_are_refused(counts):
    with pytest.raises(InputError, match="square table of counts"):
        GloVe().fit(pd.DataFrame(counts))
