"""The POIs on the map: one datashaded picture, or points to hover over once few enough are in view."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import param
from bokeh import models
from panel.viewable import Viewable

from urbanzones import Study
from urbanzones.cache import cached
from urbanzones.functions import PALETTE
from urbanzones.views.colours import INK, MUTED, numbered
from urbanzones_dashboard.map.outlines import poi_positions
from urbanzones_dashboard.map.zone_map import ZoneMap
from urbanzones_dashboard.markup import OVERLAY, Markup
from urbanzones_dashboard.state.store import Snapshot, Store
from urbanzones_dashboard.view import Layer

POI_STYLES = {"plain": "Plain", "category": "By category", "topic": "By topic", "hidden": "Hidden"}
MOST_POINTS = 2500
MOST_COLOURS = 12
CLICK_PIXELS = 6
NO_POINTS: dict[str, Any] = {name: [] for name in ("x", "y", "colour", "name", "kind")}


@dataclass(frozen=True, eq=False)
class Keyed:
    """`points` has `x`, `y` and `key`: each POI's line in the `legend` of labels and colours."""

    points: pd.DataFrame
    legend: list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Prepared:
    legend: list[tuple[str, str]]
    rows: np.ndarray
    points: dict[str, Any]
    picture: dict[str, Any]


class PoiLayer(Layer):
    """It starts inactive, so that the first map does not wait for datashader to load and compile."""

    style: Any = param.Selector(objects=list(POI_STYLES))
    viewport = param.Parameter(None)

    def __init__(self, store: Store, zone_map: ZoneMap) -> None:
        super().__init__(store, active=False)
        self._map, self._rows = zone_map, np.empty(0, int)
        self._drawn: dict[str, Any] = {}

    def build(self) -> Viewable:
        plot = self._map.plot
        self._picture = models.ColumnDataSource(_picture(), name="poi-picture")
        self._points = models.ColumnDataSource(dict(NO_POINTS), name="poi-points")
        plot.image_rgba(image="image", x="x", y="y", dw="dw", dh="dh", source=self._picture, level="overlay")
        dots = plot.scatter(
            "x", "y", source=self._points, size=5.5, fill_color="colour", fill_alpha=0.85,
            line_color="white", line_width=0.6, level="overlay",
        )  # fmt: skip
        tip = f'<b>@name</b><br><span style="color: {MUTED}">@kind</span>'
        plot.add_tools(
            models.HoverTool(renderers=[dots], tooltips=tip, attachment="above", limit=3, visible=False)
        )
        self._map.param.watch(lambda event: self.param.update(viewport=event.new), "viewport")
        self._legend = Markup("poi_legend.html", styles=OVERLAY)
        return self._legend

    def prepare(self, snapshot: Snapshot) -> Prepared:
        study, style, viewport = snapshot.study, snapshot.options["style"], snapshot.options["viewport"]
        if style == "hidden" or viewport is None:
            return Prepared([], np.empty(0, int), NO_POINTS, _picture())
        keyed = _keyed(study, style)
        legend = [] if style == "plain" else keyed.legend
        west, south, east, north = viewport[:4]
        rows = np.flatnonzero(keyed.points["x"].between(west, east) & keyed.points["y"].between(south, north))
        if len(rows) > MOST_POINTS:
            return Prepared(legend, rows[:0], NO_POINTS, _shaded(study, style, viewport))
        return Prepared(legend, rows, _points(study, style, rows), _picture())

    def draw(self, prepared: Prepared) -> None:
        if prepared.picture is not self._drawn:
            self._drawn, self._picture.data = prepared.picture, dict(prepared.picture)
        if not (len(prepared.rows) == len(self._rows) == 0):
            self._points.data = dict(prepared.points)
        self._rows = prepared.rows
        self._legend.show(legend=prepared.legend, title=f"POIs {POI_STYLES[self.style].lower()}")

    def tapped(self, x: float, y: float) -> bool:
        if not len(self._rows) or self._map.outlines is None:
            return False
        xs, ys = (np.asarray(self._points.data[axis]) for axis in "xy")
        west, _, east, _, width, _ = self.viewport
        nearest = (pixels := np.hypot(xs - x, ys - y) * width / (east - west)).argmin()
        if pixels[nearest] > CLICK_PIXELS:
            return False
        self.store.select(zones=self._map.outlines.at(xs[nearest], ys[nearest]), poi=int(self._rows[nearest]))
        return True


def poi_names(pois: pd.DataFrame) -> pd.Series:
    """Each POI's name, or else its category."""
    categories = pois["category"].astype(str)
    return pois["name"].astype("str").fillna(categories) if "name" in pois else categories


@cached(keep=3)
def _keyed(study: Study, style: str) -> Keyed:
    """The commonest classes get a colour each, and the rest share one."""
    keys, legend = np.zeros(len(study.xy), np.int8), []
    if style != "plain":
        classes = pd.Series(study.topics.poi_topics) if style == "topic" else study.city.pois["group"]
        counts = classes.value_counts().drop(-1, errors="ignore")
        common = counts.index[counts > 0][:MOST_COLOURS]
        keys = pd.Index(list(common)).get_indexer(classes).astype(np.int8) % (len(common) + 1)
        if style == "topic":
            words = (study.topics.top_words(topic, n=1)["category"].iloc[0] for topic in common)
            legend = [
                (f"{topic} · {word}", numbered(topic)) for topic, word in zip(common, words, strict=True)
            ]
        else:
            legend = list(zip(map(str, common), PALETTE, strict=False))
    if (keys == len(legend)).any():
        legend.append(("other", INK if style == "plain" else MUTED))
    points = pd.DataFrame(poi_positions(study), columns=["x", "y"], copy=False)
    return Keyed(points.assign(key=pd.Categorical.from_codes(keys, range(len(legend)))), legend)


def _points(study: Study, style: str, rows: np.ndarray) -> dict[str, Any]:
    keyed, pois = _keyed(study, style), study.city.pois.iloc[rows]
    shown = keyed.points.iloc[rows]
    kinds = pois["category"].astype(str) + " · " + pois["group"].astype(str)
    if style == "topic":
        kinds += [f" · topic {topic}" if topic >= 0 else "" for topic in study.topics.poi_topics[rows]]
    return {
        "x": shown["x"].to_numpy(),
        "y": shown["y"].to_numpy(),
        "colour": [keyed.legend[key][1] for key in shown["key"]],
        "name": poi_names(pois).tolist(),
        "kind": kinds.tolist(),
    }


@cached(keep=8)
def _shaded(study: Study, style: str, viewport: tuple[float, ...]) -> dict[str, Any]:
    import datashader as ds

    keyed, plain = _keyed(study, style), style == "plain"
    west, south, east, north, width, height = viewport
    cell = max(1 if plain else 2, width / 1200, height / 1200)
    canvas = ds.Canvas(max(int(width / cell), 1), max(int(height / cell), 1), (west, east), (south, north))
    counts = canvas.points(keyed.points, "x", "y", ds.by("key"))
    colours = dict(enumerate(colour for _, colour in keyed.legend))
    faintest, strongest = (45, 150) if plain else (200, 255)
    image = ds.tf.shade(counts, color_key=colours, how="log", min_alpha=faintest, alpha=strongest)
    return _picture(image=image.to_numpy(), x=west, y=south, dw=east - west, dh=north - south)


def _picture(**one: Any) -> dict[str, Any]:
    return {name: [one[name]] if one else [] for name in ("image", "x", "y", "dw", "dh")}
