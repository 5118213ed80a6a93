import numpy as np
from scipy.spatial.distance import pdist

from urbanzones.models.topics.pooling import Fit, joined_shares, pooled_mixes

RNG = np.random.default_rng(0)
ONE, OTHER = (Fit(RNG.dirichlet(np.ones(4), 30), RNG.dirichlet(np.ones(4), 4)) for _ in range(2))


def test_pooled_zones_lie_as_far_apart_as_the_roots_of_their_mean_mixes():
    mixes = (ONE.zone_topics @ ONE.topic_words + OTHER.zone_topics @ OTHER.topic_words) / 2
    np.testing.assert_allclose(pdist(pooled_mixes([ONE, OTHER])), pdist(np.sqrt(mixes)))


def test_the_numbers_of_a_fits_topics_do_not_matter():
    renumbered = Fit(OTHER.zone_topics[:, ::-1], OTHER.topic_words[::-1])
    np.testing.assert_allclose(pooled_mixes([ONE, renumbered]), pooled_mixes([ONE, OTHER]), atol=1e-9)
    np.testing.assert_allclose(pdist(joined_shares([ONE, renumbered])), pdist(joined_shares([ONE, OTHER])))
