"""River's and scikit-learn's models in our runs, against the loops their users would write."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from numpy.testing import assert_allclose, assert_array_equal
from river import cluster, forest, linear_model, optim, preprocessing, tree
from scipy import sparse
from sklearn import linear_model as sk
from sklearn.cluster import MiniBatchKMeans
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

import nbonline as nb
from nbonline.learners.foreign.lineage import Lineage


def raced(model, *data, rows=None, **options):
    run = nb.Run({"it": model})
    run.stream(nb.Stream(*data, **options), rows)
    return run


def dicts(X):
    return [{f"x{j}": value for j, value in enumerate(row)} for row in X.tolist()]


def test_only_predictors_are_learners():
    others = [
        preprocessing.StandardScaler(),
        preprocessing.StandardScaler() | preprocessing.MinMaxScaler(),
        cluster.KMeans(),
        linear_model.LinearRegression,
        StandardScaler(),
        MiniBatchKMeans(),
        sk.Ridge(),
        sk.SGDRegressor,
    ]
    assert [nb.as_learner(other) for other in others] == [None] * len(others)


def test_neither_library_is_imported_unasked():
    code = (
        "import sys, nbonline; nbonline.as_learner(1); print({'river', 'sklearn'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_river_pipeline_is_scored_progressively_and_the_original_does_not_learn(diabetes):
    X, y = diabetes
    model = preprocessing.StandardScaler() | linear_model.LinearRegression()
    run, expected = raced(model, X, y), []
    for x, label in zip(dicts(X), y, strict=True):
        expected.append(model.predict_one(x))
        model.learn_one(x, label)
    assert expected[0] == 0
    assert_allclose(run["it"].predictions, expected)
    best = np.linalg.lstsq(X, y)[1][0] / 2
    assert run["it"].regret == pytest.approx(np.sum((y - expected) ** 2) / 2 - best)
    assert run["it"].bound is None
    assert run["it"].model.predict_one(x) == pytest.approx(model.predict_one(x))
    assert "regret is against the best fixed weights" in repr(run.summary())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_linear_models_show_the_weights_that_gd_has(cancer, form):
    plain = {"penalty": None, "learning_rate": "constant", "eta0": 0.01, "fit_intercept": False}
    run = nb.Run(
        {
            "gd": nb.GD(rate=0.01),
            "river": linear_model.LogisticRegression(optim.SGD(0.01), intercept_lr=0),
            "sklearn": sk.SGDClassifier("log_loss", **plain),
        }
    )
    run.stream(nb.Stream(form(cancer[0]), np.array(["ill", "well"])[cancer[1]]), rows=100)
    for name in ("river", "sklearn"):
        assert_allclose(run[name].curves["weights"], run["gd"].curves["weights"], atol=1e-9)
        assert run[name].regret == pytest.approx(run["gd"].regret)
        assert_array_equal(run[name].predict(cancer[0]), run["gd"].predict(cancer[0]))
    assert run.panels(run.panel_names)


def test_a_model_without_probabilities_counts_mistakes(cancer):
    run = nb.Run({"ours": nb.Perceptron(), "theirs": sk.Perceptron(fit_intercept=False)})
    run.stream(nb.Stream(*cancer), rows=100)
    assert run["theirs"].loss == run["ours"].loss > 0


@pytest.mark.parametrize(
    "model",
    [
        tree.HoeffdingTreeClassifier(),
        linear_model.SoftmaxRegression(),
        GaussianNB(),
        sk.SGDClassifier(random_state=0),
        MLPClassifier(8, learning_rate_init=0.03, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_many_classes(wine, model):
    X, y = wine[0], np.array(["red", "white", "pink"])[wine[1]]
    run = raced(model, X, y, rows=100)
    assert (run["it"].predict(X[100:]) == y[100:]).mean() > 0.85
    assert run.summary()["it"]["error rate"] < 0.4
    assert run.panels(run.panel_names)


def test_river_takes_features_and_classes_that_appear_late():
    rows = [({"a": 1.0}, "ant"), ({"b": 1.0}, "bee"), ({"c": 1.0}, "cat")] * 30
    run = raced(linear_model.SoftmaxRegression(optim.SGD(0.5)), iter(rows), prepare=False)
    assert run["it"].predict([x for x, _ in rows[:3]]).tolist() == ["ant", "bee", "cat"]
    with pytest.raises(nb.DataError, match="appears late"):
        raced(GaussianNB(), iter(rows), prepare=False)


def test_a_classifier_that_does_not_fit_the_labels_names_the_remedy(wine, diabetes):
    with pytest.raises(nb.DataError, match="OneVsRestClassifier"):
        raced(linear_model.LogisticRegression(), *wine)
    with pytest.raises(nb.DataError, match="Use a regressor"):
        raced(GaussianNB(), *diabetes)


def test_a_trained_model_goes_on_from_what_it_knows(cancer):
    X, y = cancer
    model = sk.SGDClassifier("log_loss", random_state=0).fit(X[100:], y[100:])
    run = raced(model, X, y, rows=0)
    assert_array_equal(run["it"].weights, model.coef_[0])
    assert_array_equal(run["it"].predict(X), model.predict(X))


def test_rewinds_cuts_and_pickles_change_nothing(cancer):
    model = forest.ARFClassifier(n_models=3, seed=0)
    whole, cut = raced(model, *cancer, rows=150), raced(model, *cancer, rows=40)
    bookmark = cut.bookmark()
    cut.stream(rows=60)
    cut.rewind(bookmark)
    cut.stream(rows=1)
    cut = pickle.loads(pickle.dumps(cut))
    cut.stream(rows=109)
    assert_array_equal(cut["it"].predictions, whole["it"].predictions)


def test_a_lineage_rebuilds_every_earlier_point_and_seldom_copies(monkeypatch):
    clock, copies = [0.0], []

    class Slow(list):
        def __deepcopy__(self, memo):
            clock[0] += 1.0
            copies.append(len(self))
            return Slow(self)

    def lesson(model):
        clock[0] += 1.0
        model.append(len(model))

    monkeypatch.setattr("nbonline.learners.foreign.lineage.perf_counter", lambda: clock[0])
    points = [Lineage(Slow())]
    for _ in range(50):
        points.append(points[-1].successor())
        points[-1].teach(lesson)
    assert len(copies) <= 6
    assert [point.model for point in points] == [list(range(n)) for n in range(51)]


def test_a_row_that_the_model_refuses_stops_the_run_there():
    X, y = np.ones((300, 2)), np.arange(300) % 2
    X[270, 0] = -1
    run = nb.Run({"gd": nb.GD(), "bayes": MultinomialNB()})
    with pytest.raises(nb.DataError, match=r"Row 271 .*bayes: scikit-learn raised ValueError"):
        run.stream(nb.Stream(X, y))
    assert run.t == run["bayes"].model.class_count_.sum() == 270


def test_a_model_that_overflows_is_unstable_and_the_others_go_on(diabetes):
    wild = linear_model.LinearRegression(optim.SGD(1e160))
    run = nb.Run({"gd": nb.GD(), "wild": wild})
    with pytest.warns(nb.UnstableWarning):
        run.stream(nb.Stream(*diabetes))
    assert run["wild"].unstable
    assert run["gd"].t == len(diabetes[1])


def test_a_save_is_refused_with_the_remedy(diabetes, tmp_path):
    with pytest.raises(ValueError, match=r"Pickle run\['it'\].model"):
        raced(linear_model.LinearRegression(), *diabetes).save(tmp_path / "run.nbo")
    assert not list(tmp_path.iterdir())


def test_a_cell_takes_a_model_and_leaves_a_transformer(diabetes, monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell(user_ns={"data": nb.Stream(*diabetes), "sk": sk})
    nb.load_ipython_extension(shell)
    shell.user_ns["Scaler"] = StandardScaler
    cell = "scaler = Scaler()\nsgd = sk.SGDRegressor()\nstream(data, rows=20)"
    shell.run_cell_magic("online", "race", cell)
    assert shell.user_ns["race"].names == ["sgd"]
    assert shell.user_ns["race"].t == 20
    assert not hasattr(shell.user_ns["sgd"], "coef_")


@pytest.mark.parametrize("stride", [7, None])
def test_a_model_that_blows_up_short_of_overflow_is_stopped(stride):
    X = 1e3 * np.random.default_rng(0).normal(size=(70, 5))
    run, data = nb.Run({"sgd": sk.SGDRegressor(), "gd": nb.GD()}), nb.Stream(X, X[:, 0] / 1e3)
    with pytest.warns(nb.UnstableWarning):
        while run.t < 70:
            run.stream(data, rows=stride)
    wild = np.abs(run["sgd"].predictions) > 1e6 * np.abs(data.source.labels()[: run["sgd"].t]).max()
    assert wild.sum() == 19


def test_a_model_with_no_partial_fit_is_refused_with_the_reason():
    with pytest.raises(TypeError, match="no partial_fit"):
        nb.Run({"ridge": sk.Ridge()})


def test_a_row_with_no_weight_is_predicted_and_not_learned():
    X, weights = np.random.default_rng(0).normal(size=(20, 3)), 1.0 * (np.arange(20) % 4 > 0)
    weighted, without = (nb.Run({"it": sk.SGDRegressor()}) for _ in range(2))
    weighted.stream(nb.Stream(X, X[:, 0], sample_weight=weights))
    without.stream(nb.Stream(X[weights > 0], X[weights > 0, 0]))
    assert weighted.t == 20
    np.testing.assert_allclose(weighted["it"].weights, without["it"].weights)
