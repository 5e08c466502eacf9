import numpy as np
import pytest
from scipy.linalg import hadamard

import nbonline as nb
from nbonline import datasets
from tests.streams.helpers import fed, learned, prepared

SYNTHETIC = [
    datasets.sparse_target,
    datasets.dense_target,
    datasets.hadamard,
    datasets.unit_vectors,
]


@pytest.mark.parametrize("make", SYNTHETIC)
def test_labels_come_from_the_target_weights(make):
    data = make()
    np.testing.assert_allclose(data.y, data.X @ data.target_weights)
    assert fed(data).schema.loss == "square"
    assert np.std(make(noise=0.5).y - data.y) == pytest.approx(0.5, rel=0.15)


def test_the_target_shifts_by_segment():
    data = datasets.shifting(d=10, n=100)
    np.testing.assert_array_equal(data.y, (data.X * data.path).sum(axis=1))
    assert data.shifts == [25, 50, 75] and len(np.unique(data.path, axis=0)) == 4


def test_hadamard_rows_are_sylvesters():
    np.testing.assert_array_equal(datasets.hadamard(d=16).X, hadamard(16))


def test_the_same_arguments_continue_and_another_seed_is_new():
    sizes = [(100, 0), (150, 0), (100, 1)]
    assert learned(*(datasets.sparse_target(n=n, seed=s, noise=1) for n, s in sizes)).t == 250


def test_classes_on_request():
    data = datasets.sparse_target(labels="classes")
    np.testing.assert_array_equal(data.y, np.sign(data.X[:, :3].sum(axis=1)))
    assert fed(data).schema.loss == "logistic"


@pytest.mark.parametrize("bad", [{"d": 0}, {"k": 101}, {"noise": -1}, {"labels": "words"}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        datasets.sparse_target(**bad)


@pytest.mark.parametrize("name", ["breast_cancer", "wine", "iris", "digits"])
def test_real_classes_are_shuffled_and_learnable(name):
    data = getattr(datasets, name)(epochs=2)
    labels = np.array(prepared(data)["(labels)"])
    assert (labels[1:] != labels[:-1]).mean() > 0.4
    guesses = learned(data)["gd"].predict(data)
    assert (guesses == labels).mean() > 0.8


def test_diabetes_has_named_features():
    schema = fed(nb.datasets.diabetes()).schema
    assert (schema.features[2], schema.target, schema.loss) == ("bmi", "progression", "square")
