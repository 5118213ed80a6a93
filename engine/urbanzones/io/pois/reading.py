"""POIs from any table: every row is kept, or counted under a reason."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanzones.errors import InputError
from urbanzones.io.columns import find_column, is_numeric, listing, sample, text
from urbanzones.io.formats.tables import Source, describe, is_extract, read_parts, reading, regular
from urbanzones.io.georeference import datums
from urbanzones.io.georeference.crs import WGS84, beyond, metric_crs_at, transform
from urbanzones.io.georeference.datum_choice import WGS84_FIELDS, choose_datum, datum_hint
from urbanzones.io.georeference.footprint import strays
from urbanzones.io.georeference.geometry import Positions, find_positions
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.io.osm.extract import extract_pois
from urbanzones.io.pois.categories import (
    Categories,
    find_categories,
    given_categories,
    one_spelling,
    qualified,
)
from urbanzones.io.pois.inspection import Inspection, wgs84_bounds
from urbanzones.io.roads import read_roads
from urbanzones.limits import MAX_CATEGORIES, check_limit
from urbanzones.progress import checkpoint

NAMES = (
    "name",
    "names.primary",
    "poi_name",
    "名称",
    "名稱",
    "poi名称",
    "location_name",
    "店名",
    "名字",
    "title",
)
IDS = ("poi_id", "uid", "fsq_place_id", "fsq_id", "place_id", "osm_id", "id")


@dataclass
class _Part:
    """One file's rows, as `group`, `category`, `name` and `id`, with their places."""

    rows: pd.DataFrame
    xy: np.ndarray
    positions: Positions
    categories: Categories
    columns: dict[str, str]
    hint: tuple[str, str] | None
    """The datum that the file suggests, and what suggests it."""
    fixed: bool
    """Whether the roads have no say in its datum."""
    datum: tuple[str, str] = ("wgs84", "")


def inspect(source: Source, *, roads: Source | None = None, options: ReadOptions = DEFAULTS) -> Inspection:
    """What reading would choose and drop. Both `source` and `roads` may be extracts."""
    return read_pois(source, roads=None if roads is None else read_roads(roads, options), options=options)[1]


def read_pois(
    source: Source,
    *,
    roads: gpd.GeoDataFrame | None = None,
    options: ReadOptions = DEFAULTS,
    area: gpd.GeoSeries | None = None,
    crs: CRS | None = None,
    overlaid: bool = False,
) -> tuple[gpd.GeoDataFrame, Inspection]:
    """POIs in a metric CRS (`crs`, or one that suits them), and the account of reading them.

    `roads` settle the datum. Only POIs in `area`, a single polygon, are kept. With `overlaid`, the POIs
    will lie over another layer, so a datum that stays open is refused.
    """
    if is_extract(source):
        pois, account = extract_pois(Path(str(source)).expanduser(), area)
        return pois.to_crs(crs or pois.crs), account
    name = describe(source, "POI")
    tables = read_parts(source, options, role="pois", area=area)
    outside = sum(table.attrs.get("outside", 0) for table in tables)
    rows_read = outside + sum(map(len, tables))
    available = tuple(dict.fromkeys(column for table in tables for column in table.columns))
    dropped = Counter({"outside the study area": outside})
    with reading(name):
        parts = [
            _read_part(table, options, roads, area, dropped, len(tables) > 1)
            for table in tables
            if len(table)
        ]
    del tables
    if not (parts := [part for part in parts if len(part.rows)]):
        raise _nothing_left(name, dropped, area)

    _settle_datums(parts, name, roads, options, overlaid=overlaid)
    first = max(parts, key=lambda part: len(part.rows))
    crs = crs or metric_crs_at(first.xy[:: len(first.xy) // 1000 + 1], first.positions.crs, name)
    xy = np.concatenate([transform(part.xy, part.positions.crs, crs) for part in parts])
    rows = pd.concat([part.rows for part in parts], ignore_index=True)
    checkpoint()
    if area is not None:
        inside = shapely.intersects_xy(area.to_crs(crs).iloc[0], xy[:, 0], xy[:, 1])
        faults = {"outside the study area": ~inside}
    else:
        faults = {"far from the other POIs": strays(xy)}
    keep = _sift(faults, dropped)
    rows, xy = rows[keep], xy[keep]
    keep = _sift({"repeated": _repeats(rows, xy)}, dropped)
    rows, xy = rows[keep].reset_index(drop=True), xy[keep]
    if rows.empty:
        raise _nothing_left(name, dropped, area)

    group, category = (
        rows[level].astype("category").cat.remove_unused_categories() for level in rows.columns[:2]
    )
    remedy = "Choose a column of categories, not of names, with --column category=NAME."
    check_limit(len(category.cat.categories), MAX_CATEGORIES, f"{name}: categories", remedy)
    if first.categories.why != "as given":
        group = one_spelling(group)
        category = qualified(group, one_spelling(category))
        check_limit(len(category.cat.categories), MAX_CATEGORIES, f"{name}: categories", remedy)
    layer = rows.drop(columns="id", errors="ignore").assign(group=group, category=category)
    pois = gpd.GeoDataFrame(layer, geometry=gpd.points_from_xy(xy[:, 0], xy[:, 1]), crs=crs)
    return pois, Inspection(
        name,
        rows_read,
        len(pois),
        dict(+dropped),
        len(group.cat.categories),
        len(category.cat.categories),
        first.datum[0],
        first.positions.crs.name,
        wgs84_bounds(xy, crs),
        first.columns,
        available,
        {"category": first.categories.why, "position": first.positions.why, "datum": first.datum[1]},
    )


def _nothing_left(name: str, dropped: Counter[str], area: gpd.GeoSeries | None) -> InputError:
    reasons = listing(f"{reason}: {count:,}" for reason, count in (+dropped).items())
    if area is not None and dropped["outside the study area"]:
        return InputError(
            f"{name} has no POI inside {area.name or 'the study area'}: they do not overlap ({reasons}). "
            "Check that they are of one city, and each one's CRS."
        )
    return InputError(f"{name} has no usable row ({reasons}). Check the columns with --column ROLE=NAME.")


def _sift(faults: dict[str, np.ndarray], dropped: Counter[str]) -> np.ndarray:
    """The rows without a fault. Each of the others is counted under its first."""
    keep = np.ones(len(next(iter(faults.values()))), bool)
    for reason, faulty in faults.items():
        dropped[reason] += int((keep & faulty).sum())
        keep &= ~faulty
    return keep


def _read_part(
    table: pd.DataFrame,
    options: ReadOptions,
    roads: gpd.GeoDataFrame | None,
    area: gpd.GeoSeries | None,
    dropped: Counter[str],
    one_of_many: bool,
) -> _Part:
    checkpoint()
    ragged = np.zeros(len(table), bool)
    if len(table.attrs.get("ragged", ())) > 0.2 * len(table):
        regular(table)
    ragged[table.attrs.pop("ragged", [])] = True
    stem = table.attrs["stem"]
    if not stem and "category" in table and not (options.column("category") or options.column("group")):
        categories = given_categories(table)
    else:
        categories = find_categories(table, options, fallback=stem if one_of_many else "")
    positions = find_positions(table, options, near=area if roads is None else roads)
    columns = categories.columns | positions.columns
    rows = pd.DataFrame({"group": categories.group, "category": categories.category})
    for role, names in (("name", NAMES), ("id", IDS)):
        if column := find_column(table, role, names, options, affixes=False):
            columns[role], rows[role] = column, text(table[column])

    xy = positions.xy
    faults = {
        "more cells than the header": ragged,
        "no coordinates": ~np.isfinite(xy).all(axis=1),
        "coordinates are 0, 0": ~xy.any(axis=1) & positions.crs.is_geographic,
        "coordinates out of range": (np.abs(xy) > (180, 90)).any(axis=1) & positions.crs.is_geographic,
        "no category": rows["category"].isna().to_numpy(),
    }
    if "date_closed" in table:
        faults["closed"] = table["date_closed"].notna().to_numpy()
    if "operating_status" in table:
        faults["closed"] = table["operating_status"].isin(["permanently_closed"]).to_numpy()
    if area is not None:
        faults["outside the study area"] = beyond(xy, area, positions.crs)
    keep = _sift(faults, dropped)
    fixed = bool(WGS84_FIELDS & set(table.columns)) or (not stem and positions.crs.is_projected)
    return _Part(
        rows[keep],
        xy[keep],
        positions,
        categories,
        columns,
        datum_hint(table, positions, rows["group"]),
        fixed,
    )


def _settle_datums(
    parts: list[_Part], name: str, roads: gpd.GeoDataFrame | None, options: ReadOptions, *, overlaid: bool
) -> None:
    """Move the parts to WGS84. Files that say the same of their datum are judged together."""
    for hint, fixed in dict.fromkeys((part.hint, part.fixed) for part in parts):
        alike = [part for part in parts if (part.hint, part.fixed) == (hint, fixed)]
        some = [transform(part.xy[:: len(part.xy) // 5000 + 1], part.positions.crs, WGS84) for part in alike]
        datum = choose_datum(
            np.concatenate(some), name, hint, None if fixed else roads, options, overlaid=overlaid
        )
        for part in alike:
            part.datum, part.xy = datum, datums.moved(part.xy, part.positions.crs, datum[0])


def _repeats(rows: pd.DataFrame, xy: np.ndarray) -> np.ndarray:
    """Rows whose id, or whose name and place, came before."""
    repeated = np.zeros(len(rows), bool)
    if "id" in rows and _identify(rows["id"], xy):
        repeated |= (rows["id"].duplicated() & rows["id"].notna()).to_numpy()
    if "name" in rows:
        place = pd.Series(xy.round(1) @ (1, 1j))
        shared = (place.duplicated(keep=False) & rows["name"].notna().to_numpy()).to_numpy()
        keys = pd.DataFrame({"name": rows["name"].array[shared], "place": pd.factorize(place[shared])[0]})
        repeated[shared] |= keys.duplicated().to_numpy()
    return repeated


def _identify(ids: pd.Series, xy: np.ndarray) -> bool:
    """Whether equal ids mean one POI. Row numbers that start again in each file, or rounded ids, do not."""
    if not (twice := (ids.duplicated(keep=False) & ids.notna()).to_numpy()).any():
        return False
    if not is_numeric(sample(ids)) and ids.nunique() > ids.count() / 2:
        return True
    places = pd.DataFrame(xy[twice]).groupby(pd.factorize(ids[twice])[0])
    return bool(((places.max() - places.min()).max(axis=1) < 100).mean() > 0.5)
