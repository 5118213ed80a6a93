"""Where a user's work is saved, and how it is found again.

Unless it was opened from a writable study file, a study is saved in the studies folder, under the id
`<city>-<fingerprint>[-<tag>]`. The page's address carries that id. `shared` is the study that the server
was started with. Every tab works on a variant of it, so all tabs share one cache.
"""

import os
import re
import time
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from secrets import token_hex

from urbanzones import InputError, Study
from urbanzones.folders import studies_folder
from urbanzones.io.study_file import SUFFIX, read_work
from urbanzones.settings import INPUTS, PARAMETERS
from urbanzones.study.saving import Autosave, fingerprint
from urbanzones_dashboard.wording import on_page

STARTED = time.time()
"""When this server started."""
COPY = "copy"
"""The tag of a file that was made because two tabs changed one study. It is resumed only by its id."""


@dataclass(frozen=True)
class OpenedStudy:
    """A study to work on, the file that it saves to, and what to tell the user."""

    study: Study
    file: Autosave | None = None
    notice: str = ""
    offer: Path | None = None
    """A later study of other data, which the visitor may have come back for."""


def saved_files() -> list[Path]:
    """List the files in the studies folder, newest first."""
    return sorted(studies_folder().glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime, reverse=True)


def describe(path: Path) -> str:
    """Name a saved study by its city and the time of its last save."""
    city, tag = re.split("-[0-9a-f]{16}", f"{path.stem}-{'0' * 16}")[:2]
    saved = datetime.fromtimestamp(path.stat().st_mtime)
    return f"{city.replace('-', ' ')}{' (copy)' if COPY in tag else ''}, {saved:%Y-%m-%d %H:%M}"


def new_file(study: Study, tag: str = "") -> Autosave:
    """Choose a new file in the studies folder. Nothing is written until the first save."""
    return Autosave(studies_folder() / f"{_id_prefix(study)}-{tag}{token_hex(3)}{SUFFIX}")


def on_arrival(shared: Study, study_id: str | None, *, private: bool = False) -> OpenedStudy:
    """Open a visitor's first study: the one with this id, or else their latest work on the shared data.

    A `private` server that was given nothing to open resumes the latest work, whatever its data.
    """
    later = _later_work(shared) if study_id is None else None
    try:
        if study_id is not None:
            return by_id(shared, study_id)
        if later and private and shared.source is None and not shared.given:
            return replace(by_id(shared, later.stem), notice=_resumed_notice(later))
    except InputError as error:
        return replace(_open_shared(shared), notice=on_page(error.message))
    return replace(_open_shared(shared), offer=later)


def by_id(shared: Study, study_id: str) -> OpenedStudy:
    """Open a study from the studies folder. The id comes from a URL, so it is never used as a path."""
    path = {path.stem: path for path in saved_files()}.get(study_id)
    if path is None:
        raise InputError("The study in this address is not on this machine. Choose one under Studies.")
    try:
        same_data = study_id.startswith(_id_prefix(shared))
    except InputError:
        same_data = False
    return _resume(shared if same_data else _load(path), path)


def on_switch(study: Study) -> OpenedStudy:
    """Open other data with the latest work on it, unless the study already has work of its own."""
    if study.saved or study.edits.marks or study.edits.colours:
        return OpenedStudy(study.variant(), new_file(study))
    return _open_latest(study)


def _open_shared(shared: Study) -> OpenedStudy:
    """Open the shared study. Its own file is saved to, unless the command line replaced a layer."""
    path = shared.saved.path if shared.saved and shared.given.isdisjoint(INPUTS) else None
    if path and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        try:
            return _resume(shared, path)
        except InputError as error:
            notice = f"{on_page(error.message)} Your work now goes to a new file."
            return OpenedStudy(shared.variant(), new_file(shared), notice)
    return _open_latest(shared)


def _later_work(shared: Study) -> Path | None:
    """Find the newest study, if it has other data and was saved in this run or the server has no data."""
    newest = next(iter(saved_files()), None)
    if newest is None or newest.stem.startswith(_id_prefix(shared)):
        return None
    by_default = shared.source is None and shared.given.isdisjoint(INPUTS)
    return newest if by_default or newest.stat().st_mtime > STARTED else None


def _open_latest(study: Study) -> OpenedStudy:
    """Open the latest readable save of this data. A damaged one is reported and left alone."""
    prefix, problem = _id_prefix(study), ""
    for path in saved_files():
        if path.stem.startswith(prefix) and COPY not in path.stem.removeprefix(prefix):
            try:
                opened = _resume(study, path)
            except InputError as error:
                cause = on_page(error.message)
                problem = problem or f"Your latest work could not be resumed, and is left as it is: {cause}"
                continue
            notice = f"{problem} This is the save before it." if problem else _resumed_notice(path)
            return replace(opened, notice=notice)
    file = new_file(study) if problem else Autosave(studies_folder() / f"{prefix}{SUFFIX}")
    return OpenedStudy(study.variant(), file, problem)


def _resumed_notice(path: Path) -> str:
    return f"This is your earlier work ({describe(path)}). To start afresh, see Studies."


def _resume(study: Study, path: Path) -> OpenedStudy:
    """Apply a file's work. Parameters on the command line win over those that an earlier run saved."""
    parameters, edits, revision = read_work(path)
    if path.stat().st_mtime < STARTED:
        parameters |= {name: getattr(study, name) for name in study.given if name in PARAMETERS}
    return OpenedStudy(study.variant(**parameters, edits=edits), Autosave(path, revision))


@lru_cache(maxsize=3)
def _load(path: Path) -> Study:
    """Read a saved study's data once for all tabs. The file's name holds the data's fingerprint."""
    return Study(path)


def _id_prefix(study: Study) -> str:
    city = "-".join(re.findall(r"\w+", study.city.name))[:40] or "study"
    origin = f"-{study.saved.revision[:8]}" if study.saved and study.saved.revision.isalnum() else ""
    return f"{city}-{fingerprint(study)}{origin}"
