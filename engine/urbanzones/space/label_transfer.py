"""Transfer the user's labels and names from the polygons where they were made to the current zones."""

from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.space.overlay import area_weights

# These were set by hand.
LEAST_OVERLAP = 1 / 3  # the share of a cluster that a name must cover to be transferred
SURE_OVERLAP = 0.8  # below this, the user is asked to review the name


def cover(ground: gpd.GeoSeries, zones: gpd.GeoDataFrame, rows_by_shape: dict[bytes, int]) -> pd.Series:
    """Return the covered share of each zone that the polygons in `ground` touch, by zone row.

    The polygons are usually current zones, which `rows_by_shape` finds without an overlay.
    """
    ground = ground.to_crs(zones.crs)
    rows = [rows_by_shape.get(shape) for shape in ground.to_wkb()]
    if None not in rows:
        return pd.Series(1.0, index=np.unique(np.array(rows, dtype=int)))
    part = pd.Series(np.ravel(area_weights(ground.make_valid(), zones).sum(axis=0)) / zones.area.to_numpy())
    return part[part > 1e-6].clip(upper=1)


def label_cover(covers: Iterable[tuple[str, pd.Series]], n_zones: int) -> pd.DataFrame:
    """Zones × labels: the part of each zone under each label. Later labels replace earlier ones."""
    covers = list(covers)
    labels = list(dict.fromkeys(label for label, _ in covers))
    parts = np.zeros((n_zones, len(labels)))
    for label, part in covers:
        rows, new = part.index.to_numpy(), part.to_numpy()
        earlier = parts[rows].sum(axis=1)
        parts[rows] *= np.minimum(1, (1 - new) / np.maximum(earlier, 1e-12))[:, None]
        parts[rows, labels.index(label)] += new
    return pd.DataFrame(parts, columns=labels).drop(columns="", errors="ignore")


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
