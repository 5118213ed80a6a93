"""Atomic writes: a file is written completely or not at all."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from filelock import FileLock

from urbanzones.errors import InputError

_PREFIX = ".urbanzones-"
_SECONDS_TO_LOCK = 60  # A writer locks its new folder at once, so this is a wide margin.


@contextmanager
def drafting(target: Path, home: Path) -> Iterator[Path]:
    """Give a free path for a draft of `target`, in a hidden folder in `home` that is removed at the end.

    A move is atomic only within one file system, so `home` must be on that of `target`. The folder is not
    made by `tempfile`, whose owner-only ACL would stay on the files that leave it on Windows.
    """
    scratch = home / f"{_PREFIX}{secrets.token_hex(4)}"
    lock = FileLock(scratch / "lock")
    try:
        home.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(home)
        scratch.mkdir()
        try:
            with suppress(OSError, NotImplementedError):  # Some network drives have no locks.
                lock.acquire()
            yield scratch / "draft"
        finally:
            lock.release()
            shutil.rmtree(scratch, ignore_errors=True)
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
    with drafting(path, path.parent) as draft:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _remove_abandoned(home: Path) -> None:
    """Remove the hidden folders of writers that were killed. The system frees a dead process's lock."""
    for scratch in home.glob(_PREFIX + "?" * 8):
        with suppress(OSError, NotImplementedError):  # A lock that is held raises a `TimeoutError`.
            names = {path.name for path in scratch.iterdir()}
            was_locked = "draft" in names or time.time() - scratch.stat().st_mtime > _SECONDS_TO_LOCK
            if was_locked and names <= {"draft", "lock"} and scratch.resolve().parent == home.resolve():
                with FileLock(scratch / "lock", timeout=0):
                    pass
                shutil.rmtree(scratch)
