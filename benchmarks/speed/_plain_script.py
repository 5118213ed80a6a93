"""Both papers as a researcher would script them, on the fastest public library for each step."""

import geopandas as gpd
import mittens
import numpy as np
import pandas as pd
import shapely
import tomotopy
from scipy.spatial import KDTree
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import cohen_kappa_score, make_scorer, silhouette_score
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from urbanzones.city import City
from urbanzones.models.clustering import LARGEST_K, STARTS
from urbanzones.models.svm import COSTS, GAMMAS, INNER_FOLDS, scaled
from urbanzones.parallel import thread_count
from urbanzones.space.zones.parcels import MAIN_ROADS


def polygonised(city: City) -> gpd.GeoDataFrame:
    """The faces between the main roads as they are drawn, slivers and all."""
    lines = [*city.roads.geometry[city.roads["road_class"].isin(MAIN_ROADS)], city.boundary.boundary]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))
    return gpd.GeoDataFrame(geometry=faces, crs=city.crs)


def simplified(city: City) -> gpd.GeoDataFrame:
    """The faces between the main roads, once neatnet has merged dual carriageways and junctions."""
    import momepy
    import neatnet

    roads = city.roads.loc[city.roads["road_class"].isin(MAIN_ROADS), ["geometry"]].reset_index(drop=True)
    return momepy.enclosures(neatnet.neatify(roads), limit=city.boundary)[["geometry"]].reset_index(drop=True)


def road_glove_paper(city: City, parcels: gpd.GeoDataFrame, seed: int) -> dict:
    """From pairs to clusters, their indicators and their curves. Pairs are by straight line, not by road."""
    codes, n = city.pois["category"].cat.codes.to_numpy(np.int32), len(city.pois["category"].cat.categories)
    a, b = KDTree(city.pois.get_coordinates(), balanced_tree=False).query_pairs(150, output_type="ndarray").T
    pairs = np.bincount(codes[a] * n + codes[b], minlength=n * n).reshape(n, n)
    glove = mittens.GloVe(n=70, xmax=400, alpha=0.75, max_iter=1000, display_progress=0)
    vectors = glove.fit((pairs + pairs.T).astype(float))

    parcel_of, poi = city.pois.sindex.query(parcels.geometry, predicate="contains")
    by_parcel = pd.DataFrame(vectors[codes[poi]]).groupby(parcel_of)
    features = by_parcel.mean()[by_parcel.size() >= 3]
    fits = {k: KMeans(k, n_init=STARTS, random_state=seed).fit(features) for k in range(2, LARGEST_K + 1)}
    curves = {k: (fit.inertia_, silhouette_score(features, fit.labels_)) for k, fit in fits.items()}
    parcels = parcels.loc[features.index].assign(cluster=fits[5].labels_)
    cluster_of_poi = pd.Series(parcel_of, poi).map(parcels["cluster"]).groupby(level=0).first()

    counts = city.pois.groupby([cluster_of_poi, "group"]).size().unstack(fill_value=0)
    density = counts / counts.sum()
    ratio, enrichment = (
        density.div(by, axis=0) for by in (density.sum(axis=1), counts.sum(axis=1) / len(poi))
    )

    cells, records = city.activity.places, city.activity.records
    weekend = (pd.to_datetime(records["day"].cat.categories).dayofweek >= 5)[records["day"].cat.codes]
    by_cell = records.groupby(["place", weekend, "hour"])["value"].mean().unstack([1, 2])
    pieces = cells.assign(place=cells.index, whole=cells.area).overlay(parcels, keep_geom_type=True)
    shared = by_cell.loc[pieces["place"]].mul((pieces.area / pieces["whole"]).to_numpy(), axis=0)
    activity = shared.groupby(pieces["cluster"].to_numpy()).sum()
    return {
        "cluster_of_poi": cluster_of_poi.reindex(city.pois.index).fillna(-1).to_numpy(),
        "tables": (curves, ratio, enrichment, activity),
    }


def spatial_lda_paper(city: City, tested: np.ndarray, seed: int) -> float:
    """From the reference's zones to the kappa on those that are `tested`."""
    zone_of, poi = city.pois.sindex.query(city.reference.geometry, predicate="contains")
    xy, words = city.pois.get_coordinates().to_numpy(), city.pois["category"].to_numpy(object)
    model, zone_of_document = tomotopy.LDAModel(k=200, seed=seed), []
    for zone, rows in pd.Series(poi).groupby(zone_of):
        if len(rows) >= 3:
            groups = AgglomerativeClustering(None, distance_threshold=2224).fit_predict(xy[rows])
            for group in np.unique(groups):
                model.add_doc(list(words[rows[groups == group]]))
                zone_of_document.append(zone)
    model.train(500, workers=thread_count())
    topics = pd.DataFrame([document.get_topic_dist() for document in model.docs])
    features = topics.groupby(np.array(zone_of_document)).mean()

    x, y, test = scaled(features.to_numpy()), city.reference["label"][features.index], tested[features.index]
    grid, kappa = {"C": COSTS, "gamma": GAMMAS}, make_scorer(cohen_kappa_score)
    search = GridSearchCV(SVC(), grid, scoring=kappa, cv=INNER_FOLDS, n_jobs=thread_count())
    return search.fit(x[~test], y[~test]).score(x[test], y[test])
