"""Compare: two methods on linked maps, every method's scores, and the scores over a parameter."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import param
from panel.viewable import Viewable

from urbanzones.analysis.compare import Comparison, compare
from urbanzones.analysis.sweep import DEFAULT_RANGES
from urbanzones.export import bundle
from urbanzones.methods import METHODS
from urbanzones.views import comparisons, heat_maps
from urbanzones.views.colourings import COLOURINGS, colour_zones
from urbanzones_dashboard.app.layout import Deck
from urbanzones_dashboard.map.outlines import outlines
from urbanzones_dashboard.map.zone_map import ZoneMap
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.runner import message
from urbanzones_dashboard.state.store import Snapshot, Store
from urbanzones_dashboard.tabs.lines import Lines
from urbanzones_dashboard.tabs.parts import Tab, column, heat_context, row, sheet, strip

PAIRED_COLOURINGS = ("function", "cluster", "confidence", "error")


class TwoMaps(Tab):
    title = "Two maps"
    highlights = ("zones",)

    left: Any = param.Selector(default=None, objects=[None, *METHODS], doc="By default, the study's method.")
    right: Any = param.Selector(default=None, objects=[None, *METHODS], doc="By default, a paper's method.")
    colouring: Any = param.Selector(objects=list(PAIRED_COLOURINGS))

    def build(self) -> Viewable:
        self._bar = strip(
            "pair_bar",
            set=lambda name, value: self.param.update({name: value}),
            differing=lambda: self.select(self._differing),
        )
        first = ZoneMap(name="left", legend=False)
        self._maps = first, ZoneMap(name="right", legend=False, linked_to=first)
        self._keys = strip("map_key"), strip("map_key")
        for part in (self._bar, *self._keys):
            part.height = 42  # Room is kept for them, so that the maps fit the frame that they will have.
        for zone_map in self._maps:
            zone_map.on_pick = self.select
        left, right = (
            column(part.__panel__(), key) for part, key in zip(self._maps, self._keys, strict=True)
        )
        return column(self._bar, row(left, pn.Spacer(width=6), right))

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        study, options = snapshot.study, snapshot.options
        left = options["left"] or study.method
        right = options["right"] or ("spatial-lda" if left == "road-glove" else "road-glove")
        pair = [study.variant(method=method) for method in (left, right)]
        scored = all(side.evaluation for side in pair)
        offered = {name: COLOURINGS[name].title for name in PAIRED_COLOURINGS if scored or name != "error"}
        colouring = options["colouring"] if options["colouring"] in offered else "function"
        return {
            "outlines": outlines(study),
            "colourings": [colour_zones(side, colouring) for side in pair],
            "differing": comparisons.differing_zones(*pair),
            "bar": {"left": left, "right": right, "offered": offered, "colouring": colouring},
        }

    def draw(self, prepared: dict[str, Any]) -> None:
        self._differing: np.ndarray = prepared["differing"]
        self._bar.show(**prepared["bar"], methods=list(METHODS), differing=len(self._differing))
        for place, side in enumerate(("left", "right")):
            self._maps[place].show(prepared["outlines"], prepared["colourings"][place])
            self._keys[place].show(method=prepared["bar"][side], legend=prepared["colourings"][place])

    def highlight(self) -> None:
        for zone_map in self._maps:
            zone_map.mark(self.store.zones)


def _download(store: Store, markup: Markup, name: str, files: Callable[[], bundle.Files]) -> None:
    store.runner().run(
        lambda: bundle.zipped(files()),
        lambda content: markup.download(name, content),
        lambda error: setattr(store, "notice", message(error)),
    )


class AllMethods(Tab):
    title = "All methods"

    def build(self) -> Viewable:
        self._sheet = sheet("methods", save=self._save, use=lambda name: self.store.change(method=name))
        return self._sheet

    def prepare(self, snapshot: Snapshot) -> Comparison:
        return compare(snapshot.study)

    def draw(self, prepared: Comparison) -> None:
        self._comparison = prepared
        self._sheet.show(
            **heat_context(heat_maps.agreement(prepared.agreement)),
            tasks=comparisons.tasks(prepared.table),
            description=prepared.description,
            current=self.store.study.method,
        )

    def _save(self) -> None:
        comparison = self._comparison
        _download(self.store, self._sheet, "comparison.zip", lambda: bundle.comparison_files(comparison))


class Sweep(Tab):
    title = "Sweep"

    parameter: Any = param.Selector(default="n_clusters", objects=list(DEFAULT_RANGES))

    def build(self) -> Viewable:
        self._bar = strip(
            "sweep_bar", parameter=lambda name: self.param.update(parameter=name), save=self._save
        )
        self._chart = Lines("sweep", on_pick=self._choose)
        self._show_bar()
        return column(self._bar, self._chart)

    def prepare(self, snapshot: Snapshot) -> tuple[pd.DataFrame, pd.DataFrame]:
        table = comparisons.sweep_of(snapshot.study, snapshot.options["parameter"])
        return table, comparisons.sweep_curves(table)

    def draw(self, prepared: tuple[pd.DataFrame, pd.DataFrame]) -> None:
        self._table, self._curves = table, curves = prepared
        task = comparisons.TASK_TITLES[table["task"].iloc[0]]
        name, first = self.parameter, curves.iloc[0]
        self._chart.draw(
            curves.assign(x=curves["value"], y=curves["score"], size=7),
            f"{task} ({first['name']}): {first['metric']}",
            comparisons.parameter_label(name),
            rule=getattr(self.store.study, name),
        )
        self._show_bar()

    def _show_bar(self) -> None:
        labels = {name: comparisons.parameter_label(name) for name in DEFAULT_RANGES}
        self._bar.show(labels=labels, parameter=self.parameter, drawn=self.seen is not None)

    def _choose(self, x: float) -> None:
        if self.seen:
            nearest = self._curves.loc[(self._curves["value"] - x).abs().idxmin()]
            self.store.change(**{nearest["parameter"]: int(nearest["value"])})

    def _save(self) -> None:
        table = self._table
        _download(self.store, self._bar, "sweep.zip", lambda: bundle.sweep_files(table))


class CompareTab(Tab):
    """Only the part that is shown computes."""

    title = "Compare"

    def build(self) -> Viewable:
        self._parts = {part.title: part for part in (TwoMaps, AllMethods, Sweep)}
        self._bar, self._deck = (
            strip("compare_bar", part=self._open),
            Deck(self.store, sizing_mode="stretch_both", styles={"min-height": "0"}),
        )
        self._bar.param.update(width=290, sizing_mode=None, styles={"position": "absolute", "z-index": "30"})
        self.param.watch(lambda event: self._open(self._part), "active")
        self._open(TwoMaps.title)
        return column(self._bar, self._deck)

    def refresh(self, *events: object) -> None:
        """The parts follow the study themselves."""

    def _open(self, title: str) -> None:
        self._part = title
        self._bar.show(titles=list(self._parts), part=title)
        self._deck.deal(*[self._parts[title]] if self.active else [])
