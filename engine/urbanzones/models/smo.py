"""The SVM solver: LIBSVM's algorithm on a shared kernel matrix. `benchmarks.speed.svm` compares the two."""

import numpy as np

from urbanzones.parallel import kernel

TOLERANCE = 1e-3  # LIBSVM's default


@kernel(inline="always")
def _last_largest(values: np.ndarray) -> int:
    """Return the last index of the largest non-negative float. Comparing them as integers vectorises."""
    bits = values.view(np.int64)
    largest = 0
    for t in range(len(bits)):
        largest = max(largest, bits[t])
    where = 0
    for t in range(len(bits)):
        where = max(where, t if bits[t] == largest else 0)
    return where


@kernel
def solve(gram: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights w and intercept b of a two-class SVM, whose decision is Σ w_t K(t, x) + b.

    Minimises ½ wᵀKw − Σ |w_t| with Σ w_t = 0 and each w_t between 0 and `box[t]`, whose sign is the class,
    by second-order sequential minimal optimisation (Fan, Chen and Lin 2005). K has a unit diagonal.
    The steps are LIBSVM's, so it stops at the same point. The inner loops vectorise, having no branches.
    """
    n = len(box)
    weights, residual, low, high = np.zeros(n), np.empty(n), np.empty(n), np.empty(n)
    for t in range(n):
        residual[t], low[t], high[t] = 1.0 if box[t] > 0 else -1.0, min(box[t], 0.0), max(box[t], 0.0)
    gain = np.empty(n)
    floor = -2.0
    for _ in range(1000 * n + 100_000):
        for t in range(n):
            rise = residual[t] - floor
            gain[t] = rise if (weights[t] < high[t]) & (rise > 0) else 0.0
        i = _last_largest(gain)
        top, violations = residual[i], 0
        for t in range(n):
            gap = top - residual[t] if weights[t] > low[t] else 0.0
            violations += gap >= TOLERANCE
            gain[t] = gap * gap / max(2.0 - 2.0 * gram[i, t], 1e-12) if gap > 0 else 0.0
        if violations == 0 or weights[i] >= high[i]:
            break
        j = _last_largest(gain)
        floor = residual[j] - 1.0
        move = (top - residual[j]) / max(2.0 - 2.0 * gram[i, j], 1e-12)
        total, new_i, new_j = weights[i] + weights[j], weights[i] + move, weights[j] - move
        if total > high[i] + low[j]:
            if new_i > high[i]:
                new_i, new_j = high[i], total - high[i]
        elif new_j < low[j]:
            new_i, new_j = total - low[j], low[j]
        change_i, change_j = new_i - weights[i], new_j - weights[j]
        weights[i], weights[j] = new_i, new_j
        for t in range(n):
            residual[t] -= gram[i, t] * change_i + gram[j, t] * change_j
    return weights, _intercept(weights, residual, low, high)


@kernel
def _intercept(weights: np.ndarray, residual: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """The mean residual of the weights inside their box, or else the middle of the optimal range."""
    least, most, total, free = -np.inf, np.inf, 0.0, 0
    for t in range(len(weights)):
        if weights[t] <= low[t]:
            least = max(least, residual[t])
        elif weights[t] >= high[t]:
            most = min(most, residual[t])
        else:
            total, free = total + residual[t], free + 1
    return total / free if free else (least + most) / 2
