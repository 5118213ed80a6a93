"""Refusing files that would make GDAL open other files or addresses.

GDAL picks a driver by a file's content, whatever its suffix (https://gdal.org/user/security.html).
"""

import mmap
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from urbanzones.errors import InputError
from urbanzones.io.columns import listing

LINKING_DRIVERS = {
    "OGR_VRT", "GDALG", "GTI", "WFS", "OGCAPI", "GMLAS", "ADBC", "GPSBabel", "PCIDSK", "PDS4", "OGR_PDS",
    "VICAR", "EDIGEO", "MiraMonVector",
}  # fmt: skip
# The marks by which those drivers know their files, and the start of JSON, whose `crs` can be an address.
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


def refuse_links(path: Path, name: str) -> None:
    """Refuse a file that takes its content from elsewhere. `path` must be a local copy."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        head = content[:HEAD_BYTES].partition(b"\0")[0]
        if (
            LINKING_HEADER.search(head)
            or ((b"<" in head or path.suffix == ".xsd") and LINKING_XML.search(content))
            or (path.suffix == ".tab" and LINKING_MAPINFO.search(content))
        ):
            raise InputError(
                "{file} can link to other files or addresses, so it is not read. "
                "Export the data itself, for example to a GeoPackage.",
                file=name,
            )
    if head.startswith(b"SQLite format 3"):
        _check_schema(path, name)


def _check_schema(path: Path, name: str) -> None:
    with closing(sqlite3.connect(path)) as database:
        schema = database.execute("SELECT name, CAST(sql AS TEXT) FROM sqlite_master").fetchall()
    if linked := [table for table, sql in schema if sql and not SELF_CONTAINED.match(sql)]:
        raise InputError(
            "{file} has virtual tables ({tables}), which can link to other files. "
            "Export the layer to a new GeoPackage.",
            file=name,
            tables=listing(linked, 3),
        )
