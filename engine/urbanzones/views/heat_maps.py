"""The tables behind heat maps, with each cell's text and colour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from urbanzones.analysis.change import change
from urbanzones.analysis.departures import plan_matrix
from urbanzones.category_names import group_name, listed
from urbanzones.messages import Message, Text
from urbanzones.study import Study
from urbanzones.views import planning
from urbanzones.views.chart_tables import topic_summary, topic_words
from urbanzones.views.choices import USUAL, Choices
from urbanzones.views.clusters import cluster_names
from urbanzones.views.colours import Ramp, sampled
from urbanzones.views.requirements import need_evaluation

MOST_LINES = 24
"""The most rows and columns that stay legible in a heat map. The exported table holds them all."""


@dataclass(frozen=True, eq=False)
class HeatMap:
    """`text` and `colours` have the shape of `values`, whose axes are named. `note` explains the ramp."""

    values: pd.DataFrame
    text: np.ndarray
    colours: np.ndarray
    ramp: Ramp
    note: Message
    names: Mapping[Any, Text] = field(default_factory=dict)
    """What readers call the classes on the axes."""
    codes: Mapping[Any, str] = field(default_factory=dict)
    """What may head the columns where their names do not fit."""

    @property
    def labels(self) -> tuple[pd.Index, pd.Index]:
        """The rows and the columns, in words."""
        rows, columns = (axis.map(lambda key: str(self.names.get(key, key))) for axis in self.values.axes)
        return rows, columns


def _of_classes(study: Study, heat: HeatMap) -> HeatMap:
    keys = (key for axis in heat.values.axes for key in axis if isinstance(key, str))
    return replace(heat, names={key: study.class_name(key) for key in keys})


def _heat(
    values: pd.DataFrame, text: pd.DataFrame, positions: pd.DataFrame, ramp: Ramp, note: Message
) -> HeatMap:
    if max(values.shape) > MOST_LINES:
        total = max(values.shape)
        note = Message("{note} (the first {n} of {total:,} are shown)", note=note, n=MOST_LINES, total=total)
    values, text, positions = (table.iloc[:MOST_LINES, :MOST_LINES] for table in (values, text, positions))
    return HeatMap(values, text.to_numpy(str), ramp.colours(positions.to_numpy(float)), ramp, note)


def _named(table: pd.DataFrame, rows: Message, columns: Message) -> pd.DataFrame:
    return table.rename_axis(index=str(rows), columns=str(columns))


def _indicator(study: Study, name: str) -> pd.DataFrame:
    """An indicator by POI group and cluster. The commonest groups are sorted by their highest cluster."""
    table = study.indicators
    by_size = table.groupby("group", observed=True)["count"].sum().sort_values(ascending=False).index
    wide = table.pivot(index="group", columns="cluster", values=name).loc[by_size]
    peaks = wide.iloc[:MOST_LINES].idxmax(axis=1).reindex(by_size)
    wide = wide.loc[peaks.sort_values(kind="stable").index]
    wide = wide.rename(index=lambda group: str(group_name(group)), columns=cluster_names(study))
    return _named(wide, Message("POI group"), Message("Cluster"))


def enrichment(study: Study) -> HeatMap:
    values = _indicator(study, "ef")
    blue_to_red = tuple(sampled("RdBu", 11)[place] for place in (8, 6, 5, 3, 1))
    ramp = Ramp(blue_to_red, ((0, "≤ ¼"), (0.25, "½"), (0.5, "1"), (0.75, "2"), (1, "≥ 4")))
    positions = 0.5 + np.log2(values.clip(lower=0.25)) / 4
    return _heat(values, values.map("{:.2f}".format), positions, ramp, Message("Times the city's average"))


def category_ratio(study: Study) -> HeatMap:
    values = _indicator(study, "cr")
    top = np.ceil(values.max(axis=None) * 10) / 10
    ramp = Ramp(sampled("Blues"), tuple((at, f"{at * top:.0%}") for at in (0, 0.5, 1)))
    note = Message("Of the cluster's frequency density")
    return _heat(values, values.map("{:.0%}".format), values / top, ramp, note)


def _counts_and_shares(counts: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each cell's text (its count, and below it its share of the row), and that share as a number."""
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    percent = shares.map("{:.0%}".format).replace("0%", "<1%")
    return (counts.map("{:,}".format) + "\n" + percent).where(counts > 0, ""), shares


def confusion(study: Study) -> HeatMap:
    counts = _named(need_evaluation(study).scores.confusion, Message("True"), Message("Predicted"))
    note = Message("Of the true class's zones")
    return _of_classes(study, _heat(counts, *_counts_and_shares(counts), Ramp(sampled("Blues")), note))


def confusions(studies: Sequence[Study]) -> list[tuple[Text, HeatMap]]:
    """Each method's title and its matrix in per cent of the rows. All have the same classes."""
    scores = [need_evaluation(study).scores for study in studies]
    rows, columns = (
        list(dict.fromkeys(name for own in scores for name in own.confusion.axes[axis])) for axis in (0, 1)
    )
    panels: list[tuple[Text, HeatMap]] = []
    for study, own in zip(studies, scores, strict=True):
        counts = own.confusion.reindex(index=rows, columns=columns, fill_value=0)
        counts = _named(counts, Message("True"), Message("Predicted"))
        shares = _counts_and_shares(counts)[1]
        text = (100 * shares).map("{:.0f}".format).replace("0", "<1").where(counts > 0, "")
        title = Message(
            "{method}, κ={kappa:.2f}", method=study.recipe.title, kappa=own.overall["value"]["kappa"]
        )
        note = Message("Per cent of the true class's zones")
        panels.append((title, _of_classes(study, _heat(counts, text, shares, Ramp(sampled("Blues")), note))))
    return panels


def topics_by_function(study: Study, choices: Choices = USUAL) -> HeatMap:
    """The mean topic shares of each function's zones. The most prevalent topics are the first rows."""
    known, topics = study.identified & (study.poi_counts > 0), study.topics
    means = pd.DataFrame(topics.zone_topics)[known].groupby(study.mapped["function"][known]).mean()
    values = means.loc[[name for name in study.colours if name in means.index]].T
    values = values.iloc[np.argsort(-topics.prevalence, kind="stable")]
    values = _named(values, Message("Topic"), Message("Function"))
    top = np.ceil(values.max(axis=None) * 10) / 10
    ramp = Ramp(sampled("Blues"), tuple((at, f"{at * top:.0%}") for at in (0, 0.5, 1)))
    note = Message("Mean share of a zone")
    heat = _of_classes(study, _heat(values, values.map("{:.0%}".format), values / top, ramp, note))
    summary = topic_summary(topic_words(topics, choices.relevance, most=MOST_LINES))
    names = {row.topic: f"{row.topic} · {listed(row.leading)}" for row in summary.itertuples()}
    return replace(heat, names={**heat.names, **names})


def transitions(study: Study) -> HeatMap:
    counts = _named(change(study).transitions, Message("Before"), Message("After"))
    moved = counts.mask(np.eye(len(counts), dtype=bool))
    top = int(max(moved.fillna(0).max(axis=None), 1))
    ramp = Ramp(sampled("Blues"), ((0, "0"), (1, f"{top:,}")))
    note = Message("Zones that changed; unchanged ones are grey")
    return _of_classes(study, _heat(counts, _counts_and_shares(counts)[0], moved / top, ramp, note))


def plan(study: Study, *, by_code: bool = False) -> HeatMap:
    """Each cell's area, and below it that of its departures, which also give the colour."""
    areas, departed = plan_matrix(study), planning.departure_matrix(study)
    top, form = departed.max(axis=None) or 1, "{:,.1f}" if areas.max(axis=None) >= 10 else "{:.2f}"

    def written(table: pd.DataFrame) -> pd.DataFrame:
        texts = table.map(form.format).mask(table >= 100, table.map("{:,.0f}".format))
        return texts.replace({"0.0": "<0.1", "0.00": "<0.01"})

    text = written(areas).where(areas > 0, "") + ("\n(" + written(departed) + ")").where(departed > 0, "")
    ramp = Ramp(sampled("Oranges"), ((0, "0"), (1, form.format(top))))
    note = Message("km² of departures, also given in brackets")
    name = planning.planned_code if by_code else planning.planned_title
    names = {key: name(study, key) for axis in areas.axes for key in axis}
    codes = {key: code for key in areas if (code := study.class_code(key)) != key}
    areas = _named(areas, Message("Planned"), Message("Found"))
    heat = _heat(areas, text, (departed / top).where(departed > 0), ramp, note)
    return replace(heat, names=names, codes=codes)


def agreement(table: pd.DataFrame) -> HeatMap:
    """The agreement between the clusters of each pair of methods."""
    ramp = Ramp(sampled("Blues"), ((0, "0"), (0.5, "0.5"), (1, "1")))
    values = _named(table, Message("Method"), Message("Method"))
    text = values.map("{:.2f}".format).where(values.notna(), "")
    return _heat(values, text, values, ramp, Message("Adjusted Rand index"))
