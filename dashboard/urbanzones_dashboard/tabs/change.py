"""Change: what became of each function between two snapshots of the POIs."""

from typing import Any

from panel.viewable import Viewable

from urbanzones.errors import MissingInputError
from urbanzones.views import chart_tables, heat_maps, linked_zones
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.parts import CellPicker, Tab, heat_context, sheet

MOST_LISTED = 100


class ChangeTab(Tab):
    title = "Change"
    highlights = ("zones", "colouring")

    def build(self) -> Viewable:
        self._cells = CellPicker(self)
        self._sheet = sheet(
            "change",
            cell=self._cells.pick,
            zone=self._visit,
            colour=lambda name: self.store.param.update(colouring=name),
        )
        return self._sheet

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        study = snapshot.study
        if study.later_layer is None:
            raise MissingInputError(
                "To see what has changed, add a later snapshot of the POIs.", "later_pois"
            )
        changes = chart_tables.confident_changes(study)
        return heat_context(heat_maps.transitions(study)) | {
            "cells": linked_zones.transition_zones(study),
            "count": len(changes),
            "area": changes["area_km2"].sum(),
            "changes": changes.head(MOST_LISTED).reset_index(names="row").to_dict("records"),
            "colours": study.colours,
        }

    def draw(self, prepared: dict[str, Any]) -> None:
        self._context = prepared
        self._cells.load(prepared["heat"], prepared["cells"])

    def highlight(self) -> None:
        store = self.store
        self._sheet.show(
            **self._context, picked=self._cells.picked, colouring=store.colouring, selected=store.zones
        )

    def _visit(self, row: str) -> None:
        self.select([int(row)])
        self.store.param.trigger("sought")
