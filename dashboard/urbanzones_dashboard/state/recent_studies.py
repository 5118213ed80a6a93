"""Where a user's work is kept, and how it is found again.

A study that is no writable study file is kept in the studies folder, as `<city>-<fingerprint>[-<tag>]`.
That name is its id in the page's address.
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

STARTED = time.time()
COPY = "copy"
"""The tag of a file that was made because two tabs collided. It is resumed only when asked for."""


@dataclass(frozen=True)
class Found:
    """A study to work on, the hold on its file where it has one, and what to tell the user."""

    study: Study
    hold: Autosave | None = None
    notice: str = ""
    offer: Path | None = None
    """Later work on other data, which the visitor may have come back for."""


def kept_files() -> list[Path]:
    """The studies folder's files, newest first."""
    return sorted(studies_folder().glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime, reverse=True)


def describe(path: Path) -> str:
    city, tag = re.split("-[0-9a-f]{16}", f"{path.stem}-{'0' * 16}")[:2]
    saved = datetime.fromtimestamp(path.stat().st_mtime)
    return f"{city.replace('-', ' ')}{' (copy)' if COPY in tag else ''}, {saved:%Y-%m-%d %H:%M}"


def new_hold(study: Study, tag: str = "") -> Autosave:
    """A hold on a file that does not exist yet."""
    return Autosave(studies_folder() / f"{_stem(study)}-{tag}{token_hex(3)}{SUFFIX}")


def on_arrival(shared: Study, asked: str | None, *, private: bool = False) -> Found:
    """The work of a visitor, who may ask for a study by its id.

    A `private` server that was given nothing to open goes on with the latest work, whatever its data.
    """
    later = _later_work(shared) if asked is None else None
    try:
        if asked is not None:
            return by_id(shared, asked)
        if later and private and shared.source is None and not shared.given:
            return replace(by_id(shared, later.stem), notice=_greeting(later))
    except InputError as error:
        return replace(_on_shared(shared), notice=str(error))
    return replace(_on_shared(shared), offer=later)


def by_id(shared: Study, asked: str) -> Found:
    path = {path.stem: path for path in kept_files()}.get(asked)
    if path is None:
        raise InputError("The study in this address is not on this machine. Choose one under Studies.")
    try:
        same_data = asked.startswith(_stem(shared))
    except InputError:
        same_data = False
    return _resume(shared if same_data else _opened(path), path)


def on_switch(study: Study) -> Found:
    """Data that was opened before comes back with its work, unless it brings work of its own."""
    if study.saved or study.edits.marks or study.edits.colours:
        return Found(study.variant(), new_hold(study))
    return _latest(study)


def _on_shared(shared: Study) -> Found:
    """A study file whose layers the command line replaces is left as it is."""
    path = shared.saved.path if shared.saved and shared.given.isdisjoint(INPUTS) else None
    if path and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        try:
            return _resume(shared, path)
        except InputError as error:
            return Found(shared.variant(), new_hold(shared), f"{error} Your work now goes to a new file.")
    return _latest(shared)


def _later_work(shared: Study) -> Path | None:
    """The newest kept study, if it is of other data that was opened in this run or instead of the default."""
    newest = next(iter(kept_files()), None)
    if newest is None or newest.stem.startswith(_stem(shared)):
        return None
    by_default = shared.source is None and shared.given.isdisjoint(INPUTS)
    return newest if by_default or newest.stat().st_mtime > STARTED else None


def _latest(study: Study) -> Found:
    stem, problem = _stem(study), ""
    for path in kept_files():
        if path.stem.startswith(stem) and COPY not in path.stem.removeprefix(stem):
            try:
                found = _resume(study, path)
            except InputError as error:
                problem = problem or f"Your latest work could not be resumed, and is left as it is: {error}"
                continue
            if problem:
                return Found(found.study, found.hold, f"{problem} This is the save before it.")
            return Found(found.study, found.hold, _greeting(path))
    hold = new_hold(study) if problem else Autosave(studies_folder() / f"{stem}{SUFFIX}")
    return Found(study.variant(), hold, problem)


def _greeting(path: Path) -> str:
    return f"This is your earlier work ({describe(path)}). To start afresh, see Studies."


def _resume(study: Study, path: Path) -> Found:
    """The command line's parameters win over those of earlier runs, but not over changes made since."""
    parameters, edits, revision = read_work(path)
    if path.stat().st_mtime < STARTED:
        parameters |= {name: getattr(study, name) for name in study.given if name in PARAMETERS}
    return Found(study.variant(**parameters, edits=edits), Autosave(path, revision))


@lru_cache(maxsize=3)
def _opened(path: Path) -> Study:
    """The data of a kept study, which tabs share. Its name holds the fingerprint, so it cannot go stale."""
    return Study(path)


def _stem(study: Study) -> str:
    city = "-".join(re.findall(r"\w+", study.city.name))[:40] or "study"
    origin = f"-{study.saved.revision[:8]}" if study.saved and study.saved.revision.isalnum() else ""
    return f"{city}-{fingerprint(study)}{origin}"
