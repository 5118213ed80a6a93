"""Any supported file, folder, archive or frame as a table. Every input role reads through here."""

import codecs
import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import pandas as pd
import shapely

from urbanzones.errors import InputError
from urbanzones.io.columns import listing, name_of, source_name
from urbanzones.io.formats import gdal, nested, parquet, sheets
from urbanzones.io.formats.archives import Unpacker
from urbanzones.io.formats.checks import ARROW, check_file, check_file_count, check_rows, reading
from urbanzones.io.formats.choosing import ANOTHER_LAYER, Fits, Part, choose_parts
from urbanzones.io.formats.encoding import decode
from urbanzones.io.formats.links import linking_error
from urbanzones.io.formats.notes import add_notes, notes_of
from urbanzones.io.georeference.position_columns import has_positions
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.messages import Message, Text
from urbanzones.progress import step

Single: TypeAlias = str | os.PathLike[str] | pd.DataFrame | gpd.GeoSeries | shapely.Geometry
Source: TypeAlias = Single | Sequence[Single]

TEXT = (".csv", ".tsv", ".txt", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".geojson", ".json", ".jsonl", ".ndjson", ".geojsonl", ".geojsonseq")
EXTRACTS = (".pbf", ".osm", ".osm.gz", ".osm.bz2")
# A small file of these kinds may be a folder's documentation, so a fault in it does not stop the reading.
DOCUMENTS = (".txt", ".xml", ".json")
LONGEST_DOCUMENT = 100_000  # bytes; a round number
POSITION_ROLES = ("lon", "lat", "location", "latlon")
NOT_A_TABLE = Message("not a table or a layer")


def is_extract(source: object) -> bool:
    """Whether a source is the path of an OpenStreetMap extract."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source).expanduser()
    if path.suffix.lower() == ".xml" and path.is_file():
        return b"<osm" in _start(path)
    return path.name.lower().endswith(EXTRACTS)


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
        What the table is for, such as "roads". It selects the layers of a database, folder or archive.
    area : GeoSeries, optional
        A large Parquet file is read only near this area.

    Returns
    -------
    DataFrame or GeoDataFrame
        Cells of text files and workbooks stay text, so that leading zeros survive. `notes_of` tells
        what was left out.
    """
    return stacked(
        [regular(part) for part in read_parts(source, options, role=role, area=area)], source, role
    )


def stacked(parts: list[pd.DataFrame], source: Source, role: str) -> pd.DataFrame:
    """Put the tables of a source under each other, in the first CRS that one of them states."""
    if len(parts) == 1:
        return parts[0]
    notes, crs = notes_of(*parts), next((part.crs for part in parts if getattr(part, "crs", None)), None)
    for i, part in enumerate(parts):
        if isinstance(part, gpd.GeoDataFrame) and crs:
            parts[i] = part.to_crs(crs) if part.crs else part.set_crs(crs)
    table = pd.concat(parts, ignore_index=True)
    table.attrs = origin(source, role)
    if "datum" in parts[0].attrs:
        table.attrs["datum"] = next((part.attrs["datum"] for part in parts if part.attrs.get("datum")), None)
    add_notes(table, notes)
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
    fits: Fits | None = None,
    head: int | None = None,
) -> list[pd.DataFrame]:
    """Like `read_table`, but return a table for each file or sheet, with its name in `attrs["stem"]`.

    `fits` says whether one of several files or sheets can serve the role; by default it must have positions.
    `notes_of(*tables)` tells what was left out. With `head`, reading may stop after that many rows.
    """

    def is_placed(table: pd.DataFrame) -> bool:
        return any(options.column(axis) in table for axis in POSITION_ROLES) or has_positions(table)

    name = describe(source, role)
    reader = _Reader(options, role, fits or is_placed, area, head, Unpacker(options.encoding))
    with step(Message("Reading {file}", file=name)), reading(name):
        parts = reader.parts(source)
    if not parts:
        raise InputError(
            "{file} holds no table or layer. Give a CSV, Excel or GIS file that holds the data itself.",
            file=name,
        )
    empty = [part for part in parts if not len(part.table) and not part.table.attrs.get("outside")]
    reader.left_out += [(part.name, Message("no rows")) for part in empty]
    if not (tables := [part.table for part in parts if part not in empty]):
        raise InputError("{file} has no rows. Export it again, with its data.", file=name)
    check_rows(sum(map(len, tables)), name)
    add_notes(tables[0], reader.notes(name))
    return tables


def database_layers(path: Path) -> dict[str, str]:
    """Return the geometry type of each layer of a geodatabase or a GeoPackage, which may be zipped."""
    with reading(path.name):
        if path.suffix.lower() == ".zip":
            with Unpacker().unpacked(path) as folder:
                members = [folder] if gdal.is_geodatabase(folder) else list(_members(folder))
                found = [database_layers(member) for member in members if member.suffix.lower() != ".zip"]
                return max(found, key=len, default={})
        return gdal.list_layers(path) if gdal.is_geodatabase(path) or _is_sqlite(path) else {}


def _is_sqlite(path: Path) -> bool:
    return path.is_file() and _is_known(path) and _start(path).startswith(b"SQLite format 3")


@dataclass
class _Reader:
    """Walks the lists, folders and archives of one source, and keeps account of what it leaves out."""

    options: ReadOptions
    role: str
    fits: Fits
    area: gpd.GeoSeries | None
    head: int | None
    unpacker: Unpacker
    left_out: list[tuple[str, Message]] = field(default_factory=list)

    def notes(self, source: Text) -> Iterator[Message]:
        for reason in dict.fromkeys(reason for _, reason in self.left_out):
            yield Message(
                "{file}: left out {names} ({reason}).",
                severity="info" if reason in (NOT_A_TABLE, ANOTHER_LAYER) else "warning",
                file=source,
                names=listing(name for name, why in self.left_out if why == reason),
                reason=reason,
            )

    def chosen(self, parts: list[Part], *, sheets: bool = False) -> list[Part]:
        verdicts = list(choose_parts(parts, self.role, self.fits, sheets=sheets))
        self.left_out += [(part.name, reason) for part, reason in verdicts if reason]
        return [part for part, reason in verdicts if not reason]

    def parts(self, source: Source) -> list[Part]:
        if isinstance(source, gpd.GeoSeries | shapely.Geometry):
            source = gpd.GeoDataFrame(geometry=gpd.GeoSeries(source))
        elif isinstance(source, pd.Series) and source.index.name == "zone_id":
            source = source.to_frame(source.name or "label")
        if isinstance(source, pd.DataFrame):
            return [Part(type(source).__name__, _tidy(source, origin(source, self.role) | {"stem": ""}))]
        if isinstance(source, Mapping | pd.Series) or not isinstance(source, Iterable | os.PathLike):
            raise InputError(
                "{file} is of type {type}. "
                "Give a path, a (Geo)DataFrame, a shapely geometry, or a list of them.",
                file=describe(source, self.role),
                type=type(source).__name__,
            )
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            return self.folder(path) if path.is_dir() and not gdal.is_geodatabase(path) else self.file(path)
        singles = [Path(single) if isinstance(single, str | os.PathLike) else single for single in source]
        mains = gdal.main_files([single for single in singles if isinstance(single, Path)])
        singles = [single for single in singles if not isinstance(single, Path) or mains[single] == single]
        return [part for single in singles for part in self.parts(single)]

    def folder(self, folder: Path) -> list[Part]:
        paths = list(_members(folder))
        check_file_count(len(paths), folder)
        paths = list(dict.fromkeys(gdal.main_files(paths).values()))
        # Geofabrik's archives hold every layer of a region, each under its own name.
        if geofabrik := [path for path in paths if path.name.startswith(f"gis_osm_{self.role}_")]:
            self.left_out += [(path.name, ANOTHER_LAYER) for path in paths if path not in geofabrik]
        parts, errors = [], []
        for path in geofabrik or paths:
            try:
                found = self.file(path) if path.is_dir() or (_is_known(path) and path.stat().st_size) else []
            except InputError as error:
                if path.suffix.lower() not in DOCUMENTS or path.stat().st_size > LONGEST_DOCUMENT:
                    raise
                errors.append(error)
                self.left_out.append((path.name, Message("cannot be read")))
                continue
            parts += found
            self.left_out += [] if found else [(path.name, NOT_A_TABLE)]
        if errors and not parts:
            raise errors[0]
        return parts if geofabrik else self.chosen(parts)

    def file(self, path: Path) -> list[Part]:
        if not path.is_dir():
            check_file(path)
        suffix, start = path.suffix.lower(), b"" if path.is_dir() else _start(path)
        if path.is_file() and not _is_known(path):
            raise linking_error(path.name)
        with reading(path.name):
            if suffix in (".zip", ".gz") or (start.startswith(b"PK\x03\x04") and suffix not in WORKBOOKS):
                with self.unpacker.unpacked(path) as folder:
                    return self.parts(folder)
            tables = self.tables(path, start)
            parts = []
            for title, table in tables.items():
                own = {key: table.attrs[key] for key in ("ragged", "outside", "notes") if key in table.attrs}
                name, stem = (f"{title} in {path.name}", title) if len(tables) > 1 else (path.name, path.stem)
                parts.append(Part(name, _tidy(table, origin(path, self.role) | own | {"stem": stem})))
            if suffix in (*WORKBOOKS, *JSON, ".kml"):
                return self.chosen(parts, sheets=suffix in WORKBOOKS)
            return parts

    def tables(self, path: Path, start: bytes) -> Mapping[str, pd.DataFrame]:
        """Read the sheets or layers of one file."""
        name, suffix = path.name, path.suffix.lower()
        if suffix in WORKBOOKS:
            if zipfile.is_zipfile(path):
                self.unpacker.check(path)
            return sheets.read_workbook(path, name, self.head)
        if suffix in ARROW:
            return {"": parquet.read_parquet(path, name, self.area, self.head)}
        is_text = suffix in TEXT and not start.lstrip().lower().startswith(b"!table")  # MapInfo has .tab too
        if not (is_text or suffix in JSON or re.match(rb"(\xef\xbb\xbf)?[\s\x1e]*\{", start)):
            return gdal.read_layers(path, self.role, self.options, self.head)
        content, notes = decode(_lines(path, self.head if is_text else None), name, self.options.encoding)
        tables = {"": sheets.read_delimited(content, name)} if is_text else nested.read_json(content, name)
        for table in tables.values():
            add_notes(table, notes)
        return tables


def _is_known(path: Path) -> bool:
    return path.suffix.lower() in {
        *TEXT,
        *WORKBOOKS,
        *ARROW,
        *JSON,
        *gdal.suffixes(),
        ".zip",
        ".gz",
    } and not is_extract(path)


def _members(folder: Path) -> Iterator[Path]:
    """List the files and geodatabases under a folder, except hidden files and the locks of open workbooks."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")):
            continue
        if path.is_file() or gdal.is_geodatabase(path):
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _members(path)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _lines(path: Path, head: int | None) -> bytes:
    if head is None:
        return path.read_bytes()
    with path.open("rb") as file:
        data = b"".join(islice(file, head))
        # In UTF-16 a line ends one byte later.
        return data + (file.read(1) if data.startswith(codecs.BOM_UTF16_LE) and len(data) % 2 else b"")


def _tidy(table: pd.DataFrame, attrs: dict[str, Any]) -> pd.DataFrame:
    """Return a flat copy of a table, with a RangeIndex and distinct, trimmed column names."""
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
    tidy.attrs = attrs
    return tidy
