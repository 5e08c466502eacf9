"""With no rate, learners recover from wild rows and from scores that start far too large."""

from functools import partial

import numpy as np
import pytest

import nbonline as nb

RNG = np.random.default_rng(0)
X = RNG.normal(size=(20_000, 5))
SIGNAL = X @ [0.6, 0.3, 0.1, 0, 0]
Y = SIGNAL + 0.1 * RNG.normal(size=len(X))
FLIPPED = (SIGNAL > 0) ^ (RNG.random(len(X)) < 0.1)
TUNED = [nb.GD, nb.EG, nb.EGU, partial(nb.EGPM, radius=2)]
pytestmark = pytest.mark.filterwarnings("error")


def learned(learner, X, y, **options):
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(X, y, **options))
    return run["it"]


def late_loss(learner, X, y, **options):
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(X, y, **options), rows=len(y) - 2000)
    early = run["it"].loss
    run.stream()
    return run["it"].loss - early


def edited(array, at, factor):
    array = array.copy()
    array[at] *= factor
    return array


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("scale", [1e-6, 30, 1e6])
def test_egu_comes_to_the_same_loss_in_any_units(loss, scale):
    scaled, plain = (late_loss(nb.EGU(loss=loss), s * X, Y) for s in (scale, 1))
    assert scaled == pytest.approx(plain, rel=0.05)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize(("scale", "y"), [(10, FLIPPED), (1e6, Y > 0)])
def test_eg_regret_grows_like_the_root_where_its_scores_must_stay_large(loss, scale, y):
    few, many = (learned(nb.EG(loss=loss), scale * X[:n], y[:n]) for n in (1250, 20_000))
    assert many.regret < 8 * few.regret  # the root of sixteen is four
    assert many.regret <= many.certificate


@pytest.mark.parametrize("make", TUNED)
@pytest.mark.parametrize("y", [Y, FLIPPED], ids=["numbers", "classes"])
@pytest.mark.parametrize(("row", "factor"), [(0, 0.01), (0, 1e4), (5, 1e4)])
def test_one_early_row_of_another_size_is_forgotten(make, y, row, factor):
    assert late_loss(make(), edited(X, row, factor), y) < 1.1 * late_loss(make(), X, y)


@pytest.mark.parametrize("make", TUNED)
def test_one_wild_label_is_forgotten(make):
    assert late_loss(make(), X, edited(Y, 5, 1e4)) < 1.1 * late_loss(make(), X, Y)


@pytest.mark.parametrize("make", TUNED)
def test_a_wild_row_with_no_weight_changes_nothing(make):
    weights = edited(np.ones(500), 5, 0)
    wild, tame = (
        learned(make(), edited(X[:500], 5, f), edited(Y[:500], 5, f), sample_weight=weights)
        for f in (1e6, 1)
    )
    np.testing.assert_array_equal(wild.weights, tame.weights)


def test_auto_outlasts_a_long_stretch_of_one_class():
    X = np.random.default_rng(0).normal(size=(300_000, 3))
    track = learned(nb.Auto(), X, np.arange(len(X)) >= 200_000)
    assert track.t == len(X) and track.predictions[-1] > 0.99


@pytest.mark.parametrize("gradient", [True, False])
@pytest.mark.parametrize("agreed", [X[:20, :1], 0.0], ids=["alike", "zero"])
def test_polynomial_weights_outlast_experts_who_agree_at_first(gradient, agreed):
    forecasts = X[:200].copy()
    forecasts[:20] = agreed
    track = learned(nb.MLPoly(gradient=gradient), forecasts, Y[:200])
    assert track.t == 200 and track.weights.argmax() == 0


@pytest.mark.parametrize("momentum", [0.7, 0.95])
@pytest.mark.parametrize("y", [Y, FLIPPED], ids=["numbers", "classes"])
def test_momentum_costs_a_tuned_rate_little(momentum, y):
    assert learned(nb.GD(momentum=momentum), X, y).loss < 1.3 * learned(nb.GD(), X, y).loss


def test_aggregating_ignores_a_wild_forecast_that_it_does_not_trust():
    forecasts = Y[:5000, None] + X[5000:10_000, :3] * [0.1, 0.3, 1]
    wild, tame = (
        learned(nb.Aggregating(), edited(forecasts, (1000, 2), f), Y[:5000]) for f in (1e4, 1)
    )
    assert wild.loss < 1.01 * tame.loss


def test_rls_is_not_thrown_by_a_first_value_that_is_rounding():
    angle = 2 * np.pi * (6 + np.arange(500)) / 24
    hours = np.c_[np.cos(angle), np.sin(angle), np.ones(500)]
    y = hours @ [2, 1, 5] + 0.1 * X[:500, 0]
    track, model, by_hand = learned(nb.RLS(), hours, y), nb.RLS(), []
    assert track.loss < 2 * learned(nb.RLS(ridge=1), hours, y).loss
    assert (track.curves["regret"] <= track.curves["certificate"]).all()
    for x, label in zip(hours, y, strict=True):
        by_hand.append(model.predict_one(x))
        model.learn_one(x, label)
    np.testing.assert_allclose(by_hand, track.predictions, atol=1e-8)
