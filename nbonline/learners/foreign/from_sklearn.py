"""scikit-learn's predictors that have `partial_fit`. It is imported by the time this runs."""

from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np

from nbonline.core.arrays import Matrix
from nbonline.core.chunk import Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss
from nbonline.learners.base import Learner
from nbonline.learners.evidence import State, Task
from nbonline.learners.foreign.base import Foreign, from_chances, from_label


@dataclass(repr=False, eq=False)
class SklearnModel(Foreign):
    """It is given one row at a time, and scores zero until it has learned one."""

    library = "scikit-learn"

    @staticmethod
    def takes(value: object) -> bool:
        return hasattr(value, "partial_fit") and SklearnModel.predicts(value)

    @staticmethod
    def predicts(value: object) -> bool:
        from sklearn import base

        if not isinstance(value, base.BaseEstimator):
            return False
        return bool(base.is_regressor(value) or base.is_classifier(value))

    @property
    def classifies(self) -> bool:
        from sklearn.base import is_classifier

        return bool(is_classifier(self.model))

    @cached_property
    def gives_probabilities(self) -> bool:
        return hasattr(self.model, "predict_proba")

    @property
    def is_linear(self) -> bool:
        return type(self.model).__module__.startswith("sklearn.linear_model")

    @property
    def takes_sample_weights(self) -> bool:  # type: ignore[override]
        return "sample_weight" in signature(self.model.partial_fit).parameters

    def takes_many_classes(self, schema: Schema) -> bool:
        # It must know every class from the start, so two or fewer stay two.
        return len(schema.classes or ()) > 2

    def parameters(self) -> list[str]:
        return list(self.model.get_params())

    def with_parameters(self, **values: Any) -> Any:
        from sklearn.base import clone

        return clone(self.model).set_params(**values) if values else self.model

    def grown(self, state: State, task: Task) -> State:
        return Learner.grown(self, state, task)  # which refuses

    def inputs(self, X: Matrix, task: Task) -> list[Any]:
        X = X.copy()  # a lesson may be taught again, after the user has changed the array
        if not isinstance(X, np.ndarray):
            X.indptr = X.indptr.astype(np.int32)
        return [X[i : i + 1] for i in range(X.shape[0])]

    def score(self, model: Any, x: Any, classes: tuple[Any, ...], loss: Loss) -> Any:
        if not hasattr(model, "n_features_in_"):
            return 0.0
        if not classes:
            return model.predict(x)[0]
        if self.gives_probabilities:
            # Naive Bayes gives NaN until it has seen some variance, which is no opinion.
            with np.errstate(all="ignore"):
                chances = np.nan_to_num(model.predict_proba(x)[0])
            return from_chances(chances[_order(model, classes)], loss)
        if not hasattr(model, "decision_function"):
            return from_label(model.predict(x)[0], classes, loss)
        scores, order = model.decision_function(x)[0], _order(model, classes)
        return scores[order] if loss.joint else scores * (order[1] - order[0])

    def teach(self, model: Any, x: Any, y: Any, classes: tuple[Any, ...], weight: Any) -> None:
        if weight == 0:  # which scikit-learn refuses, as the row is its whole batch
            return
        options: dict[str, Any] = {} if weight is None else {"sample_weight": np.array([weight])}
        if classes and not hasattr(model, "classes_"):
            options["classes"] = np.array(classes)
        try:
            model.partial_fit(x, np.array([y]), **options)
        except ValueError as error:
            if "overflow" in str(error) or "non-finite" in str(error):
                raise OverflowError from error
            raise

    def coefficients(self, model: Any, task: Task) -> Any:
        if not hasattr(model, "coef_"):
            return 0.0
        if model.coef_.shape[-1] != len(task.features):
            raise DataError(
                f"{self!r} was fitted on {model.coef_.shape[-1]} features, and these rows have "
                f"{len(task.features)}. Give it the same rows as an array, or start it afresh."
            )
        if task.loss.joint:
            return model.coef_[_order(model, task.schema.classes or ())]
        labels = self.two_labels(task.schema)
        swapped = self.classifies and model.classes_.tolist() == list(labels[::-1])
        return -model.coef_ if swapped else model.coef_

    def __repr__(self) -> str:
        return " ".join(repr(self.model).split())


def _order(model: Any, classes: tuple[Any, ...]) -> list[int]:
    """Where the model, which sorts them, has each of our classes."""
    theirs = model.classes_.tolist()
    return [theirs.index(label) for label in classes]
