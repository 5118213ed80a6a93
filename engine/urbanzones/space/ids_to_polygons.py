"""Convert tables keyed by `zone_id` to polygons, so that they still apply when the zones change."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.city import Activity
from urbanzones.io.ids import match_ids
from urbanzones.space.overlay import zone_labels


def ground_labels(table: pd.DataFrame, zones: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    labelled = zones.assign(label=zone_labels(table, zones)).dropna(subset="label")
    return labelled[["label", "geometry"]].reset_index(drop=True)


def ground_activity(activity: Activity, zones: gpd.GeoDataFrame) -> Activity:
    rows = match_ids(activity.places["zone_id"], zones["zone_id"])
    known = rows >= 0
    place = activity.records["place"].to_numpy()
    records = activity.records.assign(place=(np.cumsum(known) - 1)[place])[known[place]]
    places = zones[["geometry"]].iloc[rows[known]].reset_index(drop=True)
    return replace(activity, places=places, records=records.reset_index(drop=True))
