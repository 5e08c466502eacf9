"""The comparators, against general-purpose solvers."""

import numpy as np
import pytest
from scipy import optimize

from nbonline.batch.comparators import Free, L1Ball, L2Ball, Positive, Ridge, Simplex
from nbonline.core.losses import LOSSES
from nbonline.core.rows import Rows

CLASSES = {
    "free": Free,
    "ridge": lambda loss: Ridge(loss, 3.0),
    "positive": Positive,
    "simplex": Simplex,
    "floor": lambda loss: Simplex(loss, 0.3),
    "l1": lambda loss: L1Ball(loss, 0.8),
    "l2": lambda loss: L2Ball(loss, 0.6),
}


def sample(name, n=80, d=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    z = X @ rng.normal(size=(d, 3)) / np.sqrt(d) + rng.normal(size=(n, 3))
    Y = {
        "numbers": z[:, :1],
        "probabilities": 1.0 * (z[:, :1] > 0),
        "spins": np.tanh(z[:, :1]),
        "signs": np.sign(z[:, :1]),
        "classes": np.eye(3)[z.argmax(axis=1)],
        "none": np.zeros((n, 1)),
    }[LOSSES[name].labels]
    return Rows(np.exp(X / 3) if name == "log_wealth" else X, Y.copy(), rng.uniform(0.5, 2, n))


def objective(comparison, weights, rows):
    penalty = 0.5 * getattr(comparison, "a", 0) * np.sum(weights**2)
    return rows.weighted(comparison.losses(weights, rows)).sum() + penalty


def slsqp(comparison, rows):
    """The least objective that SciPy finds, over weights split into two non-negative parts."""
    k, d = rows.Y.shape[1], rows.X.shape[1]
    one_sided = isinstance(comparison, Positive | Simplex)

    def weights(v):
        return (v[: k * d] - v[k * d :]).reshape(k, d)

    kind, margin = {
        Simplex: ("eq", lambda v: weights(v).sum(axis=1) - 1),
        L1Ball: ("ineq", lambda v: comparison.radius - v.reshape(2, k, d).sum(axis=(0, 2))),
        L2Ball: ("ineq", lambda v: comparison.radius**2 - (weights(v) ** 2).sum(axis=1)),
    }.get(type(comparison), ("ineq", lambda v: 1.0))
    least = getattr(comparison, "floor", 0) / d
    found = optimize.minimize(
        lambda v: objective(comparison, weights(v), rows) / len(rows),
        np.repeat([0.5 / d, 0.0], k * d),
        method="SLSQP",
        bounds=[(least, None)] * (k * d) + [(0, 0 if one_sided else None)] * (k * d),
        constraints={"type": kind, "fun": margin},
        options={"ftol": 1e-13, "maxiter": 500},
    )
    return found.fun * len(rows)


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("name", [name for name, loss in LOSSES.items() if loss.convex])
def test_every_loss_in_every_class_agrees_with_slsqp(name, kind):
    comparison, rows = CLASSES[kind](LOSSES[name]), sample(name)
    fit = comparison.fit([rows.part(0, 30), rows.part(30, 80)])
    assert fit.weights.shape == ((3, 5) if name == "softmax" else (5,))
    assert comparison.contains(fit.weights)
    assert "stopped" not in fit.note
    if LOSSES[name].labels == "none" and kind in ("free", "positive"):
        assert "no minimum" in fit.label
        return
    ours, theirs = objective(comparison, fit.weights, rows), slsqp(comparison, rows)
    assert theirs - 1e-4 * abs(theirs) <= ours <= theirs + 1e-7 * abs(theirs)
