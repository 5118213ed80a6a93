"""Atomic writes: a file or folder is written completely or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from urbanzones.errors import InputError
from urbanzones.messages import Setting


@contextmanager
def _scratch(target: Path, home: Path) -> Iterator[Path]:
    """Make a hidden folder in `home`. A move is atomic only within one file system."""
    try:
        home.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".urbanzones-", dir=home, ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise InputError(
            "Could not write {path}: {cause}. "
            "Free some space, close the program that holds it, or choose another place.",
            path=str(target),
            cause=error.strerror or str(error),
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a temporary file, which replaces `path` once it is complete and on disk."""
    path = path.resolve()
    with _scratch(path, path.parent) as scratch:
        draft = scratch / "draft"
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Make a temporary folder, whose contents move into `folder` at the end. Other files there stay."""
    folder = folder.resolve()
    if folder.is_file():
        raise InputError("{path} is a file. Give {out} a folder.", path=str(folder), out=Setting("out"))
    with _scratch(folder, folder if folder.exists() else folder.parent) as scratch:
        draft = scratch / "draft"
        draft.mkdir()
        yield draft
        if not folder.exists():
            draft.rename(folder)
            return
        for file in sorted(path for path in draft.rglob("*") if path.is_file()):
            place = folder / file.relative_to(draft)
            place.parent.mkdir(parents=True, exist_ok=True)
            file.replace(place)
