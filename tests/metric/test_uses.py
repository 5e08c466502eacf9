"""Online to batch, the transformer, document filtering and the panels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_circles
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import nbonline as nb
from nbonline.sklearn.metric import OnlineMetric
from tests.metric.reference import separable_pairs, slow_pola, slow_step


def hidden_classes(n=400):
    """Three classes along the first feature, under four features of louder noise."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n)
    return np.c_[y + 0.1 * rng.normal(size=n), 2 * rng.normal(size=(n, 4))], y


def test_passes_end_once_every_loss_is_small():
    X1, X2, y, _ = separable_pairs(60, 3)
    metric = nb.learn_metric(nb.Pairs(X1, X2, y), passes=5000, tolerance=0.2)
    passes = len(metric.losses)
    A, b, scores = slow_pola(np.tile(X1, (passes, 1)), np.tile(X2, (passes, 1)), np.tile(y, passes))
    worst = (1 - y * scores.reshape(passes, -1)).max(axis=1)
    assert metric.converged
    assert worst[-1] <= 0.2 < worst[:-1].min()
    assert_allclose(metric.matrix, A, atol=1e-9)
    assert metric.threshold == pytest.approx(b)
    assert not nb.learn_metric(nb.Pairs(X1, X2, y), passes=2).converged


def test_the_transformer_helps_nearest_neighbours():
    X, y = hidden_classes()
    model = make_pipeline(OnlineMetric(nb.POLA(), random_state=0), KNeighborsClassifier())
    grid = {"onlinemetric__learner__threshold": [1, 5], "onlinemetric__n_components": [1]}
    search = GridSearchCV(model, grid, cv=2).fit(X[:200], y[:200])
    assert search.score(X[200:], y[200:]) > 0.95
    assert KNeighborsClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) < 0.7


def test_with_a_kernel_the_transformer_separates_rings():
    X, y = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    metric = OnlineMetric(nb.POLA(kernel="rbf", limit=300), n_components=1, random_state=0)
    placed = metric.fit_transform(X, y)[:, 0]
    inner, outer = sorted((placed[y == 0], placed[y == 1]), key=np.mean)
    assert inner.max() < outer.min()


@parametrize_with_checks([OnlineMetric(pairs=50, passes=2)])
def test_the_transformer_follows_scikit_learn(estimator, check):
    check(estimator)


def slow_filter(X, relevant):
    A, b, stored, predictions = np.zeros((X.shape[1],) * 2), 1.0, [], []
    for x, label in zip(X, relevant, strict=True):
        v = min((x - r for r in stored), key=lambda v: v @ A @ v, default=None)
        predictions.append(v is not None and v @ A @ v <= b)
        if v is not None:
            A, b = slow_step(A, b, v, 1 if label else -1)
        stored += [x] if label else []
    return predictions


@pytest.mark.parametrize("kernel", [None, "linear"])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix])
def test_filtering_follows_the_protocol(kernel, stored):
    rng = np.random.default_rng(1)
    X = rng.uniform(size=(250, 12)) * (rng.uniform(size=(250, 12)) < 0.5)
    relevant = X[:, 0] > 0.4
    relevant[:5] = False, False, True, False, False
    found = nb.filter_documents(stored(X), relevant, nb.POLA(kernel=kernel))
    assert_array_equal(found, slow_filter(X, relevant))
    assert 20 < found.sum() < 200


def test_the_panels_show_what_they_say():
    X, y = hidden_classes()
    pairs, run = nb.Pairs.drawn(nb.Stream(X, y), 3000), nb.Run({"p": nb.POLA()})
    run.stream(pairs)
    panels, shown = run.panels(), pairs.first[:300]
    shown = shown[np.argsort(y[shown], kind="stable")]
    for name, placed in (
        ("embedding", run["p"].transform(X[shown], 2)),
        ("pca", PCA(2).fit_transform(X[shown])),
    ):
        series = panels[f"{name}:p"].series
        assert [s.label for s in series] == ["0", "1", "2"]
        assert_allclose(pdist(np.hstack([[s.x, s.y] for s in series]).T), pdist(placed), atol=1e-6)
    *spectrum, threshold = panels["spectrum:p"].series
    values = np.linalg.eigvalsh(run["p"].weights)[::-1]
    assert_allclose([s.y[-1] for s in spectrum], values, atol=1e-12)
    assert threshold.y[-1] == run["p"].state["figures"][0]
    similar, classes = panels["distances:p"].image.values[::-1] < 0, y[shown][::3]
    assert (similar == (classes[:, None] == classes)).mean() > 0.9
