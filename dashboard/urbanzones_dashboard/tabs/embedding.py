"""Embedding: which categories keep company, and which zones are alike."""

from typing import Any

import numpy as np
import pandas as pd
import param
from panel.viewable import Viewable

from urbanzones.views import chart_tables, linked_zones
from urbanzones.views.text import clipped, plain
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.cloud import Cloud
from urbanzones_dashboard.tabs.parts import Tab, column, row, sheet, strip

MODES = ("Categories", "Categories in 3-D", "Zones")
MOST_LISTED = 100


class EmbeddingTab(Tab):
    title = "Embedding"
    highlights = ("zones", "cluster", "category")

    mode: Any = param.Selector(objects=list(MODES))

    def build(self) -> Viewable:
        self._several: list[str] = []
        """The categories of a lasso, or of a search with many matches."""
        self._unmatched = ""
        self._rich: tuple[int, ...] = ()
        self._bar = strip("embedding_bar", mode=lambda name: self.param.update(mode=name), find=self._find)
        self._side = sheet("embedding_side", category=lambda name: self._choose([name]), clear=self._clear)
        self._cloud = Cloud(self._picked)
        return column(self._bar, row(column(self._cloud, grow=2.4), self._side))

    def prepare(self, snapshot: Snapshot) -> pd.DataFrame:
        if snapshot.options["mode"] == "Zones":
            points = chart_tables.zone_points(snapshot.study)
            title = "Zone " + points["zone_id"].astype(str)
            words = {"label": "", "title": title, "detail": points["function"]}
        else:
            points = chart_tables.category_points(snapshot.study, 2 + MODES.index(snapshot.options["mode"]))
            names = points["category"]
            words = {"label": names.map(plain).map(clipped), "title": names, "detail": points["group"]}
        return points.assign(**words, size=1.7 * chart_tables.point_sizes(points))

    def draw(self, prepared: pd.DataFrame) -> None:
        self._points = prepared
        self._cloud.draw(prepared)

    def highlight(self) -> None:
        assert self.seen is not None
        store, points, side = self.store, self._points, {}
        if "category" not in points:
            chosen = points.index.isin(store.zones) | (points["cluster"] == store.cluster)
            self._cloud.mark(np.flatnonzero(chosen))
        else:
            rows = pd.Index(points["category"])
            names = [name for name in ([store.category] if store.category else self._several) if name in rows]
            if len(names) == 1:
                near = chart_tables.nearest_categories(self.seen.study, names[0])
                side = {"category": names[0], "near": near.merge(points).to_dict("records")}
                names += near["category"].tolist()
            elif names:
                listed = points[rows.isin(names)].head(MOST_LISTED)
                side = {"count": len(names), "several": listed.to_dict("records")}
            self._cloud.mark(rows.get_indexer(names))
        mapped = bool(store.zones) and store.zones == self._rich
        self._side.show(**side, legend=chart_tables.legend_of(points), mapped=mapped, mode=self.mode)
        self._bar.show(modes=MODES, mode=self.mode, unmatched=self._unmatched)

    def _picked(self, rows: list[int]) -> None:
        picked = self._points.iloc[rows]
        if "category" in picked:
            self._choose(picked["category"].tolist())
        else:
            self.select(picked.index)

    def _find(self, text: str) -> None:
        """Pick the category or zone of this name, or else all that have it in their name."""
        names = (
            self._points["category" if "category" in self._points else "zone_id"].astype(str).str.casefold()
        )
        wanted, short = text.strip().casefold(), names.map(plain)
        exact = (names == wanted) | (short == wanted)
        partial = (names + "\n" + short).str.contains(wanted, regex=False) & bool(wanted)
        found = np.flatnonzero(exact if exact.any() else partial)
        self._unmatched = "" if len(found) else text.strip()
        self._picked(found.tolist())
        self.highlight()

    def _choose(self, categories: list[str]) -> None:
        assert self.seen is not None
        self._several = categories if len(categories) > 1 else []
        self.store.category = categories[0] if len(categories) == 1 else None
        self._rich = tuple(linked_zones.zones_rich_in(self.seen.study, categories).tolist())
        self.select(self._rich)
        self.highlight()

    def _clear(self) -> None:
        self._choose([])
