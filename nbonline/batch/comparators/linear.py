"""Classes of linear predictors. Under softmax loss a constraint holds for each class's weights."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbonline.batch.checks import require_number
from nbonline.batch.comparators.base import Comparison, Fit
from nbonline.batch.solvers.design import design_of
from nbonline.batch.solvers.margin import widest_margin
from nbonline.batch.solvers.problem import Problem, Solution, is_builtin
from nbonline.batch.solvers.regions import Everywhere, Mixtures, Orthant, Region
from nbonline.batch.solvers.solve import solve
from nbonline.core.arrays import Floats, Ints, padded
from nbonline.core.rows import Rows

SEPARABLE_RIDGE = 0.01
"""Where no best weights exist, the ridge on weights for columns scaled into [−1, 1]."""

ROUNDING = 1e-9
"""How far outside its class, relatively, `contains` lets a user's vector lie."""

STOPPED = "The comparator's solver stopped short of its tolerance, so regret may be understated."


@dataclass(frozen=True)
class Linear(Comparison):
    """What the classes share: from blocks of rows to a problem, and from its solution to a fit."""

    def __post_init__(self) -> None:
        if not self.loss.convex:
            raise ValueError(f"No solver finds the best weights under {self.loss.name} loss.")

    @property
    @abstractmethod
    def label(self) -> str:
        """What the best member is called."""

    @abstractmethod
    def region(self, d: int) -> Region:
        """The class in d dimensions."""

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        k = max((block.Y.shape[1] for block in blocks), default=1)
        d = blocks[0].X.shape[1] if blocks else 0 if warm is None else warm.shape[-1]
        weights, fit = np.zeros((k, d)), Fit(np.zeros((k, d)), self.label)
        if d and (kept := design_of(blocks)):
            design, columns = kept
            if warm is not None:
                warm = padded(np.atleast_2d(warm), (k, d))[:, columns]
            problem = Problem(design, self.loss, self.region(d), np.zeros(len(columns)))
            fit = self._best(problem, warm if warm is not None and warm.any() else None)
            weights[:, columns] = fit.weights
        else:
            columns = np.arange(0)
        weights = self._inside(weights, columns) if d else weights
        return replace(fit, weights=weights if self.loss.joint else weights[0])

    def fit_moments(self, moments: Floats) -> Fit | None:
        if not is_builtin(self.loss, "square"):
            return None
        # Any rows with these moments have the same loss at every weight vector.
        size = np.sqrt(moments.diagonal())
        unit = np.where(size > 0, size, 1.0)
        values, vectors = np.linalg.eigh(moments / unit / unit[:, None])
        values[values < 1e-14 * values.max()] = 0.0
        rows = np.sqrt(values)[:, None] * vectors.T * size
        return self.fit([Rows(np.ascontiguousarray(rows[:, :-1]), rows[:, -1:].copy())])

    def _best(self, problem: Problem, warm: Floats | None) -> Fit:
        found = solve(problem, warm)
        if found.status != "unbounded":
            return _fit(found, self.label)
        if is_builtin(self.loss, "linear"):
            return Fit(found.weights, f"{self.label} of length 1 (linear loss has no minimum)")
        if is_builtin(self.loss, "hinge"):
            found = widest_margin(problem, found.weights)
            margin = "the widest margin" if found.status == "solved" else "a wide margin"
            return Fit(found.weights, f"{self.label} (the rows are separable: {margin})")
        ridge = SEPARABLE_RIDGE * problem.design.sizes**2
        why = (
            "the loss has no minimum"
            if self.loss.labels in ("none", "numbers")
            else "the rows are separable"
        )
        label = f"{self.label} with ridge {SEPARABLE_RIDGE:g} on columns scaled to ±1 ({why})"
        return _fit(solve(replace(problem, ridge=ridge), warm), label)

    def _inside(self, weights: Floats, columns: Ints) -> Floats:
        """`weights`, found on these columns, as an exact member in spite of rounding."""
        return weights


@dataclass(frozen=True)
class Free(Linear):
    """All weights. Of several that are best, the shortest.

    >>> from nbonline.core.losses import LOSSES
    >>> rows = Rows(np.array([[1.0, 1.0]]), np.array([[4.0]]))
    >>> Free(LOSSES["square"]).fit([rows]).weights.round(6)
    array([2., 2.])
    """

    @property
    def label(self) -> str:
        return "the best fixed weights"

    def region(self, d: int) -> Region:
        return Everywhere()


@dataclass(frozen=True)
class Ridge(Linear):
    """All weights; the best minimises L + ½a‖u‖², though `losses` leaves the penalty out.

    >>> from nbonline.core.losses import LOSSES
    >>> rows = Rows(np.array([[1.0, 1.0]]), np.array([[4.0]]))
    >>> Ridge(LOSSES["square"], a=2).fit([rows]).weights.round(6)
    array([1., 1.])
    """

    a: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("a", self.a, zero=True)

    @property
    def label(self) -> str:
        return f"the best fixed weights with ridge {self.a:.4g}"

    def region(self, d: int) -> Region:
        return Everywhere()

    def _best(self, problem: Problem, warm: Floats | None) -> Fit:
        return super()._best(replace(problem, ridge=problem.ridge + self.a), warm)


@dataclass(frozen=True)
class Positive(Linear):
    """Weights that are zero or more.

    >>> from nbonline.core.losses import LOSSES
    >>> rows = Rows(np.eye(2), np.array([[4.0], [-1.0]]))
    >>> Positive(LOSSES["square"]).fit([rows]).weights.round(6)
    array([4., 0.])
    """

    @property
    def label(self) -> str:
        return "the best non-negative weights"

    def region(self, d: int) -> Region:
        return Orthant()

    def contains(self, weights: Floats) -> bool:
        return bool((weights >= 0).all())

    def _best(self, problem: Problem, warm: Floats | None) -> Fit:
        if not self.loss.joint:
            return super()._best(problem, warm)
        # Softmax ignores what all classes share, so any weights can be raised into the class.
        fit = super()._best(replace(problem, region=Everywhere()), warm)
        return replace(fit, weights=fit.weights - fit.weights.min(axis=0))

    def _inside(self, weights: Floats, columns: Ints) -> Floats:
        return np.where(weights > 0, weights, 0.0)


@dataclass(frozen=True)
class Simplex(Linear):
    """Weights that add up to one, each at least floor/d.

    >>> from nbonline.core.losses import LOSSES
    >>> rows = Rows(np.array([[1.0, 2.0], [1.0, 0.5]]), np.zeros((2, 1)))
    >>> Simplex(LOSSES["log_wealth"]).fit([rows]).weights.round(6)
    array([0.5, 0.5])
    """

    floor: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.floor <= 1:
            raise ValueError(f"The floor must be between 0 and 1, not {self.floor!r}.")

    @property
    def label(self) -> str:
        floor = f", each at least {self.floor:.4g}/d" if self.floor else ""
        return f"the best weights in the simplex{floor}"

    def region(self, d: int) -> Region:
        return Mixtures(self.floor / d, 1 - self.floor)

    def contains(self, weights: Floats) -> bool:
        above = weights >= self.floor / weights.shape[-1] * (1 - ROUNDING)
        return bool(above.all() and (np.abs(weights.sum(axis=-1) - 1) <= ROUNDING).all())

    def _best(self, problem: Problem, warm: Floats | None) -> Fit:
        if self.floor == 1:
            return Fit(np.zeros(problem.design.shape), self.label)
        return super()._best(problem, warm)

    def _inside(self, weights: Floats, columns: Ints) -> Floats:
        least = self.floor / weights.shape[1]
        spare = np.maximum(weights - least, 0.0)
        if not spare.any():
            spare += 1.0
        elif len(columns) < weights.shape[1]:  # the columns that never occur share alike
            absent = np.ones(weights.shape[1], bool)
            absent[columns[:-1]] = False
            spare[:, absent] = spare[:, columns[-1:]] / absent.sum()
        return np.asarray(least + spare * ((1 - self.floor) / spare.sum(axis=1, keepdims=True)))


def _fit(found: Solution, label: str) -> Fit:
    return Fit(found.weights, label, "" if found.status == "solved" else STOPPED)
