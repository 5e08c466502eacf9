import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.preprocessing import scale


def _shuffled(load):
    X, y = load(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return scale(X)[order], y[order]


@pytest.fixture(scope="session")
def diabetes():
    X, y = _shuffled(load_diabetes)
    return X, scale(y) + 0.5


@pytest.fixture(scope="session")
def cancer():
    return _shuffled(load_breast_cancer)


@pytest.fixture(scope="session")
def wine():
    return _shuffled(load_wine)
