"""Files that a visitor has dropped, and the study that they would make.

A visitor supplies bytes and names, never a path: every file is read from a private folder.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

import holoviews as hv

from urbanzones import InputError, Study
from urbanzones.io.atomic import replacing
from urbanzones.io.formats.tables import read_table
from urbanzones.io.options import ReadOptions
from urbanzones.io.roles import guess_roles
from urbanzones.io.study_file import is_study_file
from urbanzones.limits import MAX_FILE_BYTES, check_limit
from urbanzones.messages import Message, Subject, Text
from urbanzones.settings import PARAMETERS
from urbanzones_dashboard.data.preview import preview

ROLES = {
    "pois": "POIs",
    "roads": "Roads",
    "zones": "Zones",
    "boundary": "Boundary",
    "labels": "Labels to train on",
    "reference": "Reference to score against",
    "activity": "Activity",
    "later_pois": "Later POIs, to map change",
    "prior": "Category prior",
    "source": "OSM extract or study file",
    "unused": "Do not use",
}


@dataclass(frozen=True)
class Trial:
    """The outcome of reading the dropped files: a study, or the reason why there is none."""

    roles: Mapping[str, str] = field(default_factory=dict)  # File name → role.
    columns: Sequence[str] = ()  # The columns of the POI file.
    inspection: Mapping[str, Any] = field(default_factory=dict)  # How the POI file was read.
    study: Study | None = None
    map: hv.Overlay | None = None
    adds: bool = False  # Whether the study is the present one with more layers.
    problem: Text = ""
    about: tuple[Subject, ...] = ()


@dataclass(frozen=True)
class Request:
    """What the visitor has chosen: files by role with corrections to their reading, or a place or sample."""

    files: Mapping[str, list[Path]] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)
    place: str | None = None
    sample: str | None = None
    title: str = ""

    @property
    def is_new_city(self) -> bool:
        return bool(self.place or self.sample or self.files.keys() & {"pois", "source"})

    def study(self, present: Study) -> Study:
        """Read every input. Layers without POIs are added to the `present` study."""
        if (crs := self.reading.get("crs")) and not re.fullmatch(r"(?i)(epsg:|esri:)?\d+", crs):
            raise InputError("“{crs}” is not a CRS code. Give one such as EPSG:32649.", crs=crs)
        if len(self.files.get("source", ())) > 1:
            raise InputError("There are several extracts or study files. Keep one, and remove the others.")
        layers: dict[str, Any] = {
            role: paths[0] if len(paths) == 1 else paths for role, paths in self.files.items()
        }
        if not self.is_new_city:
            return _in_memory(Study(**_contents(present) | layers, **self.reading), self.title)
        if self.sample:
            layers["source"] = self.sample
        return _in_memory(Study(**layers, place=self.place, **self.reading), self.title)

    def columns(self) -> list[str]:
        """The POI file's columns, for when they were not recognised."""
        try:
            options = ReadOptions(encoding=self.reading.get("encoding"))
            return list(read_table(self.files["pois"][0], options).columns)
        except (InputError, KeyError):
            return []


class Uploads:
    """The files that were dropped in one browser tab. They are deleted when this object is."""

    def __init__(self) -> None:
        self._folder: TemporaryDirectory[str] | None = None
        self.pending: dict[str, bytes | str] = {}
        """Files that have arrived. `attempt` writes them to disk, off the event loop."""

    def path(self, name: str) -> Path:
        """Where a file is kept. Whatever its name, this is inside the private folder."""
        self._folder = self._folder or TemporaryDirectory(prefix="urbanzones-", ignore_cleanup_errors=True)
        plain = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name).strip(". ")
        folder = Path(self._folder.name) / "Study area"  # A study of pois.csv is named after this folder.
        folder.mkdir(exist_ok=True)
        return folder / (plain or "upload")

    def keep(self, name: str, content: bytes | str) -> None:
        """Write a file to disk. Panel passes a text file that is valid UTF-8 as a string."""
        what = Message("{file}: bytes", file=name)
        check_limit(len(content), MAX_FILE_BYTES, what, Message("Cut it to the study area."))
        with replacing(self.path(name)) as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def guess(self, names: list[str]) -> dict[str, str]:
        """The likely role of each file."""
        guessed = guess_roles([self.path(name) for name in names if not is_study_file(name)])
        roles = {name: guessed.get(self.path(name), "extract") for name in names}
        return {name: "source" if role == "extract" else role for name, role in roles.items()}

    def attempt(self, request: Request, chosen: Mapping[str, str | None], present: Study) -> Trial:
        """Read the files named in `chosen`, each in its chosen role or else in the likely one."""
        while self.pending:
            self.keep(*self.pending.popitem())
        roles = {name: chosen[name] or role for name, role in self.guess(list(chosen)).items()}
        used = set(roles.values()) - {"unused"}
        files = {role: [self.path(name) for name in roles if roles[name] == role] for role in used}
        request = replace(request, files=files)
        if not (files or request.is_new_city):
            return Trial(roles)
        try:
            study = request.study(present)
        except InputError as error:
            return Trial(roles, request.columns(), problem=error.message, about=error.message.about)
        found = (study.city.inspection if "pois" in files else None) or {}
        return Trial(roles, found.get("available", ()), found, study, preview(study), not request.is_new_city)


def _contents(study: Study) -> dict[str, Any]:
    """The keywords that make the same study without its files. Parameters at their default are left out."""
    changed = {name: getattr(study, name) for name in PARAMETERS}
    return {
        "source": study.whole_city,
        "reference": study.reference_layer if study.reference_is_given else None,
        "later_pois": study.later_layer,
        "prior": study.prior_table,
        "edits": study.edits,
        **{name: value for name, value in changed.items() if value != study.param[name].default},
    }


def _in_memory(study: Study, title: str) -> Study:
    """A copy of the study that does not depend on the dropped files."""
    if title:
        contents = _contents(study)
        study = Study(replace(contents.pop("source"), name=title), **contents)
    elif not (study.saved and study.given <= {"place"}):
        study = Study(**_contents(study))
    _ = study.identified, study.given_labels, study.reference_labels  # Any refusal is raised here.
    return study
