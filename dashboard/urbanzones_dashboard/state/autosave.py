"""One tab's autosave: it resumes earlier work, and saves every change."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import panel as pn
import param

from urbanzones import Study
from urbanzones.edits import Edits
from urbanzones.folders import studies_folder
from urbanzones.settings import PARAMETERS, Parameters
from urbanzones.study.saving import Autosave, ConflictError
from urbanzones_dashboard.state import recent_studies
from urbanzones_dashboard.state.recent_studies import Found
from urbanzones_dashboard.state.runner import Runner, message

if TYPE_CHECKING:
    from urbanzones_dashboard.state.store import Store

PARAMETER_DELAY = 0.6
"""The seconds that a save waits for a slider to rest. Edits do not wait."""


class File:
    """The file that one study goes to. Its saves run one after another, also after a switch of study."""

    def __init__(self, runner: Runner, hold: Autosave | None) -> None:
        self.runner, self.hold = runner, hold

    def write(self, study: Study) -> Path:
        self.hold = self.hold or recent_studies.new_hold(study)
        try:
            self.hold.save(study)
        except ConflictError:
            self.hold = recent_studies.new_hold(study, recent_studies.COPY)
            self.hold.save(study)
        return self.hold.path


class Keeper(param.Parameterized):
    state = param.String("unchanged", doc="Or saving, saved or failed.")
    path = param.ClassSelector(class_=Path, doc="The file that holds the work.")
    offer = param.ClassSelector(class_=Path, doc="Later work on other data.")

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store, self._shared = store, store.study
        self._finder = store.runner()
        self._file = File(Runner(store.loop), None)
        self._location = pn.state.location if store.loop.served else None

    def arrive(self, shared: Study, *, private: bool) -> None:
        """Look for the visitor's earlier work. If the data cannot be read, the views will say why."""
        asked = pn.state.session_args.get("study", [b""])[0].decode(errors="replace") or None

        def look(*events: object) -> None:
            if not self.store.ready:
                self._finder.run(
                    lambda: recent_studies.on_arrival(shared, asked, private=private),
                    self._take,
                    lambda error: self._take(Found(shared.variant())),
                )

        def begin() -> None:
            recent_studies.on_arrival(shared, asked, private=private).study.result  # noqa: B018

        def changed(event: param.parameterized.Event) -> None:
            if event.old:
                head_start.cancel()

        self.store.param.watch(look, "resumed")
        look()
        # The views start only once the page has loaded. Until then, this fills the cache for them.
        head_start = self.store.runner()
        head_start.run(begin, lambda result: None, lambda error: None)
        self.store.param.watch(changed, "version")

    def switch(self, study: Study) -> None:
        self._go(lambda: recent_studies.on_switch(study))

    def open_kept(self, name: str) -> None:
        self._go(lambda: recent_studies.by_id(self._shared, name))

    def start_afresh(self) -> None:
        """The same data with no edits and the usual parameters, in a new file."""
        usual = {name: Parameters.param[name].default for name in PARAMETERS}
        study = self.store.study.variant(**usual, edits=Edits())
        notice = "This is a fresh start. Your earlier work is kept."
        self._go(lambda: Found(study, recent_studies.new_hold(study), notice))

    def save(self, *, at_once: bool = True) -> None:
        file, study = self._file, self.store.study.variant()

        def saved(path: Path) -> None:
            if file is not self._file:
                return
            if path != self.path and path.stem.rpartition("-")[2].startswith(recent_studies.COPY):
                self.store.notice = (
                    "This study was changed in another tab, so this tab now saves to a copy of its own. "
                    "Both are kept: see Studies."
                )
            self._show(path)

        def failed(error: BaseException) -> None:
            self.store.notice = f"Your latest changes are not saved. {message(error)}"
            if file is self._file:
                self.state = "failed"

        self.state = "saving"
        delay = 0 if at_once else PARAMETER_DELAY
        file.runner.run(lambda: file.write(study), saved, failed, delay=delay, vital=True)

    def _go(self, find: Callable[[], Found]) -> None:
        def arrived(found: Found) -> None:
            self._take(found)
            if self.path is None:
                self.save()

        self._finder.run(find, arrived, lambda error: self.store.param.update(notice=message(error)))

    def _take(self, found: Found) -> None:
        self._file = File(Runner(self.store.loop), found.hold)
        self._show(found.hold.path if found.hold and found.hold.revision is not None else None)
        self.store.notice, self.offer = found.notice, found.offer
        self.store.adopt(found.study)

    def _show(self, path: Path | None) -> None:
        """Put the file's id in the address, so that a reload comes back to it."""
        self.param.update(path=path, state="saved" if path else "unchanged")
        if self._location:
            search = f"?{urlencode({'study': path.stem})}" if path and path.parent == studies_folder() else ""
            self._location.search = search
