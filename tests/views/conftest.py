import pytest

from urbanzones import Study
from urbanzones.simulation.change import plant_changes

AWKWARD = ["=1+1", "<img src=x onerror=alert(1)>", r"$a_\b$ 50%", "居住用地", "colour"]


@pytest.fixture(scope="session")
def full(town):
    """It has every optional input."""
    return Study(town, later_pois=plant_changes(town, seed=0)[0], n_topics=6, iterations=40, dimensions=10)


@pytest.fixture(scope="session")
def bare(town):
    """POIs alone."""
    return Study(pois=town.pois, method="counts", n_topics=4, iterations=20)


@pytest.fixture(scope="session")
def awkward(full):
    """Its clusters are named with a formula, markup, TeX, Chinese, and a word that the product uses."""
    named = full.variant(method="counts", n_clusters=len(AWKWARD))
    for number, name in enumerate(AWKWARD):
        named.name_cluster(number, name)
    return named
