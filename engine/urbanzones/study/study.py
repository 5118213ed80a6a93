"""From a method's features to clusters, names, functions and scores."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanzones.cache import cached, recording
from urbanzones.errors import InputError
from urbanzones.evaluation.indicators import indicators
from urbanzones.functions import (
    FUNCTION_COLOURS,
    FUNCTIONS,
    PALETTE,
    UNIDENTIFIED,
    class_colours,
    free_tone,
    ordered,
)
from urbanzones.io.study_file import is_study_file, read_study
from urbanzones.messages import Text
from urbanzones.methods import get_method, road_glove, spatial_lda
from urbanzones.methods.base import Method
from urbanzones.methods.naming import suggested_names
from urbanzones.models.clustering import cluster, k_curves, membership
from urbanzones.models.embeddings.vectors import project
from urbanzones.models.prediction import Classifier, Prediction, mix_index
from urbanzones.models.topics.topics import Topics
from urbanzones.settings import PARAMETERS, PRESETS
from urbanzones.space.label_transfer import carry_names
from urbanzones.study import saving, scoring, summary
from urbanzones.study.labelling import Labelling


def _or_numbered(names: pd.Series) -> pd.Series:
    """Each cluster's name, or "cluster 3" where it has none."""
    return names.astype("str").fillna("cluster " + names.index.to_series().astype("str"))


class Study(Labelling):
    """A city, a method and its parameters. Results are computed when asked for, and only when stale.

    >>> study = Study(n_clusters=5)  # the simulated city
    >>> zones = study.result
    >>> study.n_clusters = 8  # only K-means and what follows it will run again

    `source` is an OpenStreetMap extract, a study file or a sample's name. `preset` sets a paper's published
    parameters. Keywords win over both.
    """

    given: frozenset[str] = frozenset()
    """The settings that were chosen when the study was made, as against defaults and stored ones."""

    def __init__(self, source: Any = None, *, preset: str | None = None, **values: Any) -> None:
        if preset is not None and preset not in PRESETS:
            raise InputError(f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}.")
        stored = {}
        if is_study_file(source):
            source = read_study(Path(source).expanduser())
            stored = source.parameters | {"edits": source.edits}
        chosen = PRESETS.get(preset or "", {}) | values
        super().__init__(**stored | chosen, source=source)
        self.given = frozenset(chosen)

    @property
    def recipe(self) -> Method:
        """The registry's entry for `method`."""
        return get_method(self.method)

    @property
    @cached
    def features(self) -> np.ndarray:
        """The method's row for each zone."""
        return np.asarray(self.recipe.features(self))

    @property
    def topics(self) -> Topics:
        """The method's topics, or else spatial LDA's, numbered like the last ones shown where they match."""
        return self._renumbered((self.recipe.topics or spatial_lda.topics)(self))

    @cached(keep=8)
    def _renumbered(self, topics: Topics) -> Topics:
        earlier = self.cache.latest.get("topics")
        self.cache.latest["topics"] = (
            topics.by_prevalence() if earlier is None else topics.matched_to(earlier)
        )
        return self.cache.latest["topics"]

    @property
    def embedding(self) -> pd.DataFrame:
        """A vector for each category: the method's own, or else road-network GloVe's."""
        return (self.recipe.vectors or road_glove.vectors)(self)

    @cached
    def category_map(self, dimensions: int = 2) -> pd.DataFrame:
        """The t-SNE of the category vectors, with columns x, y and z."""
        return self._projected(self.embedding, dimensions)

    @property
    @cached
    def zone_map(self) -> pd.DataFrame:
        """The t-SNE of the identified zones' features, by zone row."""
        return self._projected(pd.DataFrame(self.features)[self.identified], 2)

    def _projected(self, vectors: pd.DataFrame, dimensions: int) -> pd.DataFrame:
        points = project(vectors.to_numpy(), dimensions=dimensions, seed=self.seed)
        return pd.DataFrame(points, index=vectors.index, columns=list("xyz"[:dimensions]))

    @property
    @cached(keep=64)
    def clusters(self) -> np.ndarray:
        """Each zone's cluster, or -1 where it is unidentified."""
        numbers = np.full(self.n_zones, -1)
        numbers[self.identified] = cluster(self.features[self.identified], self.n_clusters, seed=self.seed)
        return numbers

    @property
    def cluster_of_poi(self) -> np.ndarray:
        return np.append(self.clusters, -1)[self.zone_of]

    @property
    @cached
    def k_curves(self) -> pd.DataFrame:
        """The sum of squared errors and the silhouette, by K."""
        return k_curves(self.features[self.identified], seed=self.seed)

    @property
    @cached
    def indicators(self) -> pd.DataFrame:
        """Frequency density, category ratio and enrichment factor, by cluster and coarse group."""
        return indicators(self.city.pois["group"], self.cluster_of_poi)

    @property
    @cached(keep=64)
    def cluster_table(self) -> pd.DataFrame:
        """A card per cluster: the `suggested` function and its `evidence`, the user's own `name` (to `review`
        where its carry from other clusters is uncertain), and the `label` that results from the two."""
        cards = suggested_names(self).join(carry_names(self.name_cover, self.clusters))
        if self.zone_prediction is not None:
            cards = summary.agreeing(cards, self.functions, self.clusters)
        cards["label"] = cards["name"].fillna(_or_numbered(cards["suggested"]))
        cards["zones"] = pd.Series(self.clusters).value_counts()
        cards["area_km2"] = pd.Series(self.areas / 1e6).groupby(self.clusters).sum()
        cards["colour"] = [PALETTE[number % len(PALETTE)] for number in cards.index]
        return cards.rename_axis("cluster")

    @property
    def _suggestions(self) -> pd.Series:
        return _or_numbered(suggested_names(self)["suggested"])

    def name_cluster(self, number: int, name: str) -> None:
        """Give a cluster a name of your own; "" goes back to the suggestion."""
        if not 0 <= number <= self.clusters.max():
            raise InputError(f"There is no cluster {number}. They run from 0 to {self.clusters.max()}.")
        colours, before = self.colours, self.cluster_table["label"][number]
        edits = self.edits.marked("name", name, self.zone_layer.geometry[self.clusters == number])
        label = edits.marks[-1].label
        if label and label not in colours and label not in dict(edits.colours):
            # "Parks" stays green: a new name takes a tone of the colour that its cluster had.
            hue = FUNCTION_COLOURS.get(self.cluster_table["suggested"][number], colours[before])
            if tone := free_tone(hue, colours.values()):
                edits = edits.coloured(label, tone)
        self.edits = edits

    @property
    @cached
    def training_labels(self) -> pd.Series:
        """The label that each zone trains with, or missing."""
        labels = self.reference_labels if self.train_on == "reference" else self.given_labels
        if self.train_on == "nothing":
            return labels.mask(labels.notna())
        if labels.notna().any() or self.recipe.untrained:
            labels = self.examples.fillna(labels)
        return labels.where(self.identified & (labels != UNIDENTIFIED))

    @property
    def trained(self) -> bool:
        return bool(self.training_labels.notna().any())

    @property
    @cached(keep=2)
    def classifier(self) -> Classifier:
        return self.recipe.classifier(self)

    @property
    def zone_prediction(self) -> Prediction | None:
        """The method's prediction for each zone by itself, or None where it only clusters."""
        if self.trained:
            return self._fit(scoring.label_key(self.training_labels))
        return self.recipe.untrained(self) if self.recipe.untrained else None

    @cached
    def _fit(self, labels: scoring.LabelKey) -> Prediction:
        """Keyed by the labels themselves, so that an edit which leaves them alone does not retrain."""
        return self.classifier(pd.Series(labels, dtype="str"))

    @property
    @cached(keep=64)
    def prediction(self) -> Prediction:
        """Probabilities and shares for each zone, before the user's edits. Unidentified rows mean nothing."""
        if (own := self.zone_prediction) is not None:
            return own
        near = membership(self.features[self.identified], self.clusters[self.identified])
        pooled = (
            pd.DataFrame(near, index=np.flatnonzero(self.identified)).T.groupby(self._suggestions).sum().T
        )
        pooled = pooled.reindex(range(self.n_zones), fill_value=1 / pooled.shape[1]).rename_axis(columns=None)
        return Prediction(pooled, pooled)

    @property
    @cached(keep=64)
    def functions(self) -> pd.Series:
        """Each zone's function by the method alone, before the user's edits."""
        own = self.zone_prediction
        named = pd.Series(self.clusters).map(self._suggestions) if own is None else own.classes
        return named.astype("str").where(self.identified, UNIDENTIFIED)

    @property
    def result(self) -> gpd.GeoDataFrame:
        """A row per zone: `zone_id`, `function`, `cluster`, `confidence`, `share_<function>`, `mix`,
        `pois`, the `origin` of its function, and its geometry."""
        return self._result().copy(deep=False)

    @cached(keep=64)
    def _result(self) -> gpd.GeoDataFrame:
        layers = {
            "cluster name": pd.Series(self.clusters).map(self.cluster_table["name"]),
            "label": self.training_labels,
            "correction": self.corrections,
        }
        function, origin = self.functions, pd.Series("model", index=self.functions.index)
        for name, labels in layers.items():
            function, origin = function.mask(labels.notna(), labels), origin.mask(labels.notna(), name)

        probabilities, shares = self.prediction.probabilities, self.prediction.shares
        confidence = probabilities.to_numpy()[
            probabilities.index, probabilities.columns.get_indexer(self.functions)
        ]
        confidence = np.where(origin.isin(["label", "correction"]), 1.0, confidence * self.identified)
        classes = FUNCTIONS if set(shares) <= set(FUNCTIONS) else ordered(shares)
        shares = shares.reindex(columns=classes, fill_value=0.0).where(pd.Series(self.identified), axis=0)
        columns = {
            "zone_id": self.zone_layer["zone_id"],
            "function": function,
            "cluster": self.clusters,
            "confidence": confidence,
            **{f"share_{name}": shares[name] for name in classes},
            "mix": mix_index(shares),
            "pois": self.poi_counts,
            "origin": origin,
        }
        return gpd.GeoDataFrame(columns, geometry=self.zone_layer.geometry)

    @property
    @cached(keep=64)
    def colours(self) -> dict[str, str]:
        """The colour of every class that a view may show, in legend order."""
        shown = (self.result["function"], self.prediction.shares, self.cluster_table["label"])
        known = (self.given_labels.dropna(), self.reference_labels.dropna(), FUNCTIONS, [UNIDENTIFIED])
        return class_colours((name for names in (*shown, *known) for name in names), dict(self.edits.colours))

    @property
    def evaluation(self) -> scoring.Evaluation | None:
        """Held-out scores, or None where there is nothing to score against."""
        return scoring.evaluate(self)

    def reason(self, zone: int) -> str:
        """Why the zone in this row of the result got its function, in plain words."""
        return summary.reason(self, zone)

    def explain(self, zone: int) -> Text:
        return summary.reason(self, zone)

    @property
    def messages(self) -> tuple[Text, ...]:
        return summary.notes(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was chosen, dropped or could not be placed on the way to the result."""
        return tuple(map(str, self.messages))

    @property
    def unused_parameters(self) -> set[str]:
        """The parameters that the map does not depend on at present."""
        with recording() as reads:
            self.result  # noqa: B018
        return set(PARAMETERS) - reads

    @property
    def metrics(self) -> dict[str, Any]:
        """The contents of metrics.json."""
        return summary.metrics(self)

    def save(self, path: str | Path) -> Path:
        """Write the validated inputs, zones, parameters and edits to one study file."""
        return saving.save(self, Path(path))

    def export(self, folder: str | Path, *, tables_only: bool = False, everything: bool = False) -> None:
        """Write what `urbanzones run` writes."""
        from urbanzones.export.bundle import write_results

        write_results(self, Path(folder), tables_only=tables_only, everything=everything)

    def _repr_html_(self) -> str:
        from urbanzones.export.report import summary_html

        return summary_html(self)

    def __repr__(self) -> str:
        return f"Study(method={self.method!r}, n_clusters={self.n_clusters}, seed={self.seed}, ...)"
