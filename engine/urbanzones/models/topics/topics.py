"""The result of a topic model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

_COHERENCE_WORDS = 10  # the usual number in studies of topic coherence
_LEAST_PROBABILITY = 0.01  # a category that is rarer in its topic does not count towards coherence


@dataclass(frozen=True, eq=False)
class Topics:
    """Topics over POI categories, and where they occur. Topics are numbered from 0."""

    zone_topics: np.ndarray
    """Zones × topics; rows sum to one. A zone without POIs has the prior's mean."""
    topic_words: pd.DataFrame
    """Topics × categories; rows sum to one."""
    poi_topics: np.ndarray
    """Each POI's most probable topic; -1 outside the zones."""
    groups: np.ndarray
    """Each POI's document; -1 outside the zones."""
    prevalence: np.ndarray
    """Each topic's share of the POIs."""
    trace: pd.Series
    """The log-likelihood per POI, by sweep."""
    zone_counts: sparse.csr_array
    """Zones × categories: the POIs that were modelled."""

    @property
    def sweeps(self) -> int:
        return int(self.trace.index[-1])

    @cached_property
    def coherence(self) -> np.ndarray:
        """Per topic, the mean normalised pointwise mutual information of its ten likeliest categories.

        It runs from -1 (they never share a zone) over 0 (by chance) to 1 (always). Categories under 1% of
        the topic are left out. It is NaN for a topic that is empty or has only one category left.
        """
        present = sparse.csc_array(self.zone_counts > 0, dtype=float)
        n_zones, in_use = np.count_nonzero(present.sum(axis=1)), present.sum(axis=0) > 0
        coherence = np.full(len(self.prevalence), np.nan)
        for topic, row in enumerate(self.topic_words.to_numpy() * in_use):
            top = np.argsort(-row, kind="stable")[:_COHERENCE_WORDS]
            top = top[row[top] >= min(_LEAST_PROBABILITY, row.max() / 2)]
            if len(top) > 1 and self.prevalence[topic] > 0:
                joint = (present[:, top].T @ present[:, top]).toarray() / n_zones
                a, b = np.triu_indices(len(top), 1)
                coherence[topic] = _npmi(joint[a, b], joint[a, a] * joint[b, b]).mean()
        return coherence

    def top_words(self, topic: int, *, relevance: float = 0.6, n: int = 10) -> pd.DataFrame:
        """A topic's leading categories, with their probability in it and their share of all POIs.

        They are ranked by λ log p + (1 - λ) log(p / overall), as in LDAvis: a `relevance` λ of 1 gives
        the most frequent, and 0 the most distinctive. Those with under half a POI in the topic come last.
        """
        counts = self.zone_counts.sum(axis=0)
        table = pd.DataFrame(
            {
                "category": self.topic_words.columns,
                "probability": self.topic_words.iloc[topic].to_numpy(),
                "overall": counts / counts.sum(),
            }
        )[counts > 0]
        score = np.log(table["probability"]) - (1 - relevance) * np.log(table["overall"])
        absent = table["probability"] * self.prevalence[topic] * counts.sum() < 0.5
        return table.iloc[np.lexsort((-score, absent))[:n]].reset_index(drop=True)

    def by_category(self) -> Self:
        """The same topics, with topic 0 paired with the city's commonest category, topic 1 with the next...

        Each topic is paired with one category, so that the pairs hold as many POIs as they can. So a topic
        tends to keep its number after a refit, although the numbers depend on no earlier fit.
        """
        n_topics = len(self.prevalence)
        commonest = np.argsort(-self.zone_counts.sum(axis=0), kind="stable")[:n_topics]
        held = self.topic_words.to_numpy()[:, commonest].T * self.prevalence
        _, paired = linear_sum_assignment(held, maximize=True)
        by_prevalence = np.argsort(-self.prevalence, kind="stable")
        return self._renumbered(np.concatenate([paired, by_prevalence[~np.isin(by_prevalence, paired)]]))

    def _renumbered(self, source: np.ndarray) -> Self:
        return replace(
            self,
            zone_topics=self.zone_topics[:, source],
            topic_words=self.topic_words.iloc[source].set_axis(self.topic_words.index),
            poi_topics=np.where(self.poi_topics < 0, -1, np.argsort(source)[self.poi_topics]),
            prevalence=self.prevalence[source],
        )


def word_table(weights: np.ndarray, categories: pd.Index) -> pd.DataFrame:
    """Make `Topics.topic_words` from unnormalised weights."""
    table = pd.DataFrame(weights / weights.sum(axis=1, keepdims=True), columns=categories)
    return table.rename_axis(index="topic", columns="category")


def trace_series(by_sweep: dict[int, float]) -> pd.Series:
    """Make `Topics.trace` from the log-likelihood at each recorded sweep."""
    return pd.Series(by_sweep, name="log_likelihood").rename_axis("sweep")


def _npmi(joint: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.log(joint / by_chance) / -np.log(joint)
    return np.select([joint == 0, joint == 1], [-1.0, 1.0], ratio)
