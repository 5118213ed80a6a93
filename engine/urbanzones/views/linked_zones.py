"""The zone rows behind a part of a chart, so that picking it can show them on the map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from urbanzones.analysis.change import change
from urbanzones.views.requirements import need_evaluation

if TYPE_CHECKING:
    from urbanzones.study import Study

Cells = dict[tuple[str, str], np.ndarray]


def _cells(rows: pd.Series, columns: pd.Series) -> Cells:
    return rows.groupby([rows, columns]).indices


def confusion_zones(study: Study) -> Cells:
    """The zones of each true and predicted class."""
    evaluation = need_evaluation(study)
    return _cells(evaluation.truth, evaluation.predicted)


def transition_zones(study: Study) -> Cells:
    """The zones of each earlier and later function."""
    zones = change(study).zones
    return _cells(zones["before"], zones["after"])


def zones_rich_in(study: Study, categories: Sequence[str]) -> np.ndarray:
    """The identified zones where the odds that a POI is of these categories are twice the city's or more."""
    names = study.categories.cat.categories.astype(str)
    wanted = names.isin(categories)[study.categories.cat.codes] & (study.zone_of >= 0)
    inside = np.bincount(study.zone_of[wanted], minlength=study.n_zones)
    others = study.poi_counts - inside
    return np.flatnonzero(
        study.identified & (inside > 0) & (inside * others.sum() >= 2 * others * inside.sum())
    )
