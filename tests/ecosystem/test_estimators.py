"""Our learners in scikit-learn's and River's own machinery."""

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from river import checks, datasets, evaluate, metrics, preprocessing
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nbonline as nb
import nbonline.river
from nbonline.sklearn import OnlineClassifier, OnlineRegressor, fitted

ONE_BIG_STEP = "a weight of 2 takes one step twice as long, which is not the same as two steps"
EXEMPT = {
    "check_sample_weight_equivalence_on_dense_data": ONE_BIG_STEP,
    "check_sample_weight_equivalence_on_sparse_data": ONE_BIG_STEP,
}


@parametrize_with_checks(
    [OnlineRegressor(), OnlineClassifier(nb.GD()), OnlineClassifier(nb.Perceptron(), epochs=5)],
    expected_failed_checks=lambda _: EXEMPT,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_grid_search_reaches_the_learners_settings(diabetes):
    learner = nb.GD(rate=1.0)
    model = make_pipeline(StandardScaler(), OnlineRegressor(learner))
    search = GridSearchCV(model, {"onlineregressor__learner__rate": [1e-5, 0.02]}).fit(*diabetes)
    assert search.best_estimator_[-1].learner.rate == 0.02
    assert search.best_score_ > 0.3
    assert learner.rate == 1.0


def test_settings_apply_to_a_learner_given_in_the_same_call():
    model = OnlineRegressor().set_params(learner__radius=3, learner=nb.EGPM())
    assert repr(model.learner) == "EGPM(radius=3)"
    with pytest.raises(ValueError, match="Its settings are rate"):
        model.set_params(learner__speed=1)


@pytest.mark.parametrize("learner", [nb.GD(), nb.EGPM(radius=3), nb.GD(rate=lambda t: 0.1 / t)])
def test_cuts_and_blocks_change_nothing(diabetes, learner, monkeypatch):
    X, y = diabetes
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(np.column_stack([X, np.ones(len(X))]), y))
    monkeypatch.setattr(fitted, "BLOCK_VALUES", 500)
    model = OnlineRegressor(learner)
    for part in np.split(np.arange(len(y)), [1, 8, 300]):
        model.partial_fit(X[part], y[part])
    assert_allclose([*model.coef_, *model.intercept_], run["it"].weights, rtol=1e-12)


def test_learners_of_raw_inputs_get_no_constant(diabetes):
    model = OnlineRegressor(nb.EG()).fit(*diabetes)
    assert model.coef_.sum() == pytest.approx(1)
    assert model.intercept_ == 0


def test_coefficients_give_the_scores_when_the_learner_has_a_bias_of_its_own(cancer):
    X, y = cancer
    model = OnlineClassifier(nb.PAUM()).fit(X, y)
    assert_allclose(X @ model.coef_[0] + model.intercept_, model.decision_function(X))
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("loss", ["logistic", "tanh", "softmax"])
def test_probabilities_are_a_runs(cancer, loss):
    X, y = cancer[0], np.array(["ill", "well"])[cancer[1]]
    model = OnlineClassifier(nb.GD(loss=loss), fit_intercept=False).fit(X, y)
    run = nb.Run({"it": nb.GD(loss=loss)})
    run.stream(nb.Stream(X, y))
    assert_allclose(model.predict_proba(X), run["it"].predict_proba(X), atol=1e-12)
    assert_array_equal(model.predict(X), run["it"].predict(X))


def test_a_call_that_fails_learns_nothing(diabetes, monkeypatch):
    monkeypatch.setattr(fitted, "BLOCK_VALUES", 500)
    X, y = diabetes
    model = OnlineRegressor(nb.GD(rate=0.01)).fit(X, y)
    before, spoilt = model.coef_.copy(), X.copy()
    spoilt[400, 3] = np.nan
    with pytest.raises(ValueError, match="Row 400 of X contains NaN"):
        model.partial_fit(spoilt, y)
    with pytest.raises(ValueError, match=r"unstable at row \d+\. Lower its rate"):
        model.set_params(learner__rate=50.0).partial_fit(X, y)
    assert_array_equal(model.coef_, before)


def test_mistakes_name_their_remedy(cancer):
    X, y = cancer
    with pytest.raises(ValueError, match="use OnlineClassifier"):
        OnlineRegressor(nb.Perceptron()).fit(X, y)
    with pytest.raises(ValueError, match="use OnlineRegressor"):
        OnlineClassifier(nb.GD(loss="square")).fit(X, y)
    with pytest.raises(ValueError, match="label 0 is not among"):
        OnlineClassifier().partial_fit(X, y, classes=[1, 2])
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"])
    with pytest.raises(ValueError, match="same order"):
        OnlineClassifier().fit(frame, y).predict(frame[["b", "a"]])


def test_a_river_pipeline_takes_many_classes_and_clones_afresh():
    model = preprocessing.StandardScaler() | nbonline.river.OnlineClassifier()
    data = datasets.ImageSegments().take(600)
    assert evaluate.progressive_val_score(data, model, metrics.Accuracy()).get() > 0.7
    assert model.clone()[-1].predict_one({}) is None


def test_whole_numbers_are_classes_to_a_river_classifier():
    model = nbonline.river.OnlineClassifier()
    for label in [0, 1, 2] * 20:
        model.learn_one({f"is {label}": 1}, label)
    assert [model.predict_one({f"is {label}": 1}) for label in range(3)] == [0, 1, 2]


@pytest.mark.parametrize("kind", [nbonline.river.OnlineRegressor, nbonline.river.OnlineClassifier])
def test_rivers_checks(kind):
    checks.check_estimator(kind())


@pytest.mark.parametrize("learner", [nb.CascadeCorrelation(), nb.MLP(batch=200)])
def test_too_few_rows_to_learn_from_are_refused(learner):
    with pytest.raises(ValueError, match="first learns at row 200"):
        OnlineRegressor(learner).fit(np.eye(5), np.arange(5))


def test_a_memory_mapped_model_predicts(tmp_path):
    model = OnlineRegressor(nb.Auto()).fit(np.eye(5), np.arange(5))
    joblib.dump(model, tmp_path / "model")
    assert_array_equal(
        joblib.load(tmp_path / "model", "r").predict(np.eye(5)), model.predict(np.eye(5))
    )


@pytest.mark.parametrize("kind", [OnlineClassifier, OnlineRegressor])
def test_rows_sorted_by_label_are_shuffled_unless_that_is_refused(kind):
    random = np.random.default_rng(0)
    y = np.repeat([2, 0, 1], 100) if kind is OnlineClassifier else np.linspace(-1, 1, 300)
    X = (np.eye(3)[y] if kind is OnlineClassifier else y[:, None]) + random.normal(
        size=(300, 3)
    ) / 3
    fitted = kind().fit(X, y)
    assert fitted.score(X, y) > kind(shuffle=False).fit(X, y).score(X, y)
    np.testing.assert_array_equal(fitted.coef_, kind(shuffle=True, random_state=0).fit(X, y).coef_)
    mixed = random.permutation(300)
    in_order = kind(shuffle=False).fit(X[mixed], y[mixed])
    np.testing.assert_array_equal(kind().fit(X[mixed], y[mixed]).coef_, in_order.coef_)


def test_river_gives_eg_no_constant_to_average():
    from nbonline.river import OnlineRegressor

    model = OnlineRegressor(nb.EG())
    model.learn_one({"a": 40.0, "b": 42.0}, 41.0)
    assert model.predict_one({"a": 40.0, "b": 42.0}) == pytest.approx(41)
