"""The zone rows behind a part of a chart, so that picking it can show them on the map."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from urbanzones.analysis.change import change
from urbanzones.study import Study
from urbanzones.views.requirements import need_evaluation

Cells = dict[tuple[str, str], np.ndarray]


def zones_by_pair(first: pd.Series | np.ndarray, second: pd.Series | np.ndarray) -> dict[tuple, np.ndarray]:
    """The zone rows of each pair of values. A pair with a missing value is left out."""
    pairs = pd.DataFrame({"first": first, "second": second}).groupby(["first", "second"]).indices
    return {pair: rows for pair, rows in pairs.items() if not any(map(pd.isna, pair))}


def confusion_zones(study: Study) -> Cells:
    """The zones of each true and predicted class."""
    evaluation = need_evaluation(study)
    return zones_by_pair(evaluation.truth, evaluation.predicted)


def transition_zones(study: Study) -> Cells:
    """The zones of each earlier and later function."""
    zones = change(study).zones
    return zones_by_pair(zones["before"], zones["after"])


def zones_rich_in(study: Study, categories: Sequence[str]) -> np.ndarray:
    """The identified zones where the odds that a POI is of these categories are twice the city's or more."""
    names = study.categories.cat.categories.astype(str)
    wanted = names.isin(categories)[study.categories.cat.codes] & (study.zone_of >= 0)
    inside = np.bincount(study.zone_of[wanted], minlength=study.n_zones)
    others = study.poi_counts - inside
    return np.flatnonzero(
        study.identified & (inside > 0) & (inside * others.sum() >= 2 * others * inside.sum())
    )
