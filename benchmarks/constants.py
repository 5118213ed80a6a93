"""Fit the constants of the ground model: `python -m benchmarks.constants` prints them for evidence.py."""

from collections.abc import Iterable
from dataclasses import astuple, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import softmax

from benchmarks.harness import SCORED
from benchmarks.scored import scored_city
from urbanzones.methods import auto
from urbanzones.models.auto.evidence import FITTED, Constants, Survey, ground_use
from urbanzones.models.auto.prior import SHARES
from urbanzones.models.auto.sample_points import Ground

START = Constants(np.log(30), 0, 0.5, 0.5, -1, 2, 1.5, (-2,) * 5, (0,) * 5, (1,) * 5)
"""Round guesses. Every fit starts from them and is held gently to them, so none remembers a city left out."""
HOLD = 0.08
WITHOUT_BUILDINGS = 0.4
"""The weight of each city's second appearance, without its `building` POIs."""


def fit(cities: Iterable[str]) -> Constants:
    """The constants of least squared error in the zones' probabilities and shares."""
    examples = [_example(name, buildings) for name in cities for buildings in (True, False)]
    start = np.hstack(astuple(START))

    def errors(values: np.ndarray) -> np.ndarray:
        parts = [HOLD * (values - start)]
        for survey, labels, shares, weights in examples:
            use = ground_use(survey, _constants(values))
            missed = np.hstack([softmax(use.logits, axis=1) - labels, use.shares - shares])
            parts.append((missed * np.sqrt(weights)[:, None]).ravel())
        return np.concatenate(parts)

    def slopes(values: np.ndarray) -> np.ndarray:
        here = errors(values)
        return np.column_stack([errors(values + nudge) - here for nudge in np.eye(len(values)) / 200]) * 200

    return _constants(least_squares(errors, start, slopes, ftol=1e-3).x.round(2))


def _constants(values: np.ndarray) -> Constants:
    return Constants(*values[:-15].tolist(), *map(tuple, values[-15:].reshape(3, 5).tolist()))


@cache
def _example(name: str, buildings: bool) -> tuple[Survey, np.ndarray, np.ndarray, np.ndarray]:
    """Every third point of the scored zones, and each zone's label, shares and weight."""
    city = scored_city(name, buildings=buildings)
    truth = city.truth[city.study.identified[city.truth.index]]
    survey = auto.model(city.study, FITTED).survey
    zone = truth.index.get_indexer(survey.ground.zone)
    points = np.flatnonzero(zone >= 0)[::3]
    arrays = {
        key: getattr(survey, key)[points] for key in ("category", "metres", "clearance", "across", "roads")
    }
    ground = Ground(survey.ground.xy[points], zone[points], survey.ground.areas[truth.index])
    labels = pd.get_dummies(truth["label"], dtype=float).reindex(columns=SHARES, fill_value=0.0).to_numpy()
    weights = labels @ (labels.mean(axis=0) + 0.03) ** -0.5  # Rare functions count for more, as in kappa.
    weights *= (1 if buildings else WITHOUT_BUILDINGS) / weights.sum()
    return (
        replace(survey, ground=ground, mix=survey.mix[truth.index], **arrays),
        labels,
        truth[SHARES].to_numpy(),
        weights,
    )


if __name__ == "__main__":
    print(fit(SCORED))
