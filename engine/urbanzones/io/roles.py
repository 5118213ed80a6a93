"""Guessing the role of each file that the user drops on the page."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import geopandas as gpd
import pandas as pd

from urbanzones.errors import InputError
from urbanzones.functions import FUNCTIONS
from urbanzones.io.activity.columns import find_activity_columns
from urbanzones.io.columns import find_column, words
from urbanzones.io.formats.choosing import layers_for, named_role
from urbanzones.io.formats.gdal import main_files
from urbanzones.io.formats.tables import database_layers, is_extract, read_parts
from urbanzones.io.georeference.geometry import locate
from urbanzones.io.georeference.position_columns import has_positions
from urbanzones.io.ids import LOOSE_ID_NAMES, ZONE_NAMES
from urbanzones.io.options import DEFAULTS
from urbanzones.io.pois.categories import find_categories

HEAD = 2_000  # the rows that are read from each file; a round number
LABELS = ("label", "function", "land_use", "zoning", "功能", "功能区", "用地类型", "用地性质", "标签")
PRIOR_CATEGORIES = ("category", "categories", "类别", "类型", "分类", "小类", "poi类别", "poi类型")
PRIOR_VALUES = (
    "function",
    "功能",
    "功能类型",
    "功能区",
    "用地类型",
    *FUNCTIONS,
    "居住",
    "商业",
    "工业",
    "绿地",
)
BOUNDARY_WORDS = r"boundar|border|outline|study area|\baoi\b|边界|范围|研究区"


def guess_roles(paths: Iterable[Path]) -> dict[Path, str]:
    """Guess each file's role from its first rows.

    The roles are extract, pois, roads, zones, boundary, labels, activity and prior.
    A database with POIs and other layers of a city counts as an extract.
    A shapefile's sidecars take its role, and a layer whose ids an activity table uses is activity too.
    A file that cannot be read counts as POIs, so that reading it says what is wrong.
    """
    roles: dict[Path, str] = {}
    tables = {}
    mains = main_files(list(paths))
    for path in dict.fromkeys(mains.values()):
        roles[path] = "extract" if is_extract(path) or layer_roles(path) else "pois"
        if roles[path] == "pois":
            with suppress(InputError):
                parts = [part.head(HEAD) for part in read_parts(path, head=HEAD, fits=_has_places)]
                tables[path] = max(parts, key=lambda part: (len(parts) > 1 and _are_pois(part), len(part)))
                roles[path] = _role(tables[path], " ".join(words(path.stem)))
    placeless = [t for path, t in tables.items() if roles[path] == "activity" and not has_positions(t)]
    keys = {column.lower() for table in placeless for column in table} - {"zone_id", "name"}
    for path, table in tables.items():
        if roles[path] == "zones" and "zone_id" not in table and keys & set(table.columns.str.lower()):
            roles[path] = "activity"
    return {path: roles[main] for path, main in mains.items()}


def layer_roles(path: Path) -> tuple[str, ...]:
    """Return the roles that a database has layers for, if those are the POIs and at least one more.

    Polygons count only if their layer is named as zones or as a boundary, since they may be anything.
    """
    layers = {}
    with suppress(InputError):
        layers = database_layers(path)
    named = set(map(named_role, layers))
    roles = [role for role in ("pois", "roads") if layers_for(layers, role)]
    roles += [role for role in ("zones", "boundary") if role in named]
    return tuple(roles) if "pois" in roles and len(roles) > 1 else ()


def _are_pois(table: pd.DataFrame) -> bool:
    return has_positions(table) and _role(table, "") == "pois" and _has_categories(table)


def _has_places(table: pd.DataFrame) -> bool:
    return has_positions(table) or _has(table, ZONE_NAMES)


def _has(table: pd.DataFrame, names: tuple[str, ...]) -> bool:
    return find_column(table, "", names, affixes=False) is not None


def _role(table: pd.DataFrame, stem: str) -> str:
    labelled = find_column(table, "label", LABELS) is not None
    try:
        times = find_activity_columns(table, DEFAULTS)
    except InputError:  # several series of hourly columns
        return "activity"
    hourly, timed = len(times.hourly) >= 12, times.clock is not None
    if not has_positions(table):
        if hourly or (timed and not labelled):
            return "activity"
        if _has(table, ZONE_NAMES):
            return "labels"
        if _has(table, PRIOR_CATEGORIES) and _has(table, PRIOR_VALUES) and not _has(table, LOOSE_ID_NAMES):
            return "prior"
        # A bare id does not say that the rows are zones, so categories make them POIs.
        return "labels" if labelled or (table.shape[1] <= 3 and not _has_categories(table)) else "pois"
    shapes = _shape(table)
    if "LineString" in shapes:
        return "roads"
    if hourly:
        return "activity"
    if "Polygon" not in shapes:
        return "activity" if timed and not _has_categories(table) else "pois"
    if re.search(BOUNDARY_WORDS, stem) or (len(table) == 1 and not labelled):
        return "boundary"
    return "labels" if labelled and not re.search(r"\b(zones|parcels)\b", stem) else "zones"


def _shape(table: pd.DataFrame) -> str:
    """Return the most common geometry type. Coordinates that cannot be read yet count as points."""
    try:
        return " ".join(locate(table).geom_type.mode())
    except InputError:
        return " ".join(table.geom_type.mode()) if isinstance(table, gpd.GeoDataFrame) else "Point"


def _has_categories(table: pd.DataFrame) -> bool:
    try:
        find_categories(table, DEFAULTS)
    except InputError:
        return False
    return True
