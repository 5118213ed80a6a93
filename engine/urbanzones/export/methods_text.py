"""The report's methods paragraph: what was done, with the parameters that were used."""

from collections.abc import Iterator
from importlib.metadata import version

from urbanzones.settings import PARAMETERS
from urbanzones.study import Study

_SPATIAL_LDA = (
    "The POIs of each zone were grouped by agglomerative clustering ({linkage} linkage, distance threshold "
    "{distance_threshold:g} m), and each group was a document for LDA with {n_topics} topics, fitted by "
    "{iterations} sweeps of Gibbs sampling (spatial LDA; ISPRS Int. J. Geo-Inf. 13(7):220)."
)
_GLOVE = "GloVe ({dimensions} dimensions, x_max {x_max:g})"
_MEAN_VECTOR = " Each zone was described by the mean of its POIs' category vectors."
_FEATURES = {
    "auto": "Sample points in each zone weighed the POIs and the kinds of road near them, with the daily "
    "rhythm of activity where there was any. Zones were described by the resulting function probabilities, "
    "their kinds of place and their topics. " + _SPATIAL_LDA,
    "road-glove": "Pairs of POIs within {network_distance:g} m {measured} were counted by category, and "
    + _GLOVE
    + " was fitted to the counts (ISPRS Int. J. Geo-Inf. 11(10):498)."
    + _MEAN_VECTOR,
    "spatial-lda": _SPATIAL_LDA + " Each zone was described by the mean of its groups' topic shares.",
    "distance-lda": "Each zone was described by its shares of {n_topics} topics, from an LDA in which nearby "
    "POIs share topics (distance threshold {distance_threshold:g} m, {iterations} sweeps).",
    "lda": "Each zone was one document for LDA with {n_topics} topics, and its topic shares described it.",
    "word2vec": "Word2Vec ({dimensions} dimensions, window {window}) was fitted to each zone's shortest "
    "sequence of POIs." + _MEAN_VECTOR,
    "sequence-glove": _GLOVE
    + " was fitted to the pairs within a window of {window} on each zone's shortest sequence of POIs."
    + _MEAN_VECTOR,
    "counts": "Each zone was described by the share of each category among its POIs.",
}


def methods_paragraph(study: Study) -> str:
    """Sentences to adapt for a paper or a plan."""
    return " ".join(_sentences(study))


def _sentences(study: Study) -> Iterator[str]:
    city = study.city
    yield (
        f"Functional zones were identified with urbanzones {version('urbanzones')} (method {study.method}, "
        f"seed {study.seed}) from {len(city.pois):,} {'simulated ' * city.simulated}points of interest "
        f"(POIs) in {study.categories.nunique():,} categories, in {city.crs.name}."
    )
    yield f"The study area was divided into {study.n_zones:,} zones."
    yield from study.zoning()[1]
    yield f"Zones with under {study.min_pois} POIs ({(~study.identified).sum():,}) were left unidentified."
    values = {name: getattr(study, name) for name in PARAMETERS}
    measured = "in a straight line" if city.roads is None else "along the roads"
    features = _FEATURES.get(study.method, f"Zones were described by {study.recipe.title}.")
    yield features.format(**values, measured=measured)
    yield f"K-means++ grouped the zones into clusters (K = {study.n_clusters})."
    yield _naming(study)
    origins = study.result["origin"]
    if edited := int(origins.isin(["cluster name", "correction"]).sum()):
        yield f"The user's cluster names and corrections set the function of {edited:,} zones."
    if evaluation := study.evaluation:
        value, low, high = evaluation.scores.overall.loc["kappa"]
        yield evaluation.description
        yield (
            f"Overall accuracy was {evaluation.scores.overall['value']['accuracy']:.2f} and Cohen's kappa "
            + (
                f"{value:.2f} (95% bootstrap interval {low:.2f} to {high:.2f})."
                if low <= high
                else "undefined."
            )
        )


def _naming(study: Study) -> str:
    if study.trained:
        classes = "balanced" if study.balanced else "unweighted"
        model = f"An RBF SVM with {classes} classes"
        if study.method == "auto":
            model = (
                "A Gaussian process on ground shares, surroundings, roads, topics and GloVe vectors "
                f"({study.network_distance:g} m, {study.dimensions} dimensions, x_max {study.x_max:g})"
            )
        return f"{model}, trained on {study.training_labels.count():,} labelled zones, classified the rest."
    prior = "a model-labelled prior from POI category to function"
    if study.zone_prediction is not None:
        return f"With no labels, each zone's function followed from {prior}."
    return f"Each zone took the name of its cluster, suggested from {prior} where it knew the categories."
