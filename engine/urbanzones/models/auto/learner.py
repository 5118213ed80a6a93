"""Learning from labels as a correction to what the prior says, so that a few labels help and do not hurt.

    log P(class | zone) = stretch · log prior(class | zone) + g_class(zone) + constant

Each g is a Gaussian process at its posterior mode. Its kernel adds a constant, a linear and a radial term in
the zones' features, and a term that falls with the distance between them. With no labels g is zero, and a
label moves only the zones that are like its own or near it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax

from urbanzones.functions import FUNCTIONS, UNIDENTIFIED, ordered
from urbanzones.models.auto.prior import meaning
from urbanzones.models.blas import one_blas_thread
from urbanzones.models.blocks import spatial_blocks
from urbanzones.parallel import thread_map
from urbanzones.progress import checkpoint

CONSTANT, LINEAR, RADIAL, SPATIAL = 1.0, 5.0, 5.0, 1.5
"""The variances of the kernel's terms."""
RADIAL_WIDTH = 0.6
STRETCH_SPREAD = 0.15
"""How freely the labels may trust the prior more, or less."""
BALANCE = 0.5
"""A label weighs its class's size to this negative power."""
MOST_LANDMARKS = 800
"""Beyond this many labels, the kernel is approximated through a sample of them (Nyström)."""
FEWEST_TO_TUNE = 50
AMPLITUDES = (1.0, 4.0, 16.0)
FEWEST_FOR_SCHEME = 10
EXCUSE = 2.0
NAME_WORTH = 3.0
"""How many labels a class's name is worth in tying it to a function."""
_BAND = 1000


@dataclass(frozen=True, eq=False)
class Learner:
    features: np.ndarray
    centres: np.ndarray
    spacing: float
    """The distance over which a label's pull on its neighbours falls by e."""
    prior: np.ndarray | None
    """Zones × functions: the probabilities with no labels. None for an unknown vocabulary."""
    whole_scheme: bool = False
    """Whether the labels come as a finished set, and not one by one."""
    seed: int = 0

    def kernel(self, columns: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The prior covariance of g between two sets of zones."""
        left, right = self.features[rows], self.features[columns]
        dots = left @ right.T
        apart = np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right) - 2 * dots
        near = np.exp(cdist(self.centres[rows], self.centres[columns]) / -self.spacing)
        return CONSTANT + LINEAR * dots + RADIAL * np.exp(apart / -RADIAL_WIDTH) + SPATIAL * near

    @one_blas_thread
    def probabilities(self, labels: pd.Series) -> pd.DataFrame:
        """Zones × classes, from one label per zone, missing where there is none."""
        labelled = np.flatnonzero(labels.notna())
        classes = self._classes(labels.dropna())
        truth = pd.Index(classes).get_indexer(labels.dropna())
        offsets = self._offsets(classes, labelled, truth)
        if len(labelled):
            basis = self._basis(self._landmarks(labelled))
            sampled = offsets[labelled] - _passed_over(offsets, truth)
            amplitude, sharpness = self._tune(basis[labelled], sampled, truth, labelled)
            stretch, weights = _fit(basis[labelled], sampled, truth, amplitude)
            offsets = sharpness * (stretch * offsets + basis @ weights)
        return pd.DataFrame(softmax(offsets, axis=1), columns=classes)

    @one_blas_thread
    def most_telling(
        self, probabilities: np.ndarray, labelled: np.ndarray, offered: np.ndarray, n: int
    ) -> np.ndarray:
        """Up to `n` of the `offered` zones, by the doubt about their class times the variance left in g.

        A label is taken for a reading of g with the precision of that doubt (Laplace's approximation), so the
        variance that it leaves does not depend on which label it is. `explained` grows as a Cholesky factor.
        """
        doubt = (1 - np.square(probabilities).sum(axis=1)) / 2 + 0.01
        seen = self._landmarks(np.flatnonzero(labelled))
        covariance = self.kernel(seen)
        factor = np.linalg.cholesky(covariance[seen] + np.diag(1 / doubt[seen]))
        explained = np.linalg.solve(factor, covariance.T)
        variance = CONSTANT + LINEAR * np.square(self.features).sum(axis=1) + RADIAL + SPATIAL
        variance = variance - np.square(explained).sum(axis=0)
        offered, chosen = offered.copy(), []
        for _ in range(min(n, offered.sum())):
            checkpoint()
            zone = np.where(offered, doubt * variance, -np.inf).argmax()
            shared = self.kernel(np.array([zone]))[:, 0] - explained[:, zone] @ explained
            shared /= np.sqrt(variance[zone] + 1 / doubt[zone])
            explained, variance = np.vstack([explained, shared]), variance - shared**2
            offered[zone] = False
            chosen.append(zone)
        return np.array(chosen, int)

    def _landmarks(self, labelled: np.ndarray) -> np.ndarray:
        return np.sort(np.random.default_rng(self.seed).permutation(labelled)[:MOST_LANDMARKS])

    def _classes(self, labels: pd.Series) -> list[str]:
        """The built-in functions stay beside the user's classes, unless those make a scheme of their own."""
        used = set(labels)
        if self.prior is None:
            return ordered(used if len(used) > 1 else {*used, UNIDENTIFIED})
        own_scheme = len(used) > 1 and used.isdisjoint(FUNCTIONS)
        if own_scheme and (self.whole_scheme or len(labels) >= FEWEST_FOR_SCHEME):
            return ordered(used)
        return ordered({*used, *FUNCTIONS})

    def _offsets(self, classes: list[str], labelled: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """The prior's log probabilities. An own class inherits from the functions of its zones and name."""
        if self.prior is None:
            return np.tile(np.equal(classes, UNIDENTIFIED).astype(float), (len(self.features), 1))
        met = np.square(self.prior[labelled]).T @ np.eye(len(classes))[truth]
        same, own = np.equal.outer(FUNCTIONS, classes), ~np.isin(classes, FUNCTIONS)
        if own.all():
            met += NAME_WORTH * np.column_stack([meaning(name) ** 2 for name in classes])
        heirs = (met + 0.05) * own + same * (met[:, ~own].sum(axis=1, keepdims=True) + NAME_WORTH)
        return np.log(self.prior @ (heirs / heirs.sum(axis=1, keepdims=True)))

    def _basis(self, landmarks: np.ndarray) -> np.ndarray:
        """Zones × components whose dot products are the kernel, exactly so between a zone and a landmark."""
        values, vectors = np.linalg.eigh(self.kernel(landmarks, landmarks))
        whiten = (vectors[:, values > 0.02] / np.sqrt(values[values > 0.02])).astype(np.float32)

        def band(start: int) -> np.ndarray:
            checkpoint()
            return self.kernel(landmarks, slice(start, start + _BAND)).astype(np.float32) @ whiten

        return np.vstack(thread_map(band, range(0, len(self.features), _BAND)))

    def _tune(
        self, basis: np.ndarray, offsets: np.ndarray, truth: np.ndarray, labelled: np.ndarray
    ) -> tuple[float, float]:
        """The kernel's amplitude, and the power that calibrates, by spatial folds of the training labels."""
        if len(truth) < FEWEST_TO_TUNE:
            return AMPLITUDES[self.prior is None], 1.0
        folds = spatial_blocks(self.centres[labelled], 16, seed=self.seed) % 4
        best = (np.inf, 1.0, 1.0)
        for amplitude in AMPLITUDES:
            logits = np.empty_like(offsets)
            for tested in folds == np.arange(4)[:, None]:
                stretch, weights = _fit(basis[~tested], offsets[~tested], truth[~tested], amplitude)
                logits[tested] = stretch * offsets[tested] + basis[tested] @ weights
            loss, sharpness = _calibrate(logits, truth)
            if loss > best[0] - 2:  # More freedom must earn its place.
                break
            best = loss, amplitude, sharpness
        return best[1:]


def _passed_over(offsets: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """How far each class was kept from the labels, in log odds.

    Forty labels that are all residential tell more of what the user chose to label than of the city. So a
    class with no label is excused by the number that a fair sample would have held.
    """
    expected = len(truth) * softmax(offsets, axis=1).mean(axis=0)
    return EXCUSE * np.log1p(expected) * (np.bincount(truth, minlength=len(expected)) == 0)


def _fit(
    basis: np.ndarray, offsets: np.ndarray, truth: np.ndarray, amplitude: float
) -> tuple[float, np.ndarray]:
    """The stretch and the components × classes weights of greatest posterior density.

    Each weight is searched in units of its expected curvature, which takes L-BFGS far fewer steps.
    """
    wanted = np.eye(offsets.shape[1])[truth]
    balance = (wanted.sum(axis=0)[truth, None] + 3) ** -BALANCE
    balance /= balance.mean()
    units = 1 / np.sqrt(1 / amplitude + 0.1 * np.square(basis).sum(axis=0, dtype=float))[:, None]

    def unpack(point: np.ndarray) -> tuple[float, np.ndarray]:
        return 1 + STRETCH_SPREAD * point[0], point[1:].reshape(len(units), -1) * units

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        stretch, weights = unpack(point)
        logs = log_softmax(stretch * offsets + basis @ weights.astype(basis.dtype), axis=1)
        errors = (np.exp(logs) - wanted) * balance
        value = (np.square(weights).sum() / amplitude + point[0] ** 2) / 2 - (balance * wanted * logs).sum()
        slopes = (basis.T @ errors.astype(basis.dtype) + weights / amplitude) * units
        return value, np.append(STRETCH_SPREAD * (errors * offsets).sum() + point[0], slopes)

    start = np.zeros(1 + len(units) * offsets.shape[1])
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80, "ftol": 1e-6}).x)


def _calibrate(logits: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The least log loss of held-out logits, and the factor that gives it, held near one."""

    def loss(log_factor: float) -> float:
        logs = log_softmax(np.exp(log_factor) * logits, axis=1)
        return 10 * log_factor**2 - logs[np.arange(len(truth)), truth].sum()

    found = minimize_scalar(loss, bounds=(-2, 2), method="bounded")
    return found.fun, float(np.exp(found.x))
