from itertools import product

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import gammaln, softmax
from scipy.stats import chisquare

from urbanzones.models.topics.chain import Chain
from urbanzones.models.topics.distance_lda import LatticeCorpus


def table(rows, columns, shape):
    counts = np.zeros(shape)
    np.add.at(counts, (rows, columns), 1)
    return counts


def polya(counts, prior):
    """The Dirichlet-multinomial log-probability of sequences with these rows of counts."""
    lengths = gammaln(prior.sum()) - gammaln(counts.sum(axis=1) + prior.sum())
    return lengths.sum() + (gammaln(counts + prior) - gammaln(prior)).sum()


def log_joint(words, documents, topics, n_words, alpha, beta):
    by_document = table(documents, topics, (max(documents) + 1, len(alpha)))
    by_topic = table(topics, words, (len(alpha), n_words))
    return polya(by_document, alpha) + polya(by_topic, np.full(n_words, beta))


def make_chain(words, documents, alpha, beta, *, seed=0, n_words=None, fixed=None):
    words, rng = np.array(words), np.random.default_rng(seed)
    n_words = n_words or words.max() + 1
    return Chain(words, np.array(documents), n_words=n_words, alpha=alpha, beta=beta, rng=rng, fixed=fixed)


def assert_frequencies(states, exact):
    """Chi-squared, with the states that are expected under five times pooled."""
    seen, expected = np.bincount(states, minlength=len(exact)), exact * len(states)
    cells = np.where(expected < 5, expected.argmax(), np.arange(len(exact)))
    used = np.unique(cells)
    assert chisquare(np.bincount(cells, seen)[used], np.bincount(cells, expected)[used]).pvalue > 1e-3


@pytest.mark.parametrize(
    ("words", "documents", "alpha", "beta"),
    [
        ([0, 0, 1, 2, 1, 0], [0, 0, 0, 1, 1, 1], [0.3, 0.9], 0.4),
        ([0, 1, 1, 0, 2], [0, 0, 0, 0, 0], [0.5, 0.2, 1.0], 0.2),
        ([0, 1] * 5, range(10), [0.4, 0.7], 0.8),
        ([0, 1], [0, 0], np.linspace(0.02, 0.4, 35), 0.5),  # more topics than one vector holds
    ],
)
def test_long_run_frequencies_match_the_exact_posterior(words, documents, alpha, beta):
    alpha, shape = np.array(alpha), (len(alpha),) * len(words)
    chain = make_chain(words, documents, alpha, beta)
    exact = softmax(
        [log_joint(words, documents, np.array(z), max(words) + 1, alpha, beta) for z in np.ndindex(shape)]
    )
    states = []
    for _ in range(20_000):
        chain.sweep(12)
        states.append(chain.topics)
    assert_frequencies(np.ravel_multi_index(np.transpose(states), shape), exact)


@numba.njit
def one_token_at_a_time(words, documents, topics, by_document, by_topic, alpha, beta, draws):
    for token, (word, document) in enumerate(zip(words, documents)):  # noqa: B905
        for change in (-1, 1):
            if change > 0:
                weights = (by_document[document] + alpha) * (by_topic[:, word] + beta)
                bounds = np.cumsum(weights / (by_topic.sum(axis=1) + by_topic.shape[1] * beta))
                topics[token] = np.searchsorted(bounds, draws[token] * bounds[-1])
            by_document[document, topics[token]] += change
            by_topic[topics[token], word] += change


def test_redrawing_sixteen_tokens_together_settles_where_the_plain_sampler_does():
    rng = np.random.default_rng(0)
    documents = rng.integers(150, size=1200)
    words, alpha, beta = (documents % 4 * 5 + rng.zipf(2, 1200)) % 20, np.full(4, 0.5), 0.5
    chain, topics = make_chain(words, documents, alpha, beta), documents % 4
    chain.sweep(500)
    counts, ours, plain = (table(documents, topics, (150, 4)), table(topics, words, (4, 20))), [], []
    for _ in range(2000):
        chain.sweep()
        one_token_at_a_time(words, documents, topics, *counts, alpha, beta, rng.random(1200))
        ours.append(log_joint(words, documents, chain.topics, 20, alpha, beta))
        plain.append(log_joint(words, documents, topics, 20, alpha, beta))
    assert np.mean(ours) == pytest.approx(np.mean(plain[100:]), abs=np.std(plain[100:]) / 3)
    assert np.std(ours) == pytest.approx(np.std(plain[100:]), rel=0.15)


@pytest.mark.parametrize("n_topics", [3, 16, 17, 40, 200])
def test_under_fixed_topics_a_token_follows_alpha_times_phi(n_topics):
    rng = np.random.default_rng(0)
    fixed, alpha, beta = rng.integers(60, size=(3, n_topics)), rng.random(n_topics), 0.5
    chain = make_chain(np.zeros(100_000, int), np.arange(100_000), alpha, beta, n_words=3, fixed=fixed)
    chain.sweep()
    exact = alpha * (fixed[0] + beta) / (fixed.sum(axis=0) + 3 * beta)
    assert_frequencies(chain.topics, exact / exact.sum())
    assert (chain.word_topics == fixed).all()


def test_moving_between_nodes_samples_distance_ldas_exact_posterior():
    words, alpha, beta = [0, 1, 0], np.array([0.2, 0.5]), 0.3
    nodes = np.array([[0, 1, 2, 3], [0, 1, 2, 3], [1, 3, 4, 5]], dtype=np.uint32)
    weights = np.array([[0.4, 0.3, 0.2, 0.1], [0.1, 0.2, 0.3, 0.4], [0.5, 0.25, 0.25, 0]])
    corpus = LatticeCorpus(None, None, 1, None, nodes[:, 0], np.ones(3), nodes, weights)
    chain, every = make_chain(words, nodes[:, 0], alpha, beta), np.arange(3)
    exact = np.array(
        [
            weights[every, corners].prod()
            * np.exp(log_joint(words, nodes[every, corners], z, 2, alpha, beta))
            for corners, z in product(np.ndindex(4, 4, 4), np.ndindex(2, 2, 2))
        ]
    )
    states = []
    for _ in range(4_000):
        for _ in range(3):
            chain.sweep(3)
            corpus.move(chain)
        states.append([*(nodes == chain.documents[:, None]).argmax(axis=1), *chain.topics])
    assert_frequencies(np.ravel_multi_index(np.transpose(states), (4, 4, 4, 2, 2, 2)), exact / exact.sum())


@given(seed=st.integers(0, 10**6), n=st.integers(1, 300), n_topics=st.integers(1, 70))
def test_counts_and_likelihood_agree_with_the_assignments(seed, n, n_topics):
    rng = np.random.default_rng(seed)
    words, documents = rng.integers(12, size=n), rng.integers(rng.integers(1, 40), size=n)
    alpha, beta = 10 ** rng.uniform(-5, 1, n_topics), 10 ** rng.uniform(-5, 1)
    chain = make_chain(words, documents, alpha, beta, seed=seed, n_words=12)
    chain.sweep(5)
    assert (chain.word_topics == table(words, chain.topics, (12, n_topics))).all()
    assert chain.assess() * n == pytest.approx(log_joint(words, documents, chain.topics, 12, alpha, beta))


def test_learned_priors_maximise_the_likelihood():
    rng = np.random.default_rng(0)
    words, documents = rng.zipf(1.5, 2000) % 30, rng.integers(60, size=2000)
    chain = make_chain(words, documents, np.full(3, 0.1), 0.1, n_words=30)
    chain.sweep(30)
    for _ in range(200):
        chain.assess(learn_alpha=True, learn_beta=True)
    topics = chain.topics
    best = minimize(
        lambda x: -log_joint(words, documents, topics, 30, np.exp(x[:3]), np.exp(x[3])), np.zeros(4)
    )
    assert [*chain.alpha, chain.beta] == pytest.approx(np.exp(best.x), rel=1e-2)


@pytest.mark.parametrize(
    ("n", "n_documents"), [(70_000, 500), (150_000, 500), (150_000, 1), (1_500_000, 5000)]
)
def test_blocks_cover_a_large_corpus_alike_on_any_number_of_threads(monkeypatch, n, n_documents):
    rng = np.random.default_rng(0)
    words, documents = rng.zipf(1.3, n) % 200, rng.integers(n_documents, size=n)
    results = []
    for threads in (1, 2, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        chain = make_chain(words, documents, np.array([1e12, 1e-5, 1e-5]), 100.0)
        chain.sweep()
        assert (chain.topics == 0).all()  # so every token was redrawn
        chain.alpha = np.full(3, 1e4)
        chain.sweep(2)
        assert (chain.word_topics == table(words, chain.topics, (200, 3))).all()
        results.append(chain.topics)
    assert (results[0] == results).all()
    assert results[0].any()
