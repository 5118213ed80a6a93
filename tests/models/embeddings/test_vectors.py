import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from urbanzones import InputError
from urbanzones.errors import Cancelled
from urbanzones.models.counts import zone_counts
from urbanzones.models.embeddings.vectors import nearest, project, zone_means
from urbanzones.progress import Monitor

VECTORS = pd.DataFrame([[0, 2], [4, 0], [3, 4], [0, 0]], index=["park", "bar", "cafe", "lone"], dtype=float)


def test_a_zone_is_the_mean_of_its_pois():
    categories = pd.Series(["bar", "bar", "park", "cafe", "cafe", "new"], dtype="category")
    zone_of = np.array([0, 0, 0, 2, -1, 2])
    assert zone_counts(categories, zone_of, 3).toarray().tolist() == [[2, 0, 0, 1], [0] * 4, [0, 1, 1, 0]]
    np.testing.assert_allclose(zone_means(VECTORS, categories, zone_of, 3), [[8 / 3, 2 / 3], [0, 0], [3, 4]])


def test_nearest_categories_go_by_cosine():
    assert nearest(VECTORS, "cafe", 5).to_dict() == pytest.approx({"park": 0.8, "bar": 0.6})
    assert nearest(VECTORS, "lone", 5).empty
    with pytest.raises(InputError, match="'zoo'"):
        nearest(VECTORS, "zoo", 5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_layout_keeps_clusters_and_repeats(dimensions):
    rng = np.random.default_rng(0)
    kind = np.arange(90) % 6
    vectors = rng.normal(size=(6, 20))[kind] + rng.normal(0, 0.2, (90, 20))
    layout = project(vectors, dimensions=dimensions, seed=1)
    assert (kind[KDTree(layout).query(layout, 2)[1][:, 1]] == kind).all()
    np.testing.assert_array_equal(layout, project(vectors, dimensions=dimensions, seed=1))


@pytest.mark.parametrize("n", [0, 1, 2, 3, 9, 10])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_few_rows_are_laid_out_apart_and_equal_ones_together(n, dimensions):
    vectors = np.random.default_rng(0).normal(size=(n, 2)).repeat(2, axis=0)
    layout = project(vectors, dimensions=dimensions, seed=0)
    assert layout.shape == (2 * n, dimensions)
    assert np.isfinite(layout).all()
    assert len(np.unique(layout, axis=0)) == n


def test_the_layout_can_be_cancelled():
    with Monitor(lambda step: step.done and monitor.cancel()) as monitor, pytest.raises(Cancelled):
        project(np.random.default_rng(0).normal(size=(50, 5)), seed=0)
