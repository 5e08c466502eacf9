"""Losses: each maps a score z and a label y to a value and a slope."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from nbonline.core.arrays import Floats, constant
from nbonline.core.compiling import compiled
from nbonline.core.elementary import exp, log1p
from nbonline.core.routines import FLOAT, Pointer, Routine, call, inlined, pointer, routine

# How a loss wants its labels: as given, in [0, 1], in [−1, 1], as ±1, one-hot, or not at all.
Labels = Literal["numbers", "probabilities", "spins", "signs", "classes", "none"]

# A slope takes the score, the label and the loss's two parameters.
SLOPE = (FLOAT, FLOAT, FLOAT, FLOAT)


@dataclass(frozen=True)
class Loss:
    """A loss. Scores and labels are arrays with one row a trial and one column an output.

    >>> LOSSES["square"].values(np.array([[3.0]]), np.array([[1.0]]))
    array([2.])
    """

    name: str
    labels: Labels
    value: Callable[..., Floats]
    """Of scores, labels and both parameters, element by element."""
    slope: Routine
    steepness: float | None = None
    """For a matching loss, the largest slope of its transfer function."""
    transfer: Callable[[Floats], Floats] = np.asarray
    """From scores to predictions."""
    parameters: tuple[float, float] = (0.0, 0.0)
    convex: bool = True
    custom: bool = False
    """Whether it is a user's own, whose convexity is only claimed."""

    @property
    def joint(self) -> bool:
        """Whether the scores of a row compete, and reach `slope` as log-probabilities."""
        return self.labels == "classes"

    def values(self, scores: Floats, labels: Floats) -> Floats:
        """The loss of each row."""
        with np.errstate(all="ignore"):
            values = self.value(scores, labels, *self.parameters)
        return values[:, 0] if values.shape[1] == 1 else values.sum(axis=1)

    @property
    def yardstick(self) -> bytes:
        """Equal for two losses that charge alike. Names will not do: a user's own may share one."""
        if self.joint:
            return self.name.encode()
        sizes = np.geomspace(1e-6, 1e6, 25)
        z, y = np.meshgrid(np.r_[-sizes, sizes], [-1.0, 0.0, 1.0, 37.0])
        return self.labels.encode() + self.values(z.reshape(-1, 1), y.reshape(-1, 1)).tobytes()

    def slopes(self, scores: Floats, labels: Floats) -> Floats:
        """The derivative of each row's loss in each of its scores."""
        slopes = np.empty(scores.shape)
        return _slopes(self.address_and_settings, constant(scores), constant(labels), slopes)

    @property
    def address_and_settings(self) -> tuple[int, bool, float, float]:
        """The loss as a compiled loop takes it, to hand to `row_slopes`."""
        return self.slope.address, self.joint, *self.parameters

    def __reduce__(self) -> Any:
        # Compiled code does not pickle, so a variant of a named loss travels as its differences.
        named = LOSSES.get(self.name)
        if named is None or named.slope is not self.slope:
            return Loss, tuple(vars(self).values())
        return _variant, (self.name, {k: v for k, v in vars(self).items() if v != vars(named)[k]})


def _variant(name: str, changes: dict[str, Any]) -> Loss:
    return replace(LOSSES[name], **changes)


@inlined
def row_slopes(loss: Any, z: Pointer, y: Pointer, outputs: int, slopes: Pointer) -> None:
    """In compiled code, fill `slopes` for one row."""
    address, joint, a, b = loss
    normaliser = 0.0
    if joint:
        top, total = z[0], 0.0
        for c in range(outputs):
            top = max(top, z[c])
        for c in range(outputs):
            total += math.exp(z[c] - top)
        normaliser = top + math.log(total)
    for c in range(outputs):
        slopes[c] = call(address, (z[c] - normaliser, y[c], a, b))


@compiled
def _slopes(loss: Any, scores: Floats, labels: Floats, slopes: Floats) -> Floats:
    rows, k = slopes.shape
    for at in range(0, rows * k, k):
        row_slopes(loss, pointer(scores, at), pointer(labels, at), k, pointer(slopes, at))
    return slopes


@routine(*SLOPE)
def _square_slope(z: float, y: float, a: float, b: float) -> float:
    return z - y


@routine(*SLOPE)
def _logistic_slope(z: float, y: float, a: float, b: float) -> float:
    return 1.0 / (1.0 + math.exp(-z)) - y


@routine(*SLOPE)
def _tanh_slope(z: float, y: float, a: float, b: float) -> float:
    return math.tanh(z) - y


@routine(*SLOPE)
def _softmax_slope(log_probability: float, y: float, a: float, b: float) -> float:
    return math.exp(log_probability) - y


@routine(*SLOPE)
def _tube_slope(z: float, y: float, width: float, b: float) -> float:
    return math.copysign(1.0, z - y) if abs(z - y) > width else 0.0


@routine(*SLOPE)
def _hinge_slope(z: float, y: float, a: float, b: float) -> float:
    return -y if y * z <= 1.0 else 0.0


@routine(*SLOPE)
def _squared_hinge_slope(z: float, y: float, a: float, b: float) -> float:
    return -2.0 * y * max(1.0 - y * z, 0.0)


@routine(*SLOPE)
def _margin_slope(z: float, y: float, positive: float, negative: float) -> float:
    return -y if y * z <= (positive if y > 0 else negative) else 0.0


@routine(*SLOPE)
def _linear_slope(z: float, y: float, a: float, b: float) -> float:
    return 1.0


@routine(*SLOPE)
def _log_wealth_slope(z: float, y: float, a: float, b: float) -> float:
    return -1.0 / z


def x_log_x(p: Floats) -> Floats:
    """p ln p, and zero at zero."""
    return p * np.log(np.where(p > 0, p, 1.0))


def _logistic(z: Floats, y: Floats, *_: float) -> Floats:
    loss, y = np.empty(z.shape), y if y.shape == z.shape else np.broadcast_to(y, z.shape)
    if _cross_entropy(constant(z), constant(y), loss.reshape(-1)):
        loss += x_log_x(y) + x_log_x(1 - y)  # so that a soft label, too, costs nothing when hit
    return loss


@compiled
def _cross_entropy(z: Floats, y: Floats, loss: Floats) -> bool:
    """Fill `loss`, and say whether any label is soft."""
    soft = 0.0
    for i in range(len(z)):
        loss[i] = log1p(exp(-abs(z[i]))) + z[i] * ((1.0 if z[i] > 0 else 0.0) - y[i])
        soft += y[i] * (1.0 - y[i])
    return soft > 0.0


def _sigmoid(z: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-z)))


def log_softmax(z: Floats) -> Floats:
    """z − ln Σ exp z along the last axis, without overflow."""
    z = z - z.max(axis=-1, keepdims=True)
    return np.asarray(z - np.log(np.exp(z).sum(axis=-1, keepdims=True)))


def _tube(z: Floats, y: Floats, width: float, _: float) -> Floats:
    return np.asarray(np.maximum(np.abs(z - y) - width, 0.0))


def _hinge(z: Floats, y: Floats, *_: float) -> Floats:
    return np.maximum(1 - y * z, 0.0)


LOSSES = {
    loss.name: loss
    for loss in [
        Loss("square", "numbers", lambda z, y, *_: 0.5 * (z - y) ** 2, _square_slope, 1.0),
        Loss("logistic", "probabilities", _logistic, _logistic_slope, 0.25, _sigmoid),
        Loss(
            "tanh",
            "spins",
            lambda z, y, *_: _logistic(2 * z, (1 + y) / 2),
            _tanh_slope,
            1.0,
            np.tanh,
        ),
        Loss(
            "softmax",
            "classes",
            lambda z, y, *_: x_log_x(y) - y * log_softmax(z),
            _softmax_slope,
            0.5,
            lambda z: np.exp(log_softmax(z)),
        ),
        Loss("absolute", "numbers", _tube, _tube_slope),
        Loss("epsilon_insensitive", "numbers", _tube, _tube_slope, parameters=(0.1, 0.0)),
        Loss("hinge", "signs", _hinge, _hinge_slope),
        Loss("squared_hinge", "signs", lambda z, y, *_: _hinge(z, y) ** 2, _squared_hinge_slope),
        Loss("linear", "none", lambda z, *_: z, _linear_slope),
        Loss("log_wealth", "none", lambda z, *_: -np.log(z), _log_wealth_slope),
        # Its "slope" is the Perceptron's step, taken where the margin is within the parameters.
        Loss("zero_one", "signs", lambda z, y, *_: 1.0 * (y * z <= 0), _margin_slope, convex=False),
    ]
}


def loss_named(loss: str | Loss, *parameters: float) -> Loss:
    """The loss of this name, with other parameters if any are given."""
    if isinstance(loss, Loss):
        return loss
    if not isinstance(loss, str) or loss not in LOSSES:
        raise ValueError(f"There is no loss {loss!r}. Choose one of {', '.join(LOSSES)}.")
    if not parameters:
        return LOSSES[loss]
    first, second, *_ = *parameters, 0.0
    return replace(LOSSES[loss], parameters=(float(first), float(second)))
