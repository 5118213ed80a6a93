"""Any supported file, folder, archive or frame as a table. Every input role reads through here."""

import codecs
import gzip
import os
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import pandas as pd
import shapely

from urbanzones import limits
from urbanzones.errors import InputError
from urbanzones.io.columns import listing, name_of, source_name
from urbanzones.io.formats import nested, sheets, vectors
from urbanzones.io.formats.checks import CUT, PARQUET, check_file, check_rows, reading
from urbanzones.io.formats.encoding import decode, encoding_of
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.limits import check_limit
from urbanzones.messages import Message, Text
from urbanzones.progress import step

Single: TypeAlias = str | os.PathLike[str] | pd.DataFrame | gpd.GeoSeries | shapely.Geometry
Source: TypeAlias = Single | Sequence[Single]

TEXT = (".csv", ".tsv", ".txt", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".geojson", ".json", ".jsonl", ".ndjson", ".geojsonl", ".geojsonseq")
SUFFIXES = (*TEXT, *WORKBOOKS, *PARQUET, *JSON, *vectors.SIGNATURES, ".zip", ".gz")
SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".qmd", ".qpj", ".shp.xml")
EXTRACTS = (".pbf", ".osm", ".osm.gz", ".osm.bz2", ".xml")


def is_extract(source: object) -> bool:
    """Whether a source is the path of an OpenStreetMap extract."""
    named = isinstance(source, str | os.PathLike) and str(source).lower()
    return bool(named and named.endswith(EXTRACTS) and not named.endswith(".shp.xml"))


def origin(source: object, role: str) -> dict[str, Any]:
    """Return the `attrs` that say where a table came from. They are plain data, which Parquet can store."""
    singles = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    files = (Path(single).name or str(single) for single in singles if isinstance(single, str | os.PathLike))
    return {"files": list(dict.fromkeys(files)), "role": role}


def describe(source: object, role: str) -> Text:
    """Name a source in a message."""
    return name_of(**origin(source, role))


def read_table(
    source: Source, options: ReadOptions = DEFAULTS, *, role: str = "", area: gpd.GeoSeries | None = None
) -> pd.DataFrame:
    """Read a source as one table.

    Parameters
    ----------
    source : path, (Geo)DataFrame, geometry, or a list of these
    options : ReadOptions
    role : str
        What the table is for, such as "roads". It selects a layer of a GeoPackage, folder or archive.
    area : GeoSeries, optional
        A large Parquet file is read only near this area.

    Returns
    -------
    DataFrame or GeoDataFrame
        Cells of text files and workbooks stay text, so that leading zeros survive.
    """
    parts = [regular(part) for part in read_parts(source, options, role=role, area=area)]
    if len(parts) == 1:
        return parts[0]
    crs = next((part.crs for part in parts if getattr(part, "crs", None)), None)
    for i, part in enumerate(parts):
        if isinstance(part, gpd.GeoDataFrame) and crs:
            parts[i] = part.to_crs(crs) if part.crs else part.set_crs(crs)
    table = pd.concat(parts, ignore_index=True)
    table.attrs = origin(source, role)
    return table


def regular(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table, or refuse it if a row has more cells than the header."""
    if len(ragged := table.attrs.get("ragged", ())):
        raise InputError(
            "{file}: row {row} under the header ({cells}) has more cells than the header. "
            "Put quotes around values that hold the separator.",
            file=source_name(table),
            row=ragged[0] + 1,
            cells=listing(table.iloc[ragged[0]].dropna(), 3),
        )
    return table


def read_parts(
    source: Source,
    options: ReadOptions = DEFAULTS,
    *,
    role: str = "",
    area: gpd.GeoSeries | None = None,
    head: int | None = None,
) -> list[pd.DataFrame]:
    """Like `read_table`, but return a table for each file or sheet, with its name in `attrs["stem"]`.

    With `head`, reading may stop after that many rows.
    """
    name = describe(source, role)
    with step(Message("Reading {file}", file=name)), reading(name):
        parts = list(_Reader(options, role, area, head).parts(source))
    if not parts:
        raise InputError("{file} holds no table or layer. Give a CSV, Excel or GIS file.", file=name)
    parts = [part for part in parts if len(part) or part.attrs.get("outside")]
    if not parts:
        raise InputError("{file} has no rows. Export it again, with its data.", file=name)
    check_rows(sum(map(len, parts)), name)
    return parts


@dataclass
class _Reader:
    """Walks the lists, folders and archives of one source, and counts the bytes that it unpacks."""

    options: ReadOptions
    role: str
    area: gpd.GeoSeries | None
    head: int | None
    unpacked: int = 0

    def parts(self, source: Source) -> Iterator[pd.DataFrame]:
        if isinstance(source, gpd.GeoSeries | shapely.Geometry):
            source = gpd.GeoDataFrame(geometry=gpd.GeoSeries(source))
        elif isinstance(source, pd.Series) and source.index.name == "zone_id":
            source = source.to_frame(source.name or "label")
        if isinstance(source, pd.DataFrame):
            yield _tidy(source, origin(source, self.role), "")
        elif isinstance(source, Mapping | pd.Series) or not isinstance(source, Iterable | os.PathLike):
            raise InputError(
                "{file} is of type {type}. "
                "Give a path, a (Geo)DataFrame, a shapely geometry, or a list of them.",
                file=describe(source, self.role),
                type=type(source).__name__,
            )
        elif not isinstance(source, str | os.PathLike):
            for single in source:
                if isinstance(single, pd.DataFrame) or not str(single).lower().endswith(SIDECARS):
                    yield from self.parts(single)
        elif (path := Path(source).expanduser()).is_dir():
            yield from self.folder(path, SUFFIXES)
        else:
            yield from self.file(path)

    def folder(self, folder: Path, suffixes: Sequence[str]) -> Iterator[pd.DataFrame]:
        paths = [
            path
            for path in sorted(folder.rglob("*"))
            if path.is_file()
            and path.suffix.lower() in suffixes
            and not path.name.lower().startswith((".", "~$", "readme", "license", "说明"))
            and path.stat().st_size
        ]
        _check_file_count(len(paths), folder)
        # Geofabrik's archives hold every layer of a region, each under its own name.
        paths = [path for path in paths if path.name.startswith(f"gis_osm_{self.role}_")] or paths
        parts = [part for path in paths for part in self.file(path)]
        shape = vectors.SHAPES.get(self.role, "")
        fitting = [
            part
            for part in parts
            if not isinstance(part, gpd.GeoDataFrame)
            or part.attrs["stem"].startswith("gis_osm_")
            or any(shape in str(kind) for kind in part.geom_type.head(100))
        ]
        yield from fitting or parts

    def file(self, path: Path) -> Iterator[pd.DataFrame]:
        check_file(path)
        name, suffix, encoding = path.name, path.suffix.lower(), self.options.encoding
        with reading(name):
            if suffix in (".zip", ".gz"):
                with tempfile.TemporaryDirectory() as folder:
                    self.unpack(path, Path(folder))
                    yield from self.folder(Path(folder), SUFFIXES[:-2])
                return
            if suffix in WORKBOOKS:
                if zipfile.is_zipfile(path):
                    self.check_archive(path)
                book = sheets.read_workbook(path, name, self.head)
                for title, sheet in book.items():
                    yield _tidy(sheet, origin(path, self.role), title if len(book) > 1 else path.stem)
                return
            if suffix in TEXT:
                table = sheets.read_delimited(_lines(path, self.head), name, encoding)
            elif suffix in PARQUET:
                table = vectors.read_parquet(path, name, self.area, self.head)
            elif suffix in JSON:
                table = nested.read_json(decode(path.read_bytes(), encoding))
            elif suffix in vectors.SIGNATURES:
                table = vectors.read_gdal(path, name, self.role, self.options, self.head)
            else:
                raise InputError(
                    "{file} is of a kind that cannot be read here. "
                    "Give CSV, Excel, Parquet, GeoJSON, a GeoPackage or a shapefile, plain or zipped.",
                    file=name,
                )
            yield _tidy(table, origin(path, self.role), path.stem)

    def count_unpacked(self, path: Path, size: int) -> None:
        self.unpacked += size
        what = Message("{file}: unpacked bytes", file=path.name)
        check_limit(self.unpacked, limits.MAX_UNPACKED_BYTES, what, CUT)

    def check_archive(self, path: Path) -> None:
        """Check the sizes that a zip file declares. `zipfile` never unpacks more than those."""
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        _check_file_count(len(members), path)
        self.count_unpacked(path, sum(member.file_size for member in members))

    def unpack(self, path: Path, folder: Path) -> None:
        if path.suffix.lower() == ".gz":
            with gzip.open(path) as packed, (folder / path.stem).open("wb") as plain:
                while block := packed.read(2**24):
                    self.count_unpacked(path, len(block))
                    plain.write(block)
            return
        self.check_archive(path)
        with zipfile.ZipFile(path) as archive:
            # Names without the UTF-8 flag are in the code page of the machine that packed them.
            legacy = [member.filename for member in archive.infolist() if not member.flag_bits & 0x800]
        codec = encoding_of("\n".join(legacy).encode("cp437"), self.options.encoding)
        with zipfile.ZipFile(path, metadata_encoding=codec) as archive:
            archive.extractall(folder)


def _check_file_count(count: int, path: Path) -> None:
    what = Message("{file}: files", file=path.name)
    check_limit(count, limits.MAX_FILES, what, Message("Join them into fewer."))


def _lines(path: Path, head: int | None) -> bytes:
    if head is None:
        return path.read_bytes()
    with path.open("rb") as file:
        data = b"".join(islice(file, head))
        # In UTF-16 a line ends one byte later.
        return data + (file.read(1) if data.startswith(codecs.BOM_UTF16_LE) and len(data) % 2 else b"")


def _tidy(table: pd.DataFrame, attrs: dict[str, Any], stem: str) -> pd.DataFrame:
    """Return a flat copy of a table, with a RangeIndex and distinct, trimmed column names."""
    attrs = attrs | {key: table.attrs[key] for key in ("ragged", "outside") if stem and key in table.attrs}
    geometry = getattr(table, "active_geometry_name", None)
    shapes = table[geometry].array if geometry in table.columns else None
    plain = pd.DataFrame(table if shapes is None else table.drop(columns=geometry))
    if plain.index.name == "zone_id" and "zone_id" not in plain:
        plain = plain.reset_index()
    seen: Counter[str] = Counter()
    names = []
    for column in (str(column).strip() for column in plain.columns):
        seen[column] += 1
        names.append(column if seen[column] == 1 else f"{column} ({seen[column]})")
    tidy = nested.flatten(nested.with_records(plain.set_axis(names, axis=1).reset_index(drop=True)))
    if shapes is not None:
        tidy = gpd.GeoDataFrame(tidy.drop(columns="geometry", errors="ignore"), geometry=shapes)
    tidy.attrs = {**attrs, "stem": stem}
    return tidy
