"""A transformer that learns a metric from classes."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nbonline.core.arrays import Floats
from nbonline.learners.metric import POLA, learn_metric
from nbonline.sklearn.settings import HoldsLearner
from nbonline.streams import Pairs, Stream

PAIRS = 10_000


class OnlineMetric(ClassNamePrefixFeaturesOutMixin, TransformerMixin, HoldsLearner):
    """Maps points to a space in which those of one class are close.

    `fit` draws `pairs` pairs and runs `learn_metric` on them; `metric_` is the result. By default
    it draws 10,000, or with a kernel as many as the learner's limit is sure to allow.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> X, y = load_iris(return_X_y=True)
    >>> model = make_pipeline(OnlineMetric(n_components=2, random_state=0), KNeighborsClassifier())
    >>> model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        learner: POLA | None = None,
        *,
        n_components: int | None = None,
        pairs: int | None = None,
        passes: int = 1,
        tolerance: float = 0.1,
        random_state: Any = None,
    ) -> None:
        self.learner = learner
        self.n_components = n_components
        self.pairs = pairs
        self.passes = passes
        self.tolerance = tolerance
        self.random_state = random_state

    def _learner(self) -> POLA:
        if not isinstance(self.learner, POLA | None):
            raise TypeError(f"learner= takes a POLA, not {self.learner!r}.")
        return self.learner or POLA()

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", ensure_min_samples=2)
        check_classification_targets(y)
        learner, points = self._learner(), Stream(X, np.unique(y, return_inverse=True)[1])
        usual = PAIRS if learner.kernel is None else max(learner.limit // max(self.passes, 1), 1)
        seed = check_random_state(self.random_state).randint(2**31)
        pairs = Pairs.drawn(points, usual if self.pairs is None else self.pairs, seed)
        self.metric_ = learn_metric(pairs, learner, passes=self.passes, tolerance=self.tolerance)
        self._n_features_out = self.metric_.factor(self.n_components).shape[1]
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return self.metric_.transform(X, self.n_components)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags
