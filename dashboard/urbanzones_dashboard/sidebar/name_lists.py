"""The controls that choose among names in the data: categories to leave out, and roads that bound parcels."""

from html import escape
from typing import ClassVar

import panel as pn
import param
from panel.viewable import Viewable

from urbanzones import Study
from urbanzones.category_names import ROAD_NAMES
from urbanzones.messages import Message
from urbanzones.study import inputs
from urbanzones.views.values import value_name
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.view import View
from urbanzones_dashboard.widgets import WIDE
from urbanzones_dashboard.wording import on_page

MOST_SUGGESTED = 12
"""How many names the list shows at a time. Typing finds the others."""


class NameList(View):
    """Sets a `parameter` that is a list of names. Each name on offer comes with its number of rows."""

    parameter: ClassVar[str]
    placeholder: ClassVar[Message]
    dims = shows_errors = _drawing = False

    def counts(self, study: Study) -> dict[str, int]:
        """The names to offer, in order, with their numbers of rows."""
        raise NotImplementedError

    def build(self) -> Viewable:
        self._list = pn.widgets.MultiChoice(
            label=on_page(self.title),
            description=on_page(Message(str(Study.param[self.parameter].doc))),
            placeholder=on_page(self.placeholder),
            search_option_limit=MOST_SUGGESTED,
            **WIDE,
        )
        self._list.param.watch(self._submit, "value")
        return self._list

    def prepare(self, snapshot: Snapshot) -> tuple[dict[str, int], list[str]]:
        return self.counts(snapshot.study), list(getattr(snapshot.study, self.parameter))

    def draw(self, prepared: tuple[dict[str, int], list[str]]) -> None:
        counts, chosen = prepared
        options = {f"{self._label(name)} ({count:,})": name for name, count in counts.items()}
        options |= {self._label(name): name for name in chosen if name not in counts}
        self._drawing = True
        self._list.param.update(options=options, value=chosen)
        self._drawing = False

    def _label(self, name: str) -> str:
        """The widget shows its labels as HTML."""
        return escape(on_page(value_name(self.parameter, name)))

    def _submit(self, event: param.parameterized.Event) -> None:
        if not self._drawing:
            self.store.change(**{self.parameter: list(event.new)})


class LeaveOut(NameList):
    """The groups and categories of the POIs, the commonest first."""

    title, parameter, placeholder = Message("Leave out"), "leave_out", Message("Type a category or a group")

    def counts(self, study: Study) -> dict[str, int]:
        pois = inputs.full_city(study).pois
        return {
            str(name): n for level in ("group", "category") for name, n in pois[level].value_counts().items()
        }


class RoadClasses(NameList):
    """The classes of the roads, the largest first. Ramps go with their roads."""

    title, parameter, placeholder = (
        Message("Road classes"),
        "road_classes",
        Message("Leave empty for automatic"),
    )

    def counts(self, study: Study) -> dict[str, int]:
        if (roads := inputs.city(study).roads) is None:
            return {}
        counts = roads["road_class"].astype(str).str.removesuffix("_link").value_counts()
        return {name: counts[name] for name in (*ROAD_NAMES, *counts.index) if name in counts}
