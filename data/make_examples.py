"""Write the example inputs in this folder from a small simulated town: `python data/make_examples.py`."""

from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones import Study, simulate_city
from urbanzones.city import Activity
from urbanzones.simulation.change import plant_changes
from urbanzones.space.overlay import zone_labels
from urbanzones.space.zones.zoning import make_zones

SEED = 2
N_POIS = 3000
N_EVENTS = 3000


def write_examples(folder: Path) -> None:
    city = simulate_city(N_POIS, seed=SEED)
    zones, _ = make_zones(city)
    later_pois, _ = plant_changes(city, seed=SEED)
    labels = pd.DataFrame({"zone_id": zones["zone_id"], "label": zone_labels(city.reference, zones)}).dropna()
    cells = city.activity.places.rename_axis("cell_id").reset_index()
    hourly = city.activity.records.astype({"value": int}).rename(columns={"place": "cell_id"})

    tables = {
        "pois": with_degrees(city.pois),
        "pois_later": with_degrees(later_pois),
        "labels": labels.sample(frac=0.6, random_state=SEED).sort_index(),
        "activity_events": events(city.activity, np.random.default_rng(SEED)),
    }
    for day, rows in hourly.groupby("day"):
        wide = rows.pivot(index="cell_id", columns="hour", values="value")
        tables[f"activity_{day}"] = wide.add_prefix("H").reset_index()
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")

    layers = {
        "roads": pd.DataFrame(
            {"highway": city.roads["road_class"], "bridge": np.where(city.roads["separated"], "yes", "no")}
        ).set_geometry(city.roads.geometry),
        "zones": zones,
        "boundary": gpd.GeoDataFrame(geometry=[city.boundary], crs=city.crs),
        "reference": city.reference.dissolve("label", as_index=False),
        "activity_grid": cells,
    }
    for name, layer in layers.items():
        layer.to_crs(4326).to_file(folder / f"{name}.geojson", COORDINATE_PRECISION=6, RFC7946="YES")
    write_study(folder, city.credit)


def write_study(folder: Path, credit: str) -> None:
    """A study of those files, with a named cluster and a corrected zone."""
    read = Study(
        pois=folder / "pois.csv",
        roads=folder / "roads.geojson",
        zones=folder / "zones.geojson",
        labels=folder / "labels.csv",
        activity=sorted([*folder.glob("activity_w*.csv"), folder / "activity_grid.geojson"]),
    )
    city = replace(read.whole_city, name="Simulated town", simulated=True, credit=credit)
    study = Study(city, reference=folder / "reference.geojson", later_pois=folder / "pois_later.csv")
    study.name_cluster(study.cluster_table["suggested"].eq("commercial").idxmax(), "Town centre")
    study.relabel([1], "green")
    study.save(folder / "example.uzs")


def with_degrees(points: gpd.GeoDataFrame) -> pd.DataFrame:
    degrees = points.to_crs(4326).geometry
    return points.drop(columns="geometry").assign(lon=degrees.x.round(6), lat=degrees.y.round(6))


def events(activity: Activity, rng: np.random.Generator) -> pd.DataFrame:
    """Check-ins on one Friday and one Saturday, where and when the people are."""
    drawn = activity.records.sample(N_EVENTS, weights="value", replace=True, random_state=rng)
    west, south, east, north = activity.places.bounds.to_numpy()[drawn["place"]].T
    seconds = (
        86_400 * (drawn["day"] == "weekend")
        + 3600 * drawn["hour"].astype(int)
        + rng.integers(0, 3600, N_EVENTS)
    )
    points = gpd.GeoDataFrame(
        {"time": pd.to_datetime(seconds.to_numpy(), unit="s", origin="2024-03-08")},
        geometry=gpd.points_from_xy(rng.uniform(west, east), rng.uniform(south, north)),
        crs=activity.places.crs,
    )
    return with_degrees(points).sort_values("time")


if __name__ == "__main__":
    write_examples(Path(__file__).parent)
