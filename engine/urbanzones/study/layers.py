"""The half of a study that no method decides: validated layers, zones, and what lies near what."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanzones.cache import cached
from urbanzones.city import Activity, City, coordinates
from urbanzones.errors import InputError, MissingInputError
from urbanzones.evaluation.activity import zone_activity
from urbanzones.io.activity import read_activity
from urbanzones.io.downloads.place import download_place
from urbanzones.io.formats.tables import describe, read_table
from urbanzones.io.labels import read_labels
from urbanzones.io.loading import load_city, load_snapshot
from urbanzones.io.options import ReadOptions
from urbanzones.io.study_file import SavedStudy, is_study_file, read_study
from urbanzones.settings import ZONING
from urbanzones.space.cooccurrence import count_pairs, straight_pairs, suggest_distance
from urbanzones.space.groups import Dendrograms
from urbanzones.space.ids_to_polygons import ground_activity, ground_labels
from urbanzones.space.network.graph import RoadNetwork
from urbanzones.space.network.snapping import Snapped, snap
from urbanzones.space.overlay import zone_labels
from urbanzones.space.zones.zoning import assign, make_zones
from urbanzones.study.sources import resolve
from urbanzones.study.tracking import Tracked


class Layers(Tracked):
    """Per-zone arrays and Series follow the rows of `zone_layer`; per-POI ones those of `city.pois`."""

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(
            datum=self.datum, crs=self.crs, encoding=self.encoding, columns=tuple(self.columns.items())
        )

    @property
    def input_files(self) -> set[Path]:
        given = (getattr(self, name) for name in self.stamps)
        parts = (part for layer in given for part in (layer if isinstance(layer, list | tuple) else [layer]))
        return {Path(part).expanduser().resolve() for part in parts if isinstance(part, str | Path)}

    @property
    @cached(keep=2)
    def saved(self) -> SavedStudy | None:
        """The study file that this study was opened from, if any."""
        if is_study_file(self.source):
            return read_study(Path(self.source).expanduser())
        return self.source if isinstance(self.source, SavedStudy) else None

    @cached(keep=2)
    def _base(self) -> City | Path | None:
        if self.place:
            if self.source is not None:
                raise InputError("Both a source and a place were given. Keep one of them.")
            return download_place(self.place)
        if self.saved:
            return self.saved.city
        if self.source is not None:
            return self.source if isinstance(self.source, City) else resolve(self.source)
        if self.pois is not None:
            return None
        if not (self.roads is None and self.zones is None and self.boundary is None):
            raise MissingInputError("There are layers but no POIs. Add them with --pois.", "pois")
        return resolve("simulated")

    @property
    @cached(keep=2)
    def city(self) -> City:
        """The validated layers, in one metric CRS."""
        return self._load()

    def _load(self, *, overlaid: bool = False) -> City:
        return load_city(
            self._base(),
            pois=self.pois,
            roads=self.roads,
            zones=self.zones,
            boundary=self.boundary,
            options=self.read_options,
            overlaid=overlaid,
        )

    @cached(keep=2)
    def _settle_datum(self) -> None:
        """POIs by themselves may leave their datum open, but not once another layer is laid over them."""
        if self.pois is not None and self.city.roads is None:
            self._load(overlaid=True)

    def keyed_zones(self, role: str) -> gpd.GeoDataFrame:
        """The zones that a table's ids stand for: the user's own, or those in force when it was given."""
        if self.city.zones is not None:
            return self.city.zones
        stamp = self.stamps["source" if getattr(self, role) is None else role]
        return self.variant(**stamp.zoning).zone_layer

    @property
    def _ids_hold(self) -> bool:
        """Only the user's own zones keep their ids. Under any others, a table is tied to the ground."""
        return self.city.zones is not None and self.zone_kind == "auto"

    @cached(keep=4)
    def as_read(self, role: str) -> pd.DataFrame | None:
        """The "labels" or the "reference": a table of ids, or polygons."""
        if (source := getattr(self, role)) is None:
            return getattr(self.city, role)
        labels = read_labels(source, self.city.crs, self.read_options, roads=self.city.roads)
        if isinstance(labels, gpd.GeoDataFrame):
            self._settle_datum()
        return labels

    @cached(keep=8)
    def _layer(self, role: str) -> pd.DataFrame | None:
        labels = self.as_read(role)
        if labels is None or isinstance(labels, gpd.GeoDataFrame) or self._ids_hold:
            return labels
        return ground_labels(labels, self.keyed_zones(role))

    @property
    def label_layer(self) -> pd.DataFrame | None:
        return self._layer("labels")

    @property
    def reference_layer(self) -> pd.DataFrame | None:
        return self._layer("reference")

    @property
    def reference_is_given(self) -> bool:
        """Whether the user chose the reference, as against one that came with the source."""
        return self.reference is not None or bool(self.saved and self.saved.reference_is_given)

    @property
    @cached(keep=2)
    def activity_layer(self) -> Activity | None:
        activity = self._activity_as_read()
        if activity is None or "zone_id" not in activity.places or self._ids_hold:
            return activity
        return ground_activity(activity, self.keyed_zones("activity"))

    @cached(keep=2)
    def _activity_as_read(self) -> Activity | None:
        if self.activity is None:
            return self.city.activity
        self._settle_datum()
        return read_activity(self.activity, self.city, self.read_options)

    @property
    @cached(keep=2)
    def later_layer(self) -> gpd.GeoDataFrame | None:
        """The later snapshot of the POIs."""
        if self.later_pois is not None:
            return load_snapshot(self.later_pois, self.city, self.read_options)
        kept = self.saved.later_pois if self.saved else None
        return None if kept is None else kept.to_crs(self.city.crs)

    @property
    @cached(keep=2)
    def prior_table(self) -> pd.DataFrame | None:
        """The user's own rows for the category prior."""
        if self.prior is not None:
            return read_table(self.prior, ReadOptions(encoding=self.encoding))
        return self.saved.prior if self.saved else None

    @property
    def whole_city(self) -> City:
        """The city with the labels, reference and activity that were given beside it."""
        return replace(
            self.city, labels=self.label_layer, reference=self.reference_layer, activity=self.activity_layer
        )

    @property
    def categories(self) -> pd.Series:
        return self.city.pois["category"]

    @property
    @cached(keep=2)
    def xy(self) -> np.ndarray:
        return coordinates(self.city.pois)

    @cached(keep=4)
    def zoning(self) -> tuple[gpd.GeoDataFrame, tuple[str, ...]]:
        """The zones, and notes on how they were cut."""
        saved = self.saved
        if (
            saved
            and saved.city is self.city
            and all(saved.parameters.get(name) == getattr(self, name) for name in ZONING)
        ):
            return saved.zone_layer, saved.zoning_notes
        return make_zones(
            self.city, kind=self.zone_kind, cell_size=self.cell_size, road_classes=tuple(self.road_classes)
        )

    @property
    def zone_layer(self) -> gpd.GeoDataFrame:
        """Each zone's `zone_id` and polygon. It stays the same object until the zones change."""
        return self.zoning()[0]

    @property
    def n_zones(self) -> int:
        return len(self.zone_layer)

    @property
    @cached(keep=4)
    def centres(self) -> np.ndarray:
        return shapely.get_coordinates(self.zone_layer.centroid.array)

    @property
    @cached(keep=4)
    def areas(self) -> np.ndarray:
        """In m²."""
        return self.zone_layer.area.to_numpy()

    @property
    @cached(keep=4)
    def zone_of(self) -> np.ndarray:
        """Each POI's row in `zone_layer`, or -1 outside every zone."""
        rows = assign(self.city.pois, self.zone_layer)
        if not (rows >= 0).any():
            raise InputError(
                f"None of the {len(rows):,} POIs lies inside a zone. "
                "Check that the layers cover the same place, and their CRS."
            )
        return rows

    @property
    @cached(keep=4)
    def poi_counts(self) -> np.ndarray:
        return np.bincount(self.zone_of[self.zone_of >= 0], minlength=self.n_zones)

    @property
    def identified(self) -> np.ndarray:
        """Whether each zone has enough POIs to be given a function."""
        enough = self.poi_counts >= self.min_pois
        if not enough.any():
            raise InputError(
                f"No zone holds {self.min_pois} POIs; the fullest has {self.poi_counts.max()}. "
                "Use larger zones (--zone-kind square --cell-size 1000), or lower --min-pois."
            )
        return enough

    @property
    def given_labels(self) -> pd.Series:
        """Each zone's label from `labels`, or missing."""
        return self._on_zones("labels")

    @property
    def reference_labels(self) -> pd.Series:
        """Each zone's label from the reference, or missing."""
        return self._on_zones("reference")

    @cached(keep=8)
    def _on_zones(self, role: str) -> pd.Series:
        if (layer := self._layer(role)) is None:
            return pd.Series(None, index=self.zone_layer.index, dtype="str")
        labels = zone_labels(layer, self.zone_layer).astype("str")
        if labels.isna().all() and (source := getattr(self, role)) is not None:
            raise InputError(
                f"{describe(source, role)} labels none of the zones. Check that its ids are those of these "
                "zones (give them with --zones), or that its polygons cover them."
            )
        return labels

    @property
    @cached(keep=4)
    def zone_activity(self) -> dict[str, np.ndarray]:
        """Zones × 24 hours, for workdays and weekends. Empty without activity."""
        if self.activity_layer is None:
            return {}
        return zone_activity(
            self.activity_layer, self.zone_layer, holidays=tuple(self.holidays), workdays=tuple(self.workdays)
        )

    @property
    @cached(keep=2)
    def network(self) -> RoadNetwork:
        if self.city.roads is None:
            raise MissingInputError("This needs roads. Add them with --roads.", "roads")
        return RoadNetwork.from_roads(self.city.roads)

    @property
    @cached(keep=2)
    def snapped(self) -> Snapped:
        return snap(self.network, self.xy)

    @property
    @cached(keep=2)
    def suggested_distance(self) -> float:
        """The GloVe paper's rule for `network_distance`: the mean way along roads to the nearest POI."""
        return suggest_distance(self.network, self.snapped)

    @property
    @cached(keep=8)
    def cooccurrence(self) -> pd.DataFrame:
        """Category × category pairs within `network_distance`: along the roads, or straight without any."""
        if self.city.roads is None:
            return straight_pairs(self.xy, self.categories, self.network_distance)
        return count_pairs(self.network, self.snapped, self.categories, self.network_distance)

    @cached(keep=2)
    def _dendrograms(self) -> Dendrograms:
        return Dendrograms(self.xy, self.zone_of, linkage=self.linkage)

    @property
    @cached(keep=8)
    def groups(self) -> np.ndarray:
        """Each POI's group of nearby POIs in its zone, cut at `distance_threshold`."""
        return self._dendrograms().cut(self.distance_threshold)
