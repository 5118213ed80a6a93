"""Refusing files that would make GDAL open other files or addresses.

GDAL picks a driver by a file's content, whatever its suffix (https://gdal.org/user/security.html).
"""

import mmap
import os
import re
import sqlite3
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pyogrio

from urbanzones.errors import InputError
from urbanzones.io.columns import listing

# The drivers that read only the file and its sidecars, once `refuse_links` has passed it.
SAFE_DRIVERS = {
    "ESRI Shapefile", "GPKG", "SQLite", "OpenFileGDB", "MapInfo File", "FlatGeobuf", "CSV", "DXF", "DGN",
    "GML", "KML", "LIBKML", "GPX", "GeoRSS", "JML", "MapML", "LVBAG", "GeoJSONSeq", "TopoJSON",
    "MBTiles", "MVT", "PMTiles", "OGR_GMT", "AVCE00", "Idrisi", "S57", "SXF", "VDV", "VFK", "WAsP",
}  # fmt: skip
# By default GML fetches the schema that a WFS reply names, and those that GDAL's registry lists for Finland.
# The others are GDAL's defaults, which the user's environment may have changed.
OFFLINE = {
    "GML_DOWNLOAD_SCHEMA": False,
    "GML_DOWNLOAD_WFS_SCHEMA": False,
    "GML_REGISTRY": os.devnull,
    "GML_USE_SCHEMA_IMPORT": False,
    "GML_SKIP_RESOLVE_ELEMS": "ALL",
    "LIBKML_EXTERNAL_STYLE": False,
}
# The marks by which linking drivers know their files, and the start of JSON, whose `crs` can be an address.
# A header of nothing but spaces could hide either.
LINKING_HEADER = re.compile(
    rb"<OGRVRTDataSource|<GDALTileIndexDataset|gdal_streamed_alg|<OGRWFSDataSource|[<:]WFS_Capabilities"
    rb"|pds\.nasa\.gov/pds4|PDS_VERSION_ID|ODL_VERSION_ID|LBLSIZE|^PCIDSK"
    rb"|^[\s\x1e\xef\xbb\xbf]*(\{|loadGeoJSON\(|jsonp\(|$(?<=\s{1000}))",
    re.IGNORECASE,
)
LINKING_MAPINFO = re.compile(rb"open\s+table|create\s+view|IsSeamless\W*true", re.IGNORECASE)
LINKING_XML = re.compile(rb"<(?:!ENTITY|(?:\w+:)?(?:NetworkLink|include)[\s>])", re.IGNORECASE)
# Virtual tables, such as SpatiaLite's VirtualText, read other files. Only indexes are safe.
SELF_CONTAINED = re.compile(
    r"CREATE (TABLE|VIEW|TRIGGER|INDEX|UNIQUE INDEX) "
    r"""|CREATE VIRTUAL TABLE ("[^"]*"|'[^']*'|\[[^]]*\]|\w+)\s+USING\s+"""
    r"(rtree|fts\d|VirtualSpatialIndex|VirtualElementary|VirtualKNN2?)\s*\(",
    re.IGNORECASE,
)
HEAD_BYTES = 2**16  # GDAL's drivers identify a file by its first few kilobytes
_settings_lock = threading.Lock()


@contextmanager
def offline() -> Iterator[None]:
    """Keep GDAL off the network, and silence its warnings of curves, measured shapes and mixed types.

    `pyogrio.list_layers` takes no open options, so the settings of the process are changed and put back.
    """
    with _settings_lock, warnings.catch_warnings(action="ignore"):
        before = {name: pyogrio.get_gdal_config_option(name) for name in OFFLINE}
        pyogrio.set_gdal_config_options(OFFLINE)
        try:
            yield
        finally:
            pyogrio.set_gdal_config_options(before)


def linking_error(name: str) -> InputError:
    return InputError(
        "{file} is of a kind that cannot be read here, or that can link to other files or addresses. "
        "Give CSV, Excel, Parquet, or a GIS file that holds the data itself, such as a GeoPackage.",
        file=name,
    )


def refuse_links(path: Path, name: str) -> None:
    """Refuse a file that takes its content from elsewhere. `path` must be a local copy."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        head = content[:HEAD_BYTES].partition(b"\0")[0]
        if (
            LINKING_HEADER.search(head)
            or ((b"<" in head or path.suffix == ".xsd") and LINKING_XML.search(content))
            or (path.suffix == ".tab" and LINKING_MAPINFO.search(content))
        ):
            raise linking_error(name)
    if head.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(path)) as database:
            schema = database.execute("SELECT name, CAST(sql AS TEXT) FROM sqlite_master").fetchall()
        if linked := [table for table, sql in schema if sql and not SELF_CONTAINED.match(sql)]:
            raise InputError(
                "{file} has virtual tables ({tables}), which can link to other files. "
                "Export the layer to a new GeoPackage.",
                file=name,
                tables=listing(linked, 3),
            )
