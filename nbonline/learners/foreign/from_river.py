"""River's regressors, classifiers and pipelines. River is imported by the time this runs."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from nbonline.core.arrays import Matrix
from nbonline.core.chunk import Schema
from nbonline.core.losses import Loss, loss_named
from nbonline.learners.evidence import Task
from nbonline.learners.foreign.base import Foreign, from_chances, from_label


@dataclass(repr=False, eq=False)
class RiverModel(Foreign):
    """It is given each row as a dict by feature name."""

    library = "River"

    @staticmethod
    def takes(value: object) -> bool:
        from river import base

        last = _last_step(value) if isinstance(value, base.Estimator) else None
        return isinstance(last, base.Regressor | base.Classifier)

    @property
    def classifies(self) -> bool:
        from river import base

        return isinstance(_last_step(self.model), base.Classifier)

    @cached_property
    def gives_probabilities(self) -> bool:
        from river import base

        method = type(_last_step(self.model)).predict_proba_one
        return method is not base.Classifier.predict_proba_one

    @property
    def is_linear(self) -> bool:
        # After a pipeline's transformers, weights no longer go with the rows that we know.
        linear = type(self.model).__module__.startswith("river.linear_model")
        return linear and hasattr(self.model, "weights") and not _multiclass(self.model)

    @property
    def takes_sample_weights(self) -> bool:  # type: ignore[override]
        return "w" in inspect.signature(_last_step(self.model).learn_one).parameters

    def takes_many_classes(self, schema: Schema) -> bool:
        two = loss_named(schema.loss or "square").labels in ("probabilities", "spins", "signs")
        return _multiclass(self.model) and (len(schema.classes or ()) > 2 or not two)

    def parameters(self) -> list[str]:
        return list(inspect.signature(type(self.model)).parameters)

    def with_parameters(self, **values: Any) -> Any:
        return self.model.clone(values) if values else self.model

    def two_labels(self, schema: Schema) -> tuple[Any, ...]:
        return super().two_labels(schema) if _multiclass(self.model) else (False, True)

    def inputs(self, X: Matrix, task: Task) -> list[Any]:
        if isinstance(X, np.ndarray):
            names = list(task.features)
            return [dict(zip(names, row, strict=True)) for row in X.tolist()]
        pairs = [(task.features[j], x) for j, x in zip(X.indices, X.data.tolist(), strict=True)]
        return [dict(pairs[start:stop]) for start, stop in pairwise(X.indptr)]

    def score(self, model: Any, x: Any, classes: tuple[Any, ...], loss: Loss) -> Any:
        if not classes:
            return model.predict_one(x) or 0.0
        if not self.gives_probabilities:
            return from_label(model.predict_one(x), classes, loss)
        chances = model.predict_proba_one(x)
        return from_chances([chances.get(label, 0.0) for label in classes], loss)

    def teach(self, model: Any, x: Any, y: Any, classes: tuple[Any, ...], weight: Any) -> None:
        model.learn_one(x, y, **({} if weight is None else {"w": weight}))

    def coefficients(self, model: Any, task: Task) -> Any:
        weights = model.weights
        return [weights.get(name, 0.0) for name in task.features]

    def __repr__(self) -> str:
        return str(self.model)


def _last_step(model: Any) -> Any:
    while steps := getattr(model, "steps", None):
        model = list(steps.values())[-1]
    return model


def _multiclass(model: Any) -> bool:
    return bool(getattr(_last_step(model), "_multiclass", False))
