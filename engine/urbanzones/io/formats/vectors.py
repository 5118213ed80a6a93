"""Parquet, read by Arrow, and the vector formats, read by GDAL through pyogrio."""

import json
import re
import shutil
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import pyogrio
import shapely
from pyproj import CRS

from urbanzones.errors import InputError
from urbanzones.io.columns import affix, listing, words
from urbanzones.io.formats.checks import check_rows
from urbanzones.io.formats.encoding import encoding_of
from urbanzones.io.georeference.crs import WGS84, loose_bounds_in
from urbanzones.io.options import ReadOptions
from urbanzones.messages import Column, Message, Setting
from urbanzones.progress import checkpoint

# GDAL picks a driver by content, and some drivers open other files or addresses that the content names.
SIGNATURES = {".shp": b"\x00\x00\x27\x0a", ".gpkg": b"SQLite format 3\x00", ".fgb": b"fgb\x03fgb"}
# Virtual tables, such as SpatiaLite's VirtualText, read other files. Only SQLite's own indexes are safe.
SELF_CONTAINED = re.compile(
    r"CREATE (TABLE|VIEW|TRIGGER|INDEX|UNIQUE INDEX) "
    r"""|CREATE VIRTUAL TABLE ("[^"]*"|'[^']*'|\[[^]]*\]|\w+)\s+USING\s+(rtree|fts\d)\s*\(""",
    re.IGNORECASE,
)
QUOTED_NUMBER = re.compile(r'"(-?\d[\d.]*)"')
SHAPES = {
    "pois": "Point",
    "roads": "LineString",
    "zones": "Polygon",
    "boundary": "Polygon",
    "labels": "Polygon",
}
LARGE = 100_000  # a Parquet file with more rows is read only near the study area; a round number
TOO_MANY = Message("Give a {boundary}, or cut the file to the study area.", boundary=Setting("boundary"))


def read_parquet(path: Path, name: str, area: gpd.GeoSeries | None, head: int | None) -> pd.DataFrame:
    """Read in batches, and keep only the rows near `area`. `attrs["outside"]` counts the others."""
    dataset = pyarrow.dataset.dataset(path, format="parquet")
    geo = json.loads((dataset.schema.metadata or {}).get(b"geo", "{}"))
    column = geo.get("primary_column")
    about = geo["columns"][column] if column else {}
    if about.get("encoding", "WKB") != "WKB":
        return gpd.read_parquet(path)
    stated = about.get("crs", "OGC:CRS84")
    crs = CRS.from_user_input(stated) if stated else None
    total, box, within = dataset.count_rows(), None, None
    if area is not None and total > LARGE and (known := crs if column else CRS(WGS84)):
        box = loose_bounds_in(area, known)
        within = _within(dataset.schema, about, box)
    if not head and (box is None or (within is None and not column)):
        check_rows(total, name, TOO_MANY)

    tables, shapes, rows = [_flat(dataset.schema.empty_table())], [np.empty(0, object)], 0
    for batch in (
        dataset.head(head).to_batches() if head else dataset.to_batches(filter=within, batch_readahead=2)
    ):
        checkpoint()
        table = _flat(pa.Table.from_batches([batch]))
        if column:
            geometry = shapely.from_wkb(table[column].to_numpy(), on_invalid="ignore")
            if box is not None and within is None:
                near = shapely.intersects(shapely.box(*box), geometry) | shapely.is_missing(geometry)
                table, geometry = table.filter(near), geometry[near]
            shapes.append(geometry)
        tables.append(table)
        check_rows(rows := rows + len(table), name, TOO_MANY)
    frame = pa.concat_tables(tables).drop_columns([column] if column else []).to_pandas(ignore_metadata=True)
    frame = frame.drop(columns="__index_level_0__", errors="ignore")
    if column:
        frame = gpd.GeoDataFrame(frame, geometry=np.concatenate(shapes), crs=crs)
    frame.attrs["outside"] = total - rows
    return frame


def _within(schema: pa.Schema, about: dict[str, Any], box: list[float]) -> pc.Expression | None:
    """Build a filter that skips row groups, by GeoParquet's bbox covering or by columns of degrees."""
    if covering := about.get("covering", {}).get("bbox"):
        x0, y0, x1, y1 = (pc.field(*covering[side]) for side in ("xmin", "ymin", "xmax", "ymax"))
    else:
        floats = {"".join(words(f.name)): pc.field(f.name) for f in schema if pa.types.is_floating(f.type)}
        x0 = x1 = next((floats[name] for name in ("longitude", "lon", "lng") if name in floats), None)
        y0 = y1 = next((floats[name] for name in ("latitude", "lat") if name in floats), None)
        if about or x0 is None or y0 is None:
            return None
    return (x1 >= box[0]) & (y1 >= box[1]) & (x0 <= box[2]) & (y0 <= box[3])


def _flat(table: pa.Table) -> pa.Table:
    """Spread structs over columns such as `names.primary`, join lists of text by "|", drop deeper ones."""
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    columns = {}
    for name, values in zip(table.column_names, table.columns, strict=True):
        if not pa.types.is_nested(values.type):
            columns[name] = values
        elif getattr(values.type, "value_type", None) in (pa.string(), pa.large_string()):
            columns[name] = pc.binary_join(values.cast(pa.list_(pa.string())), "|")
    return pa.table(columns)


def read_gdal(path: Path, name: str, role: str, options: ReadOptions, head: int | None) -> pd.DataFrame:
    """Read a shapefile, a FlatGeobuf file, or the layer of a GeoPackage that suits `role`."""
    suffix, encoding = path.suffix.lower(), options.encoding
    with path.open("rb") as file:
        if not file.read(16).startswith(SIGNATURES[suffix]):
            raise InputError("{file} is not a {suffix} file. Export it again.", file=name, suffix=suffix)
    beside = {other.suffix.lower(): other for other in path.parent.iterdir() if other.stem == path.stem}
    beside[suffix] = path
    if suffix == ".shp" and (missing := {".shx", ".dbf"} - set(beside)):
        raise InputError(
            "{file} lacks its {parts: and }. Give all its files, or a zip.", file=name, parts=sorted(missing)
        )
    if ".cpg" in beside and beside[".cpg"].read_bytes().upper().startswith(b"UTF"):
        encoding = encoding or "utf-8"  # pyogrio itself fails on a name that is cut in mid-character
    recode = suffix == ".shp" and (encoding or ".cpg" not in beside)
    with _plain_path(path, beside) as plain:
        if suffix == ".gpkg":
            _check_schema(plain, name)
        layer = _layer(plain, name, role, options.column("layer"))
        how = {"layer": layer, "encoding": "ISO-8859-1" if recode else None}
        check_rows(pyogrio.read_info(plain, **how)["features"], name, TOO_MANY)
        table = pyogrio.read_dataframe(plain, on_invalid="fix", max_features=head, **how)
    return _recoded(table, encoding) if recode else table


def read_geojson(documents: list[dict[str, Any]]) -> gpd.GeoDataFrame:
    """Read feature collections, features and bare polygons as one layer."""
    features = []
    for document in documents:
        features += document.get("features", [document if "geometry" in document else {"geometry": document}])
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):  # of mixed types and ids
        path = Path(folder) / "layer.json"
        path.write_text(f'{{"type": "FeatureCollection", "features": [{",".join(map(_feature, features))}]}}')
        layer = pyogrio.read_dataframe(f"GeoJSON:{path}", on_invalid="fix", DATE_AS_STRING="YES")
    if "id" not in layer and all("id" in feature for feature in features):
        layer.insert(layer.shape[1] - 1, "id", [feature["id"] for feature in features])
    crs = (documents[0].get("crs") or {}).get("properties", {}).get("name") or WGS84
    return layer.set_crs(crs, allow_override=True)


def _feature(feature: dict[str, Any]) -> str:
    """Write a feature for GDAL, which rejects coordinates in quotes and would fetch a linked `crs`."""
    shape = re.sub(r'(?i)"crs\b', '"_', QUOTED_NUMBER.sub(r"\1", json.dumps(feature.get("geometry"))))
    properties = json.dumps(feature.get("properties") or {})
    return f'{{"type": "Feature", "properties": {properties}, "geometry": {shape}}}'


def _check_schema(path: Path, name: str) -> None:
    """Refuse a GeoPackage with a table whose rows would come from outside it."""
    # GDAL also reads a journal beside the file. Without one, "immutable" works in a read-only folder.
    journalled = any(Path(f"{path}-{kind}").exists() for kind in ("wal", "journal"))
    address = f"{path.as_uri()}?{'mode=ro' if journalled else 'immutable=1'}"
    with closing(sqlite3.connect(address, uri=True)) as database:
        schema = database.execute("SELECT name, CAST(sql AS TEXT) FROM sqlite_master").fetchall()
    if linked := [table for table, sql in schema if sql and not SELF_CONTAINED.match(sql)]:
        raise InputError(
            "{file} has virtual tables ({tables}), which can link to other files. "
            "Export the layer to a new GeoPackage.",
            file=name,
            tables=listing(linked, 3),
        )


@contextmanager
def _plain_path(path: Path, beside: dict[str, Path]) -> Iterator[Path]:
    """Yield a path that is safe for pyogrio. It parses paths as URLs, so a name with # or ! needs a copy."""
    if not re.search(r"[!#;?\x00-\x1f]", str(path.absolute())):
        yield path.absolute()
        return
    with TemporaryDirectory() as folder:
        for suffix in set(beside) & {path.suffix.lower(), ".shx", ".dbf", ".prj", ".cpg"}:
            shutil.copyfile(beside[suffix], Path(folder) / f"layer{suffix}")
        yield Path(folder) / f"layer{path.suffix.lower()}"


def _layer(path: Path, name: str, role: str, wanted: str | None) -> str:
    """Choose a layer by the user's option, or else by its name, or else by its geometry type."""
    layers = {layer: shape or "" for layer, shape in pyogrio.list_layers(path) if layer != "layer_styles"}
    for fitting in (
        [layer for layer in layers if layer == wanted],
        [layer for layer in layers if role and affix(layer.removesuffix("s"), role.removesuffix("s")) == ""],
        [layer for layer, shape in layers.items() if SHAPES.get(role, "") in shape],
        list(layers),
    ):
        if len(fitting) == 1:
            return fitting[0]
    raise InputError(
        "{file} has the layers {layers}. Choose one with {column}.",
        file=name,
        layers=listing(layers),
        column=Column("layer"),
    )


def _recoded(table: pd.DataFrame, encoding: str | None) -> pd.DataFrame:
    """Decode a shapefile that was read as Latin-1. Its fixed field widths may cut the last character."""
    texts = [name for name in table.columns if pd.api.types.is_string_dtype(table[name])]
    cells = {name: table[name].dropna().unique() for name in texts}
    seen = "\n".join(cell for values in cells.values() for cell in values[:2000])
    codec = encoding_of(
        (seen if not seen.isascii() else "\n".join(table.columns)).encode("latin-1"), encoding
    )

    def decoded(cell: str) -> str:
        return cell.encode("latin-1").decode(codec, errors="replace").rstrip("\ufffd")

    recoded = {name: table[name].map({cell: decoded(cell) for cell in cells[name]}) for name in texts}
    return table.assign(**recoded).rename(columns=decoded)
