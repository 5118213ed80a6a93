"""Transfer the user's labels and names from the polygons where they were made to the current zones."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.space.overlay import area_weights

# These were set by hand.
LEAST_OVERLAP = 1 / 3  # the share of a cluster that a name must cover to be transferred
SURE_OVERLAP = 0.8  # below this, the user is asked to review the name


def visible_parts(grounds: Sequence[gpd.GeoSeries], zones: gpd.GeoDataFrame) -> pd.DataFrame:
    """Lay sets of polygons on the zones, each set over the ones before it.

    Returns
    -------
    DataFrame
        A row for each `zone` and each `polygon` that still shows on it, with the position of that polygon's
        `ground` in the sequence and the `part` of the zone that it covers.
    """
    shapes = np.concatenate([np.empty(0, object), *(ground.to_crs(zones.crs).array for ground in grounds)])
    ground_of = np.repeat(np.arange(len(grounds)), list(map(len, grounds)))
    latest = ~pd.Series(shapely.to_wkb(shapes)).duplicated(keep="last").to_numpy()
    shapes, ground_of = shapely.make_valid(shapes[latest]), ground_of[latest]
    lower, upper = shapely.STRtree(shapes).query(shapes)
    pairs = pd.DataFrame({"lower": lower, "upper": upper})[ground_of[lower] < ground_of[upper]]
    pairs = pairs[shapely.relate_pattern(shapes[pairs["lower"]], shapes[pairs["upper"]], "2********")]
    showing = shapes.copy()
    for row, above in pairs.groupby("lower")["upper"]:
        showing[row] = shapes[row].difference(shapely.union_all(shapes[above]))
    areas = area_weights(showing, zones).tocoo()
    part = areas.data / zones.area.to_numpy()[areas.col]
    return pd.DataFrame(
        {"zone": areas.col, "polygon": areas.row, "ground": ground_of[areas.row], "part": part}
    )


def parts_by_label(parts: pd.DataFrame, n_zones: int) -> pd.DataFrame:
    """Zones × labels, from rows of `zone`, `label` and `part`. An empty label is no label."""
    table = parts[parts["label"] != ""].groupby(["zone", "label"])["part"].sum().unstack(fill_value=0.0)
    return table.reindex(range(n_zones), fill_value=0.0).rename_axis(index=None, columns=None)


def leading(parts: pd.DataFrame, least: float) -> pd.Series:
    """Each row's largest label, or missing where it covers no more than `least`."""
    if parts.columns.empty:
        return pd.Series(None, index=parts.index, dtype="str")
    return parts.idxmax(axis=1).astype("str").where(parts.max(axis=1) > least)


def carry_names(parts: pd.DataFrame, clusters: np.ndarray) -> pd.DataFrame:
    """For each cluster, the user's `name` on most of its zones, the `overlap`, and whether to `review` it."""
    overlap = parts.groupby(clusters).mean().drop(index=-1, errors="ignore")
    best, unnamed = overlap.max(axis=1).fillna(0), 1 - overlap.sum(axis=1)
    name = leading(overlap, LEAST_OVERLAP).where(best >= unnamed)
    return pd.DataFrame({"name": name, "overlap": best, "review": name.notna() & (best < SURE_OVERLAP)})
