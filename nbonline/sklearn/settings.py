"""Lets scikit-learn read and set a learner's settings, as in `learner__rate`."""

from dataclasses import replace
from typing import Any, Self

from sklearn.base import BaseEstimator

from nbonline.learners import GD, Learner

PREFIX = "learner__"


class HoldsLearner(BaseEstimator):
    """An estimator whose parameter `learner` is one of ours, or None for the default."""

    learner: Learner | None

    def _learner(self) -> Learner:
        if not isinstance(self.learner, Learner | None):
            raise TypeError(
                f"learner= takes one of nbonline's, such as GD(), not {self.learner!r}."
            )
        return GD() if self.learner is None else self.learner

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        if deep and isinstance(self.learner, Learner):
            params |= {PREFIX + name: value for name, value in self.learner.settings().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """A change of settings makes a new learner, and leaves the one that was given as it is."""
        nested = {k.removeprefix(PREFIX): v for k, v in params.items() if k.startswith(PREFIX)}
        super().set_params(**{k: v for k, v in params.items() if not k.startswith(PREFIX)})
        if nested:
            learner: Any = self._learner()
            for name in nested.keys() - learner.settings().keys():
                raise ValueError(
                    f"Invalid parameter {name!r} for {learner!r}. "
                    f"Its settings are {', '.join(learner.settings())}."
                )
            self.learner = replace(learner, **nested)
        return self
