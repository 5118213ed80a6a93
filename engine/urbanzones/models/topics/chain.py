"""The state of a Gibbs sampler for LDA: a topic for every token, the counts and the priors."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from urbanzones.models.counts import cross_counts
from urbanzones.models.topics.priors import Histogram
from urbanzones.models.topics.sweep import make_workspace, sweep_tokens, topic_rows
from urbanzones.parallel import thread_count

_PARTS_FROM = {1: 0, 2: 60_000, 4: 600_000}
"""The number of tokens from which a corpus is sampled in 1, 2 or 4 parallel parts. Set by hand."""


class Chain:
    """Tokens with a word and a document each. `topics` and `documents` are in the order given.

    With `fixed`, a words × topics table of counts, the topics stay fixed while the tokens are redrawn.
    """

    def __init__(
        self,
        words: np.ndarray,
        documents: np.ndarray,
        *,
        n_words: int,
        alpha: np.ndarray,
        beta: float,
        rng: np.random.Generator,
        fixed: np.ndarray | None = None,
    ) -> None:
        self.words, self.alpha, self.beta, self.rng = words.astype(np.uint32), alpha, beta, rng
        topics = rng.integers(len(alpha), size=len(words), dtype=np.uint16)
        self._word_topics = topic_rows(n_words, len(alpha))
        self.word_topics[:] = cross_counts(words, topics, (n_words, len(alpha))) if fixed is None else fixed
        self._totals = self.word_topics.sum(axis=0)
        n_parts = max(parts for parts, least in _PARTS_FROM.items() if len(words) >= least)
        self.learns = fixed is None
        self._spaces = [make_workspace(p, n_parts, len(alpha), learns=self.learns) for p in range(n_parts)]
        self._part_of = _balanced_parts(np.bincount(words), n_parts)[words]
        self.arrange(documents, topics)

    def arrange(self, documents: np.ndarray, topics: np.ndarray) -> None:
        """Put the tokens, with their present `topics`, into these documents."""
        self.documents = documents.astype(np.uint32)
        n_parts = len(self._spaces)
        n_keys = (int(documents.max()) + 1) * n_parts
        self._order, starts = counting_sort(self.documents * n_parts + self._part_of, n_keys)
        self._starts = starts[::n_parts].copy()
        cuts = n_parts * np.searchsorted(self._starts, np.linspace(0, len(documents), n_parts + 1))
        self._document_ranges = [starts[first : last + 1] for first, last in pairwise(cuts)]
        self._words, self._topics = self.words[self._order], topics[self._order]

    @property
    def topics(self) -> np.ndarray:
        topics = np.empty_like(self._topics)
        topics[self._order] = self._topics
        return topics

    @property
    def word_topics(self) -> np.ndarray:
        return self._word_topics[:, : len(self.alpha)]

    def sweep(self, times: int = 1, *, least_beta: float = 0.0) -> None:
        """Redraw every token's topic `times` times, with β raised to at least `least_beta`.

        A large corpus is cut into n ranges of documents and n parts of the vocabulary. The n blocks on a
        diagonal have no document and no word in common, so they run in parallel. They share only the topics'
        totals, which are brought up to date after each diagonal.
        """
        n = len(self._spaces)
        seeds = self.rng.bit_generator.random_raw((1, 1, times) if n == 1 else (times * n, n, 1))
        counts, alpha = self._word_topics, topic_rows(1, len(self.alpha))[0]
        alpha[: len(self.alpha)] = self.alpha
        beta, threads = np.float32(max(self.beta, least_beta)), min(n, thread_count())

        def run_blocks(thread: int, shift: int, seeds: np.ndarray) -> None:
            for part in range(thread, n, threads):
                space, starts = self._spaces[part], self._document_ranges[(part + shift) % n]
                space.totals[:] = self._totals
                sweep_tokens(space, starts, self._words, self._topics, counts, alpha, beta, seeds[part])

        # A diagonal takes about a millisecond, too little to start threads for: one pool serves them all.
        with ThreadPoolExecutor(threads) as pool:
            for turn, diagonal in enumerate(seeds):
                others = [pool.submit(run_blocks, t, turn, diagonal) for t in range(1, threads)]
                run_blocks(0, turn, diagonal)
                for other in others:
                    other.result()
                self._totals += sum(space.totals - self._totals for space in self._spaces)

    def assess(self, *, learn_alpha: bool = False, learn_beta: bool = False) -> float:
        """Refit the priors that are asked for, and give log p(words, topics | α, β) per token."""
        documents = Histogram.of_documents(self._starts, self._topics, len(self.alpha))
        topics, n_words = Histogram.of_topics(self.word_topics), len(self.word_topics)
        if learn_alpha:
            self.alpha = documents.improve(self.alpha)
        if learn_beta:
            self.beta = topics.improve(np.array([self.beta]), n_words).item()
        joint = documents.log_likelihood(self.alpha) + topics.log_likelihood(np.array([self.beta]), n_words)
        return joint / len(self.words)


def _balanced_parts(counts: np.ndarray, n_parts: int) -> np.ndarray:
    """Assign each word to a part, commonest words first, so that the parts hold about as many tokens."""
    parts, loads = np.zeros(len(counts), dtype=np.uint8), [0] * n_parts
    for word in np.argsort(-counts, kind="stable"):
        parts[word] = lightest = loads.index(min(loads))
        loads[lightest] += counts[word]
    return parts


def counting_sort(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the stable sort order of small integers, in linear time, and where each value's run starts."""
    n = len(keys)
    by_key = csr_array((np.ones(n, bool), keys, np.arange(n + 1)), shape=(n, n_keys)).tocsc()
    return by_key.indices.astype(np.intp), by_key.indptr.astype(np.uint32)
