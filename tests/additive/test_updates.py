"""Each update against worked cases and a slow reference."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from scipy.special import softmax

import nbonline as nb
from tests.additive import reference

VECTORS = json.loads((Path(__file__).parents[1] / "vectors.json").read_text())["cases"]
KINDS = {
    "gd": nb.GD,
    "eg": nb.EG,
    "egu": nb.EGU,
    "egpm": partial(nb.EGPM, radius=2.0),
    "pnorm": partial(nb.PNorm, p=3.0),
}
close = partial(assert_allclose, rtol=0, atol=1e-10)


def track(learner, *data, **options):
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(*data, **options))
    return run["it"]


def check_case(learner, name):
    case = VECTORS[name]
    found = track(learner, np.array(case["inputs"]["x"]), np.array(case["inputs"]["y"]))
    close(found.predictions, case["predictions"], atol=1e-12)
    close(np.diff(found.curves["loss"]), case["losses"], atol=1e-12)
    close(found.weights, case["final_weights"], atol=1e-12)
    if "costs" in case:
        mirror, thetas = learner.mirror, found.standing().past.snapshots["theta"][:, 0]
        close(thetas[-1], case["final_theta"], atol=1e-12)
        close(mirror.divergence(mirror.weights(thetas[:-1]), thetas[1:]), case["costs"], atol=1e-12)


@pytest.mark.parametrize("transfer", ["identity", "logistic"])
@pytest.mark.parametrize("kind", KINDS)
def test_worked_cases(kind, transfer):
    name, loss = f"{kind}_{transfer}", transfer.replace("identity", "square")
    check_case(KINDS[kind](rate=0.3, loss=loss), name)
    check_case(KINDS[kind](rate=0.3, loss=loss, start=VECTORS[name]["parameters"]["start"]), name)


def test_other_worked_cases():
    check_case(nb.EGU(rate=1.0, clip=0.5, loss="square"), "egu_clipped")
    check_case(nb.GD(rate=0.3, loss="softmax"), "softmax_gd")
    check_case(nb.Perceptron(), "perceptron")
    check_case(nb.Winnow(), "winnow")


def problem(loss, seed=0, n=300, d=37):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * (rng.uniform(size=(n, d)) < 0.3)
    Y = reference.TRANSFERS[loss](X[:, :1]) if loss != "softmax" else softmax(X[:, :3], axis=1)
    return X, Y, Y if loss == "softmax" else Y[:, 0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("loss", reference.TRANSFERS)
@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_the_reference(kind, loss, form):
    X, Y, y = problem(loss)
    for rate in (0.05, lambda t: 0.1 / np.sqrt(t)):
        found = track(KINDS[kind](rate=rate, loss=loss), form(X), y)
        schedule = rate if callable(rate) else lambda t: 0.05
        predictions, losses, weights = reference.learn(kind, loss, schedule, X, Y)
        close(found.predictions, predictions.squeeze())
        close(found.weights, weights.squeeze())
        close(found.loss, losses.sum())


@pytest.mark.parametrize("kind", ["eg", "egpm", "pnorm"])
def test_lazy_normalisation_survives_huge_steps(kind):
    X, Y, y = problem("logistic", n=1000, d=12)
    y = Y[:, 0] = np.random.default_rng(1).uniform(size=len(y))
    dense, lazy = (
        track(KINDS[kind](rate=1e-3, loss="linear"), form(1e5 * X))
        for form in (np.asarray, sparse.csr_array)
    )
    thetas = -1e-3 * np.cumsum(1e5 * X, axis=0)
    expected = [
        reference.LINKS[kind](theta) @ x for theta, x in zip(thetas, 1e5 * X[1:], strict=False)
    ]
    for found in (dense, lazy):
        assert_allclose(found.predictions[1:], expected, rtol=1e-9, atol=1e-6)


def onto_floor(theta, floor=0.5):
    w, least = softmax(theta), floor / len(theta)
    scale = optimize.brentq(lambda c: np.maximum(least, c * w).sum() - 1, 0, 1.001, xtol=1e-15)
    return np.log(np.maximum(least, scale * w))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("kind", "settings", "extras"),
    [
        ("gd", {"momentum": 0.6}, {"momentum": 0.6}),
        ("egu", {"decay": 0.05}, {"decay": 0.05}),
        ("gd", {"radius": 0.5}, {"project": lambda w: w * 0.5 / max(np.linalg.norm(w), 0.5)}),
        ("eg", {"floor": 0.5}, {"project": onto_floor}),
    ],
)
def test_what_follows_the_step(kind, settings, extras, form):
    X, Y, y = problem("square")
    found = track(KINDS[kind](rate=0.05, **settings), form(X), y)
    predictions, _, weights = reference.learn(kind, "square", lambda t: 0.05, X, Y, **extras)
    close(found.predictions, predictions[:, 0])
    close(found.weights, weights[0])


@pytest.mark.parametrize("kind", KINDS)
def test_starts_where_it_is_told(kind):
    start = np.array([0.2, 0.5, 0.3]) * ([1, -1, 1] if kind in ("gd", "egpm", "pnorm") else 1)
    run = nb.Run({"it": KINDS[kind](start=start)})
    run.stream(nb.Stream(np.eye(3), [1.0, 2.0, 3.0]), rows=0)
    close(run["it"].weights, start)


def test_paum_agrees_with_its_definition():
    X, _, y = problem("tanh")
    y, w, b = np.where(y > 0.2, 1.0, -1.0), np.zeros(X.shape[1]), 0.0
    for x, label in zip(X, y, strict=True):
        if label * (w @ x + b) <= (2.0 if label > 0 else 0.5):
            w, b = w + 0.3 * label * x, b + 0.3 * label * 3.0**2
    for form in (np.asarray, sparse.csr_array):
        found = track(nb.PAUM(positive=2.0, negative=0.5, rate=0.3, radius=3.0), form(X), y)
        close(found.weights, np.r_[b / 3.0, w])


def test_a_sample_weight_scales_the_step_and_the_loss():
    X, Y, y = problem("square")
    weight = np.random.default_rng(0).uniform(0, 2, len(y))
    found = track(nb.GD(rate=0.02), X, y, sample_weight=weight)
    _, losses, weights = reference.learn("gd", "square", lambda t: 0.02 * weight[t - 1], X, Y)
    close(found.weights, weights[0])
    close(found.loss, weight @ losses)


def test_a_users_own_loss_and_map_equal_the_built_in_ones():
    X, _, y = problem("square")
    square = nb.custom_loss(lambda z, y: 0.5 * (z - y) ** 2, lambda z, y: z - y, steepness=1)

    def link(theta):
        w = np.exp(theta - theta.max())
        return w / w.sum()

    def entropy(w):
        return np.sum(w * np.log(w + 1e-300))

    own = nb.MirrorDescent(
        link, entropy, domain="simplex", rate=0.1, loss=square, bound=lambda t, rate, u: t / rate
    )
    theirs, ours = track(own, X, y), track(nb.EG(rate=0.1), X, y)
    for name in ("weights", "loss", "regret", "certificate", "divergence"):
        close(theirs.curves[name], ours.curves[name], atol=1e-5)
    assert (theirs.bounds[0].label, theirs.bound) == ("user's claim", 3000)


def test_a_loss_that_is_not_convex_loses_its_certificate():
    flat = nb.custom_loss(
        lambda z, y: np.tanh(z - y) ** 2, lambda z, y: 2 * np.tanh(z - y) / np.cosh(z - y) ** 2
    )
    run = nb.Run({"it": nb.GD(rate=0.1, loss=flat)}, against=[8.0])
    run.stream(nb.Stream(np.ones((2000, 1)), np.full(2000, 8.0)))
    assert run["it"].bound is run["it"].certificate is None


def test_code_that_cannot_compile_is_refused_when_declared():
    with pytest.raises(ValueError, match="Numba cannot compile"):
        nb.custom_loss(lambda z, y: len(json.dumps(z)), lambda z, y: 1.0)
