"""Results that rest on an optional input, or else a refusal that says what to add."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from urbanzones.errors import MissingInputError

if TYPE_CHECKING:
    from urbanzones.study import Study
    from urbanzones.study.scoring import Evaluation

NO_REFERENCE = "There is nothing to score against. Add land-use polygons, or a table zone_id,label."


def need_evaluation(study: Study) -> Evaluation:
    if (evaluation := study.evaluation) is None:
        raise MissingInputError(NO_REFERENCE, "reference")
    return evaluation


def need_activity(study: Study) -> dict[str, np.ndarray]:
    if not study.zone_activity:
        raise MissingInputError(
            "There is no activity data. Add a grid with 24 hourly columns, rows of place, hour and value, "
            "or timestamped points.",
            "activity",
        )
    return study.zone_activity
