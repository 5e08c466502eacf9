import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nbonline.core.compiling import OPTIONS
from nbonline.core.elementary import exp, log1p
from nbonline.core.losses import LOSSES, loss_named


@pytest.mark.parametrize(
    "loss", [loss for loss in LOSSES.values() if loss.convex], ids=lambda loss: loss.name
)
def test_slopes_are_derivatives(loss):
    rng = np.random.default_rng(0)
    k = 3 if loss.joint else 1
    z, y = rng.uniform(0.1, 3, (50, k)), rng.dirichlet(np.ones(3), 50)[:, :k]
    y = np.sign(y - 0.3) if loss.labels == "signs" else y
    steps = 1e-6 * np.eye(k)
    differences = [(loss.values(z + h, y) - loss.values(z - h, y)) / 2e-6 for h in steps]
    assert_allclose(loss.slopes(z, y), np.transpose(differences), atol=1e-6)


def test_logistic_loss_is_accurate_far_out():
    z = np.linspace(-500, 500, 20_001)[:, None]
    assert_allclose(LOSSES["logistic"].values(z, np.ones_like(z)), np.logaddexp(0, -z[:, 0]), 1e-12)


def test_the_vectorised_functions_are_accurate():
    import numba

    both = numba.njit(lambda x, y: (exp(x), log1p(y)), **OPTIONS)
    x, y = np.linspace(-600, 700, 999), np.geomspace(1e-30, 1, 999)
    assert_allclose(
        [both(*at) for at in zip(x, y, strict=True)], np.c_[np.exp(x), np.log1p(y)], 2e-13
    )


def test_a_loss_keeps_its_parameters_through_a_pickle():
    tube = loss_named("epsilon_insensitive", 2.0)
    assert pickle.loads(pickle.dumps(tube)) == tube != LOSSES["epsilon_insensitive"]
