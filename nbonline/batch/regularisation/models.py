"""Least mean loss: plain, with Tikhonov's penalty, or within Ivanov's ball."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.batch.checks import require_number
from nbonline.batch.comparators import Free, L2Ball, Ridge, linear
from nbonline.batch.regularisation.kernels import Features, Kernel, features_for
from nbonline.core.arrays import Floats
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss, loss_named
from nbonline.core.rows import Rows

STOPPED = "The solver stopped short of its tolerance."


@dataclass(frozen=True, repr=False)
class Predictor:
    """A fitted function, f(x) = weights·features(x)."""

    loss: Loss
    features: Features
    columns: int
    weights: Floats
    note: str = ""
    """That the rows are separable, or that the solver stopped short."""
    names: tuple[Any, ...] = ()
    """The columns of the data frame that it was fit to."""

    @property
    def squared_norm(self) -> float:
        """‖f‖²."""
        return float(self.weights @ self.weights)

    def predict(self, X: Any) -> Floats:
        """f at each row. Under a loss for classes, its sign is the class."""
        given, X = _names(X), _matrix(X, "X")
        if given and self.names and given != self.names:
            if absent := [name for name in self.names if name not in given]:
                raise DataError(f"X has no column {absent[0]!r}, which the fit had.")
            X = X[:, [given.index(name) for name in self.names]]
        if X.shape[1] != self.columns:
            raise DataError(f"X has {X.shape[1]} columns, but the fit had {self.columns}.")
        return self.features(X) @ self.weights

    def risk(self, X: Any, y: Any) -> float:
        """The mean loss on these rows."""
        scores = self.predict(X)[:, None]
        return float(self.loss.values(scores, _labels(y, self.loss, len(scores))).mean())

    def __repr__(self) -> str:
        return f"<Predictor with ‖f‖² = {self.squared_norm:.4g}. {self.note}".strip() + ">"


@dataclass(frozen=True, kw_only=True)
class ERM:
    """Empirical risk minimisation: the f of least mean loss, linear or in a kernel's space.

    >>> ERM(loss="absolute").fit([1, 2, 3, 4], [2, 4, 60, 8]).predict([10]).round(3)
    array([20.])
    """

    loss: str | Loss = "square"
    kernel: Kernel | None = None

    def __post_init__(self) -> None:
        loss = loss_named(self.loss)
        if loss.joint or loss.labels == "none" or not loss.convex:
            raise ValueError(
                f"{loss.name} loss will not do here. Use square, absolute, epsilon_insensitive, "
                "hinge, logistic, or another convex loss of one score and a label."
            )
        if not (self.kernel is None or callable(self.kernel)):
            raise ValueError(f"kernel must be like Gaussian(width=1), not {self.kernel!r}.")

    def comparison(self, n: float) -> linear.Linear:
        """The same problem in terms of the total loss on `n` rows."""
        return Free(loss_named(self.loss))

    def prepare(self, X: Any, y: Any) -> tuple[Predictor, Rows]:
        """The function f = 0, and the rows in terms of its features."""
        names, X, loss = _names(X), _matrix(X, "X"), loss_named(self.loss)
        Y, features = _labels(y, loss, len(X)), features_for(self.kernel, X)
        with np.errstate(over="ignore"):
            Z = np.ascontiguousarray(features(X))
            if not np.isfinite(np.vdot(Z, Z)):
                raise DataError("The features overflow. Scale the columns of X.")
        return Predictor(loss, features, X.shape[1], np.zeros(Z.shape[1]), names=names), Rows(Z, Y)

    def weights_for(self, rows: Rows) -> Floats:
        """Of the fit to prepared rows."""
        return self.comparison(len(rows)).fit([rows]).weights

    def fit(self, X: Any, y: Any) -> Predictor:
        """A flat `X` is one column. Classes are ±1, 0 and 1, or booleans."""
        zero, rows = self.prepare(X, y)
        comparison = self.comparison(len(rows))
        fit = comparison.fit([rows])
        departure = "" if fit.label == comparison.label else f"These are {fit.label}."
        stopped = STOPPED if fit.note == linear.STOPPED else ""
        return replace(zero, weights=fit.weights, note=f"{departure} {stopped}".strip())


@dataclass(frozen=True)
class Tikhonov(ERM):
    """Minimises mean loss + lam·‖f‖². On n rows that is total loss + ½a‖f‖², with a = 2n·lam.

    >>> Tikhonov(0.5).fit([1, 1], [3, 5]).weights.round(6)
    array([2.])
    """

    lam: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("lam", self.lam, zero=True)

    def comparison(self, n: float) -> linear.Linear:
        return Ridge(loss_named(self.loss), 2 * n * self.lam)

    def as_ivanov(self, X: Any, y: Any) -> "Ivanov":
        """The constraint that gives the same fit to these rows."""
        return Ivanov(self.fit(X, y).squared_norm or 1e-300, loss=self.loss, kernel=self.kernel)


@dataclass(frozen=True)
class Ivanov(ERM):
    """Minimises mean loss subject to ‖f‖² ≤ bound.

    >>> Ivanov(4).fit([1, 1], [3, 5]).weights.round(6)
    array([2.])
    >>> round(Ivanov(4).as_tikhonov([1, 1], [3, 5]).lam, 6)
    0.5
    """

    bound: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("bound", self.bound)

    def comparison(self, n: float) -> linear.Linear:
        return L2Ball(loss_named(self.loss), math.sqrt(self.bound))

    def as_tikhonov(self, X: Any, y: Any) -> Tikhonov:
        """The penalty that gives the same fit to these rows; zero if the bound is slack."""
        from scipy.optimize import brentq

        zero, rows = self.prepare(X, y)
        plain = Tikhonov(0.0, loss=self.loss, kernel=self.kernel)

        def excess(log_lam: float) -> float:
            weights = replace(plain, lam=math.exp(log_lam)).weights_for(rows)
            return float(weights @ weights) - self.bound

        # The penalty at the minimum is at most the risk of f = 0, which brackets λ from above.
        top = math.log(2 * zero.risk(X, y) / self.bound + 1e-300)
        low = next((low for low in top - np.arange(4, 44, 4) if excess(low) > 0), None)
        if low is None:
            return plain
        return replace(plain, lam=math.exp(brentq(excess, low, low + 4, xtol=1e-10)))


def _names(given: Any) -> tuple[Any, ...]:
    return tuple(getattr(given, "columns", ()))


def _matrix(given: Any, name: str) -> Floats:
    try:
        array = np.asarray(given.toarray() if hasattr(given, "toarray") else given, float)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold numbers only: {error}.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise DataError(f"{name} must be a column or a table with rows, not shaped {array.shape}.")
    array = array.reshape(len(array), -1)
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        raise DataError(
            f"Row {row}, column {column} of {name} is {array[row, column]}. Fill it, or drop it."
        )
    return array


def _labels(y: Any, loss: Loss, n: int) -> Floats:
    Y = np.ascontiguousarray(_matrix(y, "y"))
    if Y.shape != (n, 1):
        raise DataError(f"y must have one label for each of the {n} rows, not shape {np.shape(y)}.")
    if loss.labels == "numbers":
        return Y
    if not (np.isin(Y, (0, 1)).all() or np.isin(Y, (-1, 1)).all()):
        raise DataError(f"The {loss.name} loss takes labels that are ±1, 0 and 1, or booleans.")
    return np.where(Y > 0, 1.0, 0.0 if loss.labels == "probabilities" else -1.0)
