"""The identity behind the bounds, the bounds themselves, and that they are not loose."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import nbonline as nb
from nbonline.core.losses import LOSSES
from tests.additive.test_updates import KINDS, track
from tests.learners.ceilings import held

pytestmark = pytest.mark.filterwarnings("ignore::nbonline.UnstableWarning")
seeds = st.integers(0, 2**32)
rates = st.floats(-3, 1).map(lambda exponent: 10**exponent)


def rows(seed, loss, n=60):
    """Random or alternating labels, on rows of random width and scale."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, rng.integers(2, 9))) * 10 ** rng.uniform(-1, 0.5)
    y = np.where(X[:, 0] + rng.choice([0, 1]) * rng.normal(size=n) > 0, 1.0, -1.0)
    if seed % 3 == 0:
        X, y = np.tile(X[0], (n, 1)), np.resize([1.0, -1.0], n)
    if loss == "softmax":
        return X, np.eye(3)[rng.integers(0, 3, n)]
    return (np.exp(X),) if loss == "log_wealth" else (X, y)


def assert_bounds_hold(found):
    if found.t:
        held(found, rounding=1e-9, relative=1e-9)


@pytest.mark.parametrize("loss", ["square", "logistic", "tanh"])
@pytest.mark.parametrize("kind", KINDS)
@given(seed=seeds)
def test_regret_is_drop_plus_cost_less_gap(kind, loss, seed):
    X, y = rows(seed, loss)
    rate, learner = 0.02, KINDS[kind](rate=0.02, loss=loss)
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(X, y))
    found, mirror, loss = run["it"], learner.mirror, LOSSES[loss]
    W, u, D = found.curves["weights"], found.comparator, found.curves["divergence"]
    Y = (y[:, None] + 1) / 2 if loss.name == "logistic" else y[:, None]
    z, zu = np.vecdot(W[:-1], X)[:, None], (X @ u)[:, None]
    cost = mirror.divergence(W[:-1], found.standing().past.snapshots["theta"][1:, 0]).sum()
    gap = (loss.values(zu, Y) - loss.values(z, Y) - ((loss.transfer(z) - Y) * (zu - z))[:, 0]).sum()
    close = partial(assert_allclose, rtol=1e-7, atol=1e-7)
    close(found.regret, (D[0] - D[-1] + cost) / rate - gap)
    close(found.certificate, (D[0] + cost) / rate)
    drawn = {series.label: series.y[-1] for series in run.panels("split")["split:it"].series}
    close([drawn["step cost"], drawn["− convexity gap"]], [cost / rate, -gap])


@pytest.mark.parametrize(
    "loss", ["square", "logistic", "tanh", "softmax", "hinge", "absolute", "linear"]
)
@given(seed=seeds, kind=st.sampled_from(list(KINDS)), rate=st.none() | rates)
def test_regret_never_passes_a_bound(loss, seed, kind, rate):
    assert_bounds_hold(track(KINDS[kind](rate=rate, loss=loss), *rows(seed, loss)))


@given(seed=seeds, rate=rates)
def test_bounds_of_the_variants(seed, rate):
    X, y = rows(seed, "square")
    weight = np.random.default_rng(seed).uniform(0, 2, len(y))
    for learner in (
        nb.GD(rate=rate, radius=0.5, loss="square"),
        nb.GD(rate=rate, momentum=0.5, decay=0.1),
        nb.GD(rate=lambda t: rate * (1 + t % 5)),
        nb.EG(rate=rate, floor=0.3, loss="square"),
    ):
        assert_bounds_hold(track(learner, X, y))
        assert_bounds_hold(track(learner, X, y, sample_weight=weight))
    assert_bounds_hold(track(nb.EGU(rate=rate, clip=1, loss="square"), np.abs(X), (y + 1) / 2))
    assert_bounds_hold(track(nb.EG(rate=rate, loss="log_wealth"), *rows(seed, "log_wealth")))


@given(seed=seeds, rate=rates)
def test_mistake_bounds(seed, rate):
    for learner in (
        nb.Perceptron(rate=rate),
        nb.Perceptron(p=4),
        nb.PAUM(rate=rate, positive=2, negative=0.5),
        nb.Winnow(normalised=True, rate=rate),
        *(nb.PassiveAggressive(C=rate, variant=v) for v in ("PA", "PA-I", "PA-II")),
    ):
        assert_bounds_hold(track(learner, *rows(seed, "hinge")))


@given(seed=seeds, k=st.integers(1, 4), d=st.integers(4, 70))
def test_winnow_on_disjunctions(seed, k, d):
    X = 1.0 * (np.random.default_rng(seed).uniform(size=(200, d)) < 0.15)
    X[0], X[1] = 0, 1
    found = track(nb.Winnow(), X, X[:, :k].max(axis=1))
    assert found.regret == found.loss <= found.bound


@pytest.mark.parametrize("kind", KINDS)
@given(seed=seeds, rate=rates)
def test_an_adversary_does_not_break_a_bound(kind, seed, rate):
    rng = np.random.default_rng(seed)

    def spite(t, w):
        x = rng.uniform(-1, 1, 3)
        return x, -1.0 if w @ x > 0 else 1.0

    run = nb.Run({"it": KINDS[kind](rate=rate)})
    run.stream(nb.Adversary(spite, d=3), rows=25)
    assert_bounds_hold(run["it"])


def a_priori(found):
    return next(bound for bound in found.bounds if bound.label == "a-priori").values[-1]


SIGNS = nb.datasets.sparse_target(d=16, k=1, n=4000)
HADAMARD = nb.datasets.hadamard(d=64)
ALTERNATING = np.ones((400, 1)), np.resize([1.0, -1.0], 400)
UNITS = np.tile(np.eye(16), (3, 1)), np.tile(np.resize([1.0, -1.0], 16), 3)


@pytest.mark.parametrize(
    ("learner", "data"),
    [
        (nb.GD(rate=1 / 16, loss="square"), (SIGNS.X, SIGNS.y)),
        (nb.GD(rate=0.5, loss="square"), ALTERNATING),
        (nb.EG(rate=1, loss="square"), (HADAMARD.X, HADAMARD.y)),
        (nb.EGPM(radius=1, rate=1, loss="square"), (HADAMARD.X, HADAMARD.y)),
        (nb.EGPM(radius=2, rate=0.25, loss="square"), ALTERNATING),
        (nb.EGPM(radius=1, rate=1, loss="logistic"), ALTERNATING),
        (nb.PNorm(p=2.2, rate=0.05, loss="square"), (SIGNS.X, SIGNS.y)),
        (nb.EGU(rate=0.5, clip=1, loss="square"), (ALTERNATING[0], 0.9 + ALTERNATING[1] / 10)),
        (nb.Perceptron(), UNITS),
        (nb.Perceptron(p=2.2), UNITS),
        (nb.PassiveAggressive(variant="PA"), UNITS),
        (nb.PassiveAggressive(variant="PA-I"), UNITS),
        (nb.PassiveAggressive(variant="PA-II", C=10), UNITS),
    ],
    ids=lambda value: repr(value) if isinstance(value, nb.Learner) else "",
)
def test_a_priori_bounds_are_tight(learner, data):
    found = track(learner, *data)
    assert found.regret <= a_priori(found) * (1 + 1e-9) <= 2 * found.regret


def test_the_certificate_is_tight():
    found = track(nb.GD(rate=0.1, loss="linear", radius=1), ALTERNATING[1][:, None])
    assert found.regret == pytest.approx(found.certificate)


def test_the_logistic_neuron_breaks_the_circulating_constant_but_not_ours():
    # L ≤ (4/3)L(u) + (U²/3)ln 2k at η = 4/U is false; at η = 1/U the last term is U² ln 2k.
    X, y, U = np.ones((100, 1)), np.resize([0.0, 1.0], 100), 2
    paid = 100 * np.log(2)
    assert track(nb.EGPM(U, rate=4 / U), X, y).loss > 4 / 3 * paid + U**2 / 3 * np.log(2)
    found = track(nb.EGPM(U, rate=1 / U), X, y)
    assert found.regret <= a_priori(found) == pytest.approx(paid / 3)
    corner = track(nb.EGPM(U, rate=1 / U), X, np.ones(100), loss="logistic")
    paid = corner.loss - corner.regret
    assert corner.regret <= a_priori(corner) == pytest.approx(paid / 3 + U**2 * np.log(2))


def test_a_theorem_is_withdrawn_with_its_reason():
    X, y = SIGNS.X[:200], SIGNS.y[:200] + np.resize([0.1, -0.1, 0], 200)
    assert "below 0.0625" in track(nb.GD(rate=0.07), X, y).bounds[0].reason
    assert "constant rate" in track(nb.GD(), X, y).bounds[0].reason
    assert track(nb.PassiveAggressive(variant="PA"), *ALTERNATING).bound is None


def test_the_prescribed_rate_minimises_the_a_priori_bound():
    data = nb.datasets.sparse_target(d=20, noise=0.5)
    best = track(nb.GD(), data.X, data.y).prescribed_rate
    below, at, above = (
        a_priori(track(nb.GD(rate=best * c), data.X, data.y)) for c in (0.9, 1, 1.1)
    )
    assert at < min(below, above)


@pytest.mark.parametrize("learner", [nb.GD(rate=0.05, radius=1), nb.EG(rate=0.5, floor=0.05)])
def test_tracking_bounds_hold_against_a_moving_comparator(learner):
    rng = np.random.default_rng(0)
    path = np.repeat(0.95 * np.eye(10)[:4] + 0.005, 200, axis=0)
    X = rng.choice([-1.0, 1.0], path.shape)
    y = np.vecdot(X, path) + 0.05 * rng.normal(size=len(X))
    run = nb.Run({"it": learner, "plain": nb.EG(rate=0.5)}, against=path)
    run.stream(nb.Stream(X, y))
    found = run["it"]
    assert found.regret == pytest.approx(found.loss - 0.5 * ((np.vecdot(X, path) - y) ** 2).sum())
    assert (found.curves["regret"] <= found.curves["bound"]).all()
    assert found.bound < 4 * found.regret
    assert run["plain"].bound is None


def test_continuous_time_has_no_step_cost():
    data = nb.datasets.sparse_target(d=5, n=40, noise=1.0)
    excess = []
    for steps in (30, 300):
        run = nb.Run({"it": nb.GD(rate=1)})
        run.stream(nb.continuous(data, steps))
        excess.append(run["it"].certificate - run["it"].curves["divergence"][0])
    assert 0 < excess[1] < excess[0] / 9


@pytest.mark.parametrize(("r", "gates"), [(2, 6 * 14), (3, 4 * 104)])
def test_depth_two_enumerates_every_gate(r, gates):
    data = nb.datasets.sparse_target(d=4, k=2, n=200)
    run = nb.Run({"it": nb.EGPM()})
    run.stream(nb.depth_two(nb.Stream(data.X, np.where(data.y == 2, 1.0, -1.0), loss="square"), r))
    assert len(run["it"].weights) == gates
    assert run["it"].regret == pytest.approx(run["it"].loss)
