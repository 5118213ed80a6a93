"""Opens one browser tab's study, and saves it after every change."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import panel as pn
import param

from urbanzones import Study
from urbanzones.edits import Edits
from urbanzones.folders import studies_folder
from urbanzones.settings import PARAMETERS, Parameters
from urbanzones.study.saving import Autosave, ConflictError
from urbanzones_dashboard.state import recent_studies
from urbanzones_dashboard.state.recent_studies import COPY, OpenedStudy, new_file
from urbanzones_dashboard.state.runner import Runner, message

PARAMETER_DELAY = 0.6
"""The seconds that a save waits for a slider to rest, chosen by judgement. Edits do not wait."""


@dataclass
class SaveQueue:
    """The saves of one study. They run in order, and still finish after the tab opens another study."""

    runner: Runner
    file: Autosave | None = None

    def write(self, snapshot: Study) -> Path:
        """Save to the study's file, or to a copy if another tab has changed that file."""
        self.file = self.file or new_file(snapshot)
        try:
            self.file.save(snapshot)
        except ConflictError:
            self.file = new_file(snapshot, COPY)
            self.file.save(snapshot)
        return self.file.path


class Autosaver(param.Parameterized):
    """Opens a tab's study with its earlier work, and saves it. Both run on threads.

    `runner` opens the studies, and `notify` is called with anything that the user must be told.
    """

    study: Any = param.ClassSelector(class_=Study, doc="The study that is open.")
    state = param.String("unchanged", doc='"unchanged", "saving", "saved" or "failed".')
    path = param.ClassSelector(class_=Path, doc="The file that holds the work.")
    offer = param.ClassSelector(class_=Path, doc="A later study of other data, to offer to the user.")

    def __init__(self, shared: Study, runner: Runner, notify: Callable[[str], object]) -> None:
        super().__init__(study=shared)
        self._shared, self._runner, self._notify = shared, runner, notify
        self._queue = SaveQueue(Runner(runner.loop))
        self._location = pn.state.location if runner.loop.served else None

    def resume(self, find: Callable[[], OpenedStudy]) -> None:
        """Open a visitor's first study. If its data cannot be read, the views will say why."""
        self._runner.run(find, self._follow, lambda error: self._follow(OpenedStudy(self._shared.variant())))

    def switch(self, study: Study) -> None:
        """Open other data, with any earlier work on it."""
        self._open(lambda: recent_studies.on_switch(study))

    def open_saved(self, study_id: str) -> None:
        """Open a study from the studies folder."""
        self._open(lambda: recent_studies.by_id(self._shared, study_id))

    def start_afresh(self) -> None:
        """Open the same data with no edits and the default parameters, in a new file."""
        study = self.study.variant(
            **{name: Parameters.param[name].default for name in PARAMETERS}, edits=Edits()
        )
        notice = "This is a fresh start. Your earlier work is kept."
        self._open(lambda: OpenedStudy(study, new_file(study), notice))

    def save(self, *, at_once: bool = True) -> None:
        """Save the study as it is at this moment."""
        queue, snapshot = self._queue, self.study.variant()

        def saved(path: Path) -> None:
            if queue is not self._queue:
                return
            if path != self.path and path.stem.rpartition("-")[2].startswith(COPY):
                self._notify(
                    "This study was changed in another tab, so this tab now saves to a copy of its own. "
                    "Both are kept: see Studies."
                )
            self._set_path(path)

        def failed(error: BaseException) -> None:
            self._notify(f"Your latest changes are not saved. {message(error)}")
            if queue is self._queue:
                self.state = "failed"

        self.state = "saving"
        delay = 0 if at_once else PARAMETER_DELAY
        queue.runner.run(lambda: queue.write(snapshot), saved, failed, delay=delay, daemon=False)

    def _open(self, find: Callable[[], OpenedStudy]) -> None:
        def done(opened: OpenedStudy) -> None:
            self._follow(opened)
            if self.path is None:
                self.save()

        self._runner.run(find, done, lambda error: self._notify(message(error)))

    def _follow(self, opened: OpenedStudy) -> None:
        self._queue = SaveQueue(Runner(self._runner.loop), opened.file)
        self._set_path(opened.file.path if opened.file and opened.file.revision is not None else None)
        self._notify(opened.notice)
        self.param.update(study=opened.study, offer=opened.offer)

    def _set_path(self, path: Path | None) -> None:
        """Also put the file's id in the page's address, so that a reload comes back to it."""
        self.param.update(path=path, state="saved" if path else "unchanged")
        if self._location:
            search = f"?{urlencode({'study': path.stem})}" if path and path.parent == studies_folder() else ""
            self._location.search = search
