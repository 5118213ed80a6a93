"""Regrouping every zone's POIs at a new distance threshold, beside scikit-learn's clustering."""

from collections.abc import Iterator

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from benchmarks.harness import CITIES, Row, lda_paper_city, timed
from benchmarks.speed.cooccurrence import real_city
from urbanzones.city import City, coordinates
from urbanzones.space.groups import Dendrograms
from urbanzones.space.zones.zoning import assign, make_zones

PAPER_SCALE = "paper scale (simulated)"


def topic_cities(seed: int) -> Iterator[tuple[str, City, np.ndarray, float]]:
    """Each city with its POIs' zones and a threshold: the paper's at its scale, else the default."""
    cities = [(PAPER_SCALE, lda_paper_city(seed), 2224)]
    if CITIES.is_dir():
        cities += [("Xi'an", real_city("xian"), 500), ("Liechtenstein", real_city("liechtenstein"), 500)]
    for name, city, threshold in cities:
        yield name, city, assign(city.pois, make_zones(city)[0]), threshold


def rows(seed: int) -> Iterator[Row]:
    for name, city, zone_of, threshold in topic_cities(seed):
        yield from _beside_scikit_learn(name, coordinates(city.pois), zone_of, threshold)


def _beside_scikit_learn(name: str, xy: np.ndarray, zone_of: np.ndarray, threshold: float) -> Iterator[Row]:
    members = [np.flatnonzero(zone_of == zone) for zone in np.unique(zone_of[zone_of >= 0])]

    def cluster_each_zone() -> np.ndarray:
        model = AgglomerativeClustering(n_clusters=None, distance_threshold=threshold)
        groups = np.full(len(xy), -1)
        for rows in members:  # A group is named after a row of its zone, so the names never clash.
            groups[rows] = rows[model.fit_predict(xy[rows])] if len(rows) > 1 else rows
        return groups

    building, dendrograms = timed(lambda: Dendrograms(xy, zone_of))
    cutting, ours = timed(lambda: dendrograms.cut(threshold))
    peer, theirs = timed(cluster_each_zone, repeats=2)
    equal = len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))
    quality = f"{'the same' if equal else 'different'} {ours.max() + 1:,} groups"
    yield Row(f"Regrouping, {name}", "AgglomerativeClustering", cutting, peer, None, quality, equal)
    yield Row(
        f"First grouping, {name}", "AgglomerativeClustering", building + cutting, peer, None, quality, equal
    )
