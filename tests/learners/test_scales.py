"""With no rate, positive weights find labels that are far smaller than their first scores."""

import numpy as np
import pytest

import nbonline as nb

RNG = np.random.default_rng(0)
X = RNG.normal(size=(20_000, 5))
Y = X @ [0.6, 0.3, 0.1, 0, 0] + 0.1 * RNG.normal(size=len(X))


def late_loss(learner, X, y):
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(X, y), rows=len(y) // 2)
    early = run["it"].loss
    run.stream()
    return run["it"].loss - early, run["it"]


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("scale", [1e-6, 30, 1e6])
def test_egu_comes_to_the_same_loss_in_any_units(loss, scale):
    scaled, plain = (late_loss(nb.EGU(loss=loss), s * X, Y)[0] for s in (scale, 1))
    assert scaled == pytest.approx(plain, rel=0.05)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_eg_classifies_large_inputs(loss):
    _, track = late_loss(nb.EG(loss=loss), 1e6 * X, Y > 0)
    np.testing.assert_allclose(track.weights, [0.6, 0.3, 0.1, 0, 0], atol=0.05)
    assert track.regret <= track.bound
