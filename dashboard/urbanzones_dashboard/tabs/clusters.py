"""Clusters: which K to choose, and which kinds of POI mark each cluster out."""

from typing import Any

import numpy as np
import pandas as pd
import param
from panel.viewable import Viewable

from urbanzones.views import chart_tables, heat_maps
from urbanzones.views.colours import ACCENT, SECOND
from urbanzones.views.heat_maps import HeatMap
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.lines import Lines
from urbanzones_dashboard.tabs.parts import Tab, column, heat_context, row, sheet, strip

INDICATORS = {"Enrichment (EF)": heat_maps.enrichment, "Category ratio (CR)": heat_maps.category_ratio}


class ClustersTab(Tab):
    title = "Clusters"
    highlights = ("cluster",)

    indicator: Any = param.Selector(objects=list(INDICATORS))

    def build(self) -> Viewable:
        self._advice = strip("k_advice", choose=lambda k: self.store.change(n_clusters=int(k)))
        self._charts = {name: Lines(name, on_pick=self._choose_k) for name in chart_tables.K_MEASURES}
        self._heat = sheet(
            "indicators", 1.9, indicator=lambda name: self.param.update(indicator=name), cell=self._pick
        )
        return row(column(self._advice, *self._charts.values()), self._heat)

    def prepare(self, snapshot: Snapshot) -> tuple[pd.DataFrame, HeatMap]:
        return chart_tables.k_curves(snapshot.study), INDICATORS[snapshot.options["indicator"]](
            snapshot.study
        )

    def draw(self, prepared: tuple[pd.DataFrame, HeatMap]) -> None:
        self._curves, self._table = curves, _ = prepared
        self._advice.show(curves=curves.to_dict("records"))
        suggested = next(iter(curves["k"][curves["suggested"]]), None)
        for measure, title in chart_tables.K_MEASURES.items():
            points = curves.assign(x=curves["k"], y=curves[measure], name=title, colour=ACCENT, size=6)
            chosen = points[points["chosen"]].assign(colour=SECOND, size=12)
            self._charts[measure].draw(pd.concat([points, chosen]), title, "K", rule=suggested)

    def highlight(self) -> None:
        self._heat.show(
            **heat_context(self._table),
            indicators=list(INDICATORS),
            indicator=self.indicator,
            cluster=self.store.cluster,
        )

    def _choose_k(self, x: float) -> None:
        if self.seen and len(tried := self._curves["k"].to_numpy()):
            self.store.change(n_clusters=int(tried[np.abs(tried - x).argmin()]))

    def _pick(self, cell: str) -> None:
        number = int(cell.split(",")[1])
        self.store.select(cluster=None if number == self.store.cluster else number)
