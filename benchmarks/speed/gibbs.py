"""500 sweeps of collapsed Gibbs sampling, beside tomotopy at its best worker count.

Both get the same groups, learn α and hold β at 0.01, which tomotopy cannot learn. One formula scores
both final states. Our time is the whole fit, with its early and final reports; tomotopy's is `train` alone.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import gammaln

from benchmarks.harness import Row, timed
from benchmarks.speed.groups import topic_cities
from urbanzones.city import coordinates
from urbanzones.models.topics.spatial_lda import SpatialLDA
from urbanzones.parallel import thread_count
from urbanzones.space.groups import Dendrograms

SWEEPS, BETA = 500, 0.01
MUST = {200: 4.0, 20: 2.0}
CHAINS = {200: 2, 20: 5}
"""Seeds to take the best time and the mean likelihood of: chains end about 0.4% apart."""


def rows(seed: int) -> Iterator[Row]:
    for name, city, zone_of, threshold in topic_cities(seed):
        groups = Dendrograms(coordinates(city.pois), zone_of).cut(threshold)
        for n_topics in MUST:
            yield _beside_tomotopy(name, city.pois["category"], groups, zone_of, n_topics, seed)


def log_likelihood(words: np.ndarray, documents: np.ndarray, topics: np.ndarray, alpha: np.ndarray) -> float:
    """log p(words, topics | α, β) per token."""

    def polya(rows: np.ndarray, columns: np.ndarray, prior: np.ndarray) -> float:
        counts = np.zeros((rows.max() + 1, len(prior)))
        np.add.at(counts, (rows, columns), 1)
        lengths = gammaln(prior.sum()) - gammaln(counts.sum(axis=1) + prior.sum())
        return lengths.sum() + (gammaln(counts + prior) - gammaln(prior)).sum()

    vocabulary, words = np.unique(words, return_inverse=True)
    return (polya(documents, topics, alpha) + polya(topics, words, np.full(len(vocabulary), BETA))) / len(
        words
    )


def _beside_tomotopy(
    name: str, categories: pd.Series, groups: np.ndarray, zone_of: np.ndarray, n_topics: int, seed: int
) -> Row:
    def fit(seed: int) -> tuple[float, float]:
        model = SpatialLDA(n_topics, iterations=SWEEPS, beta=BETA, random_state=seed)
        seconds, _ = timed(
            lambda: model.fit_groups(categories, groups, zone_of, zone_of.max() + 1), repeats=1
        )
        chain = model.run_.chain
        return seconds, log_likelihood(chain.words, chain.documents, chain.topics, chain.alpha)

    def over_seeds(run: Callable[[int], tuple[float, float]]) -> tuple[float, float]:
        times, likelihoods = np.transpose([run(seed + i) for i in range(CHAINS[n_topics])])
        return times.min(), likelihoods.mean()

    seconds, ours = over_seeds(fit)
    documents = [
        list(words) for _, words in categories.cat.codes.astype(str)[groups >= 0].groupby(groups[groups >= 0])
    ]
    counts = {workers for workers in (1, 2, 4, 8) if workers < thread_count()} | {thread_count()}
    peer, theirs, workers = min((*over_seeds(partial(_tomotopy, documents, n_topics, w)), w) for w in counts)
    quality = f"log-likelihood per POI {ours:.3f} against {theirs:.3f}"
    step, must = f"Gibbs sampling, {n_topics} topics, {name}", MUST[n_topics]
    return Row(step, f"tomotopy, workers={workers}", seconds, peer, must, quality, ours >= 1.005 * theirs)


def _tomotopy(documents: list[list[str]], n_topics: int, workers: int, seed: int) -> tuple[float, float]:
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, alpha=0.1, eta=BETA, seed=seed)
    for words in documents:
        model.add_doc(words)
    with warnings.catch_warnings(action="ignore"):  # It warns that several workers are not repeatable.
        seconds, _ = timed(lambda: model.train(SWEEPS, workers=workers), repeats=1)
    words, topics = (
        np.concatenate([getattr(doc, part) for doc in model.docs]) for part in ("words", "topics")
    )
    owners = np.repeat(np.arange(len(documents)), list(map(len, documents)))
    return seconds, log_likelihood(words, owners, topics, model.alpha.astype(float))
