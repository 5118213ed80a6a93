"""Assisted labelling: the zone most worth labelling next, one keypress each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from panel.viewable import Viewable

from urbanzones.analysis.assist import next_to_label
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.sidebar.inspector import classes_of
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.view import View

QUEUE = 12
"""The zones on offer are chosen this far ahead, so that the user never waits for the retraining."""


@dataclass(frozen=True)
class Offer:
    zones: pd.DataFrame
    queue: list[int]
    classes: dict[str, str]
    labelled: int
    learns: bool


class Assistant(View):
    title = "Label zones"
    highlights = ("zones",)
    dims = False

    def build(self) -> Viewable:
        actions = {
            "label": self._label,
            "skip": self._skip,
            "auto": lambda: self.store.change(method="auto"),
        }
        self._markup = Markup("assistant.html", actions)
        self._markup.show()
        self._offer: Offer | None = None
        self._passed: frozenset[int] = frozenset()
        return self._markup

    def prepare(self, snapshot: Snapshot) -> Offer:
        study = snapshot.study
        unseen = ~np.isin(np.arange(study.n_zones), list(self._passed))
        queue = next_to_label(study, QUEUE, among=unseen).tolist()
        learns = study.train_on != "nothing" and bool(study.trained or study.recipe.untrained)
        return Offer(study.zone_layer, queue, classes_of(study), study.examples.count(), learns)

    def draw(self, prepared: Offer) -> None:
        if self._offer and self._offer.zones is not prepared.zones:
            self._passed = frozenset()
        self._offer = prepared
        if not self.store.zones:
            self._advance()

    def highlight(self) -> None:
        self._markup.show(offer=self._offer, selected=len(self.store.zones))

    def _label(self, label: str) -> None:
        if rows := list(self.store.zones):
            self.edit(lambda study: study.relabel(study.zone_layer["zone_id"].iloc[rows], label, teach=True))
            self._advance()

    def _skip(self) -> None:
        self._advance()
        self.refresh()

    def _advance(self) -> None:
        if self._offer:
            self._passed |= set(self.store.zones)
            self.select([row for row in self._offer.queue if row not in self._passed][:1])
            self.store.param.trigger("sought")
