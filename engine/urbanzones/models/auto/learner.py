"""Learning from labels as a correction to the prior, so that even a few labels do no harm.

    log P(class | zone) = prior_weight · log prior(class | zone) + g_class(zone) + constant

Each g is a Gaussian process at its posterior mode. Its kernel adds a constant, a linear and a radial term in
the zones' features, and a term that falls with the distance between them. With no labels g is zero, and a
label changes only the zones that are similar to its own or near it.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax

from urbanzones.functions import FUNCTIONS, UNIDENTIFIED, ordered
from urbanzones.models.auto.prior import shares_from_name
from urbanzones.models.blocks import spatial_blocks
from urbanzones.models.thread_limits import single_threaded
from urbanzones.parallel import thread_map
from urbanzones.progress import checkpoint
from urbanzones.space.ordering import west_to_east

# The model's settings were chosen by trial, on the mean kappa of the five cities in `benchmarks.accuracy`.
CONSTANT, LINEAR, RADIAL, SPATIAL = 1.0, 5.0, 5.0, 1.5  # the variances of the kernel's terms
RADIAL_WIDTH = 0.6  # the squared distance between features at which the radial term has fallen by e
PRIOR_WEIGHT_SD = 0.15  # how far the labels may move the prior's weight from one
BALANCE = 0.5  # a label's weight is its class's size to the power of minus this
AMPLITUDES = (1.0, 4.0, 16.0)  # the factors on the kernel that cross-validation tries
FEWEST_TO_TUNE = 50  # the labels that this cross-validation needs
FEWEST_FOR_SCHEME = 10  # the labels from which the user's own classes replace the built-in functions
UNLABELLED_CORRECTION = 2.0  # see `_selection_bias`
NAME_WEIGHT = 3.0  # a class's name counts as this many labels in linking the class to a function
MOST_LANDMARKS = 800  # above this many labels, the kernel is approximated from a sample (Nyström)
_BATCH = 1000


@dataclass(frozen=True, eq=False)
class Learner:
    """A Gaussian-process classifier on zones × `features`, with the zones' `centres` in metres."""

    features: np.ndarray
    centres: np.ndarray
    spacing: float
    """The distance over which a label's influence on its neighbours falls by a factor of e."""
    prior: np.ndarray | None
    """Zones × functions: the probabilities with no labels. None for an unknown vocabulary."""
    whole_scheme: bool = False
    """Whether the labels come as a finished set, and not one by one."""
    seed: int = 0

    def kernel(self, columns: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The prior covariance of g between two sets of zones."""
        left, right = self.features[rows], self.features[columns]
        dots = left @ right.T
        squared_distances = (
            np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right) - 2 * dots
        )
        near = np.exp(cdist(self.centres[rows], self.centres[columns]) / -self.spacing)
        return CONSTANT + LINEAR * dots + RADIAL * np.exp(squared_distances / -RADIAL_WIDTH) + SPATIAL * near

    @single_threaded()
    def probabilities(self, labels: pd.Series) -> pd.DataFrame:
        """Zones × classes, from one label per zone, missing where there is none."""
        order = west_to_east(self.centres)  # Samples and rounding then do not depend on the zones' rows.
        prior = None if self.prior is None else self.prior[order]
        in_order = replace(self, features=self.features[order], centres=self.centres[order], prior=prior)
        return in_order._probabilities(labels.iloc[order]).set_axis(order).sort_index().reset_index(drop=True)

    def _probabilities(self, labels: pd.Series) -> pd.DataFrame:
        labelled = np.flatnonzero(labels.notna())
        classes = self._classes(labels.dropna())
        truth = pd.Index(classes).get_indexer(labels.dropna())
        offsets = self._offsets(classes, labelled, truth)
        if len(labelled):
            basis = self._basis(self._landmarks(labelled))
            sampled = offsets[labelled] - _selection_bias(offsets, truth)
            amplitude, sharpness = self._tune(basis[labelled], sampled, truth, labelled)
            prior_weight, weights = _fit(basis[labelled], sampled, truth, amplitude)
            offsets = sharpness * (prior_weight * offsets + basis @ weights)
        return pd.DataFrame(softmax(offsets, axis=1), columns=classes)

    @single_threaded()
    def most_telling(
        self, probabilities: np.ndarray, labelled: np.ndarray, offered: np.ndarray, n: int
    ) -> np.ndarray:
        """Choose up to `n` of the `offered` zones to label, by class uncertainty times the variance of g.

        A label is treated as a noisy observation of g (Laplace's approximation), so the variance that remains
        does not depend on the label's value. `explained` grows like a Cholesky factor.
        """
        uncertainty = (1 - np.square(probabilities).sum(axis=1)) / 2 + 0.01
        seen = self._landmarks(np.flatnonzero(labelled))
        covariance = self.kernel(seen)
        factor = np.linalg.cholesky(covariance[seen] + np.diag(1 / uncertainty[seen]))
        explained = np.linalg.solve(factor, covariance.T)
        variance = CONSTANT + LINEAR * np.square(self.features).sum(axis=1) + RADIAL + SPATIAL
        variance = variance - np.square(explained).sum(axis=0)
        offered, chosen = offered.copy(), []
        for _ in range(min(n, offered.sum())):
            checkpoint()
            zone = np.where(offered, uncertainty * variance, -np.inf).argmax()
            shared = self.kernel(np.array([zone]))[:, 0] - explained[:, zone] @ explained
            shared /= np.sqrt(variance[zone] + 1 / uncertainty[zone])
            explained, variance = np.vstack([explained, shared]), variance - shared**2
            offered[zone] = False
            chosen.append(zone)
        return np.array(chosen, int)

    def _landmarks(self, labelled: np.ndarray) -> np.ndarray:
        return np.sort(np.random.default_rng(self.seed).permutation(labelled)[:MOST_LANDMARKS])

    def _classes(self, labels: pd.Series) -> list[str]:
        """List the user's classes, and the built-in functions too unless the user has a whole scheme."""
        used = set(labels)
        if self.prior is None:
            return ordered(used if len(used) > 1 else {*used, UNIDENTIFIED})
        own_scheme = len(used) > 1 and used.isdisjoint(FUNCTIONS)
        if own_scheme and (self.whole_scheme or len(labels) >= FEWEST_FOR_SCHEME):
            return ordered(used)
        return ordered({*used, *FUNCTIONS})

    def _offsets(self, classes: list[str], labelled: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Return the log prior. A user's class takes it from the functions of its zones and of its name."""
        if self.prior is None:
            return np.tile(np.equal(classes, UNIDENTIFIED).astype(float), (len(self.features), 1))
        matches = np.square(self.prior[labelled]).T @ np.eye(len(classes))[truth]
        same, own = np.equal.outer(FUNCTIONS, classes), ~np.isin(classes, FUNCTIONS)
        if own.all():
            matches += NAME_WEIGHT * np.column_stack([shares_from_name(name) ** 2 for name in classes])
        transfer = (matches + 0.05) * own + same * (matches[:, ~own].sum(axis=1, keepdims=True) + NAME_WEIGHT)
        return np.log(self.prior @ (transfer / transfer.sum(axis=1, keepdims=True)))

    def _basis(self, landmarks: np.ndarray) -> np.ndarray:
        """Zones × components whose dot products are the kernel, exactly so between a zone and a landmark."""
        values, vectors = np.linalg.eigh(self.kernel(landmarks, landmarks))
        whiten = (vectors[:, values > 0.02] / np.sqrt(values[values > 0.02])).astype(np.float32)

        def batch(start: int) -> np.ndarray:
            checkpoint()
            return self.kernel(landmarks, slice(start, start + _BATCH)).astype(np.float32) @ whiten

        return np.vstack(thread_map(batch, range(0, len(self.features), _BATCH)))

    def _tune(
        self, basis: np.ndarray, offsets: np.ndarray, truth: np.ndarray, labelled: np.ndarray
    ) -> tuple[float, float]:
        """Choose the kernel's amplitude and the calibration factor, by spatial folds of the labels."""
        if len(truth) < FEWEST_TO_TUNE:
            return AMPLITUDES[self.prior is None], 1.0
        folds = spatial_blocks(self.centres[labelled], 16, seed=self.seed) % 4
        best = (np.inf, 1.0, 1.0)
        for amplitude in AMPLITUDES:
            logits = np.empty_like(offsets)
            for tested in folds == np.arange(4)[:, None]:
                prior_weight, weights = _fit(basis[~tested], offsets[~tested], truth[~tested], amplitude)
                logits[tested] = prior_weight * offsets[tested] + basis[tested] @ weights
            loss, sharpness = _calibrate(logits, truth)
            if loss > best[0] - 2:  # A larger amplitude must lower the loss clearly.
                break
            best = loss, amplitude, sharpness
        return best[1:]


def _selection_bias(offsets: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Estimate how strongly the user avoided each class that has no label, in log odds.

    Forty labels that are all residential say more about the user's choice than about the city. The correction
    grows with the number of labels that a random sample would have given the class.
    """
    expected = len(truth) * softmax(offsets, axis=1).mean(axis=0)
    return UNLABELLED_CORRECTION * np.log1p(expected) * (np.bincount(truth, minlength=len(expected)) == 0)


def _fit(
    basis: np.ndarray, offsets: np.ndarray, truth: np.ndarray, amplitude: float
) -> tuple[float, np.ndarray]:
    """Find the prior's weight and the components × classes weights of greatest posterior density.

    Each weight is scaled by its expected curvature, so that L-BFGS needs far fewer steps.
    """
    targets = np.eye(offsets.shape[1])[truth]
    balance = (targets.sum(axis=0)[truth, None] + 3) ** -BALANCE
    balance /= balance.mean()
    units = 1 / np.sqrt(1 / amplitude + 0.1 * np.square(basis).sum(axis=0, dtype=float))[:, None]

    def unpack(point: np.ndarray) -> tuple[float, np.ndarray]:
        return 1 + PRIOR_WEIGHT_SD * point[0], point[1:].reshape(len(units), -1) * units

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        prior_weight, weights = unpack(point)
        logs = log_softmax(prior_weight * offsets + basis @ weights.astype(basis.dtype), axis=1)
        errors = (np.exp(logs) - targets) * balance
        value = (np.square(weights).sum() / amplitude + point[0] ** 2) / 2 - (balance * targets * logs).sum()
        gradient = (basis.T @ errors.astype(basis.dtype) + weights / amplitude) * units
        return value, np.append(PRIOR_WEIGHT_SD * (errors * offsets).sum() + point[0], gradient)

    start = np.zeros(1 + len(units) * offsets.shape[1])
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80, "ftol": 1e-6}).x)


def _calibrate(logits: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Return the least log loss of held-out logits, and the factor, penalised towards 1, that gives it."""

    def loss(log_factor: float) -> float:
        logs = log_softmax(np.exp(log_factor) * logits, axis=1)
        return 10 * log_factor**2 - logs[np.arange(len(truth)), truth].sum()

    found = minimize_scalar(loss, bounds=(-2, 2), method="bounded")
    return found.fun, float(np.exp(found.x))
