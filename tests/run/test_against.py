"""Rows and comparators that the user supplies."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nbonline as nb
from tests.run.test_run import finished

RANDOM = np.random.default_rng(0)
X = RANDOM.random((60, 4))
Y = X @ [1, 2, 0.5, 0] + RANDOM.normal(size=60)


@pytest.mark.parametrize("d", [None, 4])
@pytest.mark.parametrize(
    ("learner", "labels"),
    [
        (nb.Winnow(), [0, 1]),
        (nb.Perceptron(), [True, False]),
        (nb.GD(), [False, True]),
        (nb.GD(loss="logistic"), [1, -1]),
        (nb.GD(loss="softmax"), [0, 1, 2]),
        (nb.GD(), ["ant", "bee"]),
        (nb.MLP(), Y.tolist()),
    ],
)
def test_an_adversary_takes_the_labels_that_a_generator_does(learner, labels, d):
    rows = list(zip(X.round(), labels * 30, strict=False))
    duel = finished(nb.Adversary(lambda t, w: rows[t], d=d, rows=60), it=learner)["it"]
    assert_array_equal(
        duel.predictions, finished(nb.Stream(iter(rows)), it=learner)["it"].predictions
    )


@pytest.mark.parametrize(
    ("learner", "data", "against", "message"),
    [
        (nb.GD(), (X, Y), np.ones((50, 4)), "weights for 50 rows"),
        (nb.EG(loss="log_wealth"), (X,), [1, -1, 0, 0], "no finite loss on row 2"),
    ],
)
def test_weights_that_cannot_serve_give_no_regret(learner, data, against, message):
    run = nb.Run({"it": learner}, against=against)
    run.stream(nb.Stream(*data))
    with pytest.raises(nb.DataError, match=message):
        _ = run["it"].regret
    assert message in str(run.summary())


def test_a_huge_loss_does_not_hide_the_comparators():
    inputs, y = np.c_[X, np.ones(60)], Y + 1e7
    least = 0.5 * np.linalg.lstsq(inputs, y)[1].item()
    summary = finished(nb.Stream(inputs, y), gd=nb.GD()).summary()
    assert summary["gd"]["comparator loss"] == pytest.approx(least, rel=1e-4)


def test_a_comparator_lost_in_rounding_still_gives_weights_in_its_class():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(8, 5)) * (random.random((8, 5)) < 0.6)
    data = nb.Stream(inputs * 1e-8, random.normal(size=8) * 1e8)
    assert finished(data, eg=nb.EG(loss="epsilon_insensitive"))[
        "eg"
    ].comparator.sum() == pytest.approx(1)
