"""POLA's two projections: onto a pair's half-space, then onto the cone of metrics.

Taking αvvᵀ from a positive semidefinite A leaves at most one negative eigenvalue λ, whose vector
is a multiple of (A − λI)⁻¹v. So Lanczos' method, started from v, finds it in a few dozen products.
"""

import math

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.compiling import compiled
from nbonline.learners.metric.packed import add_outer, dot, lower, multiply, quadratic

ROUNDING = 1e-12
"""Eigenvalues and residuals below this share of the matrix's size count as zero."""
LANCZOS_STEPS = 150
TINY = float(np.finfo(float).tiny)

# The running figures of a learner: b, the largest q, and over the updates Σq and their number.
THRESHOLD, LARGEST_Q, TOTAL_Q, UPDATES = range(4)


@compiled
def score(threshold: float, distance: float) -> float:
    """b − vᵀAv, but positive on a tie, which counts as similar."""
    return threshold - distance if threshold != distance else TINY


@compiled
def step_size(figures: Floats, z: float, y: float, length: float, relaxation: float) -> float:
    """Move the threshold for a pair of score z and ‖v‖² = length; give the multiple of vvᵀ."""
    loss, q = 1.0 - y * z, length * length + 1.0 + relaxation
    figures[LARGEST_Q] = max(figures[LARGEST_Q], q)
    if loss <= 0.0:
        return 0.0
    figures[THRESHOLD] = max(figures[THRESHOLD] + y * loss / q, 1.0)
    figures[TOTAL_Q] += q
    figures[UPDATES] += 1.0
    return -y * loss / q


@compiled
def _pivot(diagonal: Floats, beside: Floats, k: int, shift: float, s: Floats) -> float:
    """Solve all rows but the first of (T − shift)s = 0 with s₀ = 1; give what is left of that row.

    T is tridiagonal of order k. NaN if T without its first row has an eigenvalue below the shift.
    """
    pivot = diagonal[k - 1] - shift
    for j in range(k - 1, 0, -1):
        if pivot <= 0.0:
            return math.nan
        s[j] = -beside[j - 1] / pivot
        pivot = diagonal[j - 1] - shift + beside[j - 1] * s[j]
    s[0] = 1.0
    for j in range(1, k):
        s[j] *= s[j - 1]
    return float(pivot)


@compiled
def _lanczos(A: Floats, v: Floats, floor: float, e: Floats) -> float:
    """A's eigenvalue below −floor, with its vector in e; 0 if it has none; NaN if undecided."""
    d = len(v)
    steps = min(d, max(LANCZOS_STEPS, d // 3))
    Q = np.empty((steps + 1, d))
    diagonal, beside, s = np.empty(steps), np.empty(steps), np.empty(steps)
    norm, lowest, negative = math.sqrt(dot(v, v)), -floor, False
    for i in range(d):
        Q[0, i] = v[i] / norm
    for k in range(1, steps + 1):
        w = Q[k]
        multiply(A, Q[k - 1], w)
        diagonal[k - 1] = dot(w, Q[k - 1])
        # The two large overlaps go first, so that the full sweep removes only rounding error.
        for first in (max(k - 2, 0), 0):
            for j in range(first, k):
                q = Q[j]
                overlap = dot(w, q)
                for i in range(d):
                    w[i] -= overlap * q[i]
        norm = beside[k - 1] = math.sqrt(dot(w, w)) if k < d else 0.0

        # The pivot falls and is concave in the shift, so Newton's method descends to its root.
        pivot = _pivot(diagonal, beside, k, lowest, s)
        while pivot < 0.0:
            change = pivot / dot(s[:k], s)
            lowest, negative = lowest + change, True
            if change > 1e-15 * lowest:
                break
            pivot = _pivot(diagonal, beside, k, lowest, s)
        residual, size = norm * abs(s[k - 1]), math.sqrt(dot(s[:k], s))
        if math.isnan(pivot):
            break
        if not negative and residual * residual <= pivot * floor:
            return 0.0  # further steps can take at most residual²/floor from the pivot
        if negative and residual <= floor * size:
            e[:] = 0.0
            for j in range(k):
                for i in range(d):
                    e[i] += s[j] / size * Q[j, i]
            return lowest
        if norm == 0.0:
            break
        for i in range(d):
            w[i] /= norm
    return math.nan


@compiled
def _move(A: Floats, step: float, v: Floats, e: Floats) -> float:
    """A ← A + step·vvᵀ − λeeᵀ; give λ. NaN leaves the second term to `_project_directly`."""
    add_outer(A, step, v)
    size = -step * dot(v, v)
    if size <= 0.0:
        return 0.0
    for i in range(len(v)):
        size = max(size, A[i * (i + 3) // 2])
    lowest = _lanczos(A, v, ROUNDING * size, e)
    if lowest < 0.0:
        add_outer(A, -lowest, e)
    return lowest


def _project_directly(A: Floats, e: Floats) -> float:
    from scipy.linalg import eigh

    if not np.isfinite(A).all():
        return math.nan
    [lowest], vectors = eigh(lower(A), subset_by_index=(0, 0), overwrite_a=True)
    e[:], lowest = vectors[:, 0], min(float(lowest), 0.0)
    add_outer(A, -lowest, e)
    return float(lowest)


def move(A: Floats, step: float, v: Floats, e: Floats) -> float:
    """Add step·vvᵀ to A and project it. Gives the eigenvalue removed, or 0; e gets its vector."""
    lowest = _move(A, step, v, e)
    return _project_directly(A, e) if math.isnan(lowest) else lowest


@compiled
def _learn(
    A: Floats, figures: Floats, pairs: Floats, y: Floats, relaxation: float, scores: Floats
) -> int:
    """Learn pairs until one leaves its projection undone; give its position, or their number."""
    d = pairs.shape[1] // 2
    v, e = np.empty(d), np.empty(d)
    for t in range(len(y)):
        for i in range(d):
            v[i] = pairs[t, i] - pairs[t, d + i]
        length = dot(v, v)
        z = score(figures[THRESHOLD], quadratic(A, v))
        scores[t] = z if math.isfinite(length * length) else math.nan
        step = step_size(figures, z, y[t], length, relaxation)
        if step != 0.0 and math.isnan(_move(A, step, v, e)):
            return t
    return len(y)


def learn(A: Floats, figures: Floats, pairs: Floats, y: Floats, relaxation: float) -> Floats:
    """Predict and learn each pair, a row of both points side by side; give the scores."""
    scores, t = np.empty(len(y)), 0
    while (t := t + _learn(A, figures, pairs[t:], y[t:], relaxation, scores[t:])) < len(y):
        _project_directly(A, np.empty(pairs.shape[1] // 2))
        t += 1
    return scores
