"""Results that need an optional input. Without it, they raise an error that says what to add."""

import numpy as np

from urbanzones.errors import MissingInputError
from urbanzones.messages import Message, Setting
from urbanzones.study import Study
from urbanzones.study.scoring import Evaluation

NO_REFERENCE = Message(
    "There is nothing to score against. Add land-use polygons, or a table zone_id,label.",
    about=Setting("reference"),
)


def need_evaluation(study: Study) -> Evaluation:
    if (evaluation := study.evaluation) is None:
        raise MissingInputError(NO_REFERENCE)
    return evaluation


def need_activity(study: Study) -> dict[str, np.ndarray]:
    if not study.zone_activity:
        raise MissingInputError(
            "There is no activity data. Add a grid with 24 hourly columns, rows of place, hour and value, "
            "or timestamped points.",
            about=Setting("activity"),
        )
    return study.zone_activity
