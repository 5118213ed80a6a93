"""The map's colourings. The live map and the exported one both draw what `colour_zones` returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from urbanzones.analysis.change import change
from urbanzones.analysis.quality import SEEDS, quality
from urbanzones.errors import MissingInputError
from urbanzones.functions import UNIDENTIFIED, class_colours, shade
from urbanzones.io.activity.days import ALL_DAYS
from urbanzones.views.choices import USUAL, Choices
from urbanzones.views.colours import GREEN_BLUE, HEAT, NO_VALUE, PINK_PURPLE, Ramp, numbered
from urbanzones.views.requirements import need_activity, need_evaluation
from urbanzones.views.text import plain

if TYPE_CHECKING:
    from urbanzones.study import Study

DAY_NAMES = {"workday": "a mean workday", "weekend": "a mean weekend day", ALL_DAYS: "a mean day"}


@dataclass(frozen=True)
class Swatch:
    """A line of a legend. `shades`, from light to dark, are pairs of a cluster and its colour."""

    label: str
    colour: str
    zones: int
    shades: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Colouring:
    """A colour ("#rrggbb") and a value in words for each zone row. The legend is `ramp`, then `swatches`."""

    title: str
    colours: np.ndarray
    values: np.ndarray
    swatches: tuple[Swatch, ...] = ()
    ramp: Ramp | None = None
    note: str = ""
    """A short line under the legend's title."""


def _classes(title: str, labels: pd.Series, colours: Mapping[str, str], note: str = "") -> Colouring:
    counts = labels.value_counts()
    swatches = [Swatch(name, colour, int(counts[name])) for name, colour in colours.items() if name in counts]
    return Colouring(
        title, labels.map(colours).to_numpy(str), labels.to_numpy(str), tuple(swatches), note=note
    )


def _scale(
    title: str, values: np.ndarray, ramp: Ramp, positions: np.ndarray, note: str = "", words: str = "{:.0%}"
) -> Colouring:
    missing = np.isnan(values)
    text = np.where(missing, "no value", [words.format(value) for value in values.tolist()])
    swatches = (Swatch("no value", NO_VALUE, int(missing.sum())),) if missing.any() else ()
    return Colouring(title, ramp.colours(positions), text, swatches, ramp, note)


def _fraction(study: Study, title: str, values: pd.Series, stops: tuple[str, ...], note: str) -> Colouring:
    known = np.where(study.identified, values, np.nan)
    return _scale(title, known, Ramp(stops), known, note)


def _function(study: Study, choices: Choices) -> Colouring:
    return _classes("Function", study.result["function"], study.colours)


def _shaded(study: Study, choices: Choices) -> Colouring:
    """Within a function, clusters run from light to dark by their POI density. Large ones lie far apart."""
    flat, clusters = _function(study, choices), study.clusters
    sums = pd.DataFrame({"pois": study.poi_counts, "area": study.areas}).groupby(clusters).sum()
    by_density = (sums["pois"] / sums["area"]).drop(-1, errors="ignore").sort_values().index.to_numpy()
    colours, swatches = flat.colours.copy(), []
    for swatch in flat.swatches:
        here = (flat.values == swatch.label) & (clusters >= 0) & (swatch.label != UNIDENTIFIED)
        sizes = np.bincount(clusters[here], minlength=clusters.max() + 1)[by_density]
        present, room = by_density[sizes > 0], np.sqrt(sizes[sizes > 0])
        middles = (room.cumsum() - room / 2) / room.sum()
        shades = {
            int(number): shade(swatch.colour, 0.42 * (0.5 - middle))
            for number, middle in zip(present, middles, strict=True)
        }
        colours[here] = [shades[number] for number in clusters[here].tolist()]
        swatches.append(Swatch(swatch.label, swatch.colour, swatch.zones, tuple(shades.items())))
    values = np.where(clusters >= 0, flat.values + ", cluster " + clusters.astype(str), flat.values)
    return Colouring(
        "Function",
        colours,
        values,
        tuple(swatches),
        note="Shades are clusters: the darker, the denser in POIs",
    )


def cluster_names(study: Study) -> dict[int, str]:
    """Each cluster's number and label, as legends and axes show them."""
    return {
        number: label if label == f"cluster {number}" else f"{number} · {label}"
        for number, label in study.cluster_table["label"].items()
    }


def _cluster(study: Study, choices: Choices) -> Colouring:
    names = cluster_names(study) | {-1: UNIDENTIFIED}
    colours = {name: numbered(number) for number, name in names.items()}
    return _classes("Cluster", pd.Series(study.clusters).map(names), colours)


def _topic(study: Study, choices: Choices) -> Colouring:
    topics = study.topics
    topic = choices.topic if 0 <= choices.topic < len(topics.topic_words) else 0
    words = ", ".join(map(plain, topics.top_words(topic, relevance=choices.relevance, n=3)["category"]))
    shares = np.where(study.identified, topics.zone_topics[:, topic], np.nan)
    top = max(np.ceil(np.nanmax(shares) * 10) / 10, 0.1)
    ramp = Ramp(GREEN_BLUE, tuple((at, f"{at * top:.0%}") for at in (0, 0.5, 1)))
    return _scale(f"Strength of topic {topic}", shares, ramp, shares / top, words)


def _confidence(study: Study, choices: Choices) -> Colouring:
    note = "Probability of the zone's function"
    return _fraction(study, "Confidence", study.result["confidence"], GREEN_BLUE, note)


def _stability(study: Study, choices: Choices) -> Colouring:
    """Where no seed moves any function, as under `auto`, the clusters' stability is the one to see."""
    measured = quality(study)
    values, note = measured.stability, f"Share of {SEEDS} seeds that agree on the function"
    if values.min() == 1:
        values, note = measured.cluster_stability, f"Of the cluster, over {SEEDS} seeds. No function moves"
    return _fraction(study, "Stability", values, GREEN_BLUE, note)


def share_names(study: Study) -> list[str]:
    """The functions whose share can be mapped."""
    return [column.removeprefix("share_") for column in study.result if column.startswith("share_")]


def _share(study: Study, choices: Choices) -> Colouring:
    names = share_names(study)
    name = choices.function if choices.function in names else names[0]
    colour = study.colours[name]
    stops = ("#ffffff", shade(colour, 0.2), colour, shade(colour, -0.3))
    return _fraction(study, f"Share of {name}", study.result[f"share_{name}"], stops, "")


def _mix(study: Study, choices: Choices) -> Colouring:
    mix = study.result["mix"].to_numpy(float)
    ramp = Ramp(PINK_PURPLE, ((0, "one use"), (0.5, "0.5"), (1, "even mix")))
    return _scale("Mix of functions", mix, ramp, mix, "Entropy of the zone's shares", "{:.2f}")


def _reference(study: Study, choices: Choices) -> Colouring:
    title, labels = "Simulated truth" if study.city.simulated else "Reference", study.reference_labels
    if labels.isna().all():
        title, labels = "Labels", study.given_labels
    if labels.isna().all():
        raise MissingInputError(
            "No zone has a reference label. Add land-use polygons, or a table zone_id,label.", "reference"
        )
    return _classes(title, labels.fillna("no label"), study.colours | {"no label": NO_VALUE})


def _error(study: Study, choices: Choices) -> Colouring:
    evaluation = need_evaluation(study)
    truth, predicted = evaluation.truth, evaluation.predicted
    verdict = pd.Series(np.select([truth.isna(), truth == predicted], ["not scored", "right"], "wrong"))
    flat = _classes("Errors", verdict, {"right": "#92c5de", "wrong": "#ca0020", "not scored": NO_VALUE})
    values = verdict.mask(verdict == "wrong", truth + " taken for " + predicted).to_numpy(str)
    return Colouring(
        flat.title, flat.colours, values, flat.swatches, note="Of held-out predictions" * study.trained
    )


def _activity(study: Study, choices: Choices) -> Colouring:
    """One square-root scale serves every hour and day, so that moving the hour shows real change."""
    density = {day: values / (study.areas[:, None] / 1e6) for day, values in need_activity(study).items()}
    day = choices.day if choices.day in density else next(iter(density))
    every = np.concatenate(list(density.values()), axis=None)
    top = float(f"{np.quantile(every[every > 0], 0.98):.2g}") if (every > 0).any() else 1.0
    ramp = Ramp(HEAT, ((0, "0"), (0.5, f"{top / 4:,.10g}"), (1, f"≥ {top:,.10g}")))
    values = density[day][:, choices.hour]
    words = "{:,.0f} per km²" if top >= 100 else "{:.3g} per km²"
    title = f"Activity at {choices.hour:02d}:00"
    return _scale(title, values, ramp, np.sqrt(values.clip(0) / top), f"Per km², on {DAY_NAMES[day]}", words)


def _change(study: Study, choices: Choices) -> Colouring:
    zones = change(study).zones
    colours = class_colours(zones["after"], study.colours)
    flat = _classes(
        "Change",
        ("became " + zones["after"]).where(zones["changed"], "no confident change"),
        {f"became {name}": colour for name, colour in colours.items()} | {"no confident change": NO_VALUE},
    )
    values = np.where(zones["changed"], zones["before"] + " → " + zones["after"], flat.values).astype(str)
    return Colouring(flat.title, flat.colours, values, flat.swatches, note="Between the two snapshots")


@dataclass(frozen=True)
class MapKind:
    title: str
    colour: Callable[[Study, Choices], Colouring]
    uses: tuple[str, ...] = ()
    """The fields of `Choices` that need a control beside the map."""


COLOURINGS = {
    "shaded": MapKind("Function and cluster", _shaded),
    "function": MapKind("Function", _function),
    "cluster": MapKind("Cluster", _cluster),
    "topic": MapKind("Topic strength", _topic, ("topic",)),
    "confidence": MapKind("Confidence", _confidence),
    "stability": MapKind("Stability across seeds", _stability),
    "share": MapKind("A function's share", _share, ("function",)),
    "mix": MapKind("Mix of functions", _mix),
    "reference": MapKind("Reference label", _reference),
    "error": MapKind("Errors", _error),
    "activity": MapKind("Activity by hour", _activity, ("day", "hour")),
    "change": MapKind("Change", _change),
}


def colour_zones(study: Study, name: str = "shaded", choices: Choices = USUAL) -> Colouring:
    """One of `COLOURINGS`. Raises `MissingInputError` where the study lacks what it shows."""
    return COLOURINGS[name].colour(study, choices)
