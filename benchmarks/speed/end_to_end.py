"""Both papers with their published settings, from layers in memory to results, beside a plain script.

The script is timed with the faces of the raw roads as its parcels and, with `slow`, with neatnet's. It counts
pairs by straight line, which is far quicker than pandana's count along the roads.
Neither side names its clusters.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd

from benchmarks.harness import Row, lda_paper_city, timed
from benchmarks.speed import _plain_script as plain_script
from urbanzones import Study, simulate_city
from urbanzones.city import City
from urbanzones.evaluation.activity import curves
from urbanzones.evaluation.scores import cluster_agreement
from urbanzones.space.zones.parcels import HECTARE
from urbanzones.space.zones.zoning import assign

SLACK = 0.05
"""How far NMI and kappa may fall short of the script's and count as equal."""


def _road_glove_paper(city: City, seed: int) -> Study:
    study = Study(city, preset="road-glove-paper", seed=seed)
    _ = study.k_curves, study.indicators
    curves(study.zone_activity, pd.Series(study.clusters), study.zone_areas)
    return study


def _spatial_lda_paper(city: City, seed: int) -> Study:
    zones = city.reference[["geometry"]].assign(zone_id=city.reference.index)
    labels = city.reference[["label"]].assign(zone_id=city.reference.index)
    study = Study(
        replace(city, reference=None), zones=zones, labels=labels, preset="spatial-lda-paper", seed=seed
    )
    _ = study.evaluation
    return study


def rows(seed: int, slow: bool = False) -> Iterator[Row]:
    first = simulate_city(216_000, n_categories=434, activity_records=8_900_000, seed=seed)
    second = lda_paper_city(seed)
    truth = first.reference["label"].reindex(assign(first.pois, first.reference))

    ours, (clustered, classified) = timed(
        lambda: (_road_glove_paper(first, seed), _spatial_lda_paper(second, seed)), repeats=2
    )
    nmi = cluster_agreement(truth, clustered.cluster_of_poi)["nmi"]
    kappa = classified.evaluation.scores.overall.loc["kappa", "value"]
    tested = second.reference.index.isin(
        classified.zone_layer["zone_id"][classified.evaluation.truth.notna()]
    )

    def script(cut: Callable[[City], gpd.GeoDataFrame]) -> tuple[gpd.GeoDataFrame, np.ndarray, float]:
        with warnings.catch_warnings(action="ignore"):
            parcels = cut(first)
            clusters = plain_script.road_glove_paper(first, parcels, seed)["cluster_of_poi"]
            return parcels, clusters, plain_script.spatial_lda_paper(second, tested, seed)

    cuts = {"raw road faces": plain_script.polygonised} | (
        {"neatnet": plain_script.simplified} if slow else {}
    )
    for name, cut in cuts.items():
        theirs, (parcels, clusters, their_kappa) = timed(
            partial(script, cut), repeats=1 if name == "neatnet" else 2
        )
        their_nmi = cluster_agreement(truth, clusters)["nmi"]
        quality = (
            f"clusters' NMI {nmi:.2f} against {their_nmi:.2f}; kappa {kappa:.2f} against {their_kappa:.2f}; "
            f"parcels under 1 ha {(clustered.zone_areas < HECTARE).mean():.0%} against "
            f"{(parcels.area < HECTARE).mean():.0%}"
        )
        equal = bool(nmi >= their_nmi - SLACK and kappa >= their_kappa - SLACK)
        peer = f"a script: {name}, KD-tree, mittens, tomotopy, scikit-learn"
        yield Row("Both papers end to end, paper scale (simulated)", peer, ours, theirs, 10, quality, equal)
