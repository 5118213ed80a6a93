"""The Topics tab: each topic's prevalence and leading categories, and the sampler's convergence."""

from typing import Any

import panel as pn

from urbanzones.models.topics.topics import Topics
from urbanzones.views import chart_tables
from urbanzones.views.colours import ACCENT
from urbanzones.views.text import clipped, plain
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.charts.bars import Bars
from urbanzones_dashboard.tabs.charts.curves import Curves
from urbanzones_dashboard.tabs.parts import Tab, caption, column, row
from urbanzones_dashboard.widgets import INLINE

EARLY_TOPICS = 20
"""The topics that are shown while the sampler runs. They are ranked on the event loop, so they are few."""


def _tables(topics: Topics, relevance: float, *, early: bool = False) -> tuple[Any, ...]:
    """The words, summary and trace tables, and each topic's coherence unless the sampler still runs."""
    words = chart_tables.topic_words(topics, relevance, most=EARLY_TOPICS if early else None)
    coherence = None if early else topics.coherence
    return words, chart_tables.topic_summary(words), chart_tables.topic_trace(topics), coherence


class TopicsTab(Tab):
    title = "Topics"
    follows = ("relevance",)
    highlights = ("topic",)

    def build(self) -> pn.Row:
        self._list, self._words, self._trace = Bars("topics", self._tapped), Bars("words"), Curves("trace")
        self._caption = caption()
        look = INLINE | {"format": "0.00", "sizing_mode": "stretch_width"}
        slider = pn.widgets.FloatSlider.from_param(self.store.param.relevance, **look)
        note = "Thin bars: share of all POIs. Relevance 0 ranks by distinctiveness, and 1 by frequency."
        return row(
            column(caption(title="Prevalence", hint="Click a topic to map it"), self._list, grow=1.15),
            column(self._caption, self._words, caption(note=note), slider, grow=1.3, ruled=True),
            column(self._trace, grow=0.95, ruled=True),
        )

    def prepare(self, snapshot: Snapshot) -> tuple[Any, ...]:
        return _tables(snapshot.study.topics, snapshot.choices.relevance)

    def draw(self, prepared: tuple[Any, ...]) -> None:
        self._word_table, self._summary, trace, self._coherence = prepared
        self._sweeps = trace["sweep"].iloc[-1]
        points = trace.rename(columns={"sweep": "x", "log_likelihood": "y"})
        points = points.assign(name="Log-likelihood per POI", colour=ACCENT, size=3)
        self._trace.draw(points, title="Log-likelihood by sweep")

    def draw_partial(self, partial: Any) -> None:
        if isinstance(partial, Topics):
            self.draw(_tables(partial, self.store.relevance, early=True))
            self.highlight()

    def highlight(self) -> None:
        summary, coherence = self._summary, self._coherence
        chosen = int((summary["topic"] == self.store.topic).argmax())
        topic, share = summary["topic"][chosen], summary["prevalence"].map("{:.1%}".format)
        bars = summary.assign(
            name=summary["topic"],
            value=summary["prevalence"],
            text=share + "  " + summary["leading"].map(plain),
            title="Topic " + summary["topic"].astype(str) + ": " + share,
            detail=summary["leading"],
        )
        self._list.draw(bars, longest=0.2, chosen=chosen)

        words = self._word_table[self._word_table["topic"] == topic]
        share = words["probability"].map("{:.1%}".format)
        bars = words.assign(
            name=[clipped(name, 20) for name in words["legend"]],
            value=words["probability"],
            text=share,
            title=words["category"].astype(str),
            detail=share + words["overall"].map(" of this topic, {:.1%} of all POIs".format),
        )
        self._words.draw(bars, longest=0.72)
        early = f"Early result, sweep {self._sweeps}"
        hint = early if coherence is None else f"Coherence {coherence[topic]:.2f}"
        self._caption.show(title=f"Topic {topic}", hint=hint)

    def _tapped(self, x: float, y: float) -> None:
        topic = self._summary["topic"].get(round(y), self.store.topic)
        self.store.param.update(topic=int(topic), colouring="topic")
