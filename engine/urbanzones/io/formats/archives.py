"""Unpacking zip and gzip files within the limits."""

import gzip
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from urbanzones import limits
from urbanzones.io.formats.checks import CUT, check_file_count
from urbanzones.io.formats.encoding import encoding_of
from urbanzones.messages import Message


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

    @contextmanager
    def unpacked(self, path: Path) -> Iterator[Path]:
        """Yield a temporary folder with the archive's contents."""
        with TemporaryDirectory() as temporary:
            (folder := Path(temporary, path.stem.strip(".") or "archive")).mkdir()
            if path.suffix.lower() == ".gz":
                with gzip.open(path) as packed, (folder / folder.name).open("wb") as plain:
                    while block := packed.read(2**24):
                        self.count(path, plain.write(block))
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
        legacy = "\n".join(member.filename for member in members if not member.flag_bits & 0x800).encode(
            "cp437"
        )
        codec = None
        with suppress(UnicodeError):
            legacy.decode(self.encoding or "ascii")
            codec = self.encoding or "ascii"
        with zipfile.ZipFile(path, metadata_encoding=codec or encoding_of(legacy, sure=False)) as archive:
            archive.extractall(folder)


def _drop_index(path: Path) -> None:
    """Remove the main file of a KMZ archive if it only lists the archive's other files, as GDAL's does."""
    if path.is_file() and b"Placemark" not in (content := path.read_bytes()):
        links = re.findall(rb"<href>\s*([^<]*?)\s*</href>", content)
        inside = {file.relative_to(path.parent).as_posix().encode() for file in path.parent.rglob("*.kml")}
        if inside.issuperset(links):
            path.unlink()
