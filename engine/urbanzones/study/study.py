"""`Study`: from a city's layers to features, clusters, functions and scores."""

from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from urbanzones.cache import cached
from urbanzones.city import shown_name
from urbanzones.edits import Decision
from urbanzones.errors import InputError
from urbanzones.evaluation.indicators import indicators
from urbanzones.functions import UNIDENTIFIED, free_tone
from urbanzones.messages import Text
from urbanzones.methods import auto, get_method, road_glove, spatial_lda
from urbanzones.methods.base import Method
from urbanzones.methods.naming import chances, suggested_names
from urbanzones.models.clustering import (
    SEED_POWER,
    SHARE_POWER,
    by_size,
    cluster,
    k_curves,
    membership,
    suggest_k,
)
from urbanzones.models.embeddings.vectors import project
from urbanzones.models.prediction import Classifier, Prediction
from urbanzones.models.topics.topics import Topics
from urbanzones.schemes.files import AUTOMATIC
from urbanzones.settings import METHOD_PARAMETERS, PARAMETERS, PRESETS
from urbanzones.space.label_transfer import carry_names
from urbanzones.study import (
    checking,
    classes,
    covariates,
    ids,
    inputs,
    marks,
    overlays,
    proximity,
    results,
    saved_models,
    saving,
    scoring,
    truth,
    zones,
)
from urbanzones.study.cards import card_notes, make_cards, or_numbered
from urbanzones.study.planning import districts, plan
from urbanzones.study.tracking import Settings

T = TypeVar("T")
_NOTED = (inputs, overlays, covariates, zones, proximity, auto, truth, classes, marks, saved_models)
"""The parts that have `notes`."""


def _part(function: Callable[[Any], T]) -> T:
    """`property`, typed as the value that it gives."""
    return cast(T, property(function))


class Study(Settings):
    """A city, a method and its parameters. Results are computed when asked for, and only when stale.

    Arrays and Series by zone follow the rows of `zone_layer`, and those by POI follow `city.pois`.

    Parameters
    ----------
    source : path, str or City, optional
        An OpenStreetMap extract, a study file or a sample's name. With no source and no POIs, the study is
        of the simulated city.
    preset : {"spatial-lda-paper", "road-glove-paper"}, optional
        A paper's published parameters.
    **values
        Any input or parameter of `urbanzones.settings`. They win over the source's and the preset's.

    Examples
    --------
    >>> study = Study(n_clusters=5)
    >>> zones = study.result
    >>> study.n_clusters = 8  # Only K-means and what follows it will run again.
    """

    def __init__(self, source: Any = None, *, preset: str | None = None, **values: Any) -> None:
        if preset is not None and preset not in PRESETS:
            raise InputError(
                "There is no preset '{name}'. Choose {known: or }.", name=preset, known=[*PRESETS]
            )
        chosen = PRESETS.get(preset or "", {}) | values
        super().__init__(**chosen, source=source)
        self.given = frozenset(chosen)

    # What no method decides. Each part is a module of functions of the settings, and is documented there.

    city = _part(inputs.city)
    read_layer = inputs.read_layer
    layer_names = _part(inputs.layer_names)
    input_files = _part(inputs.files)
    later_layer = _part(inputs.later_pois)
    prior_table = _part(inputs.prior)
    building_layer = _part(overlays.buildings)
    area_layer = _part(overlays.areas)
    district_layer = _part(overlays.districts)
    plan_layer = _part(overlays.plan)
    zone_covariates = _part(covariates.by_zone)
    saved_model = _part(saved_models.saved_model)
    save_model = saved_models.save_model
    whole_city = _part(saving.whole_city)

    zoning = zones.zoning
    zone_layer = _part(zones.layer)
    own_columns = _part(zones.own_columns)
    n_zones = _part(zones.count)
    centres = _part(zones.centres)
    zone_areas = _part(zones.areas)
    zone_of = _part(zones.zone_of)
    poi_counts = _part(zones.poi_counts)
    fewest_pois = _part(zones.fewest_pois)
    identified = _part(zones.identified)

    matched_ids = ids.matched_ids
    activity_layer = _part(ids.activity_layer)
    zone_activity = _part(ids.activity)

    categories = _part(proximity.categories)
    xy = _part(proximity.xy)
    network = _part(proximity.network)
    snapped = _part(proximity.snapped)
    suggested_distance = _part(proximity.suggested_distance)
    cooccurrence = _part(proximity.cooccurrence)
    groups = _part(proximity.groups)

    corrections = _part(marks.corrections)
    examples = _part(marks.examples)
    decisions = _part(marks.decisions)

    label_layer = _part(truth.label_layer)
    reference_layer = _part(truth.reference_layer)
    given_labels = _part(truth.given_labels)
    reference_labels = _part(truth.reference_labels)
    reference_is_given = _part(truth.reference_is_given)
    offered_labels = _part(truth.offered_labels)
    training_labels = _part(truth.training_labels)
    shown_labels = _part(truth.shown_labels)
    labels_are_a_set = _part(truth.labels_are_a_set)
    trained = _part(truth.trained)
    label_units = _part(truth.label_units)
    can_hold_out = truth.can_hold_out

    class_scheme = _part(classes.scheme)
    class_name = classes.class_name
    class_title = classes.class_title
    class_code = classes.class_code
    label_uses = _part(classes.label_uses)
    matches = classes.matches
    match_table = _part(classes.match_table)
    uses_of = classes.uses_of
    in_scheme = classes.in_scheme
    layer_in_scheme = classes.layer_in_scheme
    prediction_in_scheme = classes.prediction_in_scheme
    scoring_labels = _part(classes.scoring_labels)
    coarsely_scored = _part(classes.coarsely_scored)

    # The method's features.

    @property
    def recipe(self) -> Method:
        """The registry's entry for `method`."""
        return get_method(self.method)

    @property
    def unused_parameters(self) -> set[str]:
        """The methods' parameters on which the present map does not depend."""
        used = {*self.recipe.parameters, *(self.recipe.classifier_parameters if self.trained else ())}
        return set(METHOD_PARAMETERS) - used - set(auto.prior_parameters(self))

    @property
    @cached
    def method_features(self) -> np.ndarray:
        """The method's own row for each zone."""
        return np.asarray(self.recipe.features(self))

    covariate_measures = _part(auto.covariates)

    @property
    @cached
    def features(self) -> np.ndarray:
        """The `method_features`, and the covariates that agree with the POIs. Clustering uses these."""
        return self.covariate_measures.beside(self.method_features)

    @property
    def topics(self) -> Topics:
        """The method's topics, or else spatial LDA's, numbered by their leading categories."""
        return self._numbered((self.recipe.topics or spatial_lda.topics)(self))

    @cached(keep=8)
    def _numbered(self, topics: Topics) -> Topics:
        return topics.by_category()

    @property
    def embedding(self) -> pd.DataFrame:
        """A vector for each category: the method's own, or else road-network GloVe's."""
        return (self.recipe.vectors or road_glove.vectors)(self)

    @cached
    def category_map(self, dimensions: int = 2) -> pd.DataFrame:
        """The t-SNE of the category vectors, with the columns x, y and perhaps z."""
        return self._projected(self.embedding, dimensions)

    @property
    @cached
    def zone_map(self) -> pd.DataFrame:
        """The t-SNE of the identified zones' features, by zone row."""
        return self._projected(pd.DataFrame(self.features)[self.identified], 2)

    def _projected(self, vectors: pd.DataFrame, dimensions: int) -> pd.DataFrame:
        points = project(vectors.to_numpy(), dimensions=dimensions, seed=self.seed)
        return pd.DataFrame(points, index=vectors.index, columns=list("xyz"[:dimensions]))

    # Clusters.

    @property
    @cached(keep=64)
    def clusters(self) -> np.ndarray:
        """Each zone's cluster, or -1 where it is unidentified."""
        numbers, kept = np.full(self.n_zones, -1), saving.named_clusters(self)[: self.n_clusters]
        for number, rows in enumerate(kept):
            numbers[rows] = number
        free, k = self.identified & (numbers < 0), max(self.n_clusters - len(kept), 1)
        numbers[free] = len(kept) + cluster(self.features[free], k, seed=self.seed, starts=self.recipe.starts)
        if kept:
            numbers[self.identified] = by_size(numbers[self.identified])
        return np.where(self.identified, numbers, -1)

    @property
    def cluster_of_poi(self) -> np.ndarray:
        """The cluster of each POI's zone, or -1."""
        return np.append(self.clusters, -1)[self.zone_of]

    @property
    @cached
    def k_curves(self) -> pd.DataFrame:
        """The sum of squared errors and the silhouette, by K."""
        return k_curves(self.features[self.identified], seed=self.seed, starts=self.recipe.starts)

    @property
    @cached
    def indicators(self) -> pd.DataFrame:
        """Frequency density, category ratio and enrichment factor, by cluster and coarse group."""
        return indicators(self.city.pois["group"], self.cluster_of_poi)

    @property
    @cached(keep=64)
    def given_names(self) -> pd.Series:
        """The user's name for each cluster, or missing. The map waits for these, and not for whole cards."""
        if (cover := marks.name_cover(self)).columns.empty:
            return pd.Series(index=range(self.clusters.max() + 1), dtype="str")
        return carry_names(cover, self.clusters)["name"]

    @property
    @cached(keep=64)
    def cluster_cards(self) -> pd.DataFrame:
        """A row per cluster: the `suggested` function, its `evidence` as a message, the user's own `name`,
        whether to `review` that name, and the `label` that results."""
        names = suggested_names(self).join(carry_names(marks.name_cover(self), self.clusters))
        by_zone = self.zone_prediction or (self.scheme != AUTOMATIC and names["suggested"].notna().all())
        functions = self.functions if by_zone else None
        return make_cards(names, self.clusters, self.zone_areas, functions, self.class_scheme)

    @property
    @cached(keep=64)
    def cluster_table(self) -> pd.DataFrame:
        """The `cluster_cards`, with the evidence in words."""
        return self.cluster_cards.astype({"evidence": "str"})

    # Each zone's function.

    @property
    @cached(keep=2)
    def classifier(self) -> Classifier:
        """The method's classifier, ready to be trained on any labels."""
        return self.recipe.classifier(self)

    @property
    def zone_prediction(self) -> Prediction | None:
        """The method's prediction for each zone by itself, or None where it only clusters."""
        if self.trained:
            return self._classified(scoring.label_key(self.training_labels))
        return self.recipe.untrained(self) if self.recipe.untrained else None

    @cached
    def _classified(self, labels: scoring.LabelKey) -> Prediction:
        return self.classifier(pd.Series(labels, dtype="str"))

    @property
    def _suggestions(self) -> pd.Series:
        return or_numbered(suggested_names(self)["suggested"])

    @property
    @cached(keep=64)
    def prediction(self) -> Prediction:
        """Probabilities and shares for each zone, in the model's own classes and before the user's edits.

        Ignore the unidentified rows.
        """
        if (own := self.zone_prediction) is not None:
            return own
        shares = self._nearness(pd.get_dummies(self._suggestions, dtype=float), SHARE_POWER)
        return Prediction(self._nearness(chances(self, self._suggestions), SEED_POWER), shares)

    def _nearness(self, names: pd.DataFrame, power: float) -> pd.DataFrame:
        """Zones × names: the rows of clusters × `names`, weighted by each zone's nearness to the clusters."""
        near = membership(self.features[self.identified], self.clusters[self.identified], power=power)
        by_name = pd.DataFrame(near, np.flatnonzero(self.identified)) @ names
        return by_name.reindex(range(self.n_zones), fill_value=1 / by_name.shape[1]).rename_axis(columns=None)

    @property
    @cached(keep=64)
    def functions(self) -> pd.Series:
        """Each zone's class in the scheme by the method alone, before the user's edits."""
        if (own := self.zone_prediction) is None:
            named = self.in_scheme(pd.Series(self.clusters).map(self._suggestions))
        else:
            named = self.prediction_in_scheme(own).classes
        return named.astype("str").where(self.identified, UNIDENTIFIED)

    @property
    def cluster_names(self) -> pd.Series:
        """The user's name for each zone's cluster, or missing."""
        return self.given_names.reindex(self.clusters).reset_index(drop=True)

    @property
    def named_functions(self) -> pd.Series:
        """The `functions`, where a method that only clusters takes the user's names for its clusters."""
        if self.zone_prediction:
            return self.functions
        return self.in_scheme(self.cluster_names).fillna(self.functions)

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each zone's `named_functions`, or 0 where it is unidentified.

        Where the method only clusters, it estimates how often other seeds give the zone that function.
        """
        if (own := self.zone_prediction) is None:
            steady = self._nearness(chances(self, self.given_names.fillna(self._suggestions)), SEED_POWER)
            own = Prediction(steady, steady)
        table = self.prediction_in_scheme(own).probabilities
        chosen = table.to_numpy()[table.index, table.columns.get_indexer(self.named_functions)]
        return chosen.clip(max=1) * self.identified

    shares = _part(results.shares)
    mapped = _part(results.mapped)
    mixtures = _part(results.mixtures)
    mixed_functions = _part(results.mixed_functions)
    result = _part(results.result)
    explain = results.explain

    @property
    @cached(keep=64)
    def colours(self) -> dict[str, str]:
        """The colour of every class that a view may show, in legend order."""
        return classes.colours(
            self, {*self.mapped["function"].unique(), *self.given_names.dropna(), *self.shares}
        )

    @property
    @cached
    def evaluation(self) -> scoring.Evaluation | None:
        """Held-out scores, or None where there is nothing to score against."""
        return scoring.evaluate(self, *self.scoring_labels)

    # The checked sample.

    sample = property(checking.sample)
    checked = property(checking.checked)
    draw_sample = checking.draw_sample
    answer_sample = checking.answer_sample
    discard_sample = checking.discard_sample

    # Edits.

    def name_cluster(self, number: int, name: str) -> None:
        """Give a cluster a name of your own.

        Where zones have functions of their own, the name is a sub-type in `cluster_name`. Where the method
        only clusters, it is also the zones' function.

        Parameters
        ----------
        number : int
            The cluster, as in `result`.
        name : str
            An empty name goes back to the suggestion.
        """
        card, colours = self._card(number), self.colours
        edits = classes.marked(self, "name", name, self.zone_layer.geometry[self.clusters == number])
        label = edits.marks[-1].label
        if label and label not in colours and label not in dict(edits.colours):
            # A new name takes a tone of the colour that its cluster had, so that "Parks" stays green.
            hue = self.class_scheme.colours.get(card["suggested"], colours[card["label"]])
            if tone := free_tone(hue, colours.values()):
                edits = edits.coloured(label, tone)
        self.edits = edits

    def relabel(self, zone_ids: Iterable[object], label: str, *, teach: bool = False) -> None:
        """Give zones a label of your own.

        Parameters
        ----------
        zone_ids : iterable
            Values of the `zone_id` column of `result`.
        label : str
            An empty label takes yours away.
        teach : bool
            Whether the model also learns from these zones.
        """
        if len(ground := marks.ground_of(self, zone_ids)):
            self.edits = classes.marked(self, "example" if teach else "correction", label, ground)

    def apply_name(self, number: int) -> None:
        """Make a cluster's name the function of all its zones, as a correction.

        Parameters
        ----------
        number : int
            The cluster, as in `result`.
        """
        self.relabel(self.zone_layer["zone_id"][self.clusters == number], self._card(number)["label"])

    def _card(self, number: int) -> pd.Series:
        if not 0 <= number <= (last := self.clusters.max()):
            raise InputError(
                "There is no cluster {number}. They run from 0 to {last}.", number=number, last=last
            )
        return self.cluster_cards.loc[number]

    def decide(self, zone_ids: Iterable[object], decision: Decision) -> None:
        """Accept or dismiss zones' departures from the plan.

        Parameters
        ----------
        zone_ids : iterable
            Values of the `zone_id` column of `result`.
        decision : {"accepted", "dismissed", "open"}
            "open" takes an earlier decision back.
        """
        if len(ground := marks.ground_of(self, zone_ids)):
            self.edits = self.edits.decided(decision, ground)

    def set_colour(self, label: str, colour: str) -> None:
        """Choose a class's colour for every map and figure.

        Parameters
        ----------
        label : str
            A function, a label or a cluster's name.
        colour : str
            In the form "#rrggbb".
        """
        self.edits = self.edits.coloured(label, colour)

    # The study in words and in files.

    @property
    def display_name(self) -> str:
        """The `title`, or else the city's name."""
        return self.title.strip() or self.city.name

    @property
    def shown_name(self) -> Text:
        """The `display_name` for readers: a name that urbanzones gave is translated."""
        return shown_name(self.display_name)

    def reason(self, zone: int) -> str:
        """Say why a zone got its function.

        Parameters
        ----------
        zone : int
            The zone's row in `result`.

        Returns
        -------
        str
            A few plain sentences. `explain` gives them as a message.
        """
        return str(self.explain(zone))

    @property
    @cached
    def messages(self) -> tuple[Text, ...]:
        """What was chosen, dropped or could not be placed on the way to the result."""
        return (
            *self.city.notes,
            *(note for part in _NOTED for note in part.notes(self)),
            *districts.notes(self),
            *plan.notes(self),
            *self.prediction.notes,
            *card_notes(self.cluster_cards, self.n_clusters, marks.name_cover(self)),
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """The `messages` in words."""
        return tuple(map(str, self.messages))

    @property
    @cached
    def metrics(self) -> dict[str, Any]:
        """The contents of metrics.json."""
        evaluation = self.evaluation
        scores = evaluation and {
            "description": evaluation.description,
            "split": self.split if self.trained else None,
            **evaluation.scores.to_dict(),
            **evaluation.agreement,
        }
        cards = self.cluster_table.reset_index()[["cluster", "label", "zones", "evidence"]]
        return {
            "urbanzones": version("urbanzones"),
            "city": self.display_name,
            "simulated": self.city.simulated,
            "method": self.method,
            "parameters": {name: getattr(self, name) for name in PARAMETERS},
            "pois": len(self.city.pois),
            "categories": self.categories.nunique(),
            "zones": self.n_zones,
            "functions": self.mixed_functions.value_counts().to_dict(),
            "clusters": cards.to_dict("records"),
            "suggested_k": suggest_k(self.k_curves),
            "scores": scores,
            "checked": self.checked and self.checked.to_dict(),
            "notes": list(self.notes),
        }

    def save(self, path: str | Path) -> Path:
        """Write the layers as they were read, the zones, the parameters and the edits to one study file.

        Parameters
        ----------
        path : str or Path
            The suffix `.uzs` is added where it is missing.

        Returns
        -------
        Path
            The file that was written.
        """
        return saving.save(self, Path(path))

    def export(self, folder: str | Path, *, tables_only: bool = False, everything: bool = False) -> None:
        """Write what `urbanzones run` writes.

        Parameters
        ----------
        folder : str or Path
            It is made if it does not exist.
        tables_only : bool
            Leave out the figures and the report.
        everything : bool
            Write every view in every format, and the study file.
        """
        from urbanzones.export.bundle import write_results

        write_results(self, Path(folder), tables_only=tables_only, everything=everything)

    def _repr_html_(self) -> str:
        from urbanzones.export.report import summary_html

        return summary_html(self)

    def __repr__(self) -> str:
        return f"Study(method={self.method!r}, n_clusters={self.n_clusters}, seed={self.seed}, ...)"
