"""The selected zones: their POIs and shares, the reason for their function, and a way to correct it."""

from typing import Any

import numpy as np
import pandas as pd
import param
from panel.viewable import Viewable

from urbanzones import Study
from urbanzones.functions import UNIDENTIFIED
from urbanzones_dashboard.map.nearby import neighbours_of
from urbanzones_dashboard.map.poi_layer import poi_names
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.view import View

MOST_CATEGORIES = 12
MOST_NAMES = 3


def classes_of(study: Study) -> dict[str, str]:
    """The labels on offer, with their colours."""
    return {name: colour for name, colour in study.colours.items() if name != UNIDENTIFIED}


class ZoneInspector(View):
    title = "Zone"
    follows = ("zones", "poi")
    head_start = 0.03

    labelling = param.Boolean(False, doc="Whether the assistant above it takes the labels.")

    def build(self) -> Viewable:
        actions = {
            "relabel": self._relabel,
            "close": self.store.select,
            "zoom": lambda: self.store.param.trigger("sought"),
            "cluster": lambda number: self.store.select(cluster=int(number)),
        }
        self._markup = Markup("zone.html", actions)
        return self._markup

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        study = snapshot.study
        rows = [row for row in snapshot.zones if row < study.n_zones]
        context: dict[str, Any] = {"colours": study.colours, "classes": classes_of(study)}
        if snapshot.poi is not None:
            poi = study.city.pois.iloc[[snapshot.poi]]
            near = _categories(study.city.pois.iloc[neighbours_of(study, snapshot.poi)])[:5]
            context["poi"] = {"name": poi_names(poi).item(), "category": poi["category"].item(), "near": near}
        if not rows:
            return context
        zones, areas = study.result.iloc[rows], study.areas[rows]
        shares = zones.filter(regex="^share_").mul(areas, axis=0).sum()
        return context | {
            "zone": zones.iloc[0].to_dict() if len(rows) == 1 else None,
            "reason": study.reason(rows[0]) if len(rows) == 1 else "",
            "functions": zones["function"].value_counts().to_dict(),
            "count": len(rows),
            "hectares": areas.sum() / 1e4,
            "pois": zones["pois"].sum(),
            "corrected": (zones["origin"] == "correction").any(),
            "reference": study.reference_labels.fillna("")[rows[0]],
            "shares": {
                name.removeprefix("share_"): share
                for name, share in (shares / shares.sum()).dropna().sort_values(ascending=False).items()
            },
            "categories": _categories(study.city.pois[np.isin(study.zone_of, rows)]),
        }

    def draw(self, prepared: dict[str, Any]) -> None:
        self._markup.show(**prepared, labelling=self.labelling)

    def _relabel(self, label: str) -> None:
        if rows := list(self.store.zones):
            self.edit(lambda study: study.relabel(study.zone_layer["zone_id"].iloc[rows], label))


def _categories(pois: pd.DataFrame) -> list[dict[str, Any]]:
    """The commonest categories, each with some of its POIs' names."""
    counts = pois["category"].value_counts()
    listed = []
    for category, count in counts[counts > 0].head(MOST_CATEGORIES).items():
        names = pois["name"][pois["category"] == category].dropna() if "name" in pois else pd.Series([])
        listed.append({"category": category, "count": count, "names": names.head(MOST_NAMES).tolist()})
    return listed
