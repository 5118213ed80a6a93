"""The POIs on the map: one datashaded picture, or points to hover over once few enough are in view."""

from dataclasses import dataclass, field
from typing import Any

import datashader as ds
import geoviews as gv
import holoviews as hv
import numpy as np
import pandas as pd
import param
from bokeh.models import HoverTool
from holoviews.operation.datashader import datashade
from panel.viewable import Viewable

from urbanzones import Study
from urbanzones.cache import cached
from urbanzones.category_names import group_name, plain
from urbanzones.functions import PALETTE
from urbanzones.language import current_language, use_language
from urbanzones.messages import Message, Text
from urbanzones.views.colours import INK, MUTED, numbered
from urbanzones_dashboard.map.elements import layer
from urbanzones_dashboard.map.outlines import poi_positions
from urbanzones_dashboard.map.zone_map import ZoneMap
from urbanzones_dashboard.markup import OVERLAY, Markup
from urbanzones_dashboard.state.store import Snapshot, Store
from urbanzones_dashboard.view import Layer
from urbanzones_dashboard.wording import on_page, tr

POI_STYLES = {
    "plain": Message("Plain"),
    "category": Message("By category"),
    "topic": Message("By topic"),
    "hidden": Message("Hidden"),
}
TOOLTIP = f'<b>@name</b><br><span style="color: {MUTED}">@kind</span>'
# These limits were chosen by trial.
MOST_POINTS = 2500
MOST_COLOURS = 12
MOST_PIXELS = 1200
"""The longest side of the picture."""
CLICK_PIXELS = 6
"""How near to a POI a click must be to select it."""
NO_POINTS = pd.DataFrame(columns=["x", "y", "colour", "name", "kind"]).astype({"x": float, "y": float})

Legend = list[tuple[Text, str]]
"""Pairs of a label and a colour."""


@dataclass(frozen=True, eq=False)
class InView:
    """The POIs in view, either as a picture or as points. The index of `points` holds their rows."""

    legend: Legend = field(default_factory=list)
    picture: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    """The pixels' x, y and RGBA values."""
    points: pd.DataFrame = field(default_factory=NO_POINTS.copy)


NOTHING = InView()


class PoiLayer(Layer):
    """Draws the POIs. It starts inactive, so that the first map does not wait for Datashader to compile."""

    style: Any = param.Selector(objects=list(POI_STYLES), label="POIs")
    viewport = param.Parameter(None, allow_refs=True)

    def __init__(self, store: Store, zone_map: ZoneMap) -> None:
        super().__init__(store, active=False, viewport=zone_map.param.viewport)
        self._map, self._pipe = zone_map, zone_map.add_layers(_layers, NOTHING)

    def build(self) -> Viewable:
        self._legend = Markup("poi_legend.html", styles=OVERLAY)
        return self._legend

    def prepare(self, snapshot: Snapshot) -> InView:
        style, viewport = snapshot.options["style"], snapshot.options["viewport"]
        return (
            NOTHING
            if style == "hidden" or viewport is None
            else _in_view(snapshot.study, style, viewport, current_language())
        )

    def draw(self, prepared: InView) -> None:
        if prepared is not self._pipe.data:
            self._pipe.send(prepared)
            self._legend.show(legend=prepared.legend, style=self.style)

    def tapped(self, x: float, y: float) -> bool:
        """Select the POI at a click, and return whether there was one."""
        points = self._pipe.data.points
        if points.empty or self._map.zones.outlines is None:
            return False
        (west, east), _, width, _ = self.viewport
        pixels = np.hypot(points["x"] - x, points["y"] - y) * width / (east - west)
        if pixels.min() > CLICK_PIXELS:
            return False
        row = int(pixels.idxmin())
        self.store.select(zones=self._map.zones.outlines.at(*points.loc[row, ["x", "y"]]), poi=row)
        return True


def poi_names(pois: pd.DataFrame) -> pd.Series:
    """Return each POI's name, or its category if it has no name."""
    categories = pois["category"].astype(str).map(plain)
    return pois["name"].astype("str").fillna(categories) if "name" in pois else categories


@cached(keep=3)
def _keyed(study: Study, style: str, language: str) -> tuple[pd.DataFrame, Legend]:
    """Return the POIs' `x`, `y` and `key`, which is their line of the legend. Rare classes share one."""
    keys = np.zeros(len(study.xy), np.int8)
    legend: Legend = []
    if style != "plain":
        classes = pd.Series(study.topics.poi_topics) if style == "topic" else study.city.pois["group"]
        counts = classes.value_counts().drop(-1, errors="ignore")
        common = counts.index[counts > 0][:MOST_COLOURS]
        keys = pd.Index(list(common)).get_indexer(classes).astype(np.int8) % (len(common) + 1)
        if style == "topic":
            words = (study.topics.top_words(topic, n=1)["category"].iloc[0] for topic in common)
            with use_language(language):
                legend = [
                    (f"{topic} · {plain(word)}", numbered(topic))
                    for topic, word in zip(common, words, strict=True)
                ]
        else:
            legend = list(zip(map(group_name, map(str, common)), PALETTE, strict=False))
    if (keys == len(legend)).any():
        legend.append((Message("other"), INK if style == "plain" else MUTED))
    points = pd.DataFrame(poi_positions(study), columns=["x", "y"], copy=False)
    return points.assign(key=pd.Categorical.from_codes(keys, range(len(legend)))), legend


@cached(keep=8)
def _in_view(study: Study, style: str, viewport: tuple[Any, ...], language: str) -> InView:
    pois, legend = _keyed(study, style, language)
    colours, uniform = [colour for _, colour in legend], style == "plain"
    x_range, y_range, width, height = viewport
    visible = pois["x"].between(*x_range) & pois["y"].between(*y_range)
    if visible.sum() <= MOST_POINTS:
        with use_language(language):
            return InView([] if uniform else legend, points=_described(study, style, pois[visible], colours))
    cell = max(1 if uniform else 2, width / MOST_PIXELS, height / MOST_PIXELS)
    picture = datashade(
        hv.Points(pois, ["x", "y"]),
        aggregator=ds.by("key") if len(colours) > 1 else ds.count(),
        x_range=x_range,
        y_range=y_range,
        width=max(int(width / cell), 1),
        height=max(int(height / cell), 1),
        pixel_ratio=1,
        color_key=colours,
        cmap=colours[0],
        cnorm="log",
        min_alpha=45 if uniform else 200,
        alpha=150 if uniform else 255,
        dynamic=False,  # The view's thread runs the operation, so that it does not block the event loop.
    )
    bands = np.dstack([picture.dimension_values(band, flat=False) for band in picture.vdims])
    x, y = (picture.dimension_values(axis, expanded=False) for axis in "xy")
    return InView([] if uniform else legend, (x, y, bands))


def _described(study: Study, style: str, points: pd.DataFrame, colours: list[str]) -> pd.DataFrame:
    """Give these points their colours and the text of their tooltips."""
    pois = study.city.pois.iloc[points.index]
    kinds = [f"{plain(poi.category)} · {on_page(group_name(str(poi.group)))}" for poi in pois.itertuples()]
    if style == "topic":
        topics = study.topics.poi_topics[points.index]
        kinds = [
            f"{kind} · {tr('topic {topic}', topic=topic)}" if topic >= 0 else kind
            for kind, topic in zip(kinds, topics, strict=True)
        ]
    colour = [colours[key] for key in points["key"]]
    return points[["x", "y"]].assign(colour=colour, name=poi_names(pois).tolist(), kind=kinds)


def _layers(shown: InView) -> hv.Overlay:
    hover = HoverTool(tooltips=TOOLTIP, attachment="above", limit=3, visible=False)
    style: dict[str, Any] = {"size": 5.5, "fill_alpha": 0.85, "line_color": "white", "line_width": 0.6}
    points = layer(gv.Points, "poi-points", shown.points, fill_color="colour", tools=[hover], **style)
    return layer(gv.RGB, "poi-picture", shown.picture) * points
