"""The Accuracy tab: held-out scores and the confusion matrix, or the measures that need no reference."""

from typing import Any

import panel as pn
import param

from urbanzones.analysis.quality import quality
from urbanzones.views import chart_tables, heat_maps, linked_zones
from urbanzones.views.requirements import NO_REFERENCE
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.parts import (
    Tab,
    caption,
    column,
    map_toggle,
    markup,
    row,
    section,
    sections,
    toolbar,
)
from urbanzones_dashboard.tabs.table import Table, html, scores, with_dots
from urbanzones_dashboard.tabs.zone_matrix import ZoneMatrix
from urbanzones_dashboard.widgets import INLINE

METRICS = {"Producer's": "producers_accuracy", "User's": "users_accuracy", "F1": "f1"}
_MAPS = {"error": "Map the errors", "reference": "Map the reference"}
_MEANINGS = {
    "Producer's": "The share of the class's zones that were found",
    "User's": "The share of the zones given this class that have it",
}


class AccuracyTab(Tab):
    title = "Accuracy"
    highlights = ("zones",)

    refitting = param.Boolean(False, label="Measure silhouette, coherence and stability")

    def build(self) -> pn.Column:
        store = self.store
        self._matrix = ZoneMatrix(self, "confusion", "Confusion matrix")
        self._scores, self._description = markup("scores"), caption()
        widths = {"Class": None, "Zones": 48, "Producer's": 70, "User's": 48, "F1": 40}
        self._classes = Table(widths, header_tooltips=_MEANINGS)
        toggles = toolbar(*(map_toggle(store, name, label) for name, label in _MAPS.items()))
        self._scored = sections(
            self._matrix, section(self._scores, self._classes, self._description, toggles, width=300)
        )
        self._invitation = markup("no_reference", add=store.ask_for_data)
        self._measure = pn.widgets.Toggle.from_param(self.param.refitting, **INLINE)
        self._stability = map_toggle(store, "stability", "Map the stability")
        self._unscored = column(
            pn.VSpacer(), self._invitation, self._measure, self._stability, pn.VSpacer(), scrolling=True
        )
        self._unscored.visible = False
        return self.when_drawn(row(self._scored, self._unscored))

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        study = snapshot.study
        if study.evaluation is None:
            if not snapshot.options["refitting"]:
                return {"scores": []}
            measures = chart_tables.quality_scores(study).to_dict("records")
            return {"scores": measures, "seedless": quality(study).stability.isna().all()}
        return {
            "matrix": (heat_maps.confusion(study), linked_zones.confusion_zones(study)),
            "description": study.evaluation.message,
            "scores": chart_tables.overall_scores(study).to_dict("records"),
            "classes": chart_tables.class_scores(study),
        }

    def draw(self, prepared: dict[str, Any]) -> None:
        self._counts = prepared.get("matrix")
        self._scored.visible, self._unscored.visible = bool(self._counts), not self._counts
        if not self._counts:
            self._invitation.show(missing=NO_REFERENCE, **prepared)
            self._measure.visible, self._stability.visible = not prepared["scores"], bool(prepared["scores"])
            return
        self._scores.show(scores=prepared["scores"])
        self._description.show(note=prepared["description"])
        table, cell = prepared["classes"], '<span title="95%: {1} to {2}">{0}</span>'
        columns = {"Class": with_dots(table["class"], table["colour"])}
        columns["Zones"] = table["zones"].map("{:,}".format)
        for title, name in METRICS.items():
            columns[title] = html(cell, *(scores(table[name + end]) for end in ("", "_low", "_high")))
        self._classes.draw(columns)

    def highlight(self) -> None:
        if self._counts:
            self._matrix.draw(*self._counts)
