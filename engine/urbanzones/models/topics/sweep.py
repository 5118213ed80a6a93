"""Collapsed Gibbs sampling of tokens' topics: equation 2 of the spatial LDA paper."""

import numpy as np

from urbanzones.models.topics.roulette import spin, topic_rows
from urbanzones.parallel import kernel

_OPEN_DOCUMENTS = 8
_ONE = np.float32(1)


class Sweeper:
    """One thread's working memory, in which it redraws the tokens of one `part` of the vocabulary."""

    def __init__(self, part: int, n_parts: int, n_topics: int, *, learns: bool) -> None:
        self._part, self._n_parts, self._learns = part, n_parts, np.float32(learns)
        self._rows = topic_rows(_OPEN_DOCUMENTS + 5, n_topics)
        self._n_topics = n_topics
        own_cache_line = topic_rows(1, 2 * _OPEN_DOCUMENTS)
        self._cursors = own_cache_line.view(np.uint32).reshape(-1, 2)

    @property
    def totals(self) -> np.ndarray:
        """This thread's count of each topic's tokens."""
        return self._rows[-4, : self._n_topics]

    def prepare(self, totals: np.ndarray, alpha: np.ndarray) -> None:
        self.totals[:], self._rows[-5, : self._n_topics] = totals, alpha

    def sweep(
        self,
        starts: np.ndarray,
        words: np.ndarray,
        topics: np.ndarray,
        word_topics: np.ndarray,
        beta: float,
        seeds: np.ndarray,
    ) -> None:
        """One sweep for each seed. Tokens are sorted by document and part, and `starts` bounds each pair."""
        _sweep(
            starts,
            self._part,
            self._n_parts,
            words,
            topics,
            word_topics,
            self.totals,
            np.float32(beta),
            self._learns,
            self._rows,
            self._cursors,
            seeds,
        )


@kernel(inline="always")
def _uniforms(counter: np.uint64) -> tuple[np.uint64, np.float32, np.float32]:
    """One step of SplitMix64: the next counter, and two numbers in (0, 1)."""
    counter += np.uint64(0x9E3779B97F4A7C15)
    bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    high = np.int32((bits >> np.uint64(40)) | np.uint64(1))
    low = np.int32((bits & np.uint64(0xFFFFFF)) | np.uint64(1))
    return counter, np.float32(high) * np.float32(2.0**-24), np.float32(low) * np.float32(2.0**-24)


@kernel(_nrt=False)  # It allocates nothing, so its array views need no reference counts.
def _sweep(
    starts: np.ndarray,
    part: int,
    n_parts: int,
    words: np.ndarray,
    topics: np.ndarray,
    word_topics: np.ndarray,
    totals: np.ndarray,
    beta: np.float32,
    learn: np.float32,
    rows: np.ndarray,
    cursors: np.ndarray,
    seeds: np.ndarray,
) -> None:
    """Redraw each token's topic with p(k) ∝ (n_dk + α_k) (n_wk + β) / (n_k + Vβ), the token left out.

    The processor overlaps draws that do not wait for each other. So eight documents take turns, and the
    one count that all tokens share, n_k, stays off the critical path: a topic is proposed with a floor
    under n_k in its place, which seldom changes, and accepted with chance (floor + Vβ) / (n_k + Vβ).
    That is rejection sampling, so the draw is exact. n_dk is recounted when a document is opened.
    `learn` is 1, or 0 to leave the topics' counts as they are.
    """
    alpha, floors, scale, scratch = rows[-5], rows[-3], rows[-2], rows[-1]
    smoothing = np.float32(len(word_topics) * beta)

    def set_floor(k: int) -> None:
        floors[k] = max(totals[k] - np.sqrt(totals[k]) * np.float32(0.4), np.float32(0))
        scale[k] = _ONE / (floors[k] + smoothing)

    for counter in seeds:
        for k in range(len(totals)):
            set_floor(k)
        waiting, busy = 0, True
        while busy:
            busy = False
            for slot in range(_OPEN_DOCUMENTS):
                in_document = rows[slot]
                if cursors[slot, 0] == cursors[slot, 1]:
                    while waiting < len(starts) - 1 and starts[waiting + part] == starts[waiting + part + 1]:
                        waiting += n_parts
                    if waiting == len(starts) - 1:
                        continue
                    cursors[slot, 0], cursors[slot, 1] = starts[waiting + part], starts[waiting + part + 1]
                    in_document[:] = 0
                    for topic in topics[starts[waiting] : starts[waiting + n_parts]]:
                        in_document[topic] += _ONE
                    waiting += n_parts
                busy = True
                token = cursors[slot, 0]
                cursors[slot, 0] += 1

                old, of_word = topics[token], word_topics[words[token]]
                totals[old] -= learn
                if totals[old] < floors[old]:
                    set_floor(old)
                others_in_document, others_of_word = in_document[old] - _ONE, of_word[old] - learn
                while True:
                    weight = (others_in_document + alpha[old]) * (others_of_word + beta) * scale[old]
                    counter, u, v = _uniforms(counter)
                    new = spin((in_document, alpha, of_word, scale, scratch), beta, old, weight, u, v)
                    if new < len(totals):
                        counter, u, _ = _uniforms(counter)
                        if u * (totals[new] + smoothing) <= floors[new] + smoothing:
                            break
                        set_floor(new)
                in_document[old], of_word[old] = others_in_document, others_of_word
                in_document[new] += _ONE
                of_word[new] += learn
                totals[new] += learn
                topics[token] = new
