"""Every figure and table that can be exported. The command line and the dashboard both list these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from urbanzones.analysis.change import change
from urbanzones.messages import Message
from urbanzones.study import Study
from urbanzones.views import chart_tables, heat_maps
from urbanzones.views.choices import Choices
from urbanzones.views.colourings import COLOURINGS, colour_zones
from urbanzones.views.requirements import need_evaluation

FIGURE_FORMATS = ("png", "svg", "pdf")
TABLE_FORMATS = ("csv", "xlsx", "tex")
LAYER_FORMATS = ("gpkg", "geojson", "parquet")


def _always(study: Study) -> bool:
    return True


def _on_request(study: Study) -> bool:
    return False


def _has_topics(study: Study) -> bool:
    return study.recipe.topics is not None


def _has_vectors(study: Study) -> bool:
    return study.recipe.vectors is not None


@dataclass(frozen=True)
class Table:
    title: Message
    data: Callable[[Study, Choices], Any]
    """It raises `MissingInputError` where the study lacks an input."""
    usual: Callable[[Study], bool] = _always
    """Whether a plain run writes it. What would fit a model that the method does not need is not usual."""


@dataclass(frozen=True, kw_only=True)
class Chart(Table):
    draw: str
    """The function that draws `data` on a figure. It is named, so that listing loads no matplotlib."""


def _of_study(prepare: Callable[[Study], Any]) -> Callable[[Study, Choices], Any]:
    return lambda study, choices: prepare(study)


def _map(name: str, study: Study, choices: Choices) -> tuple[Any, ...]:
    return study.city, study.zone_layer, colour_zones(study, name, choices)


def _words(study: Study, choices: Choices) -> pd.DataFrame:
    return chart_tables.topic_words(study.topics, choices.relevance)


def _topics(study: Study, choices: Choices) -> pd.DataFrame:
    table = chart_tables.topic_summary(_words(study, choices))
    return table.assign(coherence=study.topics.coherence[table["topic"]])


def _trace(study: Study, choices: Choices) -> pd.DataFrame:
    return chart_tables.topic_trace(study.topics)


def _activity(study: Study, choices: Choices) -> tuple[pd.DataFrame, Message]:
    return chart_tables.activity_curves(study, choices), chart_tables.ACTIVITY_SCALES[choices.activity_scale]


def _activity_table(study: Study, choices: Choices) -> pd.DataFrame:
    table = chart_tables.activity_curves(study, choices)[["name", "day", "hour", "value"]]
    return table.rename(columns={"name": choices.activity_by, "value": choices.activity_scale})


def _by_zone(study: Study, values: Any, prefix: str) -> pd.DataFrame:
    return study.zone_layer[["zone_id"]].join(pd.DataFrame(values).add_prefix(prefix))


def _by_category(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename_axis(index="category", columns=None).reset_index(allow_duplicates=True)


def _wide(counts: pd.DataFrame) -> pd.DataFrame:
    corner = f"{counts.index.name} / {counts.columns.name}"
    return counts.rename_axis(index=corner, columns=None).reset_index()


_USUAL_MAPS = ("function", "cluster", "confidence", "mix", "reference", "error", "change")

FIGURES = {
    **{
        f"map-{name}": Chart(
            Message("Map: {subject}", subject=kind.title),
            partial(_map, name),
            _always if name in _USUAL_MAPS else _on_request,
            draw="maps:zone_map",
        )
        for name, kind in COLOURINGS.items()
    },
    "k-curves": Chart(
        Message("Choosing the number of clusters"), _of_study(chart_tables.k_curves), draw="charts:k_curves"
    ),
    "enrichment": Chart(
        Message("Enrichment factor (EF)"), _of_study(heat_maps.enrichment), draw="charts:heat_map"
    ),
    "category-ratio": Chart(
        Message("Category ratio (CR)"),
        _of_study(heat_maps.category_ratio),
        _on_request,
        draw="charts:heat_map",
    ),
    "confusion": Chart(Message("Confusion matrix"), _of_study(heat_maps.confusion), draw="charts:heat_map"),
    "class-scores": Chart(
        Message("Accuracy by class"),
        _of_study(chart_tables.class_scores),
        _on_request,
        draw="charts:class_scores",
    ),
    "activity": Chart(Message("Activity through the day"), _activity, draw="charts:activity"),
    "transitions": Chart(
        Message("Change of function"), _of_study(heat_maps.transitions), draw="charts:heat_map"
    ),
    "topic-words": Chart(
        Message("Leading categories of the topics"), _words, _has_topics, draw="charts:topic_words"
    ),
    "topic-prevalence": Chart(
        Message("Prevalence of the topics"), _topics, _on_request, draw="charts:topic_prevalence"
    ),
    "topic-trace": Chart(
        Message("Convergence of the topic model"), _trace, _on_request, draw="charts:topic_trace"
    ),
    "category-embedding": Chart(
        Message("Categories by t-SNE"),
        _of_study(chart_tables.category_points),
        _has_vectors,
        draw="scatter:flat",
    ),
    "category-embedding-3d": Chart(
        Message("Categories by t-SNE, in 3-D"),
        lambda study, choices: chart_tables.category_points(study, 3),
        _on_request,
        draw="scatter:solid",
    ),
    "zone-embedding": Chart(
        Message("Zones by t-SNE"), _of_study(chart_tables.zone_points), _on_request, draw="scatter:flat"
    ),
}

TABLES = {
    "zones": Table(Message("Zones"), lambda study, choices: study.result),
    "functions": Table(Message("Functions"), _of_study(chart_tables.function_summary)),
    "clusters": Table(Message("Clusters"), _of_study(chart_tables.cluster_summary)),
    "k-curves": Table(Message("SSE and silhouette by K"), _of_study(chart_tables.k_curves)),
    "indicators": Table(Message("FD, CR and EF"), lambda study, choices: study.indicators),
    "scores": Table(Message("Scores"), _of_study(chart_tables.overall_scores)),
    "class-scores": Table(Message("Accuracy by class"), _of_study(chart_tables.class_scores)),
    "confusion": Table(
        Message("Confusion matrix"), lambda study, choices: _wide(need_evaluation(study).scores.confusion)
    ),
    "quality": Table(
        Message("Silhouette, coherence and stability"), _of_study(chart_tables.quality_scores), _on_request
    ),
    "activity": Table(Message("Activity curves"), _activity_table),
    "change": Table(Message("Change by zone"), lambda study, choices: change(study).zones),
    "transitions": Table(Message("Transitions"), lambda study, choices: _wide(change(study).transitions)),
    "topics": Table(Message("Topics"), _topics, _has_topics),
    "topic-words": Table(Message("Leading categories of the topics"), _words, _has_topics),
    "topic-trace": Table(Message("Log-likelihood by sweep"), _trace, _has_topics),
    "zone-topics": Table(
        Message("Topic shares by zone"),
        lambda study, choices: _by_zone(study, study.topics.zone_topics, "topic_"),
        _on_request,
    ),
    "zone-features": Table(
        Message("Features by zone"),
        lambda study, choices: _by_zone(study, study.features, "feature_"),
        _on_request,
    ),
    "category-vectors": Table(
        Message("Category vectors"), lambda study, choices: _by_category(study.embedding), _has_vectors
    ),
    "category-embedding": Table(
        Message("Categories by t-SNE"), _of_study(chart_tables.category_points), _on_request
    ),
    "zone-embedding": Table(Message("Zones by t-SNE"), _of_study(chart_tables.zone_points), _on_request),
    "cooccurrence": Table(
        Message("Co-occurrence of categories"),
        lambda study, choices: _by_category(study.cooccurrence),
        _on_request,
    ),
}
