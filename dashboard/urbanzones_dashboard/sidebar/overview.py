"""The left column's facts: what data is open, how well the result scores, and what was left out."""

from typing import Any

from panel.viewable import Viewable

from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.view import View


class DataSummary(View):
    title = "Data"
    dims = shows_errors = False

    def build(self) -> Viewable:
        self._markup = Markup("data.html", {"add": self.store.ask_for_data})
        self._markup.show()
        return self._markup

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        study = snapshot.study
        layers = {
            "roads": study.city.roads,
            "labels": study.label_layer,
            "reference": study.reference_layer,
            "activity": study.activity_layer,
        }
        return {
            "name": study.city.name,
            "simulated": study.city.simulated,
            "pois": len(study.city.pois),
            "zones": study.n_zones,
            "layers": {role: layer is not None for role, layer in layers.items()},
        }

    def draw(self, prepared: dict[str, Any]) -> None:
        self._markup.show(**prepared)


class ResultSummary(View):
    title = "Result"
    head_start = 0.3
    shows_errors = False

    def build(self) -> Viewable:
        self._markup = Markup("result.html")
        return self._markup

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        return {"notes": snapshot.study.messages, "evaluation": snapshot.study.evaluation}

    def draw(self, prepared: dict[str, Any]) -> None:
        self._markup.show(**prepared)
