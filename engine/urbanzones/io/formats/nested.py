"""JSON files, and cells that hold lists and records, as flat tables."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.io.columns import sample, text
from urbanzones.io.formats.gdal import read_json_as
from urbanzones.io.formats.notes import add_notes, rows_left_out
from urbanzones.io.georeference.crs import WGS84
from urbanzones.messages import Message

GEOJSON_TYPES = ("FeatureCollection", "Feature", "Polygon", "MultiPolygon")
QUOTED_NUMBER = re.compile(r'"(-?\d[\d.]*)"')
SPACE = re.compile(r"[\s\x1e]*")
# A record's key as JSON, Python and DuckDB write it, or as Athena does, in {primary=cafe}.
KEY = r"""(?:"\w+":|'\w+':|\w+=)"""
FIELD = re.compile(rf"({KEY})\s*(.*?)(?=,\s*{KEY}|\}}|$)")
NUMPY_ARRAY = re.compile(r"array\((\[[^]]*\]),\s+dtype=object\)")
RECORD_COLUMNS = {"location", "detail_info", "ad_info", "names", "categories", "taxonomy"}
LONGEST_RECORD = 100_000  # characters; a round number that bounds the time to parse one cell


def read_json(content: str, name: str) -> dict[str, pd.DataFrame]:
    """Read the layers of GeoJSON, TopoJSON, Esri's JSON or a provider's replies.

    A file may hold several documents, in a list or in lines.
    """
    documents, end = [], 0
    while (start := SPACE.match(content, end).end()) < len(content):  # type: ignore[union-attr]
        document, end = json.JSONDecoder().raw_decode(content, start)
        documents += document if isinstance(document, list) else [document]
    first = documents[0] if documents else {}
    if first.get("type") in GEOJSON_TYPES:
        return {"": _geojson(documents)}
    if first.get("type") == "Topology":
        layers = read_json_as("TopoJSON", _unlinked(json.dumps(first)))
        return {key: layer.set_crs(_named_crs(first), allow_override=True) for key, layer in layers.items()}
    if {"features", "geometryType"} <= set(first):
        features = [feature for document in documents for feature in document["features"]]
        return read_json_as(
            "ESRIJSON", json.dumps(first | {"features": features, "exceededTransferLimit": False})
        )
    records = [record for document in documents for record in _records(document)]
    return {"": _osm_columns(pd.DataFrame(records), name)}


def _geojson(documents: list[dict[str, Any]]) -> gpd.GeoDataFrame:
    """Read feature collections, features and bare polygons as one layer."""
    features = []
    for document in documents:
        features += document.get("features", [document if "geometry" in document else {"geometry": document}])
    collection = f'{{"type": "FeatureCollection", "features": [{",".join(map(_feature, features))}]}}'
    (layer,) = read_json_as("GeoJSON", collection).values()
    if "id" not in layer and all("id" in feature for feature in features):
        layer.insert(layer.shape[1] - 1, "id", [feature["id"] for feature in features])
    return layer.set_crs(_named_crs(documents[0]) or WGS84, allow_override=True)


def _named_crs(document: dict[str, Any]) -> str | None:
    return (document.get("crs") or {}).get("properties", {}).get("name")


def _feature(feature: dict[str, Any]) -> str:
    """Write a feature for GDAL, which rejects coordinates in quotes."""
    shape = _unlinked(QUOTED_NUMBER.sub(r"\1", json.dumps(feature.get("geometry"))))
    properties = json.dumps(feature.get("properties") or {})
    return f'{{"type": "Feature", "properties": {properties}, "geometry": {shape}}}'


def _unlinked(content: str) -> str:
    """Hide each `crs` from GDAL, which would fetch a linked one."""
    return re.sub(r'(?i)"crs\b', '"_', content)


def _records(document: dict[str, Any]) -> list[Any]:
    """Return the records in a reply, or in a table that pandas saved by its columns or by its index.

    A document with a name or a position is itself a record.
    """
    if len(document) > 1 and all(isinstance(value, dict) for value in document.values()):
        table = pd.DataFrame(document)
        return (table if table.index.str.isdecimal().all() else table.T).to_dict("records")
    lists = [
        value
        for value in document.values()
        if isinstance(value, list) and all(isinstance(v, dict) for v in value)
    ]
    if not lists or {"id", "uid", "name", "title", "location", "lat", "latitude"} & set(document):
        return [document]
    return max(lists, key=len)


def _osm_columns(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Give Overpass's elements a column for each tag. The position of a way is its centre."""
    if not {"type", "id", "tags"} <= set(table.columns):
        return table
    elements = table[table["tags"].notna()].reset_index(drop=True)
    places = pd.DataFrame(
        [
            row["center"] if isinstance(row.get("center"), dict) else row
            for row in elements.to_dict("records")
        ],
        columns=["lon", "lat"],
    )
    osm_id = elements["type"] + "/" + text(elements["id"])
    tagged = pd.DataFrame(list(elements["tags"])).assign(osm_id=osm_id, lon=places["lon"], lat=places["lat"])
    add_notes(tagged, rows_left_out(name, len(table), {Message("no tags"): len(table) - len(tagged)}))
    return tagged


def flatten(table: pd.DataFrame) -> pd.DataFrame:
    """Spread records over columns such as `names.primary`, and join lists by "|"."""
    for name in table.columns[table.dtypes == "object"]:
        kinds = set(map(type, table[name]))
        if dict in kinds:
            cells = [cell if isinstance(cell, dict) else {} for cell in table[name]]
            inner = flatten(pd.DataFrame(cells, index=table.index).add_prefix(f"{name}."))
            table = table.drop(columns=name).assign(**{key: inner[key] for key in inner})
        elif kinds & {list, tuple, np.ndarray}:
            table = table.assign(**{name: table[name].map(_joined)})
    return table


def _joined(cell: object) -> object:
    """Join a list. Of records, such as Foursquare's and Yelp's categories, only the names are kept."""
    if not isinstance(cell, list | tuple | np.ndarray):
        return cell
    names = (item.get("name", item.get("title", item)) if isinstance(item, dict) else item for item in cell)
    return "|".join(map(str, names))


def with_records(table: pd.DataFrame) -> pd.DataFrame:
    """Parse the cells in which a provider's nested record was saved as text."""
    for name in RECORD_COLUMNS & set(table.select_dtypes(["str", "object"])):
        some = sample(table[name], 50)
        if set(map(type, some)) == {str} and some.str.match(rf"\[?\{{\s*{KEY}").mean() > 0.5:
            table = table.assign(**{name: table[name].astype(object).map(_record)})
    return table


def _record(cell: object) -> object:
    """Parse a record. One without quotes, such as DuckDB's {'primary': cafe}, is split at its keys."""
    if not isinstance(cell, str) or len(cell) > LONGEST_RECORD:
        return None
    cell = NUMPY_ARRAY.sub(r"\1", cell)
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError):
            return parse(cell)
    fields = reversed(FIELD.findall(cell))  # the first of two equal keys counts
    record = {key.strip("\"':="): re.sub(r"^'(.*)'$", r"\1", value) for key, value in fields}
    return [record] if cell.startswith("[") else record


def with_other_tags(table: pd.DataFrame, keys: tuple[str, ...]) -> pd.DataFrame:
    """Add a column for each OpenStreetMap key that GDAL or QGIS left in `other_tags`."""
    if "other_tags" not in table:
        return table
    tags = text(table["other_tags"])
    missing = [key for key in keys if key not in table]
    return table.assign(**{key: tags.str.extract(f'"{key}"=>"([^"]*)"')[0] for key in missing})
