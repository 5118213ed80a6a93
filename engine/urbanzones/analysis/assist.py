"""Assisted labelling: the zones whose labels would teach the most."""

import numpy as np

from urbanzones.methods import auto
from urbanzones.models.auto.evidence import FITTED
from urbanzones.study import Study


def next_to_label(study: Study, n: int = 10, *, among: np.ndarray | None = None) -> np.ndarray:
    """The rows of up to `n` unlabelled zones, best first. `among` is a mask of the zones that may be offered.

    A zone is worth labelling when its class is in doubt and no labelled zone is like it. Each offer counts as
    a label for the next, so the list does not ask the same question twice.
    """
    labelled = study.training_labels.notna().to_numpy()
    offered = study.identified & ~labelled & study.corrections.isna().to_numpy()
    if among is not None:
        offered &= among
    probabilities = study.prediction.probabilities.to_numpy()
    return auto.learner(study, FITTED).most_telling(probabilities, labelled, offered, n)
