"""Fetching a file once: with progress, a few patient retries, and a refusal that says what to do."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from pathlib import Path
from threading import Thread
from typing import TypeVar
from urllib.parse import urlsplit

from urbanzones import limits
from urbanzones.errors import InputError
from urbanzones.folders import downloads_folder
from urbanzones.progress import checkpoint, step

T = TypeVar("T")

USER_AGENT = "urbanzones (urban functional zone analysis; Python)"
CONNECT_SECONDS = 5
READ_SECONDS = 30
BUSY = (429, 502, 503, 504)
PAUSES = (15, 30)
"""Seconds before each retry, unless a busy service asks for another time."""
LONGEST_PAUSE = 90


def patiently(request: Callable[[], T], url: str, remedy: str) -> T:
    """Make a request, and again after each of `PAUSES` if the service is busy. Nothing else is retried."""
    import requests

    host, pauses = urlsplit(url).hostname, list(PAUSES)
    while True:
        try:
            return _cancellable(request)
        except requests.HTTPError as error:
            assert error.response is not None
            status, asked = error.response.status_code, error.response.headers.get("Retry-After", "")
            if status not in BUSY:
                raise InputError(f"{host} refused the request (HTTP {status}). {remedy}") from error
            if not pauses or (asked.isdecimal() and int(asked) > LONGEST_PAUSE):
                raise InputError(f"{host} is too busy (HTTP {status}). Try again later. {remedy}") from error
            usual = pauses.pop(0)
            _wait(int(asked) if asked.isdecimal() else usual, f"Waiting for {host}, which is busy")
        except requests.Timeout as error:
            raise InputError(f"{host} did not answer in time. Check the connection. {remedy}") from error
        except requests.RequestException as error:
            raise InputError(f"Could not download from {host}. Check the connection. {remedy}") from error


def _cancellable(request: Callable[[], T]) -> T:
    """A socket cannot be interrupted while it waits, so it waits on a thread that can be left behind."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(request())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    while not wait([outcome], timeout=0.1).done:
        checkpoint()
    return outcome.result()


def _wait(seconds: float, title: str) -> None:
    with step(title, seconds) as progress:
        while progress.done < seconds:
            time.sleep(0.2)
            progress.advance(0.2)


def download(
    url: str,
    name: str,
    *,
    title: str,
    remedy: str,
    checksum: str | None = None,
    check: Callable[[Path], None] = lambda path: None,
    patience: float = 0,
) -> Path:
    """The file `name` in the downloads folder, fetched unless it is there.

    Only a whole file that has the `checksum` and passes `check` is kept. `patience` is how many seconds the
    service may work before it answers.
    """
    import pooch
    import requests

    def stream(url: str, draft: str, _: object) -> None:
        timeout = (CONNECT_SECONDS, READ_SECONDS + patience)
        with (
            step(title) as progress,
            requests.get(url, headers={"User-Agent": USER_AGENT}, timeout=timeout, stream=True) as reply,
            Path(draft).open("wb") as file,
        ):
            reply.raise_for_status()
            if "Content-Encoding" not in reply.headers:
                progress.total = int(reply.headers.get("Content-Length", 0)) or None
            for block in reply.iter_content(2**16):
                progress.advance(file.write(block))
                limits.check_limit(progress.done, limits.MAX_FILE_BYTES, f"{name}: bytes", remedy)
        check(Path(draft))

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(
            patiently(
                lambda: pooch.retrieve(url, checksum, name, downloads_folder(), downloader=stream),
                url,
                remedy,
            )
        )
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name} arrived damaged: its checksum is wrong. Try again. {remedy}") from error
    except OSError as error:
        raise InputError(
            f"Could not save {name} ({error.strerror}). Free some space, or set URBANZONES_HOME elsewhere."
        ) from error
