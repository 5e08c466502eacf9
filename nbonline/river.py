"""Our learners as River estimators, for the pipelines and evaluators that ask for River's types."""

import pickle
from typing import Any

import numpy as np
from river import base

from nbonline.learners import GD, Learner, WeightedMajority
from nbonline.learners.experts.base import Combiner

__all__ = ["OnlineClassifier", "OnlineRegressor"]


class _Online:
    """What the two share. It teaches a copy of the learner, so that `clone` starts afresh."""

    def __init__(self, learner: Learner | None = None, intercept: bool = True) -> None:
        self.learner, self.intercept = learner, intercept
        given = GD() if learner is None else learner
        self.model = type(given)(**given.settings())
        """The learner that is being taught."""

    @property
    def _raw_memory_usage(self) -> int:
        # River's own count would walk on from the model into Numba's compiler, and can fail there.
        return len(pickle.dumps(self.model))

    def _row(self, x: dict[Any, Any]) -> dict[Any, Any]:
        raw = getattr(self.model, "needs_raw_inputs", False)
        wanted = self.intercept and self.model.takes_indicators and not raw
        return {**x, "constant": 1.0} if wanted else x


class OnlineRegressor(_Online, base.Regressor):
    """A River regressor that learns with `learner`, by default `GD()`.

    `intercept` adds a feature "constant", though not for EG, EGU, Winnow or the experts.

    >>> from river import datasets, evaluate, metrics, preprocessing
    >>> model = preprocessing.StandardScaler() | OnlineRegressor()
    >>> evaluate.progressive_val_score(datasets.TrumpApproval(), model, metrics.MAE()).get() < 1
    True
    """

    def learn_one(self, x: dict[Any, Any], y: float, w: float = 1.0) -> None:
        self.model.learn_one(self._row(x), y, w)

    def predict_one(self, x: dict[Any, Any]) -> Any:
        return self.model.predict_one(self._row(x))


class OnlineClassifier(_Online, base.Classifier):
    """A River classifier that learns with `learner`, by default `GD()`.

    A learner with no loss of its own gets logistic loss if the first label is a boolean, and
    otherwise softmax loss, which takes any number of classes. Experts take two.

    >>> from river import datasets, evaluate, metrics, preprocessing
    >>> model = preprocessing.StandardScaler() | OnlineClassifier()
    >>> evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy()).get() > 0.88
    True
    """

    @property
    def _multiclass(self) -> bool:
        loss = self.model.settings().get("loss", "its own")
        return loss in (None, "softmax") and not isinstance(self.model, Combiner)

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        settings = self.model.settings() if not self.model.one_by_one.t else {}
        settled = isinstance(y, bool | np.bool_) or isinstance(self.model, WeightedMajority)
        if settings.get("loss", "its own") is None and not settled:
            loss = "softmax" if self._multiclass else "logistic"
            self.model = type(self.model)(**settings | {"loss": loss})
        self.model.learn_one(self._row(x), y, w)

    def predict_one(self, x: dict[Any, Any], **_: Any) -> Any:
        return self.model.predict_one(self._row(x)) if self.model.one_by_one.t else None

    def predict_proba_one(self, x: dict[Any, Any], **_: Any) -> dict[Any, float]:
        return self.model.predict_proba_one(self._row(x)) if self.model.one_by_one.t else {}
