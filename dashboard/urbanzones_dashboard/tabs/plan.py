"""The Plan tab: where the city departs from its plan, and the user's decision on each departure."""

from functools import partial
from typing import Any

import pandas as pd
from panel.viewable import Viewable

from urbanzones.edits import Decision
from urbanzones.messages import Message, counted, sentences
from urbanzones.views import heat_maps, planning
from urbanzones.views.headers import header
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.parts import (
    Tab,
    caption,
    map_toggle,
    section,
    sections,
    table_download,
    toolbar,
)
from urbanzones_dashboard.tabs.table import Table, html, with_dots
from urbanzones_dashboard.tabs.zone_matrix import ZoneMatrix
from urbanzones_dashboard.widgets import INLINE, button
from urbanzones_dashboard.wording import on_page, tr

MOST_LISTED = 1000
"""The length at which the list is cut. A cell of the matrix narrows it, and the download has every row."""
WIDTHS = {"planned": None, "found": None, "probability": 56, "area_ha": 56, "decision": 62}


class PlanTab(Tab):
    title = Message("Plan")
    highlights = ("zones",)

    def build(self) -> Viewable:
        self._among: tuple[int, ...] = ()
        """The selected zones to which the list is narrowed. It stays so while the user goes through it."""
        self._matrix = ZoneMatrix(self, "plan", Message("km²"), width=330)
        self._matrix.hint = Message("Planned ↓ Found → · Departures are in brackets")
        self._totals, self._evidence = caption(), caption()
        self._table = Table({on_page(header(name)): width for name, width in WIDTHS.items()}, self._go_to)
        labels: dict[Decision, str] = {
            "accepted": tr("Accept"),
            "dismissed": tr("Dismiss"),
            "open": tr("Reopen"),
        }
        self._buttons = {
            decision: button(label, partial(self._decide, decision), **INLINE)
            for decision, label in labels.items()
        }
        tools = toolbar(
            *self._buttons.values(),
            map_toggle(self.store, "departures", tr("Map")),
            table_download(self.store, "departure-list"),
        )
        details = section(self._totals, self._table, self._evidence, tools, width=400, ruled=True)
        return self.when_drawn(sections(self._matrix, details))

    def prepare(self, snapshot: Snapshot) -> dict[str, Any]:
        study = snapshot.study
        return {
            "matrix": (heat_maps.plan(study, by_code=True), planning.plan_zones(study)),
            "list": planning.departure_list(study, short=True),
            "doubts": planning.doubts(study),
            "totals": planning.departure_totals(study),
        }

    def draw(self, prepared: dict[str, Any]) -> None:
        self._areas, self._list = prepared["matrix"], prepared["list"]
        self._doubts = prepared["doubts"]
        self._totals.show(title=prepared["totals"])

    def highlight(self) -> None:
        zones = self.store.zones
        if len(zones) != 1 or zones[0] not in self._among:
            self._among = zones if len(zones) > 1 else ()
        self._listed = self._list[self._list.index.isin(self._among)] if self._among else self._list
        self._chosen = self._list[self._list.index.isin(zones)]
        self._matrix.draw(*self._areas)
        self._table.draw(_cells(self._listed[:MOST_LISTED]), selected=zones[0] if len(zones) == 1 else None)
        self._evidence.show(note=self._about_selection())
        for decision, widget in self._buttons.items():
            widget.disabled = bool((self._chosen["decision"] == planning.DECISION_NAMES[decision]).all())

    def _about_selection(self) -> Message:
        if len(self._chosen) == 1:
            row = self._chosen.iloc[0]
            return Message(
                "Zone {zone}, planned as {label}. {evidence}",
                zone=row["zone_id"],
                label=row["plan_label"],
                evidence=row["evidence"],
            )
        if self.store.zones:
            return counted(
                "{count:,} of the selected zones departs from the plan.",
                "{count:,} of the selected zones depart from the plan.",
                len(self._chosen),
            )
        if self._list.empty:
            hint = Message("No zone has clear evidence of a use that the plan does not allow.")
        else:
            hint = Message("Click a row for its evidence, then accept or dismiss it.")
        return sentences([hint, self._doubts])

    def _go_to(self, zone: int) -> None:
        self.select([zone])
        self.store.param.trigger("zoom_requested")

    def _decide(self, decision: Decision) -> None:
        """Decide on the selected departures. After a single one, go on to the next that is still open."""
        chosen, listed = self._chosen, self._listed
        self.edit(lambda study: study.decide(chosen["zone_id"], decision))
        if decision != "open" and len(self.store.zones) == len(chosen) == 1:
            later = listed.loc[chosen.index[0] :].iloc[1:]
            for zone in later.index[later["decision"] == planning.DECISION_NAMES["open"]][:1]:
                self._go_to(zone)


def _cells(rows: pd.DataFrame) -> dict[str, pd.Series]:
    cells = {
        "planned": with_dots(rows["planned"].map(on_page), rows["planned_colour"]),
        "found": with_dots(rows["found"].map(on_page), rows["found_colour"]),
        "probability": rows["probability"].map("{:.0%}".format),
        "area_ha": rows["area_ha"].map("{:,.1f}".format),
        "decision": html(
            '<span title="{1}">{0}</span>', *(rows[name].map(on_page) for name in ("decision", "evidence"))
        ),
    }
    return {on_page(header(name)): column for name, column in cells.items()}
