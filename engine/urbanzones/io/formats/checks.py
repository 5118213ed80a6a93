"""The checks that every file goes through, and the refusal of a damaged one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from urbanzones import limits
from urbanzones.errors import InputError
from urbanzones.messages import Message, Setting, Text

PARQUET = (".parquet", ".geoparquet", ".pq")
CUT = Message("Cut it to the study area.")


def check_rows(count: int, name: Text, remedy: Message = CUT) -> None:
    limits.check_limit(count, limits.MAX_ROWS, Message("{file}: rows", file=name), remedy)


def check_file(path: Path) -> None:
    """Refuse a file that is missing, empty or too large."""
    if not path.is_file():
        raise InputError("{path} does not exist. Check the path.", path=str(path))
    if not (size := path.stat().st_size):
        raise InputError("{file} is empty. Export or download it again.", file=path.name)
    if path.suffix.lower() not in PARQUET:
        limits.check_limit(size, limits.MAX_FILE_BYTES, Message("{file}: bytes", file=path.name), CUT)


@contextmanager
def reading(name: Text) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            "{file} is not text in the expected encoding. Name it with {encoding}.",
            file=name,
            encoding=Setting("encoding"),
        ) from error
    except Exception as error:
        raise InputError(
            "{file} cannot be read ({cause}). If it is cut short or damaged, export or download it again.",
            file=name,
            cause=" ".join(str(error).split())[:160].rstrip("."),
        ) from error
