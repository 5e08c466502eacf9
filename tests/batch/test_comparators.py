"""The comparators, against general-purpose solvers."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse
from sklearn.linear_model import LinearRegression, LogisticRegression

from nbonline.batch.comparators import TOLERANCE, Free, L1Ball, L2Ball, Positive, Ridge, Simplex
from nbonline.batch.solvers import hessian
from nbonline.batch.solvers.design import Design
from nbonline.core.losses import LOSSES, SLOPE, Loss
from nbonline.core.routines import Routine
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
    least, visited = getattr(comparison, "floor", 0) / d, []
    found = optimize.minimize(
        lambda v: objective(comparison, weights(v), rows) / len(rows),
        np.repeat([0.5 / d, 0.0], k * d),
        method="SLSQP",
        bounds=[(least, None)] * (k * d) + [(0, 0 if one_sided else None)] * (k * d),
        constraints={"type": kind, "fun": margin},
        options={"ftol": 1e-13, "maxiter": 500},
        callback=lambda v: visited.append(v.copy()),
    )
    # At a kink it can reach the minimum and then run off, so its best feasible step counts too.
    inside = [v for v in visited if np.all((abs(margin(v)) if kind == "eq" else -margin(v)) < 1e-9)]
    return min([found.fun * len(rows), *(objective(comparison, weights(v), rows) for v in inside)])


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


def own(name, value, slope):
    return Loss(name, "numbers", lambda z, y, *_: value(z - y), Routine(slope, SLOPE, cache=False))


OWN = [
    own("pinball", lambda r: np.maximum(0.1 * r, -0.9 * r), lambda z, y, a, b: 0.1 - 1.0 * (z < y)),
    # Curved, with a kink, and named like a loss that it is not.
    own("square", lambda r: abs(r) + r * r, lambda z, y, a, b: np.sign(z - y) + 2 * (z - y)),
    own("quartic", lambda r: r**4, lambda z, y, a, b: 4 * (z - y) ** 3),
]


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("loss", OWN, ids=lambda loss: loss.name)
def test_a_users_own_loss(loss, kind):
    comparison, rows = CLASSES[kind](loss), sample("square")
    fit = comparison.fit([rows])
    assert comparison.contains(fit.weights) and "stopped" not in fit.note
    assert total(comparison, rows) <= slsqp(comparison, rows) * (1 + 1e-8)


def total(comparison, rows, warm=None):
    return objective(comparison, comparison.fit([rows], warm).weights, rows)


@given(st.integers(0, 10**6), st.sampled_from(["absolute", "hinge"]), st.booleans())
def test_piecewise_linear_losses_agree_with_linprog(seed, name, whole):
    rows = sample(name, 60, 4, seed)
    X, y, eye = np.round(rows.X) if whole else rows.X, rows.Y[:, 0], np.eye(60)
    if name == "absolute":
        A, b = np.block([[X, -eye], [-X, -eye]]), np.r_[y, -y]
    else:
        A, b = np.c_[-y[:, None] * X, -eye], -np.ones(60)
    bounds = [(None, None)] * 4 + [(0, None)] * 60
    best = optimize.linprog(np.r_[np.zeros(4), rows.weight], A, b, bounds=bounds).fun
    found = total(Free(LOSSES[name]), Rows(X, rows.Y, rows.weight))
    assert found == pytest.approx(best, rel=10 * TOLERANCE, abs=1e-9)


@pytest.mark.parametrize("n, d, zeros", [(300, 5, 0), (30_001, 12, 0), (30_001, 12, 29_970)])
def test_smooth_losses_agree_with_scikit_learn(n, d, zeros):
    """The larger size takes its Hessian from a sample, unless that misses the last column."""
    for name in "square", "logistic", "softmax":
        rows = sample(name, n, d)
        rows.X[:zeros, -1] = 0
        if name == "square":
            peer, y = LinearRegression(fit_intercept=False), rows.Y[:, 0]
        else:
            peer = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cg", tol=1e-11)
            y = rows.Y.argmax(axis=1) if name == "softmax" else rows.Y[:, 0]
        free, theirs = Free(LOSSES[name]), peer.fit(rows.X, y, rows.weight).coef_
        narrow = free.fit([Rows(rows.X[:100, :3].copy(), rows.Y[:100, :2].copy())]).weights
        for warm in None, narrow, 1e9 * narrow:
            assert total(free, rows, warm) == pytest.approx(
                objective(free, theirs, rows), rel=2 * TOLERANCE
            )


def test_a_sample_that_misjudges_a_column_is_not_trusted():
    rows, t = sample("square", 60_000, 8), np.arange(60_000)
    rows.X[:, 0] *= np.where(t < 50, 1e3, 1e-3)
    root = np.sqrt(rows.weight)
    best = np.linalg.lstsq(rows.X * root[:, None], rows.Y[:, 0] * root)[0]
    free = Free(LOSSES["square"])
    assert total(free, rows) == pytest.approx(objective(free, best, rows), rel=TOLERANCE)


@pytest.mark.parametrize("kind", [Free, Positive])
def test_rare_columns_seen_with_one_label_keep_finite_weights(kind):
    rows = sample("logistic", 60_000, 4)
    rare = (np.random.default_rng(1).random((60_000, 6)) < 5e-4) * rows.Y
    fit = kind(LOSSES["logistic"]).fit([Rows(np.c_[rows.X, rare], rows.Y)])
    assert not fit.note and fit.weights[4:].min() > 5 and fit.weights.max() < 50


@pytest.mark.parametrize("n", [4, 50])
def test_of_many_best_weights_the_shortest(n):
    rows = sample("square", n, 6)
    X = np.c_[rows.X, np.eye(3)[np.arange(n) % 3], np.ones(n), 2 * rows.X[:, 0], np.zeros(n)]
    expected = np.linalg.lstsq(X, rows.Y[:, 0])[0]
    assert Free(LOSSES["square"]).fit([Rows(X, rows.Y)]).weights == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize("name", ["square", "logistic", "softmax", "absolute", "hinge"])
def test_raw_timestamps_beside_indicators_lose_nothing(name):
    rows, t = sample(name, 400, 2), np.arange(400.0)
    one_hot = np.eye(3)[np.arange(400) % 3]
    raw = Rows(np.c_[rows.X * [1e-6, 1e6], one_hot, np.ones(400), 1.7e9 + t], rows.Y)
    tidy = Rows(np.c_[rows.X, one_hot, t / 400], rows.Y)
    assert total(Free(LOSSES[name]), raw) == pytest.approx(total(Free(LOSSES[name]), tidy), 1e-8)


@pytest.mark.parametrize("scale", [0, 1e-9, 1e9])
@pytest.mark.parametrize("name", ["square", "absolute"])
def test_labels_of_any_scale(name, scale):
    rows, free = sample(name), Free(LOSSES[name])
    fit = free.fit([Rows(rows.X, rows.Y * scale, rows.weight)])
    assert fit.weights == pytest.approx(free.fit([rows]).weights * scale, rel=1e-5, abs=0)
    assert not fit.note


def separable(n=200, d=4):
    X = np.random.default_rng(0).normal(size=(n, d))
    return X, np.sign(X[:, :1] + X[:, 1:2])


def test_separable_rows_get_the_stated_ridge():
    X, y = separable()
    fit = Free(LOSSES["logistic"]).fit([Rows(X, 1.0 * (y > 0))])
    assert "ridge 0.01" in fit.label and "separable" in fit.label
    size = np.abs(X).max(axis=0)
    peer = LogisticRegression(C=100, fit_intercept=False, tol=1e-12).fit(X / size, y[:, 0])
    assert fit.weights == pytest.approx(peer.coef_[0] / size, rel=1e-5)


@pytest.mark.parametrize("n, d", [(200, 4), (10, 30)])
def test_separable_rows_under_hinge_get_the_widest_margin(n, d):
    X, y = separable(n, d)
    hinge, rows = Free(LOSSES["hinge"]), Rows(X, y)
    weights = hinge.fit([rows]).weights
    margins = optimize.LinearConstraint(y * X, 1)
    shortest = optimize.minimize(lambda u: u @ u, np.zeros(d), constraints=margins, tol=1e-10).x
    assert hinge.losses(weights, rows).sum() == 0
    assert weights == pytest.approx(shortest, rel=1e-4, abs=1e-5)


def test_a_column_seen_with_one_label_only_keeps_a_modest_weight():
    rows = sample("hinge", 500)
    X = np.c_[rows.X, (rows.Y[:, 0] > 0) & (np.arange(500) < 40)]
    assert 0 < Free(LOSSES["hinge"]).fit([Rows(X, rows.Y)]).weights[-1] < 20


def test_linear_loss_is_held_to_the_unit_ball():
    rows = Rows(np.array([[3.0, -4.0]]), np.zeros((1, 1)))
    assert Free(LOSSES["linear"]).fit([rows]).weights == pytest.approx([-0.6, 0.8])
    assert Positive(LOSSES["linear"]).fit([rows]).weights == pytest.approx([0, 1])


@pytest.mark.parametrize("ball", [L1Ball, L2Ball])
@pytest.mark.parametrize("name", ["square", "logistic", "hinge"])
def test_the_radius_that_a_note_offers_does_not_bind(ball, name):
    rows, loss = sample(name), LOSSES[name]
    fit = ball(loss, 0.1).fit([rows])
    assert np.linalg.norm(fit.weights, ball.order) <= 0.1
    offered = float(re.fullmatch(r"The radius 0.1 binds; (\S+) would not\.", fit.note)[1])
    assert not ball(loss, offered).fit([rows]).note
    assert ball(loss, 0.9 * offered).fit([rows]).note


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("name", ["square", "hinge", "softmax", "linear"])
def test_rows_that_say_nothing(name, kind):
    comparison, rows = CLASSES[kind](LOSSES[name]), sample(name)
    for block in rows.part(0, 0), Rows(0 * rows.X, rows.Y), Rows(rows.X, rows.Y, np.zeros(80)):
        for X in block.X, sparse.csr_array(block.X):
            fit = comparison.fit([Rows(X, block.Y, block.weight)])
            assert fit.weights.shape[-1] == 5 and np.isfinite(fit.weights).all()
            assert comparison.contains(fit.weights) and not fit.note


def test_softmax_before_a_second_class():
    fit = Simplex(LOSSES["softmax"]).fit([Rows(np.ones((3, 2)), np.ones((3, 1)))])
    assert fit.weights.tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("kind", CLASSES)
def test_moments_are_enough_for_square_loss(kind):
    comparison, rows = CLASSES[kind](LOSSES["square"]), sample("square")
    rows = Rows(np.c_[rows.X * [1, 1e6, 1, 1, 1e-3], rows.X[:, 0], np.zeros(80)], rows.Y)
    v = np.c_[rows.X, rows.Y]
    weights = comparison.fit_moments(v.T @ v).weights
    assert objective(comparison, weights, rows) == pytest.approx(total(comparison, rows), 1e-9)
    assert CLASSES[kind](LOSSES["absolute"]).fit_moments(v.T @ v) is None


def text_like(name, n, d, width=2**20):
    """Sparse rows, and the same rows with their columns scattered over a great width."""
    rng, rows = np.random.default_rng(0), sample(name, n, d)
    X = sparse.csr_array(rows.X * (rng.random((n, d)) < 0.1))
    columns = np.sort(rng.choice(width, d, replace=False)).astype(np.int32)
    wide = sparse.csr_array((X.data, columns[X.indices], X.indptr), (n, width))
    return Rows(np.c_[X.toarray(), np.zeros(n)], rows.Y), Rows(wide, rows.Y)


@pytest.mark.parametrize("kind", ["free", "ridge", "positive", "simplex", "l1", "l2"])
@pytest.mark.parametrize("name", ["square", "logistic", "softmax"])
def test_products_with_sparse_rows_agree_with_the_matrix(name, kind, monkeypatch):
    comparison, (dense, wide) = CLASSES[kind](LOSSES[name]), text_like(name, 1500, 20)
    expected = total(comparison, dense)
    monkeypatch.setattr(hessian, "MAX_WEIGHTS", 0)
    fit = comparison.fit([wide.part(0, 700), wide.part(700, 1500)])
    assert comparison.contains(fit.weights) and "stopped" not in fit.note
    assert objective(comparison, fit.weights, wide) == pytest.approx(expected, rel=10 * TOLERANCE)


def test_wide_sparse_rows_are_fitted_by_short_weights():
    dense, wide = text_like("hinge", 200, 2000)
    for name, slack in ("square", 1e-6), ("hinge", 0.01):
        free = Free(LOSSES[name])
        weights = free.fit([wide]).weights
        assert objective(free, weights, wide) <= 1e-10 * (name == "square")
        shortest = np.linalg.norm(free.fit([dense]).weights)
        assert np.linalg.norm(weights) == pytest.approx(shortest, rel=slack)


def test_a_solver_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(Design, "budget", lambda design: 1)
    assert "stopped short" in Free(LOSSES["logistic"]).fit([sample("logistic")]).note


@pytest.mark.parametrize(
    "stocks, wealth",
    [("iroqu kinar", 73.70), ("comme kinar", 144.01), ("ibm coke", 15.07), ("", 250.60)],
)
def test_best_constant_rebalanced_portfolios(data, stocks, wealth):
    table = pl.read_csv(data / "nyse_o.csv.gz", columns=stocks.split() or None)
    X = table.select(pl.col(pl.Float64)).to_numpy(order="c")
    rows = Rows(X, np.zeros((len(X), 1)))
    assert np.exp(-total(Simplex(LOSSES["log_wealth"]), rows)) == pytest.approx(wealth, abs=0.005)


def test_membership_and_bad_settings():
    square = LOSSES["square"]
    assert not Positive(square).contains(np.array([1.0, -1e-9]))
    assert not Simplex(square).contains(np.array([0.5, 0.6]))
    assert not Simplex(square, 0.5).contains(np.array([0.2, 0.8]))
    assert not L1Ball(square, 1).contains(np.array([[0.1, 0.1], [0.6, -0.6]]))
    assert L2Ball(square, 1).contains(np.array([0.6, -0.6]))
    for make, setting in (Ridge, -1), (Simplex, 2), (L1Ball, 0), (L2Ball, np.nan):
        with pytest.raises(ValueError, match="must be"):
            make(square, setting)
