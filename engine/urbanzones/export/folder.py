"""An output folder, in which we replace or remove only the files that we wrote and that are unchanged.

Each command keeps a manifest there, with the SHA-256 of its files. The manifest is only asked about names
that the command itself can write, so its contents never become a path.
"""

import hashlib
import json
import logging
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from urbanzones.errors import InputError
from urbanzones.export.unlisted import unlisted_results
from urbanzones.io.atomic import drafting
from urbanzones.io.study_file import is_study_file
from urbanzones.messages import Message, Setting

Files = Iterable[tuple[str, bytes]]
"""Pairs of a relative path and the file's contents."""

_LONGEST_MANIFEST = 2**20  # In bytes. That of `run --everything` is about fifty times shorter.
_SQLITE_HEADER = 100  # Its counters change when QGIS merely opens a GeoPackage. It holds no data.


class OutputFolder:
    """The place for one command's results. Make it before the long work, which it refuses if a file is
    in the way.

    Parameters
    ----------
    path : str or Path
    command : {"run", "compare", "sweep", "experiments"}
        Commands can share a folder, because their files have different names.
    names : collection of str
        The relative paths that may be written this time.
    other_names : collection of str
        Those that the command writes with other options. Our earlier files under any name are removed.
    inputs : iterable of Path
        Files and folders that are read, and so are never changed.
    """

    def __init__(
        self,
        path: str | Path,
        command: str,
        names: Collection[str],
        other_names: Collection[str] = (),
        inputs: Iterable[Path] = (),
    ) -> None:
        self.path, self._command = Path(os.path.realpath(Path(path).expanduser())), command
        self._manifest = self.path / f"urbanzones-{command}-manifest.json"
        self._all_names = sorted({*names, *other_names})
        given = [path for path in inputs if os.access(path, os.F_OK)]
        self._inputs = {_identity(path) for path in chain(given, *(path.rglob("*") for path in given))} - {
            None
        }
        self._survey(names)

    def write(self, files: Files) -> None:
        """Write the files. Nothing in the folder changes until all of them are complete."""
        with drafting(self.path, self.path if self.path.exists() else self.path.parent) as draft:
            draft.mkdir()
            written = {}
            for name, content in files:
                place = self._free(name) if is_study_file(name) else name
                (draft / place).parent.mkdir(exist_ok=True)
                with (draft / place).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                written[place] = _digest(draft / place)
            ours, unlisted = self._survey(written)  # The user may have saved a file in the meantime.
            self.path.mkdir(exist_ok=True)
            self._move_aside(unlisted)
            self._record(draft, ours, written)  # After a crash, both the old and the new files are ours.
            for name in written:
                _move(draft / name, self.path / name)
            for name in ours.keys() - written.keys():
                with suppress(OSError):  # If it is open in another program, the next run removes it.
                    if not self._is_input(name):
                        (self.path / name).unlink()
                        del ours[name]
            self._record(draft, ours | written)
        others = (name for name in self._all_names if name not in written and not self._is_input(name))
        if kept := list(filter(self._is_plain_file, others)):
            _warn(Message("Left as they are, and not among these results: {names}", names=kept))

    def _survey(self, names: Iterable[str]) -> tuple[dict[str, str], list[str]]:
        """Refuse if one of `names` is taken. Return the digests of our files, and the unlisted results."""
        out = Setting("out")
        try:
            if self.path.exists() and not self.path.is_dir():
                raise InputError("{path} is a file. Give {out} a folder.", path=str(self.path), out=out)
            if _identity(self.path) in self._inputs:
                raise InputError(
                    "{path} is an input, or lies in one. Choose another {out}.", path=str(self.path), out=out
                )
            present = [name for name in self._all_names if self._is_plain_file(name)]
            idle = [name for name in present if not _has_pending_edits(self.path / name)]
            listed = self._listed()
            digests = {name: _digest(self.path / name) for name in idle if name in listed}
            ours = {name: digest for name, digest in digests.items() if digest in listed[name]}
            unlisted = [] if listed else unlisted_results(self.path, self._command, idle)
            for name in names:
                self._check(name, replaceable=name in ours or name in unlisted, listed=name in listed)
            return ours, [name for name in unlisted if not self._is_input(name)]
        except OSError as error:
            raise InputError(
                "Could not read {path}: {cause}. Close the program that holds it, or choose another {out}.",
                path=str(error.filename or self.path),
                cause=error.strerror or str(error),
                out=out,
            ) from error

    def _check(self, name: str, *, replaceable: bool, listed: bool) -> None:
        path = self.path / name
        values = {"file": str(path), "out": Setting("out")}
        if os.path.lexists(path.parent) and not (path.parent.is_dir() and _is_direct(path.parent)):
            raise InputError(
                "{file} is a file or a link, and results need a folder of that name. "
                "Move it, or choose another {out}.",
                **values | {"file": str(path.parent)},
            )
        if self._is_input(name):
            raise InputError(
                "{file} is an input, and a result has that name. Choose another {out}.", **values
            )
        if replaceable or not os.path.lexists(path):
            return
        if listed:
            raise InputError(
                "{file} was changed after urbanzones wrote it, and a new result would replace it. "
                "Rename or move it, or choose another {out}.",
                **values,
            )
        raise InputError(
            "{file} is your own or was edited, and a result has that name. "
            "Rename or move it, or choose another {out}.",
            **values,
        )

    def _is_plain_file(self, name: str) -> bool:
        return (self.path / name).is_file() and _is_direct(self.path / name)

    def _is_input(self, name: str) -> bool:
        """Whether the file is an input or lies in an input folder, under any name."""
        return _identity(self.path / name) in self._inputs

    def _listed(self) -> dict[str, list[object]]:
        """The digests that the manifest allows for each name. A damaged manifest counts as none."""
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if self._is_plain_file(self._manifest.name):
                with self._manifest.open("rb") as file:
                    digests = json.loads(file.read(_LONGEST_MANIFEST))["sha256"]
                return {name: list(allowed) for name, allowed in digests.items()}
        return {}

    def _record(self, draft: Path, *versions: Mapping[str, str]) -> None:
        names = sorted(set(chain(*versions)))
        digests = {name: [version[name] for version in versions if name in version] for name in names}
        with (draft / self._manifest.name).open("w", encoding="utf-8") as file:
            json.dump({"sha256": digests}, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        (draft / self._manifest.name).replace(self._manifest)

    def _free(self, name: str) -> str:
        """The name, with a number if it is taken."""
        numbered = (f"{Path(name).stem}-{number}{Path(name).suffix}" for number in count(2))
        return next(free for free in chain([name], numbered) if not os.path.lexists(self.path / free))

    def _move_aside(self, names: list[str]) -> None:
        if names:
            aside = self.path / self._free(f"earlier-{self._command}")
            for name in names:
                _move(self.path / name, aside / name)
            _warn(
                Message(
                    "The earlier results have no manifest to show that they are unedited, so they were "
                    "moved to {folder}. Delete it if you do not need them.",
                    folder=str(aside),
                )
            )


def _identity(path: Path) -> tuple[int, int] | None:
    """What `samefile` compares, which is the same through links and in any letter case."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_direct(path: Path) -> bool:
    """Whether no link or Windows junction leads to the path."""
    return Path(os.path.realpath(path)) == path


def _has_pending_edits(path: Path) -> bool:
    """While a GeoPackage is open, SQLite keeps its saved edits in a log beside it."""
    log = path.with_name(f"{path.name}-wal")
    return log.is_file() and log.stat().st_size > 0


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(_SQLITE_HEADER if path.suffix == ".gpkg" else 0)
        return hashlib.file_digest(file, "sha256").hexdigest()


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _warn(message: Message) -> None:
    logging.getLogger(__name__).warning(message)
