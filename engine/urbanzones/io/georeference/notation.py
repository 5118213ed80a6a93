"""The ways to write a position in a cell: a number, degrees and minutes, a pair of these, or a shape."""

import re
import unicodedata

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from urbanzones.io.columns import NUMBER, numbers, sample, simplified, text

PAIR = rf"^[\[(（]?\s*(?P<first>{NUMBER})\s*[,，;|/\s]\s*(?P<second>{NUMBER})\s*[\])）]?$"
SRID = r"^SRID=(\d+);"
WKT = r"(?i)(SRID=\d+;)?((MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION)\s*Z?M?\s*(\(|EMPTY)"
HEX_WKB = r"(?i)010[1-7]0000[02]0[0-9a-f]{32,}$"
GEOJSON = r"""(?s)\{.*["'](coordinates|geometries)["']\s*:"""

# What keyboards and word processors put in place of the signs for degrees, minutes and seconds.
SIGNS = {
    "°": "[º˚ᵒ⁰度]|(?<=[0-9]) ?(?:deg|[do])(?=[ 0-9])",
    '"': "[″“”＂〃秒]|[′‘’´`'＇]{2}",
    "'": "[′‘’´`＇分]|(?<=[0-9])m",
    "-": "−", "N": "北纬", "S": "南纬", "E": "东经", "W": "西经",
}  # fmt: skip
_PART = r"[0-9]{1,3}(?:[.,][0-9]+)?"
_SIZE = rf"""[-+]?{_PART}(?:(?: ?[°:-] ?| ){_PART}(?:(?: ?[':-] ?| ){_PART}(?: ?")?| ?')?| ?°)?"""
_ANGLE = rf"(?:[NSEW] ?{_SIZE}|{_SIZE}(?: ?[NSEW])?)"
ANGLE = re.compile(_ANGLE)
TWO_ANGLES = re.compile(rf"""[\[(]?({_ANGLE})(?: ?[,;/|] ?| |(?<=[NSEW"])|(?=[NSEW]))({_ANGLE})[\])]?""")


def read_axis(values: pd.Series) -> np.ndarray:
    """Read one coordinate, written as a number or as an angle such as 34°15′42.7″N or -46:38:27."""
    result = numbers(values, decimal_comma=True).to_numpy(copy=True)
    if pd.api.types.is_numeric_dtype(values):
        return result
    odd = np.isnan(result) & values.notna().to_numpy()
    if (cells := values.astype("str")).str.contains(" ", regex=False).any():
        # In "46 38 27" the spaces do not group thousands.
        odd |= cells.str.contains(r"^[^0-9]*[0-9]{1,3}\s+[0-9]{1,2}(?:[^0-9]|$)").to_numpy(bool)
    rows, distinct = pd.factorize(cells[odd])
    result[odd] = np.array([_degrees(_plain(cell)) for cell in distinct])[rows]
    return result


def read_pairs(values: pd.Series) -> tuple[np.ndarray, bool]:
    """Read two coordinates from each cell, and say whether compass letters have put longitude first."""
    halves = pc.extract_regex(pa.array(text(values)), PAIR).flatten()
    xy = np.column_stack([half.cast(pa.float64()).to_numpy(zero_copy_only=False) for half in halves])
    lettered = 0
    odd = np.flatnonzero(np.isnan(xy[:, 0]) & values.notna().to_numpy())
    for row, cell in zip(odd, values.iloc[odd], strict=True):
        if found := TWO_ANGLES.fullmatch(_plain(cell)):
            first, second = found.groups()
            lettered += bool(re.search("[NSEW]", first + second))
            if re.search("[NS]", first) or re.search("[EW]", second):
                first, second = second, first
            xy[row] = _degrees(first), _degrees(second)
    return xy, lettered > np.isfinite(xy[:, 0]).sum() / 2


def holds_pairs(values: pd.Series) -> bool:
    """Whether most cells are two coordinates. Whole numbers, as in opening hours, need a degree sign."""
    cells = sample(values, 200)
    if set(map(type, cells)) != {str} or cells.str.contains("[0-9][^0-9.]+[0-9]").mean() <= 0.5:
        return False
    precise = cells.map(_plain).str.contains(r"\..*\.|,[0-9]{4}.*,[0-9]{4}|°|:[0-9]+:")
    return precise.mean() > 0.5 and bool(np.isfinite(read_pairs(cells)[0]).all(axis=1).mean() > 0.5)


def _plain(cell: object) -> str:
    """Rewrite an angle with the signs ° ' " and the letters N, S, E and W."""
    plain = simplified(" ".join(str(cell)[:100].split()))
    plain = re.sub(r"(?<=[0-9])m( ?[0-9.,]+)s", r"""'\1" """, plain).strip()
    for sign, others in SIGNS.items():
        plain = re.sub(others, sign, plain)
    return " ".join(unicodedata.normalize("NFKC", plain).upper().split())


def _degrees(angle: str) -> float:
    if not ANGLE.fullmatch(angle):
        return np.nan
    parts = [float(part.replace(",", ".")) for part in re.findall(_PART, angle)]
    if any(part > 60 for part in parts[1:]) or any(part % 1 for part in parts[:-1]):
        return np.nan
    size = sum(part / 60**i for i, part in enumerate(parts))
    return -size if re.search("^[NE ]*-|[SW]", angle) else size


def holds_shapes(values: pd.Series) -> bool:
    """Whether most cells are shapes, written as WKT, hexadecimal WKB or GeoJSON."""
    return _shape_notation(values) is not None


def _shape_notation(values: pd.Series) -> str | None:
    cells = sample(values, 200)
    if not len(cells) or not all(isinstance(cell, str | shapely.Geometry) for cell in cells):
        return None
    return next((form for form in (WKT, HEX_WKB, GEOJSON) if text(cells).str.match(form).mean() > 0.5), None)


def read_shapes(values: pd.Series) -> gpd.GeoSeries | None:
    """Read a column as geometry, or return None if it holds no shapes."""
    if values.dtype == "geometry":
        return gpd.GeoSeries(values)
    notation, srid = _shape_notation(values), 0
    if notation == HEX_WKB or set(map(type, sample(values))) == {bytes}:
        shapes = shapely.from_wkb(values.to_numpy(object, na_value=None), on_invalid="ignore")
        srid = shapely.get_srid(shapes).max()
    elif notation == WKT:
        cells = text(values).str.replace(SRID, "", regex=True)
        shapes = shapely.from_wkt(cells.to_numpy(object, na_value=None), on_invalid="ignore")
        srid = numbers(text(sample(values)).str.extract(SRID)[0]).max()
    elif notation == GEOJSON:
        cells = text(values).str.translate(str.maketrans("'()", '"[]'))  # also as Python prints it
        shapes = shapely.from_geojson(cells.to_numpy(object, na_value=None), on_invalid="ignore")
    else:
        return None
    return gpd.GeoSeries(shapes, index=values.index, crs=int(srid) if srid > 0 else None)
