"""The baselines that take a zone as a bag of POIs: category shares and plain LDA."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from urbanzones.models.embeddings.vectors import zone_counts
from urbanzones.models.topics.estimator import check_tokens
from urbanzones.models.topics.topics import Topics, trace_series, word_table
from urbanzones.parallel import kernel
from urbanzones.progress import step


def category_shares(categories: pd.Series, zone_of: np.ndarray, n_zones: int) -> np.ndarray:
    """Zones × categories: each category's share of the zone's POIs, and zeros for a zone without any."""
    counts = zone_counts(categories, zone_of, n_zones).toarray()
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def lda_topics(
    categories: pd.Series, zone_of: np.ndarray, n_zones: int, *, n_topics: int = 20, seed: int = 0
) -> Topics:
    """gensim's variational LDA with each zone as one document, and learned priors.

    It makes 20 passes in shuffled batches of 128 zones, or fewer passes (at least 3) once it has seen
    20,000 documents. The trace has one value: the final model's log-likelihood of a POI given its zone.
    """
    from gensim.models import LdaModel

    check_tokens(zone_of)
    counts = zone_counts(categories, zone_of, n_zones)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(np.diff(counts.indptr)))
    spans = [slice(counts.indptr[row], counts.indptr[row + 1]) for row in rows]
    documents = [list(zip(counts.indices[s].tolist(), counts.data[s].tolist(), strict=True)) for s in spans]
    passes = int(np.clip(20_000 // len(rows), 3, 20))
    with step("Fitting LDA", (passes + 1) * len(rows)) as running:

        class Watched(list):
            def __iter__(self) -> Iterator[list]:
                for document in documents:
                    yield document
                    running.advance()

        model = LdaModel(
            Watched(documents),
            num_topics=n_topics,
            id2word={code: str(code) for code in range(counts.shape[1])},
            chunksize=128,
            passes=passes,
            alpha="auto",
            eta="auto" if counts.shape[1] > 1 else None,
            eval_every=None,
            random_state=seed,
            dtype=np.float64,
        )
        weights = np.tile(model.alpha, (n_zones, 1))
        for row, document in zip(rows, Watched(), strict=True):
            weights[row] = model.inference([document])[0][0]
    zone_topics = weights / weights.sum(axis=1, keepdims=True)
    topic_words = word_table(model.get_topics(), categories.cat.categories)
    inside = zone_of >= 0
    poi_topics = np.full(len(zone_of), -1, dtype=np.int32)
    codes = categories.cat.codes.to_numpy(np.int64)[inside]
    poi_topics[inside], likelihood = _likeliest(
        zone_topics, np.ascontiguousarray(topic_words.T), zone_of[inside].astype(np.int64), codes
    )
    prevalence = counts.sum(axis=1) @ zone_topics / len(codes)
    trace = trace_series({passes: likelihood / len(codes)})
    return Topics(zone_topics, topic_words, poi_topics, zone_of, prevalence, trace, counts)


@kernel
def _likeliest(
    zone_topics: np.ndarray, word_topics: np.ndarray, zones: np.ndarray, words: np.ndarray
) -> tuple[np.ndarray, float]:
    """For each POI the k with the greatest θ_zk φ_kw, and over all of them Σ log Σ_k θ_zk φ_kw."""
    topics, likelihood = np.zeros(len(words), dtype=np.int32), 0.0
    for poi in range(len(words)):
        best = total = 0.0
        for k in range(zone_topics.shape[1]):
            weight = zone_topics[zones[poi], k] * word_topics[words[poi], k]
            total += weight
            if weight > best:
                best, topics[poi] = weight, k
        likelihood += np.log(total)
    return topics, likelihood
