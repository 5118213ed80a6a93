"""The tables behind comparisons of methods, and behind sweeps."""

import numpy as np
import pandas as pd

from urbanzones.messages import Message
from urbanzones.settings import Parameters
from urbanzones.study import Study
from urbanzones.views.colours import numbered

TASK_TITLES = {
    "classify": Message("Classifying, trained on labels"),
    "name zones": Message("Naming each zone, with no labels"),
    "cluster": Message("Clustering, with no labels"),
}


def differing_zones(first: Study, second: Study) -> np.ndarray:
    """The rows to which two variants of a study give different functions."""
    return np.flatnonzero(first.result["function"] != second.result["function"])


def tasks(table: pd.DataFrame) -> dict[Message, list[dict]]:
    """A `Comparison`'s rows under the title of their task, the best first."""
    ranked = table.sort_values(["kappa", "silhouette"], ascending=False)
    rows = {title: ranked[ranked["task"] == task].to_dict("records") for task, title in TASK_TITLES.items()}
    return {title: records for title, records in rows.items() if records}


def comparison_scores(table: pd.DataFrame) -> pd.DataFrame:
    """A `Comparison`'s table with the `score` to plot: kappa, or the silhouette where nothing was scored."""
    metric = "kappa" if table["kappa"].notna().any() else "silhouette"
    table = table.assign(metric=metric, score=table[metric]).dropna(subset="score")
    return table.assign(
        low=table["kappa_low"].fillna(table["score"]), high=table["kappa_high"].fillna(table["score"])
    )


def sweep_curves(table: pd.DataFrame) -> pd.DataFrame:
    """For each `parameter` and `value`, the mean `score` over seeds and its range, a line for each `name`.

    A parameter's `metric` is kappa where it could be scored, and the silhouette otherwise.
    """
    scored = table["kappa"].notna().groupby(table["parameter"]).transform("any")
    rows = table.assign(
        metric=np.where(scored, "kappa", "silhouette"),
        score=table["kappa"].where(scored, table["silhouette"]),
    ).dropna(subset="score")
    varying = [part for part in ("city", "method", "task") if part == "method" or rows[part].nunique() > 1]
    rows["name"] = [", ".join(parts) for parts in rows[varying].astype(str).itertuples(index=False)]
    lines = rows.groupby(["parameter", "metric", "name", "value"], as_index=False)["score"]
    lines = lines.agg(score="mean", low="min", high="max")
    return lines.assign(colour=[numbered(line) for line in pd.factorize(lines["name"])[0]])


def parameter_label(name: str) -> str:
    return str(Parameters.param[name].label)
