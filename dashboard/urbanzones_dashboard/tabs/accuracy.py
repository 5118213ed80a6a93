"""Accuracy: held-out scores and the confusion matrix, or what can be measured with no reference."""

from typing import Any

import param
from panel.viewable import Viewable

from urbanzones.views import chart_tables, heat_maps, linked_zones
from urbanzones.views.requirements import NO_REFERENCE
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.parts import CellPicker, Tab, heat_context, sheet


class AccuracyTab(Tab):
    title = "Accuracy"
    highlights = ("zones", "colouring")

    refitting = param.Boolean(False, doc="Whether to measure stability, which takes several more fits.")

    def build(self) -> Viewable:
        self._cells = CellPicker(self)
        self._sheet = sheet(
            "accuracy",
            cell=self._cells.pick,
            add=self.store.ask_for_data,
            colour=lambda name: self.store.param.update(colouring=name),
            refit=lambda: self.param.update(refitting=True),
        )
        return self._sheet

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        study = snapshot.study
        if study.evaluation is None:
            measured = chart_tables.quality_scores(study) if snapshot.options["refitting"] else None
            return {
                "missing": NO_REFERENCE,
                "scores": [] if measured is None else measured.to_dict("records"),
            }
        return heat_context(heat_maps.confusion(study)) | {
            "cells": linked_zones.confusion_zones(study),
            "description": study.evaluation.description,
            "scores": chart_tables.overall_scores(study).to_dict("records"),
            "classes": chart_tables.class_scores(study).to_dict("records"),
        }

    def draw(self, prepared: dict[str, Any]) -> None:
        self._context = prepared
        if "heat" in prepared:
            self._cells.load(prepared["heat"], prepared["cells"])

    def highlight(self) -> None:
        self._sheet.show(**self._context, picked=self._cells.picked, colouring=self.store.colouring)
