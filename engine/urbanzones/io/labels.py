"""Labels and references: a table of zones and their labels, or labelled polygons."""

import re
from dataclasses import replace

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from urbanzones.errors import InputError
from urbanzones.functions import FUNCTIONS, UNIDENTIFIED
from urbanzones.io.columns import find_column, listing, no_column, source_name, spelling_key, text
from urbanzones.io.formats.checks import reading
from urbanzones.io.formats.tables import Source, read_table
from urbanzones.io.georeference.alignment import converted, polygons_datum
from urbanzones.io.georeference.geometry import locate
from urbanzones.io.georeference.shapes import repaired, without_overlaps
from urbanzones.io.ids import LOOSE_ID_NAMES, ZONE_NAMES, plain_ids, refuse_rounded
from urbanzones.io.options import DEFAULTS, ReadOptions
from urbanzones.limits import check_limit
from urbanzones.messages import Column, Message, Text

LABEL_NAMES = (
    "label", "labels", "function", "land_use", "class", "category", "zoning", "truth", "use", "type",
    "fclass", "func",
    "标签", "功能", "用地类型", "用地性质", "地类名称", "dlmc", "用途", "类别", "类型", "分类",
)  # fmt: skip
KEY_NAMES = (*ZONE_NAMES, *LOOSE_ID_NAMES)
MANY_CLASSES = 20  # with more, a polygon layer is searched for a broader column; a round number
MAX_CLASSES = 200  # a column with more distinct values holds names or ids; a round number


def read_labels(
    source: Source, crs: CRS, options: ReadOptions = DEFAULTS, *, roads: gpd.GeoDataFrame | None = None
) -> pd.DataFrame:
    """Read labels or a reference. Rows without a label are left out.

    Parameters
    ----------
    source : path, (Geo)DataFrame, or a list of these
    crs : CRS
        The CRS that polygons are converted to.
    options : ReadOptions
    roads : GeoDataFrame, optional
        The city's roads, which show whether polygons are in an offset datum.

    Returns
    -------
    DataFrame or GeoDataFrame
        A table of `zone_id` (as text) and `label`, or polygons with a `label` and no overlaps.
    """
    table = read_table(source, options, role="labels")
    with reading(source_name(table)):
        if holds_polygons(table):
            layer = locate(table, replace(options, columns=()))
            if layer.attrs["datum"] is None:
                layer = converted(layer, polygons_datum(layer.set_geometry(repaired(layer.geometry)), roads))
            return _labelled_polygons(layer, crs, options)
        return _labelled_zones(table, options)


def refuse_conflicts(zones: pd.Series, labels: pd.Series, name: Text) -> None:
    """Refuse a zone that is given two different labels."""
    distinct = pd.DataFrame({"zone": zones.array, "label": labels.array}).drop_duplicates()
    if len(twice := distinct.loc[distinct.duplicated("zone"), "zone"]):
        both = listing(distinct.loc[distinct["zone"] == twice.iloc[0], "label"], 4)
        raise InputError(
            "{file}: zone {zone} has more than one label ({labels}). "
            "Keep one for each zone; a mixed zone can have a class of its own.",
            file=name,
            zone=listing(twice[:1]),
            labels=both,
        )


def holds_polygons(table: pd.DataFrame) -> bool:
    """Whether a table's places are areas, as geometry or as WKT."""
    if isinstance(table, gpd.GeoDataFrame):
        return bool(table.geom_type.str.contains("Polygon|Collection").any())
    return any(
        re.match(r"(?i)(SRID=\d+;)?(MULTI)?POLYGON.{0,4}\(", str(cell)) for cell in table.head().values.flat
    )


def _labelled_polygons(layer: gpd.GeoDataFrame, crs: CRS, options: ReadOptions) -> gpd.GeoDataFrame:
    column = _label_column(layer, options)
    if options.column("label") is None and layer[column].nunique() > MANY_CLASSES:
        column = _broader_column(layer, column) or column
    shapes = repaired(layer.geometry.to_crs(crs))
    polygons = gpd.GeoDataFrame({"label": _classes(layer, column)}, geometry=shapes).dropna()
    outlines = polygons.geometry.normalize().to_wkb()
    first_rows = polygons.index.to_series().groupby(outlines).transform("first") + 1
    refuse_conflicts(first_rows, polygons["label"], source_name(layer))
    if polygons.empty:
        raise InputError(
            "{file} has no labelled polygon near the city. Check its labels and its CRS.",
            file=source_name(layer),
        )
    return without_overlaps(polygons[~outlines.duplicated()])


def _labelled_zones(table: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    name = source_name(table)
    # The user's `zone_id` may be meant for the layer of zones alone.
    names = (*filter(None, [options.column("zone_id")]), *KEY_NAMES)
    zone = find_column(table, "zone_id", names, affixes=False)
    if zone is None:
        raise InputError(
            "{file} has neither polygons nor a zone_id column; its columns are: {columns}. "
            "Name one with {column}.",
            file=name,
            columns=listing(table.columns),
            column=Column("zone_id"),
        )
    refuse_rounded(table[zone], name)
    labels = _classes(table, _label_column(table.drop(columns=zone), options))
    rows = pd.DataFrame({"zone_id": plain_ids(table[zone]), "label": labels}).dropna()
    if rows.empty:
        raise InputError("{file} has no row with both a zone and a label. Fill some in.", file=name)
    refuse_conflicts(rows["zone_id"], rows["label"], name)
    return rows.drop_duplicates(ignore_index=True)


def _label_column(table: pd.DataFrame, options: ReadOptions) -> str:
    """Choose the column that is named like a label, or else the only column."""
    others = [column for column in table.columns if table[column].dtype != "geometry"]
    column = find_column(table, "label", LABEL_NAMES, options, check=_are_classes)
    if column is None and len(others) == 1 and others[0].lower() not in (*KEY_NAMES, "fid", "objectid"):
        return others[0]
    if not others:
        raise InputError("{file} has no column of labels. Add one called label.", file=source_name(table))
    if column is None:
        raise no_column(table, "label")
    return column


def _are_classes(values: pd.Series) -> bool:
    """Whether the values are names or codes, and not measurements as in `share_label`."""
    return not plain_ids(values).str.fullmatch(r"-?\d+\.\d{3,}").any()


def _broader_column(layer: pd.DataFrame, fine: str) -> str | None:
    """Find a column that groups the many districts of a zoning map (R-5, C-1) into a few classes."""

    def groups_them(values: pd.Series) -> bool:
        broad = layer.loc[layer[fine].notna(), values.name]
        nested = broad.groupby(layer[fine]).nunique().max() == 1
        return nested and broad.notna().mean() > 0.9 and 1 < broad.nunique() <= MANY_CLASSES

    return find_column(layer, "label", LABEL_NAMES, check=groups_them)


def _classes(table: pd.DataFrame, column: str) -> pd.Series:
    """Read the labels, and merge those that differ only in case, spacing or a final full stop."""
    labels = text(plain_ids(table[column]).str.replace("[\\s\xa0\u3000]+", " ", regex=True))
    keys = {label: spelling_key(label) for label in labels.value_counts().index}
    spelling: dict[str, str | None] = {key: label for label, key in reversed(keys.items())}
    spelling |= {function: function for function in FUNCTIONS} | {UNIDENTIFIED: None}
    classes = labels.map({label: spelling[key] for label, key in keys.items()}).astype("str")
    name = source_name(table)
    if classes.isna().all():
        raise InputError(
            "{file}: the column '{column}' holds no label. Fill some in.", file=name, column=column
        )
    what = Message("{file}: classes in '{column}'", file=name, column=column)
    remedy = Message("Name the column of classes with {column}.", column=Column("label"))
    check_limit(classes.nunique(), MAX_CLASSES, what, remedy)
    return classes
