"""Experts' bounds: never passed, nearly reached, and withdrawn where they do not hold."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbonline as nb
from tests.learners.cases_experts import forecasts
from tests.learners.ceilings import ceilings, held
from tests.learners.test_experts import a_priori, track


def punish_the_heaviest(t, w):
    return 1.0 * (np.arange(len(w)) == w.argmax())


def test_the_leader_has_linear_regret_where_hedging_has_not():
    adversary = nb.Adversary(punish_the_heaviest, d=2, rows=400, loss="linear")
    assert track(nb.FollowTheLeader(), adversary).regret == 200
    assert track(nb.AdaHedge(), adversary).regret < 20


@given(
    seed=st.integers(0, 999),
    n=st.integers(1, 5),
    rate=st.sampled_from([None, 0.05, 1.0, 4.0, 30.0]),
    alpha=st.sampled_from([None, 0.01, 0.4]),
    loss=st.sampled_from(["square", "logistic", "absolute", "linear"]),
    gaps=st.booleans(),
)
def test_no_bound_is_passed(seed, n, rate, alpha, loss, gaps):
    rng = np.random.default_rng(seed)
    X, y = rng.uniform(size=(60, n)) ** 3, rng.integers(2, size=60)
    X = X.round() if seed % 2 else X
    y = X[np.arange(60), np.arange(60) // 20 % n].round() if seed % 3 else y
    X[:, 1:][rng.uniform(size=(60, n - 1)) < 0.3 * gaps] = np.nan
    learners = [nb.Hedge(rate), nb.Hedge(rate, gradient=True), nb.AdaHedge(), nb.FollowTheLeader()]
    learners += [nb.MLPoly(), nb.MLPoly(1), nb.FixedShare(rate, alpha, shifts=2 * (not gaps))]
    if loss in ("square", "logistic"):
        learners += [nb.WeightedAverage(rate), nb.Aggregating(rate)]
    for learner in learners:
        assert held(track(learner, X, y, loss=loss, missing=np.nan))
    held(track(nb.VariableShare(rate, alpha, shifts=2), X, y, loss=loss, missing=np.nan))
    assert held(track(nb.WeightedMajority(alpha or 0.0), X, y, missing=np.nan))


@pytest.mark.parametrize("n", [2, 5])
@pytest.mark.parametrize(
    "learner",
    [
        nb.Hedge(0.3),
        nb.AdaHedge(),
        nb.MLPoly(1),
        nb.FixedShare(1.0, 0.05, shifts=3),
        nb.VariableShare(1.0, 0.05, shifts=3),
    ],
    ids=repr,
)
def test_no_adversary_passes_a_bound(learner, n):
    for fn in (punish_the_heaviest, lambda t, w: 1.0 * (w > w.min()), lambda t, w: w / w.max()):
        assert held(track(learner, nb.Adversary(fn, d=n, rows=120, loss="linear"))) == 2


def one_is_right(n, rows, wrong=1.0):
    return np.tile(wrong * (np.arange(n) > 0), (rows, 1))


def halving(t, w):
    """Splits those who were never wrong, and proves the larger half wrong."""
    votes = np.where(np.arange(len(w)) >> t & 1, 1.0, -1.0)
    return votes, -1.0


SWITCHING = np.repeat(1 - np.eye(8)[:4], 50, axis=0)
SPITE = nb.Adversary(punish_the_heaviest, d=2, rows=200, loss="linear")
TIGHT = {
    "Hedge": (nb.Hedge(1.0, loss="linear"), one_is_right(64, 8)),
    "Hedge's ηT/8": (nb.Hedge(0.5), SPITE),
    "WeightedAverage": (nb.WeightedAverage(1, loss="square"), one_is_right(64, 40), np.zeros(40)),
    "WeightedAverage log": (nb.WeightedAverage(1, loss="logistic"), one_is_right(8, 2), [0, 0]),
    "Aggregating": (nb.Aggregating(4, loss="square"), one_is_right(8, 40), np.zeros(40)),
    "WeightedMajority": (nb.WeightedMajority(0.01), nb.Adversary(halving, d=16, rows=4)),
    "FixedShare": (nb.FixedShare(5, 3 / 199, loss="linear", mix_loss=True), SWITCHING),
    "VariableShare": (nb.VariableShare(5, 0.1, loss="linear", mix_loss=True, shifts=3), SWITCHING),
}


@pytest.mark.parametrize("case", TIGHT.values(), ids=TIGHT)
def test_bounds_are_within_twice_a_hard_case(case):
    it = track(*case)
    assert held(it) == 2
    assert all(ceiling[-1] <= 2 * it.regret for ceiling in ceilings(it))


def test_self_tuned_bounds_are_within_twice_a_hard_case():
    it = track(nb.AdaHedge(loss="linear"), one_is_right(64, 20))
    assert it.certificate <= 2 * it.regret
    it = track(nb.AdaHedge(), SPITE)  # its theorem bounds the certificate
    assert it.certificate <= it.bound <= 2 * it.certificate
    it = track(nb.MLPoly(1, loss="linear"), one_is_right(2, 1))
    assert it.certificate <= 2 * it.regret


@pytest.mark.parametrize("kind", [nb.Hedge, nb.WeightedAverage, nb.Aggregating, nb.FixedShare])
def test_the_prescribed_rate_has_the_smallest_a_priori_bound(kind):
    rng = np.random.default_rng(0)
    data = rng.uniform(size=(200, 4)), rng.uniform(size=200)
    rate = track(kind(), *data).prescribed_rate
    best, *others = (a_priori(track(kind(rate * f), *data)).values for f in (1, 0.8, 1.25))
    assert all(other is None or best[-1] < other[-1] for other in others)


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (nb.WeightedAverage(1), "a rate of at most"),
        (nb.Aggregating(4), "interval="),
        (nb.VariableShare(1, 0.1), "between 0 and 1"),
        (nb.Hedge(1, shifts=2), "FixedShare"),
        (nb.Hedge(1, versus="mix"), "gradient=True"),
        (nb.FixedShare(1, 0.0, shifts=1), "cannot shift"),
        (nb.MLPoly(1), "scale="),
    ],
    ids=repr,
)
def test_bounds_are_withdrawn_with_the_reason(learner, reason):
    assert reason in a_priori(track(learner, *forecasts(np.random.default_rng(0), 100))).reason


def test_a_rate_changed_by_hand_goes_on_from_the_same_weights():
    run = nb.Run({"it": (hedge := nb.Hedge(1.0, loss="linear"))})
    run.stream(nb.Stream(one_is_right(2, 2)), rows=1)
    hedge.rate = 3.0
    run.stream()
    assert run["it"].weights[1] / run["it"].weights[0] == pytest.approx(np.exp(-4))
    assert run["it"].bound is run["it"].certificate is None
