"""The Dirichlet-multinomial likelihood and its best prior, from histograms of counts.

log Γ(n + a) - log Γ(a) is the sum of log(a + c) over c < n, and its derivative the sum of 1 / (a + c).
So both need only how many counts exceed each c, which is much less data than the counts themselves.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from urbanzones.parallel import kernel

_BOUNDS = (1e-5, 1e3)  # keep a learned prior positive and finite
_STEPS = 5  # fixed-point steps in each update; set by hand


@dataclass(frozen=True, eq=False)
class Histogram:
    """A summary of counts in bins, such as the tokens of each topic (kind) in each document (bin).

    `weights[i]` bins hold more than `levels[i]` tokens of kind `kinds[i]`, and `lengths[c]` bins hold more
    than c tokens in all.
    """

    kinds: np.ndarray
    levels: np.ndarray
    weights: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of_documents(cls, starts: np.ndarray, topics: np.ndarray, n_topics: int) -> Self:
        kinds, levels, weights = _topic_levels(starts, topics, n_topics)
        return cls(kinds, levels, weights, _exceeding(np.diff(starts)))

    @classmethod
    def of_topics(cls, word_topics: np.ndarray) -> Self:
        """All words share one prior, so they count as one kind."""
        weights = _exceeding(word_topics[word_topics > 0])
        levels = np.arange(len(weights))
        return cls(np.zeros_like(levels), levels, weights, _exceeding(word_topics.sum(axis=0)))

    def log_likelihood(self, prior: np.ndarray, repeats: int = 1) -> float:
        """Return the log-likelihood under the prior in which each entry of `prior` occurs `repeats` times."""
        total = repeats * prior.sum() + np.arange(len(self.lengths))
        gains = self.weights * np.log(prior[self.kinds] + self.levels)
        return float(gains.sum() - (self.lengths * np.log(total)).sum())

    def improve(self, prior: np.ndarray, repeats: int = 1) -> np.ndarray:
        """A few steps of Minka's fixed point: aₖ ← aₖ Σ [ψ(nₖ + aₖ) - ψ(aₖ)] / Σ [ψ(n + Σa) - ψ(Σa)]."""
        positions = np.arange(len(self.lengths))
        for _ in range(_STEPS):
            gains = np.bincount(self.kinds, self.weights / (prior[self.kinds] + self.levels), len(prior))
            losses = repeats * (self.lengths / (repeats * prior.sum() + positions)).sum()
            prior = np.clip(prior * gains / losses, *_BOUNDS)
        return prior


def _exceeding(counts: np.ndarray) -> np.ndarray:
    return np.bincount(counts.astype(np.intp))[:0:-1].cumsum()[::-1]


@kernel
def _topic_levels(
    starts: np.ndarray, topics: np.ndarray, n_topics: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each topic k and level c, how many documents hold more than c tokens of k, where any does.

    A topic has no more levels than tokens, so the table is ragged and as long as the corpus.
    """
    offsets = np.zeros(n_topics + 1, dtype=np.int64)
    for topic in topics:
        offsets[topic + 1] += 1
    for k in range(n_topics):
        offsets[k + 1] += offsets[k]
    exceeding, seen = np.zeros(len(topics), dtype=np.int32), np.zeros(n_topics, dtype=np.int64)
    for document in range(len(starts) - 1):
        held = topics[starts[document] : starts[document + 1]]
        for topic in held:
            exceeding[offsets[topic] + seen[topic]] += 1
            seen[topic] += 1
        for topic in held:
            seen[topic] = 0
    table, size = np.empty((3, len(topics)), dtype=np.int64), 0
    for k in range(n_topics):
        for at in range(offsets[k], offsets[k + 1]):
            if exceeding[at] == 0:
                break
            table[0, size], table[1, size], table[2, size] = k, at - offsets[k], exceeding[at]
            size += 1
    return table[0, :size], table[1, :size], table[2, :size]
