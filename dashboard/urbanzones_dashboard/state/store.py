"""What one browser tab is looking at: its study, the one selection, and the way back."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any

import panel as pn
import param

from urbanzones import InputError, Study
from urbanzones.settings import INPUTS, ZONING
from urbanzones.views.choices import USUAL, Choices
from urbanzones.views.colourings import COLOURINGS
from urbanzones_dashboard.state.autosave import Keeper
from urbanzones_dashboard.state.runner import Loop, Runner

ONE_GESTURE = 0.7
"""Changes to one parameter within this many seconds of each other are undone together."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The study and the selection at one moment, for a thread to work on. `options` are the view's own."""

    study: Study
    zones: tuple[int, ...]
    cluster: int | None
    poi: int | None
    category: str | None
    colouring: str
    choices: Choices
    options: dict[str, Any]
    zoning: int


class Store(param.Parameterized):
    """Under a server, each tab works on its own variant of the study. In a notebook, on the study itself."""

    zones = param.Parameter((), doc="The rows of the selected zones.")
    cluster = param.Integer(None, doc="The selected cluster.")
    poi = param.Integer(None, doc="The row of the selected POI.")
    category = param.String(None, doc="The selected category.")
    colouring: Any = param.Selector(objects=list(COLOURINGS), label="Colour by")
    sought = param.Event(doc="Asks the map to move to the selected zones, or else to the whole city.")

    topic = param.Integer(USUAL.topic, label="Topic")
    relevance = param.Magnitude(USUAL.relevance, step=0.05, label="Relevance")
    function = param.String(USUAL.function, label="Function")
    day = param.String(USUAL.day, label="Day")
    hour = param.Integer(USUAL.hour, bounds=(0, 23), label="Hour")
    activity_by: Any = param.Selector(objects=["function", "cluster"], label="By")
    activity_scale: Any = param.Selector(objects=["density", "absolute", "normalised"], label="Scale")

    version = param.Integer(0, doc="Rises with every change to the study.")
    ready = param.Boolean(False, doc="False while earlier work is being looked for.")
    wanted = param.String(None, doc='The role that the data panel is open for: "" for any, None if closed.')
    notice = param.String("", doc="A message for the user, until it is dismissed.")
    progressed = param.Event(doc="Some work has started, moved on or ended.")
    partial = param.Parameter(None, doc="The latest early result of a running step.")
    cancelled = param.Event()
    resumed = param.Event()

    def __init__(self, study: Study, *, private: bool = False) -> None:
        super().__init__()
        self.loop = Loop()
        self.runners: list[Runner] = []
        self.foreground = threading.Lock()
        """Held while the map is prepared. Other views wait a little for it, so that it comes first."""
        self.study = study
        self.zoning = 0
        """Rises whenever the rows of the zones may have come to mean other zones."""
        self.undone: list[dict[str, Any]] = []
        self.done: list[dict[str, Any]] = []
        self._changed_at = 0.0
        self._watcher: param.parameterized.Watcher | None = None
        self.keeper = Keeper(self)
        if self.loop.served:
            pn.state.on_session_destroyed(self._close)
            self.study = study.variant()
            self.keeper.arrive(study, private=private)
        else:
            self.adopt(study)

    def runner(self) -> Runner:
        """A runner whose progress the page shows, and which its Cancel button stops."""
        self.runners.append(Runner(self.loop, self._report))
        return self.runners[-1]

    @property
    def choices(self) -> Choices:
        return Choices(**{field.name: getattr(self, field.name) for field in fields(Choices)})

    def snapshot(self, **options: Any) -> Snapshot:
        selection = self.zones, self.cluster, self.poi, self.category
        return Snapshot(self.study.variant(), *selection, self.colouring, self.choices, options, self.zoning)

    def select(
        self, *, zones: Iterable[int] = (), cluster: int | None = None, poi: int | None = None
    ) -> None:
        """Replace the selection. With no arguments, clear it."""
        self.param.update(zones=tuple(int(row) for row in zones), cluster=cluster, poi=poi)

    def change(self, **values: Any) -> None:
        """Set parameters of the study, as one step to undo. A value that is refused becomes a notice."""
        try:
            self.study.variant(**values)
        except InputError as error:
            self.notice = str(error)
        else:
            self._commit(values)

    def edit(self, seen: Study, action: Callable[[Study], None]) -> None:
        """Make an edit on the zones and clusters that the user has `seen`, even if newer ones are coming."""
        twin = seen.variant(edits=self.study.edits)
        try:
            action(twin)
        except InputError as error:
            self.notice = str(error)
        else:
            self._commit({"edits": twin.edits})

    def undo(self) -> None:
        self._travel(self.done, self.undone)

    def redo(self) -> None:
        self._travel(self.undone, self.done)

    def open(self, study: Study) -> None:
        """Switch to another study. The present one stays saved."""
        self.wanted = None
        self.keeper.switch(study)

    def adopt(self, study: Study) -> None:
        """Make this the live study, with no selection and no history."""
        if self._watcher:
            self.study.param.unwatch(self._watcher)
        self.study, self.done, self.undone = study, [], []
        self.zoning += 1
        self._watcher = study.param.watch(self._changed, [name for name in study.param if name != "name"])
        nothing = {"zones": (), "cluster": None, "poi": None, "category": None, "topic": 0}
        self.param.update(**nothing, ready=True, version=self.version + 1)

    def ask_for_data(self, role: str = "") -> None:
        """Open the data panel, for a layer such as "activity"."""
        self.wanted = role

    def cancel(self) -> None:
        self.param.trigger("cancelled")
        for runner in self.runners:
            runner.cancel()

    def _commit(self, values: dict[str, Any]) -> None:
        if new := {name: value for name, value in values.items() if value != getattr(self.study, name)}:
            dragging = time.monotonic() - self._changed_at < ONE_GESTURE and "edits" not in new
            same_gesture = dragging and self.done and self.done[-1].keys() == new.keys()
            self._changed_at, self.undone = time.monotonic(), []
            self._apply(new, [] if same_gesture else self.done)

    def _travel(self, source: list[dict[str, Any]], target: list[dict[str, Any]]) -> None:
        if source:
            self._changed_at = 0.0
            self._apply(source.pop(), target)

    def _apply(self, values: dict[str, Any], history: list[dict[str, Any]]) -> None:
        history.append({name: getattr(self.study, name) for name in values})
        with pn.io.hold(self.loop.document):
            self.study.param.update(**values)
            self.keeper.save(at_once="edits" in values)

    def _changed(self, *events: param.parameterized.Event) -> None:
        """Drop what the selection can no longer point at. In a notebook, any cell may be the cause."""
        names = {event.name for event in events}
        gone: dict[str, Any] = {} if names == {"edits"} else {"cluster": None}
        if names & {*INPUTS, *ZONING}:
            self.zoning += 1
            gone |= {"zones": (), "poi": None}
        topic = min(self.topic, self.study.n_topics - 1)
        self.param.update(**gone, topic=topic, version=self.version + 1)

    def _report(self, partial: Any) -> None:
        if partial is not None:
            self.partial = partial
        self.param.trigger("progressed")

    def _close(self, session: object) -> None:
        self.loop.close()
        for runner in self.runners:
            runner.report = lambda partial: None
            runner.cancel()
