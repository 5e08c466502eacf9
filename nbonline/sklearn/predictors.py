"""A regressor and a classifier around any of our learners."""

import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nbonline.core.arrays import Floats, Matrix
from nbonline.core.chunk import Schema
from nbonline.core.losses import Loss, log_softmax
from nbonline.core.names import Names
from nbonline.learners import Learner
from nbonline.sklearn.fitted import Fitted
from nbonline.sklearn.settings import HoldsLearner
from nbonline.streams.sources.arrays import as_matrix


class OnlineEstimator(HoldsLearner):
    """What the regressor and the classifier share."""

    fitted_: list[Fitted]
    """One, or one for each class against the rest."""

    def __init__(
        self,
        learner: Learner | None = None,
        *,
        fit_intercept: bool = True,
        epochs: int = 1,
        shuffle: bool | None = None,
        random_state: Any = None,
    ) -> None:
        self.learner = learner
        self.fit_intercept = fit_intercept
        self.epochs = epochs
        self.shuffle = shuffle
        self.random_state = random_state

    def _begin(self, d: int) -> list[Fitted]:
        raise NotImplementedError

    def _targets(self, y: NDArray[Any]) -> list[Floats]:
        """The labels for each of `fitted_`."""
        raise NotImplementedError

    def _schema(self, d: int, **labels: Any) -> Schema:
        columns = [("x", 0, d)]
        features = Names([*columns, "constant"] if self.fit_intercept else columns)
        return Schema(features, Names(columns), "y", **labels)

    def _inputs(self, X: Any, first: bool) -> Matrix:
        # scikit-learn's checks of a plain array take longer than learning a hundred rows.
        plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and len(X)
        unnamed = not first and not hasattr(self, "feature_names_in_")
        if plain and unnamed and X.shape[1] == self.n_features_in_:
            return X
        options = {"accept_sparse": "csr", "ensure_all_finite": False}
        return as_matrix(validate_data(self, X, reset=first, dtype=["f8", "f4"], **options))

    def _checked(self, X: Any, y: Any, weight: Any, first: bool) -> tuple[Matrix, Any, Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = self._inputs(X, first)
        if not (type(y) is np.ndarray and y.shape == X.shape[:1]):
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        if y.dtype.kind == "c" or (y.dtype.kind == "f" and not np.isfinite(y).all()):
            check_array(y, ensure_2d=False, input_name="y")
        if weight is not None:
            weight = check_array(
                weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True
            )
            if weight.shape != y.shape:
                raise ValueError(f"sample_weight has shape {weight.shape}. Give one for each row.")
        return X, y, weight

    def _fit(self, X: Matrix, y: NDArray[Any], weight: Any) -> Self:
        if not isinstance(self.epochs, Integral) or self.epochs < 1:
            raise ValueError(f"epochs must be a whole number, 1 or more, not {self.epochs!r}.")
        if weight is not None and not weight.any():
            raise ValueError("Every sample weight is zero, so there is nothing to learn.")
        if (needed := self._learner().first_step) > self.epochs * len(y):
            raise ValueError(
                f"{self._learner()!r} first learns at row {needed:,}, and would get only "
                f"{self.epochs * len(y):,}. Pass epochs=, or lower its every= or batch=."
            )
        unasked = self.shuffle is None and _sorted_by_label(y)
        seed = 0 if unasked and self.random_state is None else self.random_state
        fitted, random = self._begin(X.shape[1]), check_random_state(seed)
        for _ in range(self.epochs):
            if self.shuffle or unasked:
                order = random.permutation(len(y))
                X, y, weight = X[order], y[order], None if weight is None else weight[order]
            fitted = self._after(fitted, X, y, weight)
        self.fitted_ = fitted
        return self

    def _after(self, fitted: list[Fitted], X: Matrix, y: Any, weight: Any) -> list[Fitted]:
        # The rate may change between calls. Other settings wait for the next `fit`.
        learner: Any = copy.copy(fitted[0].view.learner)
        given = self._learner()
        if hasattr(learner, "rate") and type(given) is type(learner):
            learner.rate = given.rate  # type: ignore[attr-defined]
        targets = self._targets(y)
        return [one.after(learner, X, y, weight) for one, y in zip(fitted, targets, strict=True)]

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = self._inputs(X, first=False)
        return np.hstack([one.scores(X) for one in self.fitted_])

    def _linear(self) -> tuple[Floats, Floats]:
        check_is_fitted(self)
        forms = [form for one in self.fitted_ if (form := one.linear())]
        if not forms:
            raise AttributeError(f"{self.fitted_[0].view.learner!r} is not a linear model.")
        coefficients, intercepts = zip(*forms, strict=True)
        return np.vstack(coefficients), np.concatenate(intercepts)

    @property
    def intercept_(self) -> Floats:
        """A linear learner's scores for a row of zeros."""
        return self._linear()[1]

    def __sklearn_is_fitted__(self) -> bool:
        return "fitted_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _sorted_by_label(y: NDArray[Any]) -> bool:
    """Whether each label's rows stand together, so that a pass in order learns the last best."""
    runs = 1 + np.count_nonzero(y[1:] != y[:-1])
    if 1 < runs <= len(y) / 2:
        return bool(runs == len(np.unique(y)))
    # A handful of numbers can be in order by chance.
    return bool(runs >= 10 and ((y[1:] >= y[:-1]).all() or (y[1:] <= y[:-1]).all()))


class OnlineRegressor(RegressorMixin, OnlineEstimator):
    """A scikit-learn regressor that learns row by row with `learner`, by default `GD()`.

    `partial_fit` goes on from the rows so far. `fit` starts afresh and makes `epochs` passes, in
    the order given, unless `shuffle` is set or they are sorted by label. `fit_intercept` adds a
    constant input, which learners that take their inputs raw (EG, EGU, Winnow and the experts) do
    not see.

    >>> import nbonline as nb
    >>> model = OnlineRegressor(nb.GD(rate=0.5), epochs=50).fit([[0.0], [1.0]], [1.0, 3.0])
    >>> model.coef_.round(2), model.intercept_.round(2)
    (array([2.]), array([1.]))
    >>> model.set_params(learner__rate=0.1).learner
    GD(rate=0.1)
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget the rows so far, and learn these."""
        self.__dict__.pop("fitted_", None)
        return self._fit(*self._checked(X, y, sample_weight, first=True))

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn these rows once, in order. After an error, none of them has been learned."""
        first = not self.__sklearn_is_fitted__()
        X, y, weight = self._checked(X, y, sample_weight, first)
        self.fitted_ = self._after(self._begin(X.shape[1]) if first else self.fitted_, X, y, weight)
        return self

    def predict(self, X: Any) -> Floats:
        scores = self._scores(X)
        return self.fitted_[0].view.task.loss.transfer(scores)[:, 0]

    @property
    def coef_(self) -> Floats:
        """A linear learner's weights, one a feature."""
        return np.asarray(self._linear()[0][0])

    def _begin(self, d: int) -> list[Fitted]:
        learner, schema = self._learner(), self._schema(d, loss="square")
        loss = learner.choose_loss(schema)
        if loss.labels in ("signs", "classes", "none"):
            raise ValueError(
                f"{learner!r} has {loss.name} loss, which does not predict numbers. "
                "Choose another learner or loss, or use OnlineClassifier."
            )
        return [Fitted.begin(learner, schema)]

    def _targets(self, y: NDArray[Any]) -> list[Floats]:
        if y.dtype.kind not in "biuf":
            y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        return [y.astype(np.float64, copy=False)]


class OnlineClassifier(ClassifierMixin, OnlineEstimator):
    """A scikit-learn classifier that learns row by row with `learner`, by default `GD()`.

    Its parameters are those of `OnlineRegressor`. A learner with no loss of its own gets logistic
    loss, or softmax loss for more than two classes. One that tells just two classes apart, such
    as the Perceptron, learns each class against the rest.

    >>> import nbonline as nb
    >>> model = OnlineClassifier(nb.GD(rate=1.0))
    >>> model = model.partial_fit([[1.0], [-1.0]], ["yes", "no"], classes=["no", "yes"])
    >>> model.predict([[2.0]]).tolist(), model.predict_proba([[2.0]]).round(2)
    (['yes'], array([[0.12, 0.88]]))
    """

    classes_: NDArray[Any]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget the rows so far, and learn these."""
        self.__dict__.pop("fitted_", None)
        X, y, weight = self._checked(X, y, sample_weight, first=True)
        self._set_classes(y)
        return self._fit(X, y, weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn these rows once, in order. After an error, none of them has been learned.

        The first call names all the `classes`, as later rows may bring more than it has.
        """
        first = not self.__sklearn_is_fitted__()
        X, y, weight = self._checked(X, y, sample_weight, first)
        if first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if first:
            self._set_classes(classes)
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} differs from the first call's, {self.classes_}.")
        self.fitted_ = self._after(self._begin(X.shape[1]) if first else self.fitted_, X, y, weight)
        return self

    def decision_function(self, X: Any) -> Floats:
        """A score for each class or, of two classes, for the second."""
        scores = self._scores(X)
        if len(self.classes_) > 2:
            return scores
        return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]

    def predict(self, X: Any) -> NDArray[Any]:
        scores = self.decision_function(X)
        return np.asarray(
            self.classes_[scores.argmax(axis=1) if scores.ndim > 1 else 1 * (scores > 0)]
        )

    @available_if(lambda self: self._loss(2).name in ("logistic", "tanh", "softmax"))
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, under logistic, tanh or softmax loss."""
        scores, loss = self._scores(X), self.fitted_[0].view.task.loss
        if loss.joint:
            return loss.transfer(scores)
        odds = 2 * scores if loss.name == "tanh" else scores
        both = np.hstack([-odds, odds]) if len(self.classes_) == 2 else odds
        return np.exp(log_softmax(-np.logaddexp(0, -both)))

    @property
    def coef_(self) -> Floats:
        """A linear learner's weights: one row a class or, of two classes, for the second."""
        return self._linear()[0]

    def _set_classes(self, labels: Any) -> None:
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs at least two classes, but there is 1 class.")

    def _coded(self, d: int, classes: int) -> Schema:
        loss = "logistic" if classes == 2 else "softmax"
        return self._schema(d, classes=tuple(range(classes)), coded=True, loss=loss)

    def _loss(self, classes: int) -> Loss:
        return self._learner().choose_loss(self._coded(1, classes))

    def _begin(self, d: int) -> list[Fitted]:
        learner, count = self._learner(), len(self.classes_)
        loss = self._loss(count)
        if loss.labels in ("numbers", "none"):
            raise ValueError(
                f"{learner!r} has {loss.name} loss, which does not predict classes. "
                "Choose another learner or loss, or use OnlineRegressor."
            )
        self._against_rest = count > 2 and not loss.joint
        if self._against_rest:
            return [Fitted.begin(learner, self._coded(d, 2))] * count
        return [Fitted.begin(learner, self._coded(d, count))]

    def _targets(self, y: NDArray[Any]) -> list[Floats]:
        if len(self.classes_) == 2:
            codes = y == self.classes_[1]
            known = codes | (y == self.classes_[0])
        else:
            codes = np.searchsorted(self.classes_, y).clip(max=len(self.classes_) - 1)
            known = self.classes_[codes] == y
        if not known.all():
            row = known.argmin()
            raise ValueError(f"Row {row}: the label {y[row]} is not among {self.classes_}.")
        each = [codes == k for k in range(len(self.classes_))] if self._against_rest else [codes]
        return [labels.astype(np.float64) for labels in each]
