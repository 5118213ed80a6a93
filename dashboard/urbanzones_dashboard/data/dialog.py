"""The data panel: drop files or name a city, check the preview, correct the reading, and go."""

from dataclasses import dataclass
from typing import Any

import panel as pn
import param
from panel.viewable import Viewable, Viewer

from urbanzones import InputError, Study
from urbanzones.io.options import DATUMS
from urbanzones.io.pois.inspection import ROLES as COLUMN_ROLES
from urbanzones.study.sources import NAMES
from urbanzones_dashboard.data.preview import preview_layers, preview_map
from urbanzones_dashboard.data.uploads import ROLES, Request, Uploads
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.runner import message
from urbanzones_dashboard.state.store import Store

ENCODINGS = ("utf-8", "gb18030", "big5", "cp1252")
COMPACT_FILES = ".filepond--root { font-size: 13px; height: 116px !important; margin: 0 }"
UPLOADS_SETTLE = 0.3
"""Seconds to wait for the next file of one drop."""


@dataclass(frozen=True)
class Trial:
    """What came of reading a request: a study with its preview, or the reason why not."""

    roles: dict[str, str]
    columns: list[str]
    study: Study | None = None
    layers: list[dict[str, Any]] | None = None
    problem: str = ""
    adds: bool = False


class DataPanel(Viewer):
    """Nothing here touches the present study until the visitor presses the button."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store, self._runner = store, store.runner()
        actions = {
            "close": lambda: store.param.update(wanted=None),
            "go": self._go,
            "role": lambda name, role: self._amend(self._roles, name, role),
            "reading": lambda name, value: self._amend(self._reading, name, value.strip()),
            "column": lambda role, name: self._amend(self._columns, role, name),
            "place": lambda name: self._choose(place=name.strip() or None),
            "sample": lambda name: self._choose(sample=name if name in NAMES else None),
        }
        self._parts = {part: Markup("data_panel.html", actions) for part in ("head", "form", "outcome")}
        self._drop_zone = pn.Column(sizing_mode="stretch_width", margin=0, min_height=116)
        self._preview = pn.Column(sizing_mode="stretch_both", margin=0)
        self._reset()
        store.param.watch(self._show, ["wanted", "progressed"])

    def __panel__(self) -> Viewable:
        head, form, outcome = self._parts.values()
        left = pn.Column(self._drop_zone, form, width=440, sizing_mode="stretch_height", scroll="y-auto")
        right = pn.Column(self._preview, outcome, sizing_mode="stretch_both", margin=(0, 0, 0, 18))
        return pn.Column(
            head, pn.Row(left, right, height=620, sizing_mode="stretch_width"), width=980, margin=18
        )

    def _reset(self) -> None:
        self._uploads, self._trial = Uploads(), Trial({}, [])
        self._roles: dict[str, str] = {}
        """The roles that the visitor chose, as against guessed ones."""
        self._reading: dict[str, str] = {}
        self._columns: dict[str, str] = {}
        self._named: dict[str, str | None] = {}
        self._unwritten: dict[str, bytes | str] = {}
        self._dropper = pn.widgets.FileDropper(
            multiple=True,
            previews=[],
            stylesheets=[COMPACT_FILES],
            chunk_size=8_000_000,
            sizing_mode="stretch_width",
            margin=0,
        )
        self._dropper.param.watch(self._dropped, "value")
        self._drop_zone.objects, self._preview.objects = [self._dropper], []
        self._show()

    def _dropped(self, event: param.parameterized.Event) -> None:
        for name, content in event.new.items():
            if content is not None:
                self._unwritten[name], event.new[name] = content, None  # The widget need not keep a copy.
                if self.store.wanted in ROLES:
                    self._roles[name] = self.store.wanted
        self._try(delay=UPLOADS_SETTLE)

    def _amend(self, choices: dict[str, str], name: str, value: str) -> None:
        choices.pop(name, None)
        choices.update({name: value} if value else {})
        self._try()

    def _choose(self, **named: str | None) -> None:
        self._named = named
        self._try()

    def _try(self, delay: float = 0) -> None:
        names, chosen = list(self._dropper.value), dict(self._roles)
        named: dict[str, Any] = self._named | {"title": self._reading.get("title", "")}
        reading: dict[str, Any] = {name: self._reading.get(name) for name in ("datum", "crs", "encoding")}
        reading["columns"] = {role: column.removeprefix("=") for role, column in self._columns.items()}
        uploads, unwritten, present = self._uploads, self._unwritten, self.store.study.variant()

        def read() -> Trial:
            while unwritten:
                uploads.keep(*unwritten.popitem())
            roles = uploads.guess(names) | {name: chosen[name] for name in names if chosen.get(name) in ROLES}
            used = set(roles.values()) - {"unused"}
            files = {role: [uploads.path(name) for name in names if roles[name] == role] for role in used}
            request = Request(files, {name: value for name, value in reading.items() if value}, **named)
            if not (files or request.is_new_city):
                return Trial(roles, [])
            try:
                study = request.study(present)
            except InputError as error:
                return Trial(roles, request.columns(), problem=str(error))
            columns = study.city.inspection["available"] if "pois" in files and study.city.inspection else []
            return Trial(roles, columns, study, preview_layers(study), adds=not request.is_new_city)

        self._runner.cancel()
        self._trial = Trial(self._trial.roles, self._trial.columns)
        self._runner.run(
            read, self._tried, lambda error: self._tried(Trial({}, [], problem=message(error))), delay=delay
        )
        self._show()

    def _tried(self, trial: Trial) -> None:
        self._trial = trial
        self._preview.objects = [preview_map(trial.layers)] if trial.layers else []
        self._show()

    def _go(self) -> None:
        if (study := self._trial.study) is None:
            return
        if self._dropper._file_buffer:  # Panel has no public sign of an upload under way.
            self.store.notice = "A file is still uploading. Open the data once it is listed."
            return
        if self._trial.adds:
            study.edits = self.store.study.edits
        self._reset()
        self.store.open(study)

    def _show(self, *events: object) -> None:
        if events and self.store.wanted is None:
            return
        context = {
            "trial": self._trial,
            "busy": self._runner.busy,
            "step": self._runner.step,
            "wanted": ROLES.get(self.store.wanted or ""),
            "roles": ROLES,
            "column_roles": COLUMN_ROLES,
            "columns": self._columns,
            "asked": dict.fromkeys(self._columns),
            "reading": self._reading,
            "named": self._named,
            "samples": NAMES,
            "datums": DATUMS,
            "encodings": ENCODINGS,
        }
        for part, markup in self._parts.items():
            markup.show(part=part, **context)
