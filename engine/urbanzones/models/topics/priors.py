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
    def of_documents(
        cls, starts: np.ndarray, cells: np.ndarray, table: np.ndarray, topics: np.ndarray, lengths: np.ndarray
    ) -> Self:
        """`starts` bounds runs of whole documents, whose `lengths` are given.

        Within a run, tokens of one document and topic share one of the `cells` of `table`, which is all zero.
        """
        firsts = np.r_[0, np.bincount(topics).cumsum()]
        weights = np.zeros(len(topics), np.int32)
        _count_exceeding(starts, cells, table, topics, firsts, weights)
        used = np.flatnonzero(weights > 0)
        kinds = np.searchsorted(firsts, used, side="right") - 1
        return cls(kinds, used - firsts[kinds], weights[used], _exceeding(lengths))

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
def _count_exceeding(
    starts: np.ndarray,
    cells: np.ndarray,
    table: np.ndarray,
    topics: np.ndarray,
    firsts: np.ndarray,
    exceeding: np.ndarray,
) -> None:
    """Count, at `exceeding[firsts[k] + c]`, the documents that hold more than c tokens of topic k.

    A document's first token of k counts at c = 0, its second at c = 1, and so on, so nothing is sorted.
    """
    for run in range(len(starts) - 1):
        tokens = range(starts[run], starts[run + 1])
        for token in tokens:
            exceeding[firsts[topics[token]] + table[cells[token]]] += 1
            table[cells[token]] += 1
        for token in tokens:
            table[cells[token]] = 0
