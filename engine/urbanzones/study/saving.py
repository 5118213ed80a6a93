"""Saving a study: once on request, or after every edit without overwriting anyone else's."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from urbanzones.cache import cached
from urbanzones.city import City
from urbanzones.errors import InputError
from urbanzones.folders import studies_folder
from urbanzones.io.study_file import SUFFIX, pack_city, read_revision, write_study
from urbanzones.settings import PARAMETERS
from urbanzones.study import inputs, truth, zones
from urbanzones.study.tracking import Settings


class ConflictError(InputError):
    """The file holds work that this study has not seen."""


def whole_city(study: Settings) -> City:
    """The city with the labels, reference and activity that were given beside it."""
    return replace(
        inputs.city(study),
        labels=truth.label_layer(study),
        reference=truth.reference_layer(study),
        activity=zones.activity_layer(study),
    )


@cached(keep=2)
def _data(study: Settings) -> dict[str, bytes]:
    """The members of the study file that hold data. They are packed once, and not for every edit."""
    zone_layer, zoning_notes = zones.zoning(study)
    return pack_city(
        whole_city(study),
        reference_is_given=truth.reference_is_given(study),
        zoning_notes=zoning_notes,
        zone_layer=zone_layer,
        later_pois=inputs.later_pois(study),
        prior=inputs.prior(study),
    )


def save(study: Settings, path: Path, revision: str | None = None) -> Path:
    """Write the study file. Its suffix is added where the name lacks it."""
    path = path.expanduser()
    if path.suffix.lower() != SUFFIX:
        path = path.with_name(path.name + SUFFIX)
    parameters = {name: getattr(study, name) for name in PARAMETERS}
    write_study(
        path, _data(study), parameters=parameters, edits=study.edits, revision=revision or uuid4().hex
    )
    return path


@cached(keep=2)
def fingerprint(study: Settings) -> str:
    """A short name for the study's data, the same whenever the same inputs are opened."""
    digest = hashlib.sha256()
    for name, content in sorted(_data(study).items()):
        if name.endswith(".parquet") and name != "zone_layer.parquet":
            digest.update(content)
    return digest.hexdigest()[:16]


@dataclass
class Autosave:
    """Saves to one study file. `revision` is the last one read or written, or None for a new file."""

    path: Path
    revision: str | None = None

    def save(self, study: Settings) -> None:
        """Save, or raise `ConflictError` if another writer has saved since."""
        name = hashlib.sha256(str(self.path.resolve()).encode()).hexdigest()[:16]
        _data(study)  # The slow part needs no lock.
        with FileLock(studies_folder() / f".{name}.lock"):
            if self.path.exists() and read_revision(self.path) != self.revision:
                raise ConflictError("{file} was changed in another tab or program.", file=self.path.name)
            revision = uuid4().hex
            save(study, self.path, revision)
            self.revision = revision
