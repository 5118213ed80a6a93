"""Parquet and Feather, read by Arrow."""

import json
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import shapely
from pyproj import CRS

from urbanzones.io.columns import words
from urbanzones.io.formats.checks import TOO_MANY, check_rows
from urbanzones.io.georeference.crs import WGS84, loose_bounds_in
from urbanzones.progress import checkpoint

LARGE = 100_000  # a file with more rows is read only near the study area; a round number


def read_parquet(path: Path, name: str, area: gpd.GeoSeries | None, head: int | None) -> pd.DataFrame:
    """Read in batches, and keep only the rows near `area`. `attrs["outside"]` counts the others."""
    kind = "ipc" if path.suffix.lower() in (".feather", ".arrow") else "parquet"
    dataset = pyarrow.dataset.dataset(path, format=kind)
    geo = json.loads((dataset.schema.metadata or {}).get(b"geo", "{}"))
    column = geo.get("primary_column")
    about = geo["columns"][column] if column else {}
    if about.get("encoding", "WKB") != "WKB":
        return gpd.read_parquet(path) if kind == "parquet" else gpd.read_feather(path)
    stated = about.get("crs", "OGC:CRS84")
    crs = CRS.from_user_input(stated) if stated else None
    total, box, within = dataset.count_rows(), None, None
    if area is not None and total > LARGE and (known := crs if column else CRS(WGS84)):
        box = loose_bounds_in(area, known)
        within = _within(dataset.schema, about, box)
    if not head and (box is None or (within is None and not column)):
        check_rows(total, name, TOO_MANY)

    tables, shapes, rows = [_flat(dataset.schema.empty_table())], [np.empty(0, object)], 0
    batches = (
        dataset.head(head).to_batches() if head else dataset.to_batches(filter=within, batch_readahead=2)
    )
    for batch in batches:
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
    """Spread structs over columns such as `names.primary`, and join lists of text by "|".

    Deeper lists are dropped, except for Overture's `road_flags`, which become JSON.
    """
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    columns = {}
    for name, values in zip(table.column_names, table.columns, strict=True):
        if not pa.types.is_nested(values.type):
            columns[name] = values
        elif getattr(values.type, "value_type", None) in (pa.string(), pa.large_string()):
            columns[name] = pc.binary_join(values.cast(pa.list_(pa.string())), "|")
        elif name == "road_flags":
            written = [json.dumps(rules) if rules else None for rules in values.to_pylist()]
            columns[name] = pa.array(written, pa.string())
    return pa.table(columns)
