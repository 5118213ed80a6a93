"""Files that a visitor has dropped, and the study that they would make.

A visitor supplies bytes and names, never a path: every file is read from a private folder.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from urbanzones import InputError, Study
from urbanzones.io.atomic import replacing
from urbanzones.io.formats.tables import read_table
from urbanzones.io.options import ReadOptions
from urbanzones.io.roles import guess_roles
from urbanzones.io.study_file import is_study_file
from urbanzones.limits import MAX_FILE_BYTES, check_limit
from urbanzones.settings import PARAMETERS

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


class Uploads:
    """One tab's dropped files. They are deleted with it."""

    def __init__(self) -> None:
        self._folder: TemporaryDirectory[str] | None = None

    def path(self, name: str) -> Path:
        self._folder = self._folder or TemporaryDirectory(prefix="urbanzones-", ignore_cleanup_errors=True)
        plain = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name).strip(". ")
        folder = Path(self._folder.name) / "Study area"  # A file called pois.csv lends its folder's name.
        folder.mkdir(exist_ok=True)
        return folder / (plain or "upload")

    def keep(self, name: str, content: bytes | str) -> None:
        """Panel hands over a text file that is valid UTF-8 as a string."""
        check_limit(len(content), MAX_FILE_BYTES, f"{name}: bytes", "Cut it to the study area.")
        with replacing(self.path(name)) as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def guess(self, names: list[str]) -> dict[str, str]:
        guessed = guess_roles([self.path(name) for name in names if not is_study_file(name)])
        roles = {name: guessed.get(self.path(name), "extract") for name in names}
        return {name: "source" if role == "extract" else role for name, role in roles.items()}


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
        """The study, with every input read. Layers without POIs are added to the `present` one."""
        if (crs := self.reading.get("crs")) and not re.fullmatch(r"(?i)(epsg:|esri:)?\d+", crs):
            raise InputError(f"{crs!r} is no CRS code. Give one such as EPSG:32649.")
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


def _contents(study: Study) -> dict[str, Any]:
    """Keywords that make the same study without its files. Only settings with work in them are named."""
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
    """A study that no longer needs the dropped files, and is known to have zones to work on."""
    if title:
        contents = _contents(study)
        study = Study(replace(contents.pop("source"), name=title), **contents)
    elif not (study.saved and study.given <= {"place"}):
        study = Study(**_contents(study))
    _ = study.identified, study.given_labels, study.reference_labels
    return study
