"""Topics: how common each is, what it is made of, and whether the sampler has settled."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from panel.viewable import Viewable

from urbanzones.models.topics.topics import Topics
from urbanzones.views import chart_tables
from urbanzones.views.colours import ACCENT
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.lines import Lines
from urbanzones_dashboard.tabs.parts import Tab, column, row, sheet

EARLY_TOPICS = 20


@dataclass(frozen=True)
class Tables:
    words: pd.DataFrame
    summary: pd.DataFrame
    trace: pd.DataFrame
    coherence: Any = None
    """By topic; None while the sampler runs."""

    @classmethod
    def of(cls, topics: Topics, relevance: float, *, early: bool = False) -> Self:
        words = chart_tables.topic_words(topics, relevance, most=EARLY_TOPICS if early else None)
        coherence = None if early else topics.coherence
        return cls(words, chart_tables.topic_summary(words), chart_tables.topic_trace(topics), coherence)


class TopicsTab(Tab):
    title = "Topics"
    follows = ("relevance",)
    highlights = ("topic",)

    def build(self) -> Viewable:
        self._list = sheet("topic_list", 1.15, pick=self._pick)
        self._words = sheet("topic_words", 1.25, relevance=self._set_relevance)
        self._trace = Lines("trace")
        return row(self._list, self._words, column(self._trace, grow=0.85))

    def prepare(self, snapshot: Snapshot) -> Tables:
        return Tables.of(snapshot.study.topics, snapshot.choices.relevance)

    def draw(self, prepared: Tables) -> None:
        self._tables = prepared
        points = prepared.trace.rename(columns={"sweep": "x", "log_likelihood": "y"})
        points = points.assign(name="Log-likelihood per POI", colour=ACCENT, size=3)
        self._trace.draw(points, "Log-likelihood", "sweep")

    def draw_partial(self, partial: Any) -> None:
        if isinstance(partial, Topics):
            self.draw(Tables.of(partial, self.store.relevance, early=True))
            self.highlight()

    def highlight(self) -> None:
        tables = self._tables
        listed = tables.summary["topic"].tolist()
        topic = self.store.topic if self.store.topic in listed else listed[0]
        self._list.show(topics=tables.summary.to_dict("records"), chosen=topic)
        self._words.show(
            topic=topic,
            words=tables.words[tables.words["topic"] == topic].to_dict("records"),
            coherence=None if tables.coherence is None else tables.coherence[topic],
            sweeps=tables.trace["sweep"].iloc[-1],
            relevance=self.store.relevance,
        )

    def _pick(self, topic: str) -> None:
        self.store.param.update(topic=int(topic), colouring="topic")

    def _set_relevance(self, value: str) -> None:
        self.store.relevance = float(value)
