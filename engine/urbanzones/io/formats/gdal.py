"""The vector formats that GDAL reads, through pyogrio."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import pandas as pd
import pyogrio

from urbanzones.errors import InputError
from urbanzones.io.columns import listing
from urbanzones.io.formats.checks import TOO_MANY, check_rows
from urbanzones.io.formats.choosing import choose_layers
from urbanzones.io.formats.encoding import encoding_of, replaced
from urbanzones.io.formats.links import SAFE_DRIVERS, linking_error, offline, refuse_links
from urbanzones.io.formats.notes import add_notes
from urbanzones.io.options import ReadOptions
from urbanzones.messages import Message

SIDECARS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".qmd", ".qpj", ".shp.xml"),
    ".tab": (".dat", ".map", ".id", ".ind"),
    ".mif": (".mid",),
    ".gml": (".xsd", ".gfs"),
    ".xml": (".xsd", ".gfs"),
    ".gpkg": (".gpkg-wal", ".gpkg-shm", ".gpkg-journal"),
}
"""The files that belong to the main file of the same name."""
REQUIRED = {".shp": {".shx", ".dbf"}, ".tab": {".dat", ".map", ".id"}}
KML_DISPLAY = ("altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon")


@cache
def suffixes() -> frozenset[str]:
    """Ask GDAL for the suffixes of the formats that it reads safely."""
    drivers = pyogrio.list_drivers_details()
    return frozenset(chain(*(drivers[name]["extensions"] or () for name in SAFE_DRIVERS & set(drivers))))


def is_geodatabase(path: Path) -> bool:
    return (path / "a00000001.gdbtable").is_file()


def main_files(paths: list[Path]) -> dict[Path, Path]:
    """Map each path to the file that it is a sidecar of, or else to itself."""
    owners = {
        (path.parent, path.stem.lower() + suffix): path
        for path in paths
        for suffix in SIDECARS.get(path.suffix.lower(), ())
    }
    return {path: owners.get((path.parent, path.name.lower()), path) for path in paths}


def list_layers(path: Path) -> dict[str, str]:
    """Return the geometry type of each layer. It is empty for a plain table."""
    with _private_copy(path) as copy:
        return _layers(copy)


def read_layers(path: Path, role: str, options: ReadOptions, head: int | None) -> dict[str, pd.DataFrame]:
    """Read the layers that suit `role`. The folders of a KML file are all read."""
    with _private_copy(path) as copy:
        layers = _layers(copy)
        if path.suffix.lower() == ".kml":
            folders = {layer: _read(copy, path.name, layer, options, head) for layer in layers}
            return {layer: _without_display(table) for layer, table in folders.items() if len(table)}

        def fields(layer: str) -> list[str]:
            return list(pyogrio.read_info(copy, layer=layer)["fields"])

        chosen = choose_layers(layers, fields, path.name, role, options.column("layer"))
        tables = {layer: _read(copy, path.name, layer, options, head) for layer in chosen}
    if others := [layer for layer in layers if layer not in chosen]:
        note = Message(
            "{file}: read the layer {chosen}, and not {others}.",
            file=path.name,
            chosen=listing(chosen),
            others=listing(others),
        )
        add_notes(tables[chosen[0]], [note])
    return tables


def read_json_as(driver: str, content: str) -> dict[str, gpd.GeoDataFrame]:
    """Read the layers of a JSON text with one named driver. The text must hold no linked `crs`."""
    with TemporaryDirectory() as folder, offline():
        (path := Path(folder) / "layer.json").write_text(content)
        address = f"{driver}:{path}"
        layers = [None] if driver == "GeoJSON" else pyogrio.list_layers(address)[:, 0]
        return {
            layer or "": pyogrio.read_dataframe(address, layer=layer, on_invalid="fix", DATE_AS_STRING="YES")
            for layer in layers
        }


@contextmanager
def _private_copy(path: Path) -> Iterator[Path]:
    """Copy a dataset under a plain name, and check it for links.

    GDAL writes indexes and journals beside what it reads, and pyogrio parses a path as a URL. A geodatabase
    can be huge and is never written to, so it is read in place if its path and its contents are plain.
    """
    if path.is_dir():
        files = {file.name: file for file in path.iterdir() if file.suffix.lower() not in suffixes()}
        plain = re.fullmatch(r"[^!#;?\x00-\x1f]*\.gdb", str(path.absolute()))
        if plain and not path.absolute().as_posix().startswith("//") and len(files) == len([*path.iterdir()]):
            yield path.absolute()
            return
    else:
        files = _with_sidecars(path)
    with TemporaryDirectory(suffix=".gdb" if path.is_dir() else "") as folder:
        for name, file in files.items():
            if file.is_file():
                shutil.copyfile(file, Path(folder, name))
        copy = Path(folder) if path.is_dir() else Path(folder, f"layer{path.suffix.lower()}")
        for part in (copy, copy.with_suffix(".xsd")):
            if part.is_file() and part.stat().st_size:
                refuse_links(part, path.name)
        with offline():
            yield copy


def _with_sidecars(path: Path) -> dict[str, Path]:
    suffix, stem = path.suffix.lower(), path.stem.lower()
    siblings = {file.name.lower(): file for file in path.parent.iterdir()}
    found = {end: siblings[stem + end] for end in SIDECARS.get(suffix, (".cpg",)) if stem + end in siblings}
    if missing := REQUIRED.get(suffix, set()) - set(found):
        raise InputError(
            "{file} lacks its {parts: and }. Give all its files, or a zip.",
            file=path.name,
            parts=sorted(missing),
        )
    found.pop(".gfs", None)  # a cache of GML's fields, which may be out of date
    return {f"layer{end}": file for end, file in (found | {suffix: path}).items()}


def _layers(copy: Path) -> dict[str, str]:
    return {layer: shape or "" for layer, shape in pyogrio.list_layers(copy) if layer != "layer_styles"}


def _read(copy: Path, name: str, layer: str, options: ReadOptions, head: int | None) -> pd.DataFrame:
    def read(encoding: str | None) -> pd.DataFrame:
        about = pyogrio.read_info(copy, layer=layer, encoding=encoding)
        if about["driver"] not in SAFE_DRIVERS:
            raise linking_error(name)
        check_rows(about["features"], name, TOO_MANY)
        return pyogrio.read_dataframe(copy, layer, encoding, on_invalid="fix", max_features=head)

    encoding, stated = options.encoding, copy.with_suffix(".cpg")
    if stated.is_file() and stated.read_bytes().upper().startswith(b"UTF"):
        encoding = encoding or "utf-8"  # pyogrio itself fails on a name that is cut in mid-character
    if copy.suffix not in (".shp", ".dbf") or (stated.is_file() and not encoding):
        with suppress(UnicodeError):  # MapInfo's "Neutral" text is in the code page of its writer
            return read(None)
    return _recoded(read("ISO-8859-1"), name, encoding)


def _without_display(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the fields that GDAL gives every KML layer, unless they hold data."""
    empty = [column for column in table if column != "geometry" and table[column].isna().all()]
    return table.drop(columns=[*KML_DISPLAY, *empty], errors="ignore")


def _recoded(table: pd.DataFrame, name: str, encoding: str | None) -> pd.DataFrame:
    """Decode a table that was read as Latin-1. A field's fixed width may cut its last character."""
    texts = [column for column in table.columns if pd.api.types.is_string_dtype(table[column])]
    cells = {column: table[column].dropna().unique() for column in texts}
    if not encoding:
        some = [values[:2000] for values in (*cells.values(), table.columns)]
        foreign = [[cell for cell in values if not cell.isascii()] for values in some]
        widths = [max(map(len, values), default=0) for values in some]
        uncut = [c for values, width in zip(foreign, widths, strict=True) for c in values if len(c) < width]
        encoding = encoding_of("\n".join(uncut or [*chain(*foreign)]).encode("latin-1"))

    def decoded(cell: str) -> str:
        return cell.encode("latin-1").decode(encoding, errors="replace").rstrip("\ufffd")

    recoded = {column: table[column].map({cell: decoded(cell) for cell in cells[column]}) for column in texts}
    damaged = sum(int(values.astype("str").str.count("\ufffd").sum()) for values in recoded.values())
    table = table.assign(**recoded).rename(columns=decoded)
    add_notes(table, replaced(damaged, name))
    return table
