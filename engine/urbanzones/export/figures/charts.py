"""Charts of the tables in `views`. Each function draws on a figure, and sets its height."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from rich.cells import cell_len

from urbanzones.category_names import plain
from urbanzones.messages import Message, sentences
from urbanzones.views.chart_tables import (
    CLASS_METRIC_NAMES,
    DAY_TITLES,
    K_MEASURES,
    leading_topics,
    topic_summary,
)
from urbanzones.views.colours import ACCENT, INK, MUTED, SECOND, ink_on, sampled
from urbanzones.views.comparisons import TASK_TITLES, parameter_label
from urbanzones.views.heat_maps import HeatMap
from urbanzones.views.text import clipped

# How many topics, bars and legend entries fit on a page. The exported tables hold them all.
MOST_TOPICS, MOST_BARS, MOST_KEYS = 20, 40, 20
TOPIC_LINES = 10


def side_legend(figure: Figure, colours: Mapping[str, str]) -> None:
    shown = list(colours.items())[:MOST_KEYS]
    figure.set_figheight(max(figure.get_figheight(), 1.2 + 0.16 * len(shown)))
    partly = Message("First {shown} of {total:,}", shown=MOST_KEYS, total=len(colours))
    figure.legend(
        [Patch(color=colour) for _, colour in shown],
        [clipped(name, 32) for name, _ in shown],
        title=str(partly) if len(colours) > MOST_KEYS else None,
        loc="outside right center",
        handlelength=0.9,
        fontsize=7,
    )


def _panels(figure: Figure, count: int, across: int, height: float, *, sharey: bool = False) -> list[Axes]:
    across = max(min(across, count), 1)
    down = max(math.ceil(count / across), 1)
    figure.set_figheight(0.8 + down * height)
    panels = list(figure.subplots(down, across, squeeze=False, sharey=sharey).flat)
    for spare in panels[count:]:
        spare.remove()
    return panels[:count]


def _rows(axes: Axes, labels: list[str], size: float = 8) -> None:
    """Name the rows of a horizontal chart, from the top."""
    axes.set_yticks(range(len(labels)), labels, size=size)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def heat_map(figure: Figure, heat: HeatMap) -> None:
    down, across = heat.values.shape
    two_lines = any("\n" in text for text in heat.text.flat)
    columns = [clipped(name, 32) for name in heat.values.columns]
    stacked = [name.replace(" · ", "\n", 1) for name in columns]
    slanted = max(cell_len(line) for name in stacked for line in name.split("\n")) * across > 68
    labels_height = 0.04 * max(map(cell_len, columns)) if slanted else 0
    row_height = min(0.5, 6.5 / down) if two_lines else 0.21
    figure.set_figheight(max(3.2, 1.3 + labels_height + down * row_height))
    axes = figure.subplots()
    cells = to_rgba_array(heat.colours.ravel()).reshape(down, across, 4)
    axes.pcolormesh(np.arange(across + 1) - 0.5, np.arange(down + 1) - 0.5, cells, ec="white", lw=0.8)
    for (row, column), text in np.ndenumerate(heat.text):
        ink, size = ink_on(str(heat.colours[row, column])), min(7.5, 105 / across)
        axes.text(column, row, text, ha="center", va="center", color=ink, size=size, in_layout=False)
    _rows(axes, [clipped(name, 32) for name in heat.values.index])
    axes.set_xticks(range(across), columns if slanted else stacked)
    for label in axes.get_xticklabels() if slanted else []:
        label.set(rotation=40 if across < 15 else 60, ha="right", rotation_mode="anchor")
    axes.set(xlabel=heat.values.columns.name, ylabel=heat.values.index.name)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    ramp = ScalarMappable(cmap=LinearSegmentedColormap.from_list("", heat.ramp.stops))
    bar = figure.colorbar(ramp, ax=axes, aspect=22, shrink=min(1, 3 / figure.get_figheight()), pad=0.02)
    bar.set_ticks([at for at, _ in heat.ramp.ticks], labels=[str(label) for _, label in heat.ramp.ticks])
    bar.set_label(str(heat.note), size=7)
    bar.outline.set_visible(False)


def k_curves(figure: Figure, table: pd.DataFrame) -> None:
    if table.empty:
        figure.set_figheight(1.5)
        figure.text(0.5, 0.5, str(Message("Too few zones differ to try values of K.")), ha="center")
        return
    for axes, (column, title) in zip(_panels(figure, 2, 2, 2.3), K_MEASURES.items(), strict=True):
        axes.plot("k", column, "o-", data=table, color=ACCENT, label="")
        for k in table["k"][table["suggested"]]:
            axes.axvline(k, color=MUTED, ls=":", lw=1, label=Message("Suggested: {k}", k=k))
        for k, value in table.loc[table["chosen"], ["k", column]].itertuples(index=False):
            axes.plot(k, value, "o", color=SECOND, ms=8, label=Message("Chosen: {k}", k=k))
        axes.set(title=title, xlabel=Message("Clusters (K)"))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y")
    figure.axes[0].legend(loc="upper right")


def _largest(shown: pd.DataFrame, topics: pd.DataFrame) -> Message | None:
    if len(shown) == len(topics):
        return None
    if shown.index[-1] < len(shown):
        return Message(
            "These are the largest {shown} of {total} topics.", shown=len(shown), total=len(topics)
        )
    return Message(
        "These are the largest {shown} of {total} topics, and topic {picked}.",
        shown=len(shown) - 1,
        total=len(topics),
        picked=shown["topic"].iloc[-1],
    )


def topic_words(figure: Figure, data: tuple[pd.DataFrame, int]) -> None:
    """A bar chart per topic, 1 unit wide and `TOPIC_LINES` high. They share one axes, which is faster."""
    words, picked = data
    summary = topic_summary(words)
    shown, across = leading_topics(summary, MOST_TOPICS, picked), min(4, len(summary))
    lines = math.ceil(len(shown) / across) * TOPIC_LINES
    (axes,) = _panels(figure, 1, 1, 0.15 + 0.15 * lines)
    for place, topic in enumerate(shown.itertuples()):
        rows = words[words["topic"] == topic.topic].head(TOPIC_LINES - 2)
        left, top = place % across, place // across * TOPIC_LINES
        downs, unit = top + 1 + np.arange(len(rows)), 0.76 / rows[["probability", "overall"]].max(axis=None)
        heading = Message("Topic {topic} · {share:.1%} of POIs", topic=topic.topic, share=topic.prevalence)
        axes.text(left, top, str(heading), size=7.5, va="center")
        axes.barh(downs, rows["probability"] * unit, 0.88, left, color=topic.colour, alpha=0.45)
        axes.hlines(downs + 0.4, left, left + rows["overall"] * unit, color=INK, lw=0.6)
        for down, word in enumerate(rows.itertuples(), top + 1):
            axes.text(left + 0.015, down, clipped(word.legend, 104 // across), size=6, va="center")
            axes.text(
                left + 0.92, down, f"{word.probability:.0%}", size=6, va="center", ha="right", color=MUTED
            )
    key = Message("Bars: share of the topic. Lines: share of all POIs.")
    axes.text(0, lines - 0.4, str(sentences([key, _largest(shown, summary)])), size=6.5, color=MUTED)
    axes.set(xlim=(0, across - 0.06), ylim=(lines, -0.5))
    axes.set_axis_off()


def topic_prevalence(figure: Figure, data: tuple[pd.DataFrame, int]) -> None:
    summary, picked = data
    shown = leading_topics(summary, MOST_BARS, picked)
    (axes,) = _panels(figure, 1, 1, 0.6 + 0.17 * len(shown))
    axes.barh(range(len(shown)), shown["prevalence"], 0.76, color=shown["colour"])
    _rows(axes, [f"{clipped(plain(row.leading), 56)} · {row.topic}" for row in shown.itertuples()], 7)
    axes.set(xlabel=sentences([Message("Share of all POIs."), _largest(shown, summary)]))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")


def topic_trace(figure: Figure, trace: pd.DataFrame) -> None:
    (axes,) = _panels(figure, 1, 1, 2.5)
    axes.plot("sweep", "log_likelihood", ".-", data=trace, color=ACCENT)
    axes.set(xlabel=Message("Sweep"), ylabel=Message("Log-likelihood per POI"))
    axes.grid(axis="y")


def _intervals(axes: Axes, values: pd.Series, low: pd.Series, high: pd.Series, colours: object) -> None:
    rows = range(len(values))
    axes.barh(rows, values, 0.66, color=colours)
    axes.hlines(rows, low, high, color=INK, lw=0.9)
    for row, value, end in zip(rows, values, np.fmax(high, 0), strict=True):
        if pd.notna(value):
            axes.annotate(f"{value:.2f}", (end, row), (3, 0), textcoords="offset points", va="center", size=7)
    axes.grid(axis="x")


def class_scores(figure: Figure, table: pd.DataFrame) -> None:
    table = table.head(MOST_BARS)
    panels = _panels(figure, 3, 3, 0.8 + 0.26 * len(table), sharey=True)
    for axes, (metric, title) in zip(panels, CLASS_METRIC_NAMES.items(), strict=True):
        _intervals(axes, table[metric], table[f"{metric}_low"], table[f"{metric}_high"], table["colour"])
        _rows(
            axes, [f"{clipped(name, 32)} ({zones:,})" for name, zones in table[["class", "zones"]].to_numpy()]
        )
        axes.set(title=title, xlim=(0, 1.2), xticks=(0, 0.5, 1))
    spans = Message("Lines are 95% intervals.") if (table["f1_low"] < table["f1_high"]).any() else None
    panels[1].set(xlabel=sentences([spans, Message("Zones are in brackets.")]))


def activity(figure: Figure, data: tuple[pd.DataFrame, Message]) -> None:
    table, unit = data
    days = table.groupby("day", sort=False, observed=True)
    for axes, (day, rows) in zip(_panels(figure, len(days), 2, 2.6, sharey=True), days, strict=True):
        for (_, colour), line in rows.groupby(["name", "colour"], sort=False):
            axes.plot(line["hour"], line["value"], "o-", color=colour, ms=2)
        axes.set(title=DAY_TITLES[day], xlabel=Message("Hour"), xlim=(-0.5, 23.5), xticks=range(0, 24, 3))
        axes.grid(axis="y")
    figure.axes[0].set(ylabel=unit, ylim=(min(0, table["value"].min()), None))
    figure.axes[0].yaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    side_legend(figure, dict(zip(table["name"], table["colour"], strict=True)))


def comparison(figure: Figure, table: pd.DataFrame) -> None:
    tasks = table.groupby("task", sort=False)
    figure.set_figheight(1.3 + 0.45 * len(tasks) + 0.22 * len(table))
    sizes = [len(rows) + 0.2 for _, rows in tasks]
    panels = figure.subplots(len(tasks), squeeze=False, sharex=True, height_ratios=sizes)[:, 0]
    for axes, (task, rows) in zip(panels, tasks, strict=True):
        rows = rows.sort_values("kappa", ascending=False, kind="stable")
        _intervals(axes, rows["score"], rows["low"], rows["high"], sampled("Blues")[2])
        _rows(axes, rows["method"].tolist())
        axes.set(title=TASK_TITLES[task], xmargin=0.1)
    if table["metric"].iloc[0] == "silhouette":
        label = Message("Silhouette, on each method's own features: it cannot rank the methods")
    elif (table["low"] < table["high"]).any():
        label = Message("Kappa, with its 95% interval")
    else:
        label = Message("Kappa")
    panels[-1].set(xlabel=label)


def sweep(figure: Figure, table: pd.DataFrame) -> None:
    parameters = table.groupby(["parameter", "metric"], sort=False)
    panels = _panels(figure, len(parameters), 2, 2.1)
    for axes, ((name, metric), rows) in zip(panels, parameters, strict=True):
        for (_, colour), line in rows.groupby(["name", "colour"], sort=False):
            axes.fill_between(line["value"], line["low"], line["high"], color=colour, alpha=0.18, lw=0)
            axes.plot(line["value"], line["score"], "o-", color=colour)
        axes.set(
            xlabel=parameter_label(name),
            ylabel=Message("Kappa") if metric == "kappa" else Message("Silhouette"),
        )
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    side_legend(figure, dict(zip(table["name"], table["colour"], strict=True)))
