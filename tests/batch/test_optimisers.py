"""Batch optimisers, against closed forms, a plain reading of each rule, and SciPy."""

import numpy as np
import pytest
from scipy import optimize, sparse

from experiments.optimisation import contraction
from nbonline.batch import (
    ConjugateGradient,
    GradientDescent,
    LineSearch,
    Momentum,
    Newton,
    Objective,
    Quickprop,
    linear_model,
    minimise,
    quadratic,
    ravine,
)
from nbonline.batch.objective import differences
from nbonline.core.losses import LOSSES
from nbonline.core.rows import Rows

ALL = [GradientDescent(1), Momentum(1), LineSearch(), ConjugateGradient(), Newton(), Quickprop(1)]


def classes(k=1, n=100):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3))
    Y = np.eye(3)[(X + 2 * rng.normal(size=(n, 3))).argmax(axis=1)]
    return Rows(X, Y[:, :k].copy(), rng.uniform(1, 2, n))


@pytest.mark.parametrize("optimiser", ALL, ids=repr)
def test_each_finds_the_minimum_that_bfgs_does(optimiser):
    objective = linear_model(LOSSES["logistic"], classes())
    theirs = optimize.minimize(objective.evaluate, np.zeros(3), jac=True, tol=1e-10)
    descent = minimise(objective, optimiser)
    assert descent.status == "converged"
    assert descent.weights == pytest.approx(theirs.x, abs=1e-6)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name, k", [("square", 1), ("logistic", 1), ("tanh", 1), ("softmax", 3)])
def test_a_linear_models_derivatives_agree_with_differences(name, k, layout):
    rows = classes(k)
    objective = linear_model(LOSSES[name], Rows(layout(rows.X), rows.Y, rows.weight))
    w = np.random.default_rng(1).normal(size=3 * k)
    value, gradient = (lambda w: objective.evaluate(w)[0]), (lambda w: objective.evaluate(w)[1])
    assert gradient(w) == pytest.approx(differences(value, w), abs=1e-8)
    assert objective.hessian(w) == pytest.approx(differences(gradient, w), abs=1e-8)


@pytest.mark.parametrize("momentum", [0, 0.3, 0.8])
def test_momentum_is_stable_exactly_up_to_its_limit(momentum):
    limit = 2 * (1 + momentum) / 20
    assert minimise(ravine(), Momentum(0.98 * limit, momentum)).status == "converged"
    beyond = minimise(ravine(), Momentum(1.02 * limit, momentum))
    assert beyond.status == "unstable" and "Lower the rate" in beyond.message
    assert np.isfinite(beyond.values).all() and beyond.value <= 110


@pytest.mark.parametrize("rate, momentum", [(0.095, 0), (0.095, 0.05), (0.11, 0.2)])
def test_the_ravine_contracts_by_the_largest_root(rate, momentum):
    roots = [np.roots([1, rate * curvature - 1 - momentum, momentum]) for curvature in (2, 20)]
    assert contraction(rate, momentum) == pytest.approx(np.abs(roots).max(), abs=5e-4)


def test_steepest_descent_zigzags_in_closed_form():
    k = np.arange(11)
    expected = (9 / 11) ** k[:, None] * np.c_[np.full(11, 10), (-1) ** k]
    assert minimise(ravine(), LineSearch(), steps=10).path == pytest.approx(expected, abs=1e-9)


def test_conjugate_gradient_takes_the_steps_of_scipys_linear_method():
    H, start, theirs = np.diag(np.linspace(1, 10, 6)), np.ones(6), []
    sparse.linalg.cg(H, H @ start, rtol=1e-12, callback=lambda x: theirs.append(start - x))
    ours = minimise(quadratic(H, start), ConjugateGradient(precision=1e-6))
    assert ours.steps == 6
    assert ours.path[1:] == pytest.approx(np.array(theirs[:6]), abs=1e-9)


def test_quickprop_follows_its_rule_weight_by_weight():
    def slowly(g, before, last, rate=0.3, growth=1.75):
        if last == 0:
            return -rate * g
        sign = np.sign(last)
        if sign * g <= sign * before * growth / (1 + growth):
            step = growth * last
        else:
            step = 0 if before == g else last * g / (before - g)
        return step - rate * g * (sign * g < 0)

    cases = np.random.default_rng(0).integers(-3, 4, size=(3, 300)).astype(float)
    assert Quickprop(0.3).step(*cases) == pytest.approx([slowly(*case) for case in cases.T])


@pytest.mark.parametrize("optimiser", [Newton(), ConjugateGradient()], ids=repr)
def test_a_plain_function_needs_no_gradient(optimiser):
    descent = minimise(Objective.of(optimize.rosen, [-1.2, 1]), optimiser)
    assert descent.weights == pytest.approx([1, 1], abs=1e-4)


def test_passes_count_the_evaluations():
    calls = []
    bowl = Objective(lambda w: calls.append(w) or ravine().evaluate(w), [10, 1])
    for optimiser in GradientDescent(0.01), LineSearch(), Newton():
        calls.clear()
        assert minimise(bowl, optimiser, steps=1).passes[-1] == len(calls) - 1


def test_a_singular_hessian_is_named_and_damping_gets_past_it():
    rows = classes()
    objective = linear_model(LOSSES["square"], Rows(np.c_[rows.X, rows.X[:, 0]], rows.Y))
    for given in objective, Objective(objective.evaluate, objective.start):
        stuck = minimise(given, Newton())
        assert stuck.status == "stuck" and "singular" in stuck.message
        assert stuck.weights.tolist() == [0, 0, 0, 0]
        assert minimise(given, Newton(damping=0.01)).status == "converged"


def test_newton_does_not_mistake_units_for_singularity():
    descent = minimise(quadratic(np.diag([1e-9, 1e9]), [1, 1]), Newton())
    assert descent.steps == 1 and descent.weights == pytest.approx([0, 0], abs=1e-15)


def test_newton_refuses_a_saddle():
    assert "saddle" in minimise(quadratic(np.diag([1, -1]), [1, 1]), Newton()).message


@pytest.mark.parametrize("optimiser", [*ALL, Newton(0.1)], ids=repr)
@pytest.mark.parametrize(
    "evaluate",
    [lambda w: (-w @ w, -2 * w), lambda w: (w @ w, -w), lambda w: (np.log(w).sum(), 1 / w)],
    ids=["no minimum", "wrong gradient", "leaves its domain"],
)
def test_hopeless_functions_end_without_nan(evaluate, optimiser):
    descent = minimise(Objective(evaluate, [1.0, 2.0]), optimiser, 200)
    assert descent.status != "converged"
    assert np.isfinite(descent.values).all() and np.isfinite(descent.weights).all()


def test_early_stopping_keeps_the_best_held_out_weights():
    objective = Objective(lambda w: (w @ w, 2 * w), [1.0], held_out=lambda w: abs(w[0] - 0.5))
    descent = minimise(objective, GradientDescent(0.05), patience=3)
    assert (descent.status, descent.best, descent.steps) == ("stopped early", 7, 10)
    assert descent.weights == pytest.approx([0.9**7])


def test_restarts_find_the_deeper_well():
    wells = Objective.of(lambda w: (w[0] ** 2 - 1) ** 2 + w[0] / 4, lambda rng: rng.normal(size=1))
    best = minimise(wells, GradientDescent(0.05), restarts=8)
    assert best.weights[0] < 0 < best.restarts[-1].weights[0] and len(best.restarts) == 7


@pytest.mark.parametrize(
    "attempt, words",
    [
        (lambda: Momentum(momentum=1), "momentum must be"),
        (lambda: Quickprop(rate="fast"), "rate must be"),
        (lambda: minimise(ravine(), Newton(), passes=0), "passes must be"),
        (lambda: minimise(ravine(), Newton(), restarts=2), "random start"),
        (lambda: minimise(ravine(), Newton(), patience=2), "held-out"),
        (lambda: minimise(ravine([1, np.nan]), Newton()), "finite"),
        (lambda: minimise(Objective(lambda w: (1, [1]), [1, 2]), Newton()), "shape"),
    ],
)
def test_bad_settings_are_named(attempt, words):
    with pytest.raises(ValueError, match=words):
        attempt()


def banana(w):
    return (1 - w[0]) ** 2 + 10 * (w[1] - w[0] ** 2) ** 2


@pytest.mark.parametrize("optimiser", [Newton(), ConjugateGradient()])
@pytest.mark.parametrize(
    "objective",
    [
        Objective.of(banana, [-1000, 1000]),
        Objective.of(banana, [100, 100]),
        Objective.of(lambda w: w[0] ** 2 + 1e9 * w[1] ** 2, [1, 1]),
        Objective.of(lambda w: abs(w[0]) + 1e5 * abs(w[1]), [5, 1]),
    ],
)
def test_converged_is_said_only_near_a_minimum(objective, optimiser):
    found = minimise(objective, optimiser, passes=5000)
    assert found.status != "converged" or found.value < 1e-2


@pytest.mark.parametrize("start", [[1, 1], [100, 100]])
def test_a_minimum_is_known_from_on_it_and_from_afar(start):
    found = minimise(Objective.of(banana, start), ConjugateGradient(), passes=5000)
    assert found.status == "converged"
    np.testing.assert_allclose(found.weights, 1, atol=1e-2)
