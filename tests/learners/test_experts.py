import itertools
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

import nbonline as nb
from tests.learners.cases_experts import forecasts, probabilities, with_sleepers
from tests.learners.ceilings import held

VECTORS = json.loads((Path(__file__).parents[1] / "vectors.json").read_text())["cases"]
UNTUNED = [
    nb.Hedge,
    nb.AdaHedge,
    nb.WeightedAverage,
    nb.Aggregating,
    nb.FixedShare,
    nb.VariableShare,
    nb.MLPoly,
    nb.FollowTheLeader,
]


def track(learner, *arrays, against=None, **options):
    run = nb.Run({"it": learner}, against=against)
    run.stream(arrays[0] if isinstance(arrays[0], nb.Adversary) else nb.Stream(*arrays, **options))
    return run["it"]


def a_priori(it):
    return next(bound for bound in it.bounds if bound.label == "a-priori")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("hedge", nb.Hedge),
        ("fixed_share", partial(nb.FixedShare, alpha=0.1)),
        ("variable_share", partial(nb.VariableShare, alpha=0.1)),
    ],
)
def test_vectors(name, kind):
    case = VECTORS[name]
    for mix_loss, key in ((False, "losses"), (True, "mix_losses")):
        it = track(kind(0.8, loss="linear", mix_loss=mix_loss), case["inputs"]["expert_losses"])
        assert_allclose(it.predictions, case[key], rtol=0, atol=1e-12)
        weights = [*case["predictions"], case["final_weights"]]
        assert_allclose(it.curves["weights"], weights, rtol=0, atol=1e-12)


def test_adahedge_is_the_papers():
    losses = np.random.default_rng(0).uniform(size=(80, 4))
    totals, gap, paid = np.zeros(4), 0.0, []
    for row in losses:
        rate = np.log(4) / gap if gap else np.inf
        w = np.exp(-rate * (totals - totals.min())) if gap else np.ones(4)
        w /= w.sum()
        paid.append(w @ row)
        gap += w @ row - (-np.log(w @ np.exp(-rate * row)) / rate if gap else row.min())
        totals += row
    it = track(nb.AdaHedge(loss="linear"), losses)
    assert_allclose(it.predictions, paid)
    assert it.certificate == pytest.approx(2 * gap)


def test_mlpoly_is_the_papers():
    losses = np.random.default_rng(0).uniform(size=(80, 4))
    R, V, paid = np.zeros(4), np.zeros(4), []
    for row in losses:
        w = np.maximum(R, 0) / (1 + V) if (R > 0).any() else np.ones(4)
        paid.append(w @ row / w.sum())
        R, V = R + paid[-1] - row, V + (paid[-1] - row) ** 2
    assert_allclose(track(nb.MLPoly(scale=1, loss="linear"), losses).predictions, paid)


def test_aggregating_is_vovks():
    rng = np.random.default_rng(0)
    X, y, w, predictions = rng.uniform(size=(60, 3)), rng.uniform(size=60), np.ones(3), []
    for x, label in zip(X, y, strict=True):
        mix = [-np.log(w @ np.exp(-2 * (x - end) ** 2)) / 4 for end in (0, 1)]
        predictions.append(np.clip(0.5 + mix[0] - mix[1], 0, 1))
        w *= np.exp(-2 * (x - label) ** 2)
    assert_allclose(track(nb.Aggregating(rate=4), X, y).predictions, predictions)
    scaled = track(nb.Aggregating(rate=4 / 50**2, interval=(10, 60)), 10 + 50 * X, 10 + 50 * y)
    assert_allclose(scaled.predictions, 10 + 50 * np.array(predictions))


def test_specialists_keep_their_total_weight_and_sleepers_their_own():
    X, y = with_sleepers(np.random.default_rng(0), 60)
    w, predictions = np.full(4, 0.25), []
    for x, label in zip(X, y, strict=True):
        awake = ~np.isnan(x)
        predictions.append(w[awake] @ x[awake] / w[awake].sum())
        v = w[awake] * np.exp(-1e-4 * 0.5 * (x[awake] - label) ** 2)
        w[awake] = v * w[awake].sum() / v.sum()
    it = track(nb.WeightedAverage(rate=1e-4), X, y, missing=np.nan)
    assert_allclose(it.predictions, predictions)
    assert_allclose(it.weights, w)
    assert "awake" in a_priori(it).reason
    assert held(it) == 1


def test_log_loss_at_rate_one_is_bayes_rule():
    X, y = probabilities(np.random.default_rng(0), 50)
    likelihoods = np.where(y[:, None] == 1, X, 1 - X).prod(axis=0)
    it = track(nb.Aggregating(rate=1), X, y)
    assert it.loss == pytest.approx(-np.log(likelihoods.mean()))
    assert it.regret == pytest.approx(np.log(likelihoods.max() / likelihoods.mean()))
    assert it.predictions[0] == pytest.approx(X[0].mean())


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (3, 7)])
def test_weighted_majority_takes_votes_as_the_labels_are(labels):
    rng = np.random.default_rng(0)
    votes, y = rng.integers(2, size=(60, 5)), rng.integers(2, size=60)
    w, mistakes = np.ones(5), 0
    for row, label in zip(votes, y, strict=True):
        mistakes += w[row == label].sum() <= w[row != label].sum()
        w[row != label] *= 0.7
    it = track(nb.WeightedMajority(0.7), np.take(labels, votes), np.take(labels, y))
    assert it.loss == mistakes
    assert_allclose(it.weights, w / w.sum())


def test_chi_squared_update():
    X, w = np.exp(0.2 * np.random.default_rng(0).normal(size=(50, 3))), np.full(3, 1 / 3)
    for x in X:
        w = w * (1 + 0.3 * (x / (w @ x) - 1))
    assert_allclose(track(nb.ChiSquared(0.3), X).weights, w)
    buy_and_hold = X.prod(axis=0).mean()
    assert np.exp(-track(nb.ChiSquared(1), X).loss) == pytest.approx(buy_and_hold)


@pytest.mark.parametrize("shifts", range(5))
def test_best_sequence_against_every_sequence(shifts):
    losses = np.random.default_rng(shifts).uniform(size=(7, 3))
    paths = np.array(list(itertools.product(range(3), repeat=7)))
    allowed = paths[(np.diff(paths) != 0).sum(axis=1) <= shifts]
    it = track(nb.FixedShare(loss="linear", shifts=shifts), losses)
    assert it.loss - it.regret == pytest.approx(losses[np.arange(7), allowed].sum(axis=1).min())
    assert len(it.comparator) <= shifts + 1


@pytest.mark.parametrize("soft", [False, True])
def test_best_mix_of_probabilities(soft):
    X, y = probabilities(np.random.default_rng(0), 80)
    y = 0.1 + 0.7 * y * X[:, 0] if soft else y

    def cross_entropy(z):
        p = X @ np.exp(z) / np.exp(z).sum()
        return -(y @ np.log(p) + (1 - y) @ np.log(1 - p))

    it = track(nb.MLPoly(loss="logistic", gradient=True), X, y)
    found = cross_entropy(np.log(it.comparator + 1e-300))
    assert found == pytest.approx(minimize(cross_entropy, np.zeros(4)).fun, abs=1e-3)


@pytest.mark.parametrize("kind", UNTUNED)
def test_units_cancel(kind):
    X, y = forecasts(np.random.default_rng(0), 200)
    usual = track(kind(), X, y).predictions
    for scale, offset in ((2.0**-60, 0), (2.0**60, 0), (1, 1e5)):
        other = track(kind(), scale * X + offset, scale * y + offset).predictions
        assert_allclose((other - offset) / scale, usual, rtol=1e-6)


@pytest.mark.parametrize("kind", [*UNTUNED, partial(nb.Hedge, rate=1)])
def test_large_losses_underflow_nothing(kind):
    it = track(kind(), [[1050.0, 940.0]] * 500, [1000.0] * 500, loss="square")
    assert it.weights.sum() == pytest.approx(1)
    assert abs(it.predictions[-1] - 1000) <= 50.5


def test_mlpoly_matches_opera_on_the_pollsters():
    from river.datasets import TrumpApproval

    rows = list(TrumpApproval())
    pollsters = [name for name in rows[0][0] if name != "ordinal_date"]
    X, y = [list(x.values()) for x, _ in rows], [y for _, y in rows]
    run = nb.Run({"poly": nb.MLPoly(experts=pollsters), "best": nb.Hedge(experts=pollsters)})
    run.stream(nb.Stream(X, y, features=list(rows[0][0])))
    assert 2 * run["poly"].loss <= 1.05 * 370
    assert round(2 * run.summary()["plain average of 5"]["total loss"]) == 709
    assert round(2 * run.summary()["best"]["comparator loss"]) == 2043


def test_a_given_path_of_probabilities_pays_log_loss():
    X, y = probabilities(np.random.default_rng(0), 20)
    it = track(nb.FixedShare(), X, y, against=np.eye(4)[np.arange(20) // 5])
    p = X[np.arange(20), np.arange(20) // 5]
    assert it.loss - it.regret == pytest.approx(-np.log(np.where(y == 1, p, 1 - p)).sum())


def test_a_sleeper_is_not_filled_in_when_predicting():
    it = track(nb.Hedge(1e-9), [[1.0, 5.0], [2.0, 9.0], [3.0, 7.0]], [1, 2, 3], missing=np.nan)
    assert_array_equal(it.predict(nb.Stream([[4.0, np.nan]], missing=np.nan)), [4.0])


@pytest.mark.parametrize(
    ("learner", "X", "y", "message"),
    [
        (nb.Hedge(experts=["x9"]), [[1.0]], [1.0], "no numeric column 'x9'.*'x0'"),
        (nb.Hedge(experts=["x0", 0]), [[1.0]], [1.0], "twice"),
        (nb.Hedge(), [[0.5], [3.0]], [0, 1], "Row 2.*'x0' is 3.*probabilities"),
        (nb.Hedge(), [[1.0], [np.nan], [1.0]], [1, 2, 3], "Row 2.*no expert"),
        (nb.Hedge(), [[1.0]], None, "loss='linear'"),
        (nb.Hedge(), [[1.0]] * 3, ["a", "b", "c"], "softmax"),
        (nb.WeightedMajority(), [[1.0], [5.0]], [0, 1], "Row 2.*a vote"),
        (nb.ChiSquared(), [[1.0], [-1.0]], None, "Row 2.*price ratio"),
    ],
)
def test_bad_rows_are_named(learner, X, y, message):
    with pytest.raises(nb.DataError, match=message):
        track(learner, X, y, missing=np.nan)


def test_under_late_labels_an_expert_sleeps_until_it_joins():
    rows = [({"a": 0.7, "b": 0.4}, True)] * 2 + [({"a": 0.2, "c": 0.8}, False)] * 4
    columns = [[x.get(name, np.nan) for name in "abc"] for x, _ in rows]
    joining, known = (nb.Run({"it": nb.Hedge(1.0)}) for _ in range(2))
    joining.stream(nb.Stream(iter(rows), delay=1))
    known.stream(nb.Stream(columns, [y for _, y in rows], missing=np.nan, delay=1))
    np.testing.assert_allclose(joining["it"].predictions, known["it"].predictions)
