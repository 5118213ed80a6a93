"""Unpacking zip and gzip files within the limits."""

import bz2
import gzip
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from urbanzones import limits
from urbanzones.io.formats.checks import CUT, check_file_count
from urbanzones.io.formats.encoding import encoding_of
from urbanzones.messages import Message

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}


@dataclass
class Unpacker:
    """Counts the files and bytes in all the archives of one source, also in those inside others."""

    encoding: str | None = None
    files: int = 0
    size: int = 0

    def count(self, path: Path, size: int) -> None:
        self.size += size
        what = Message("{file}: unpacked bytes", file=path.name)
        limits.check_limit(self.size, limits.MAX_UNPACKED_BYTES, what, CUT)

    def check(self, path: Path) -> list[zipfile.ZipInfo]:
        """Check the sizes that a zip file declares. `zipfile` never unpacks more than those."""
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        check_file_count(len(members), path)
        self.count(path, sum(member.file_size for member in members))
        return members

    def blocks(self, path: Path) -> Iterator[bytes]:
        """Read a file that may be compressed with gzip or bzip2."""
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            while block := file.read(2**24):
                self.count(path, len(block))
                yield block

    @contextmanager
    def unpacked(self, path: Path) -> Iterator[Path]:
        """Yield a temporary folder with the archive's contents."""
        with TemporaryDirectory() as temporary:
            (folder := Path(temporary, path.stem.strip(".") or "archive")).mkdir()
            if path.suffix.lower() in OPENERS:
                with (folder / folder.name).open("wb") as plain:
                    plain.writelines(self.blocks(path))
            else:
                self.unzip(path, folder)
            if path.suffix.lower() == ".kmz":
                _drop_index(folder / "doc.kml")
            yield folder

    def unzip(self, path: Path, folder: Path) -> None:
        members = self.check(path)
        self.files += len(members)
        check_file_count(self.files, path)
        # Names without the UTF-8 flag are in the code page of the machine that packed them.
        legacy = b"\n".join(m.filename.encode("cp437") for m in members if not m.flag_bits & 0x800)
        try:
            legacy.decode(codec := self.encoding or "ascii")
        except UnicodeError:
            codec = encoding_of(legacy, sure=False)
        with zipfile.ZipFile(path, metadata_encoding=codec) as archive:
            archive.extractall(folder)


def _drop_index(path: Path) -> None:
    """Remove the main file of a KMZ archive if it only lists the archive's other files, as GDAL's does."""
    if path.is_file() and b"Placemark" not in (content := path.read_bytes()):
        links = re.findall(rb"<href>\s*([^<]*?)\s*</href>", content)
        inside = {file.relative_to(path.parent).as_posix().encode() for file in path.parent.rglob("*.kml")}
        if inside.issuperset(links):
            path.unlink()
