"""The main map, with its bar of choices."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import panel as pn
import param
from panel.viewable import Viewable
from xyzservices import providers

from urbanzones.progress import step
from urbanzones.views.choices import Choices
from urbanzones.views.colourings import COLOURINGS, Colouring, colour_zones, share_names
from urbanzones.views.colours import NO_VALUE
from urbanzones_dashboard.map.nearby import NearbyLayer
from urbanzones_dashboard.map.outlines import Outlines, outlines
from urbanzones_dashboard.map.poi_layer import POI_STYLES, PoiLayer
from urbanzones_dashboard.map.zone_map import ZoneMap
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.view import View

BASEMAPS = {"own": "City's roads", "streets": "Streets (online)", "satellite": "Satellite (online)"}
TILES = {
    "streets": ("EsriWorldStreetMap", providers.Esri.WorldStreetMap.attribution),
    "satellite": ("EsriImagery", providers.Esri.WorldImagery.attribution),
}
"""GeoViews' name for each tile source, and its credit."""


@dataclass(frozen=True)
class Prepared:
    outlines: Outlines
    colouring: Colouring
    clusters: np.ndarray
    shares: list[str]
    days: list[str]
    tiles: tuple[str, str]


class MapView(View):
    title = "Map"
    follows = ("colouring", "topic", "relevance", "function", "day", "hour")
    highlights = ("zones", "cluster")
    head_start = 0

    basemap: Any = param.Selector(objects=list(BASEMAPS))

    def build(self) -> Viewable:
        self.map = ZoneMap()
        self.pois = PoiLayer(self.store, self.map)
        self._prepared: Prepared | None = None
        self.map.on_pick = self.select
        self.map.on_tap = lambda x, y: self.selectable and self.pois.tapped(x, y)
        self._bar = Markup("map_bar.html", {"choose": self._choose}, styles={"z-index": "30"})
        self._show_choices()
        self.store.param.watch(self._show_choices, list(self.follows))
        self.store.param.watch(lambda event: self.map.zoom_to(self.store.zones), "sought")
        layers = (self.map, self.pois, NearbyLayer(self.store, self.map))
        stage = pn.Column(*layers, sizing_mode="stretch_both", styles={"position": "relative"})
        return pn.Column(self._bar, stage, sizing_mode="stretch_both", min_height=260)

    def prepare(self, snapshot: Snapshot) -> Prepared:
        study = snapshot.study
        if (drawn := outlines(study)) is not self.map.outlines:
            with step("Drawing the zones") as drawing:
                drawing.advance(partial=drawn)
        return Prepared(
            drawn,
            colour_zones(study, snapshot.colouring, snapshot.choices),
            study.clusters,
            share_names(study),
            list(study.zone_activity) if snapshot.colouring == "activity" else [],
            _tiles(snapshot.options["basemap"]),
        )

    def draw(self, prepared: Prepared) -> None:
        self._prepared = prepared
        self.map.show(prepared.outlines, prepared.colouring)
        self.map.use_tiles(*prepared.tiles)
        self.pois.active = True
        self._show_choices()

    def draw_partial(self, partial: object) -> None:
        """New zones appear in grey while their functions are worked out."""
        if isinstance(partial, Outlines):
            blank = np.full(len(partial.ids), NO_VALUE), np.full(len(partial.ids), "no result yet")
            self.map.show(partial, Colouring("", *blank))

    def highlight(self) -> None:
        if self._prepared and self.store.cluster is not None:
            self.map.mark(np.flatnonzero(self._prepared.clusters == self.store.cluster), alone=True)
        else:
            self.map.mark(self.store.zones)

    def _choose(self, name: str, value: str) -> None:
        if name == "basemap":
            self.basemap = value
        elif name == "pois":
            self.pois.style = value
        elif name == "colouring" or name in {field.name for field in fields(Choices)}:
            self.store.param.update({name: int(value) if name in ("topic", "hour") else value})
        self._show_choices()

    def _show_choices(self, *events: object) -> None:
        store, prepared = self.store, self._prepared
        self.map.tone_down(
            0.3 if self.pois.style in ("category", "topic") else 0.5 if self.basemap in TILES else 1
        )
        self._bar.show(
            store=store,
            colourings={name: kind.title for name, kind in COLOURINGS.items()},
            uses=COLOURINGS[store.colouring].uses,
            topics={number: number for number in range(store.study.n_topics)},
            shares={name: name for name in prepared.shares} if prepared else {},
            days={day: day for day in prepared.days} if prepared else {},
            poi_styles=POI_STYLES,
            poi_style=self.pois.style,
            basemaps=BASEMAPS,
            basemap=self.basemap,
        )


def _tiles(basemap: str) -> tuple[str, str]:
    if basemap not in TILES:
        return "", ""
    from geoviews import tile_sources  # It takes seconds to load.

    name, credit = TILES[basemap]
    return getattr(tile_sources, name).data, credit
