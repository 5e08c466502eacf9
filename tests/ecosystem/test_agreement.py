"""With a given rate our learners are the same algorithms as their peers', on real data."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from river import linear_model, optim
from scipy import sparse
from sklearn.linear_model import Perceptron, SGDClassifier, SGDRegressor

import nbonline as nb
from nbonline.sklearn import OnlineClassifier, OnlineRegressor

RATE = 0.01
PLAIN = {"penalty": None, "shuffle": False, "learning_rate": "constant", "eta0": RATE}
PASSIVE = {"penalty": None, "shuffle": False, "eta0": 0.1}
close = partial(assert_allclose, rtol=0, atol=1e-9)


def weights(learner, X, y):
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(X, y))
    assert np.abs(run["it"].weights).max() > 0.1
    return run["it"].weights


@pytest.mark.parametrize(
    ("loss", "theirs"), [("square", "squared_error"), ("epsilon_insensitive",) * 2]
)
def test_gd_is_sgd_regressor(diabetes, loss, theirs):
    peer = SGDRegressor(theirs, fit_intercept=False, **PLAIN).partial_fit(*diabetes)
    close(weights(nb.GD(rate=RATE, loss=loss), *diabetes), peer.coef_)


@pytest.mark.parametrize(
    ("learner", "peer"),
    [
        (nb.GD(rate=RATE), SGDClassifier("log_loss", **PLAIN)),
        (nb.GD(rate=RATE, loss="hinge"), SGDClassifier("hinge", **PLAIN)),
        (nb.Perceptron(), Perceptron(shuffle=False)),
        (nb.PassiveAggressive(C=0.1), SGDClassifier(learning_rate="pa1", **PASSIVE)),
        (nb.PassiveAggressive(0.1, "PA-II"), SGDClassifier(learning_rate="pa2", **PASSIVE)),
    ],
    ids=repr,
)
def test_classifiers_are_scikit_learns(cancer, learner, peer):
    peer.set_params(fit_intercept=False).partial_fit(*cancer, classes=[0, 1])
    close(weights(learner, *cancer), peer.coef_[0])


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csc_array])
def test_the_intercept_and_sample_weights_are_scikit_learns(diabetes, form):
    X, y = diabetes
    weight = np.random.default_rng(0).uniform(size=len(y))
    peer = SGDRegressor(**PLAIN).partial_fit(X, y, weight)
    ours = OnlineRegressor(nb.GD(rate=RATE)).partial_fit(form(X), y, weight)
    close(ours.coef_, peer.coef_)
    close(ours.intercept_, peer.intercept_)
    close(ours.predict(form(X)), peer.predict(X))


def test_one_against_the_rest_is_scikit_learns(wine):
    peer = SGDClassifier("log_loss", **PLAIN).partial_fit(*wine, classes=[0, 1, 2])
    ours = OnlineClassifier(nb.GD(rate=RATE, loss="logistic")).fit(*wine)
    close(ours.coef_, peer.coef_)
    close(ours.intercept_, peer.intercept_)
    close(ours.predict_proba(wine[0]), peer.predict_proba(wine[0]))


def taught(model, X, labels):
    for x, y in zip(X.tolist(), labels.tolist(), strict=True):
        model.learn_one(dict(enumerate(x)), y)
    return model


def in_order(weights, X):
    return [weights[j] for j in range(X.shape[1])]


def test_gd_is_rivers_linear_regression(diabetes):
    # River's square loss has no half, so its slope is twice ours.
    peer = taught(linear_model.LinearRegression(optim.SGD(RATE / 2), intercept_lr=0), *diabetes)
    close(weights(nb.GD(rate=RATE), *diabetes), in_order(peer.weights, diabetes[0]))


@pytest.mark.parametrize(
    ("learner", "peer"),
    [
        (nb.GD(rate=RATE), linear_model.LogisticRegression(optim.SGD(RATE), intercept_lr=0)),
        (nb.PassiveAggressive(variant="PA"), linear_model.PAClassifier(1, 0, False)),
        (nb.PassiveAggressive(0.1, "PA-I"), linear_model.PAClassifier(0.1, 1, False)),
        (nb.PassiveAggressive(0.1, "PA-II"), linear_model.PAClassifier(0.1, 2, False)),
    ],
    ids=str,
)
def test_classifiers_are_rivers(cancer, learner, peer):
    X, y = cancer
    theirs = in_order(taught(peer, X, y == 1).weights, X)
    close(weights(learner, X, y), theirs)
    close(list(taught(learner, X, y == 1).one_by_one.weights.values()), theirs)


def test_the_perceptron_is_rivers(cancer):
    # River's always has an intercept, which is the weight of a constant input.
    X, y = cancer
    peer = taught(linear_model.Perceptron(), X, y == 1)
    ours = weights(nb.Perceptron(), np.column_stack([X, np.ones(len(X))]), y)
    close(ours, [*in_order(peer.weights, X), peer.intercept])


def test_gd_is_rivers_softmax_regression(wine):
    X, y = wine
    peer = linear_model.SoftmaxRegression(optim.SGD(RATE))
    for label in range(3):  # a row of zeros introduces a class, and moves no weight
        peer.learn_one(dict.fromkeys(range(X.shape[1]), 0.0), label)
    theirs = taught(peer, X, y).weights
    close(
        weights(nb.GD(rate=RATE, loss="softmax"), X, y), [in_order(theirs[c], X) for c in range(3)]
    )
