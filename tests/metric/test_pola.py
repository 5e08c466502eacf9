import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.distance import pdist

import nbonline as nb
from nbonline.learners.metric import packed, projections
from tests.metric.reference import learned, random_pairs, separable_pairs, slow_pola


@pytest.mark.parametrize("kernel", [None, "linear"])
def test_the_worked_case(kernel):
    case = json.loads((Path(__file__).parents[1] / "vectors.json").read_text())["cases"]["pola"]
    X1, X2, y = (np.array(case["inputs"][name]) for name in ("x", "x2", "y"))
    track, close = learned(X1, X2, y, kernel=kernel), 1e-10 if kernel else 1e-12
    scores = np.subtract(case["thresholds"], case["squared_distances"])
    assert_allclose(track.predictions, scores, rtol=0, atol=close)
    assert_array_equal(np.sign(track.predictions), case["predictions"])
    assert_allclose(np.diff(track.curves["loss"]), case["losses"], rtol=0, atol=close)
    if kernel:
        assert_allclose(-track.state["changes"][:, 1], case["removed_eigenvalues"], atol=close)
    else:
        assert_allclose(track.weights, case["final_weights"], rtol=0, atol=close)


def assert_exact(X1, X2, y, least_updates=0, **settings):
    track = learned(X1, X2, y, **settings)
    A, b, scores = slow_pola(X1, X2, y, *settings.values())
    assert (y * scores < 1).sum() >= least_updates
    assert np.linalg.norm(track.weights - A) <= 1e-8 * np.linalg.norm(A)
    assert_allclose(track.predictions, scores, atol=1e-8 * np.abs(scores).max())
    assert track.state["figures"][0] == pytest.approx(b)
    assert np.linalg.eigvalsh(track.weights)[0] >= -1e-10 * np.linalg.norm(A)


@pytest.mark.parametrize("d", [1, 2, 10, 60, 200])
def test_equals_full_eigh_on_isotropic_pairs(d):
    assert_exact(*random_pairs(900, d), least_updates=500)


def test_equals_full_eigh_on_mnist(data):
    pairs = nb.Pairs.drawn(nb.datasets.mnist("test", (4, 9), path=data), 600)
    y = np.where(pairs.classes[pairs.first] == pairs.classes[pairs.second], 1, -1)
    assert_exact(pairs.points[pairs.first], pairs.points[pairs.second], y, least_updates=500)


def test_equals_full_eigh_with_other_settings_and_uneven_scales():
    X1, X2, y = random_pairs(600, 8)
    scales = np.logspace(-3, 3, 8)
    assert_exact(X1 * scales, X2 * scales, y, threshold=20.0, relaxation=3.0)


def test_the_direct_solver_takes_over_when_lanczos_is_undecided(monkeypatch):
    calls, direct = [], projections._project_directly
    monkeypatch.setattr(projections, "_project_directly", lambda *a: calls.append(1) or direct(*a))
    # A slightly negative eigenvalue beside many slightly positive ones is slow to resolve.
    values, v = np.logspace(-9, 0, 400), np.ones(400)
    step = -1.5 / (v @ (v / values))
    A = np.diag(values)[np.tri(400, dtype=bool)]
    lowest = projections.move(A, step, v, np.empty(400))
    found, vectors = np.linalg.eigh(np.diag(values) + step * np.outer(v, v))
    assert calls
    assert lowest == pytest.approx(found[0], rel=1e-4)
    assert_allclose(packed.symmetric(A), (vectors * found.clip(0)) @ vectors.T, atol=1e-13)


@pytest.mark.parametrize("kernel", [None, "linear", "rbf"])
def test_identical_points_and_a_zero_matrix(kernel):
    X, y = np.array([[1.0, 2.0], [0.0, 0.0], [1.0, 2.0], [0.0, 0.0]]), [1, -1, -1, 1]
    run = nb.Run({"pola": nb.POLA(kernel=kernel)})
    run.stream(nb.Pairs(X, X, y))
    track = run["pola"]
    assert track.loss == 4
    assert_allclose(track.transform(X, 3), np.zeros((4, 3)), atol=1e-5)
    assert track.regret <= track.bound
    assert run.panels(run.panel_names)


def test_a_tie_is_similar():
    track = learned([[0.0], [1.0]], [[0.0], [0.0]], [1, -1])
    assert track.weights == 1
    assert track.predict(nb.Pairs([[1.0], [1.01]], [[0.0], [0.0]])).tolist() == [1, -1]


@given(
    seed=st.integers(0, 1000),
    d=st.integers(1, 6),
    scale=st.sampled_from([0.1, 1, 30]),
    loss=st.sampled_from(["hinge", "squared_hinge"]),
    threshold=st.sampled_from([1, 7]),
    relaxation=st.sampled_from([0, 10]),
    flipped=st.sampled_from([0, 0.2]),
)
def test_the_bound_holds(seed, d, scale, loss, threshold, relaxation, flipped):
    X1, X2, y, A = separable_pairs(80, d, seed)
    y = np.where(np.random.default_rng(seed).uniform(size=len(y)) < flipped, -y, y)
    settings = {"loss": loss, "threshold": threshold, "relaxation": relaxation}
    for against in (None, A / scale**2):
        curves = learned(scale * X1, scale * X2, y, against, **settings).curves
        assert (curves["regret"] <= curves["bound"] + 1e-9).all()
        if curves["certificate"] is not None:
            assert (curves["regret"] <= curves["certificate"] + 1e-9).all()


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_the_bound_is_tight(loss):
    # The learner falls short by 2, and the comparator, with threshold 1, not at all.
    track = learned([[1.0]], [[0.0]], [-1], np.array([[2.0]]), loss=loss)
    assert track.loss == (2 if loss == "hinge" else 4)
    assert track.bound == pytest.approx(np.sqrt(8) if loss == "hinge" else 8)


def test_on_separable_pairs_the_divergence_only_falls():
    X1, X2, y, A = separable_pairs(400, 5)
    track = learned(X1, X2, y, A, loss="squared_hinge")
    distances = np.einsum("ti,ij,tj->t", X1 - X2, A, X1 - X2)
    b, R = distances[y > 0].max() + 1, (((X1 - X2) ** 2).sum(axis=1) ** 2).max() + 1
    assert_allclose(track.comparator, A, atol=1e-12)
    assert track.regret == pytest.approx(track.loss)
    assert track.bound == pytest.approx(R * ((A**2).sum() + (b - 1) ** 2))
    gap = ((track.weights - A) ** 2).sum() + (track.state["figures"][0] - b) ** 2
    assert track.divergence == pytest.approx(gap)
    assert (np.diff(track.curves["divergence"]) <= 1e-12).all()
    assert track.standing().fit.label.startswith("the given matrix")


def test_the_batch_fit_separates_separable_pairs():
    track = learned(*separable_pairs(400, 5)[:3])
    assert track.regret == pytest.approx(track.loss)
    assert track.standing().fit.label.startswith("a batch fit")


@pytest.mark.parametrize(("loss", "power"), [("hinge", 1), ("squared_hinge", 2)])
def test_the_batch_fit_is_close_to_the_best(loss, power):
    X1, X2, y, _ = separable_pairs(200, 2)
    y[::9] *= -1

    def total(x):
        distances = (((X1 - X2) @ [[x[0], 0], [x[1], x[2]]]) ** 2).sum(axis=1)
        return (np.maximum(1 - y * (1 + x[3] ** 2 - distances), 0) ** power).sum()

    starts = np.random.default_rng(0).normal(size=(5, 4))
    least = min(minimize(total, start, method="Nelder-Mead").fun for start in starts)
    track = learned(X1, X2, y, loss=loss)
    assert track.loss - track.regret == pytest.approx(least, rel=0.005)


def test_transform_gives_the_learned_distances():
    X1, X2, y, _ = separable_pairs(300, 6)
    track, X = learned(X1, X2, y), X1[:20]
    assert_allclose(pdist(track.transform(X)), pdist(X, "mahalanobis", VI=track.weights))
    values, vectors = np.linalg.eigh(track.weights)
    assert_allclose(pdist(track.transform(X, 2)), pdist(X @ vectors[:, -2:] * values[-2:] ** 0.5))


def test_the_leading_eigenvalues_of_a_large_matrix():
    for rank in (1, 3, 300):
        B = np.random.default_rng(0).normal(size=(300, rank))
        found = packed.leading((B @ B.T)[np.tri(300, dtype=bool)], 5)[0]
        assert_allclose(found, np.linalg.eigvalsh(B @ B.T)[:-6:-1], atol=1e-7)


@pytest.mark.parametrize("kernel", [None, "linear"])
def test_overflow_stops_it_as_unstable(kernel):
    X1, X2, y = random_pairs(9, 3)
    X1[5] = 1e100
    with pytest.warns(nb.UnstableWarning, match="row 6"):
        track = learned(X1, X2, y, kernel=kernel)
    assert_array_equal(track.weights, learned(X1[:5], X2[:5], y[:5], kernel=kernel).weights)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nb.POLA(threshold=0.5), "1 or more"),
        (lambda: nb.POLA(kernel="gauss"), "'rbf'"),
        (lambda: nb.POLA(gamma=1), "needs kernel"),
        (lambda: nb.POLA(loss="square"), "hinge"),
        (lambda: nb.Run({"p": nb.POLA()}).stream(nb.Stream(np.eye(2), [1, -1])), "Pairs.drawn"),
        (lambda: learned(*random_pairs(2, 5000)), "kernel='linear'"),
        (lambda: learned(*random_pairs(2, 2), np.eye(3)), "shape"),
        (lambda: learned(*random_pairs(2, 2), -np.eye(2)), "semidefinite"),
        (lambda: learned(*random_pairs(2, 2), np.tri(2)), "symmetric"),
        (lambda: learned(*random_pairs(2, 2)).transform(np.eye(2), 0), "dimensions"),
    ],
)
def test_says_what_is_wrong(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
