import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from urbanzones.space.density import density


def plain_density(items, values, xy, width):
    metres = cdist(xy, items)
    weights = np.exp(-(metres**2) / 2 / width**2) * (metres < 2.5 * width)
    return weights @ values / (2 * np.pi * width**2) * 10_000


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.sampled_from([50.0, 150.0]))
def test_pooling_in_cells_stays_near_the_plain_kernel_sum(seed, width):
    random = np.random.default_rng(seed)
    items, xy = random.uniform(0, 600, (400, 2)), random.uniform(0, 600, (30, 2))
    values = random.random((400, 2))
    found, plain = density(items, values, xy, width), plain_density(items, values, xy, width)
    np.testing.assert_allclose(found, plain, rtol=0.3)
    assert found.mean() == pytest.approx(plain.mean(), rel=0.03)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(0, 300))
def test_points_in_cells_of_their_own_get_the_plain_kernel_sum_on_both_sides_of_the_axes(seed, n_items):
    random = np.random.default_rng(seed)

    def scattered(n):
        cells = np.column_stack(np.divmod(random.choice(900, n, replace=False), 30)) - 15
        return (cells + random.random((n, 2))) * 50

    items, values, xy = scattered(n_items), random.random((n_items, 3)), scattered(100)
    np.testing.assert_allclose(
        density(items, values, xy, 100), plain_density(items, values, xy, 100), rtol=1e-5
    )
