"""The data credit, the figures' footnotes, and the report's methods paragraph."""

from collections.abc import Iterator
from importlib.metadata import version
from itertools import compress

from urbanzones.analysis.credit import credit
from urbanzones.messages import Message, Text, counted, sentences
from urbanzones.methods import auto, road_glove, spatial_lda
from urbanzones.models.auto.ground.evidence import FITTED
from urbanzones.models.auto.learning.learner import LABELS_FOR_TREES
from urbanzones.schemes.scheme import SCHEMES
from urbanzones.settings import PARAMETERS
from urbanzones.study import Study
from urbanzones.views.values import value_name


def by_method(study: Study) -> Message:
    """The model behind the map, its clusters and its scores."""
    title, k = study.recipe.title, study.n_clusters
    return Message("Made with urbanzones: {name}, K = {k}, seed {seed}.", name=title, k=k, seed=study.seed)


def by_methods(study: Study) -> Message:
    """For a figure whose panels name their methods."""
    return Message("Made with urbanzones: K = {k}, seed {seed}.", k=study.n_clusters, seed=study.seed)


def by_topics(study: Study) -> Message:
    """The model behind `study.topics`."""
    own = study.recipe.topics not in (None, spatial_lda.topics)
    title = (study.recipe if own else spatial_lda.METHOD).title
    return Message(
        "Made with urbanzones: {name}, {n} topics, seed {seed}.",
        name=title,
        n=study.n_topics,
        seed=study.seed,
    )


def by_vectors(study: Study) -> Message:
    """The model behind `study.embedding`."""
    title = (study.recipe if study.recipe.vectors else road_glove.METHOD).title
    return Message("Made with urbanzones: {name}, seed {seed}.", name=title, seed=study.seed)


def by_change(study: Study) -> Message:
    """The two models behind a change of function."""
    return Message(
        "Made with urbanzones: earlier functions by {name}, changes found by {detector}, seed {seed}.",
        name=study.recipe.title,
        detector=auto.METHOD.title,
        seed=study.seed,
    )


def by_no_model(study: Study) -> Message:
    """For a figure that only shows an input."""
    return Message("Made with urbanzones.")


def footnote(study: Study, made: Message, *, scored: bool, mapped: bool) -> Message:
    """A figure's data credit and model. One that shows scores says how they were made, and a map its CRS."""
    scoring = study.evaluation.message if scored and study.evaluation else None
    crs = Message("Projection: {name}.", name=study.city.crs.name) if mapped else None
    return sentences([scoring, credit(study), made, crs])


def labelled_note(study: Study) -> Message | None:
    """For a map that shows labels and corrections, which a reader would take for the method's result."""
    count = int(study.mapped["origin"].isin(["label", "correction"]).sum())
    note = Message(
        "Zones that show their label or a correction, and not a prediction: {count:,}.", count=count
    )
    return note if count else None


def warnings_and_notes(study: Study) -> tuple[list[Text], list[Text]]:
    """The study's messages that need attention, and the routine ones."""
    urgent: list[Text] = [text for text in study.messages if getattr(text, "severity", "info") != "info"]
    return urgent, [text for text in study.messages if text not in urgent]


def methods_paragraph(study: Study) -> Message:
    """What was done and with which parameters, in sentences that a user can adapt for a paper or a plan."""
    parts = _data, _evidence, _features, _naming, _measures, _classes, _scores
    return sentences(sentence for part in parts for sentence in part(study))


def _data(study: Study) -> Iterator[Text]:
    yield Message(
        "Functional zones were identified with urbanzones {version} (method {method}, seed {seed}) from "
        "{pois:,} points of interest (POIs) in {categories:,} categories, in {crs}.",
        version=version("urbanzones"),
        method=study.recipe.title,
        seed=study.seed,
        pois=len(study.city.pois),
        categories=study.categories.nunique(),
        crs=study.city.crs.name,
    )
    if study.city.simulated:
        yield Message("The POIs were simulated.")
    yield Message("The study area was divided into {count:,} zones.", count=study.n_zones)
    yield from study.zoning()[1]
    few = (~study.identified).sum()
    if study.fewest_pois:
        yield counted(
            "Zones with no POI ({few:,}) were left unidentified.",
            "Zones with under {count} POIs ({few:,}) were left unidentified.",
            study.fewest_pois,
            few=few,
        )
    elif few:
        yield Message("Zones that no layer covers ({few:,}) were left unidentified.", few=few)


def _evidence(study: Study) -> Iterator[Message]:
    """How `auto` weighed the layers that this study has."""
    if study.method != "auto":
        return
    yield Message(
        "At sample points in each zone, the nearest POIs voted for functions through a model-labelled prior, "
        "each weighted by the ground that its category typically covers. The mix of POIs in the district "
        "and ground with no POI nearby were further evidence."
    )
    if study.prior_table is not None:
        yield Message("The user's own table was laid over that prior.")
    if study.city.roads is not None:
        yield Message("Where the POIs said little, the kinds of road nearby decided.")
    if study.building_layer is not None:
        yield Message(
            "The cover, number and depth of building footprints ({count:,}) counted where they were mapped.",
            count=len(study.building_layer),
        )
    if study.area_layer is not None:
        yield Message(
            "Areas of interest ({count:,}) gave their use to the ground that they cover.",
            count=len(study.area_layer),
        )
    outlines = auto.model(study, FITTED).use.evidence.outlines.rows
    if guessed := int(((outlines["origin"] != "drawn") & (outlines["weight"] > 0)).sum()):
        yield Message(
            "The outlines of large sites ({count:,}), such as campuses and hospitals, were estimated from "
            "the POIs' names and categories.",
            count=guessed,
        )
    if study.saved_model:
        yield Message("The model from {city} was applied.", city=study.saved_model.city)


def _features(study: Study) -> Iterator[Message]:
    method, used = study.method, {name: getattr(study, name) for name in PARAMETERS}
    if method in ("auto", "spatial-lda"):
        used["linkage"] = value_name("linkage", study.linkage)
        yield Message(
            "The POIs of each zone were grouped by agglomerative clustering ({linkage} linkage, distance "
            "threshold {distance_threshold:g} m), and each group was a document for LDA with {n_topics} "
            "topics, fitted by {iterations} sweeps of Gibbs sampling (spatial LDA; ISPRS Int. J. Geo-Inf. "
            "13(7):220).",
            **used,
        )
        if method == "spatial-lda":
            yield Message("Each zone was described by the mean of its groups' topic shares.")
    elif method == "distance-lda":
        yield Message(
            "Each zone was described by its shares of {n_topics} topics, from an LDA in which nearby POIs "
            "share topics (distance threshold {distance_threshold:g} m, {iterations} sweeps).",
            **used,
        )
    elif method == "lda":
        yield Message(
            "Each zone was one document for LDA with {n_topics} topics, and its topic shares described it.",
            **used,
        )
    elif method == "road-glove":
        yield Message(
            "Pairs of POIs within {network_distance:g} m {measured} were counted by category, and GloVe "
            "({dimensions} dimensions, x_max {x_max:g}) was fitted to the counts (ISPRS Int. J. Geo-Inf. "
            "11(10):498).",
            measured=Message("in a straight line")
            if study.city.roads is None
            else Message("along the roads"),
            **used,
        )
    elif method == "word2vec":
        yield Message(
            "Word2Vec ({dimensions} dimensions, window {window}) was fitted to each zone's shortest sequence "
            "of POIs.",
            **used,
        )
    elif method == "sequence-glove":
        yield Message(
            "GloVe ({dimensions} dimensions, x_max {x_max:g}) was fitted to the pairs within a window of "
            "{window} on each zone's shortest sequence of POIs.",
            **used,
        )
    elif method == "frequency-density":
        yield Message(
            "In each zone, a type of POI's frequency density was its count over its count in all zones, and "
            "its category ratio was its part of the sum of these densities."
        )
    elif method == "counts":
        yield Message("Each zone was described by the share of each category among its POIs.")
    else:
        yield Message("Zones were described by {method}.", method=study.recipe.title)
    if method in ("road-glove", "word2vec", "sequence-glove"):
        yield Message("Each zone was described by the mean of its POIs' category vectors.")


def _naming(study: Study) -> Iterator[Message]:
    if study.method == "auto":
        yield Message(
            "K-means++ grouped the zones into sub-types (K = {k}) by their function probabilities, their "
            "kinds of place and their topics.",
            k=study.n_clusters,
        )
    else:
        yield Message("K-means++ grouped the zones into clusters (K = {k}).", k=study.n_clusters)
    if study.trained and study.method == "auto":
        yield from _learning(study)
    elif study.trained:
        yield Message(
            "{model}, trained on {count:,} labelled zones, classified the rest.",
            model=_classifier(study),
            count=study.training_labels.count(),
        )
    elif study.method == "frequency-density" and study.zone_prediction is not None:
        yield Message(
            "A model-labelled table gave each POI category one class. Each zone took the class with the "
            "largest category ratio, and was mixed if no ratio reached {share:.0%}.",
            share=study.recipe.mixed if study.mixed is None else study.mixed,
        )
    elif study.zone_prediction is not None:
        yield Message("Each zone took its likeliest function, whatever its cluster.")
    else:
        yield Message(
            "Each zone took the name of its cluster, suggested from a model-labelled prior from POI category "
            "to function where it knew the categories."
        )
    if edited := study.mapped["origin"].isin(["cluster name", "correction"]).sum():
        yield counted(
            "The user's cluster names and corrections set the function of {count} zone.",
            "The user's cluster names and corrections set the function of {count:,} zones.",
            edited,
        )


def _learning(study: Study) -> Iterator[Message]:
    count = study.training_labels.count()
    yield Message(
        "A Gaussian-process classifier learned a correction to these probabilities from the labelled zones "
        "({count:,}). Its features were the evidence above, the distances to each kind of POI, the zones' "
        "form and neighbours, their topics, and GloVe vectors of the categories ({network_distance:g} m, "
        "{dimensions} dimensions, x_max {x_max:g}).",
        count=count,
        **{name: getattr(study, name) for name in road_glove.METHOD.parameters},
    )
    if count > LABELS_FOR_TREES:
        yield Message("Extremely randomised trees were blended with it, with a weight of at most one half.")


def _measures(study: Study) -> Iterator[Message]:
    """Which covariates, and under `auto` which ratios of the activity, passed their test."""
    measures = auto.all_measures(study) if study.method == "auto" else study.covariate_measures
    if study.trained:
        measures = measures.tested_on_labels(study.training_labels)
    passed = measures.weights > 0
    if used := tuple(compress(measures.names, passed)):
        yield Message(
            "These measures agreed with the POIs or the labels, and were used: {names}.", names=used
        )
    if unused := tuple(compress(measures.names, ~passed)):
        yield Message(
            "These measures did not agree with the POIs or the labels, and changed no function: {names}.",
            names=unused,
        )


def _classes(study: Study) -> Iterator[Message]:
    if not isinstance(study.scheme, str):
        yield Message("The result was divided into the classes of the user's own scheme.")
    elif study.scheme in SCHEMES:
        yield Message("The scheme of classes was {name}.", name=SCHEMES[study.scheme])
    if study.mixed and (study.trained or study.method != "frequency-density"):
        yield Message(
            "Zones in which no class reached a share of {share:.0%} ({count:,}) were named for their two "
            "largest classes.",
            share=study.mixed,
            count=len(study.mixtures),
        )


def _classifier(study: Study) -> Message:
    if study.balanced:
        return Message("An RBF SVM with balanced classes")
    return Message("An RBF SVM with unweighted classes")


def _scores(study: Study) -> Iterator[Message]:
    if (check := study.checked) and check.estimates:
        yield Message(
            "At random points, the overall accuracy was {value:.2f} (95% interval {low:.2f} to {high:.2f}).",
            **check.estimates.overall.loc["accuracy"],
        )
        yield check.message
    if evaluation := study.evaluation:
        overall = evaluation.scores.overall
        kappa = Message("undefined")
        if overall["low"]["kappa"] <= overall["high"]["kappa"]:
            kappa = Message(
                "{value:.2f} (95% bootstrap interval {low:.2f} to {high:.2f})", **overall.loc["kappa"]
            )
        yield evaluation.message
        values = {"accuracy": overall["value"]["accuracy"], "kappa": kappa}
        yield Message("Overall accuracy was {accuracy:.2f} and Cohen's kappa {kappa}.", **values)
