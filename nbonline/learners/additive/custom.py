"""A user's own loss or mirror map, compiled into the same loop as ours."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, get_args

import numba
import numpy as np

from nbonline.batch.comparators import Comparison, Free, L1Ball, L2Ball, Positive, Simplex
from nbonline.core import links
from nbonline.core.arrays import Floats
from nbonline.core.losses import LOSSES, SLOPE, Labels, Loss, loss_named
from nbonline.core.mirrors import Mirror
from nbonline.core.routines import Pointer, Routine
from nbonline.learners.additive.descent import Descent
from nbonline.learners.base import require_positive, why_rate_varies
from nbonline.learners.evidence import Bound, Evidence, Task

_DOMAINS: dict[str, Callable[[Loss, float], Comparison]] = {
    "free": lambda loss, _: Free(loss),
    "positive": lambda loss, _: Positive(loss),
    "simplex": lambda loss, _: Simplex(loss),
    "l1": L1Ball,
    "l2": L2Ball,
}


def tube(epsilon: float) -> Loss:
    """The ε-insensitive loss, which is zero within `epsilon` of the label.

    >>> tube(2.0).values(np.array([[1.0], [5.0]]), np.zeros((2, 1)))
    array([0., 3.])
    """
    require_positive("epsilon", epsilon, or_zero=True)
    return loss_named("epsilon_insensitive", epsilon)


def custom_loss(
    value: Callable[[float, float], float],
    slope: Callable[[float, float], float],
    *,
    labels: Labels = "numbers",
    steepness: float | None = None,
) -> Loss:
    """A loss from two functions of a score and a label: its value, and its slope in the score.

    `labels` is "numbers", "signs" (two classes, as ±1), "probabilities" (as 0 and 1) or "none".
    `steepness`, the largest second derivative, helps the tuned rate. The certificate needs the
    loss to be convex, and is withdrawn if the rows show that it is not.

    >>> import nbonline as nb
    >>> def pinball(z, y):
    ...     return max(0.9 * (y - z), 0.1 * (z - y))
    >>> loss = nb.custom_loss(pinball, slope=lambda z, y: 0.1 if z > y else -0.9)
    >>> run = nb.Run({"high": nb.GD(loss=loss)})
    >>> run.stream(nb.Stream([[1.0]] * 101, list(range(101))))
    >>> run["high"].comparator.round()
    array([90.])
    """
    if labels not in (kinds := [kind for kind in get_args(Labels) if kind != "classes"]):
        raise ValueError(f"labels must be one of {', '.join(kinds)}, not {labels!r}.")
    if steepness is not None:
        require_positive("steepness", steepness)
    signature = "float64(float64, float64)"
    values = _compiled(value, numba.vectorize([signature]))
    slope_at = _compiled(slope, numba.njit(signature, error_model="numpy"))
    routine = Routine(lambda z, y, a, b: slope_at(z, y), SLOPE, cache=False)
    name = value.__name__.replace("<lambda>", "custom")
    name = f"custom {name}" if name in LOSSES else name  # those names select solvers and theorems
    return Loss(name, labels, lambda z, y, *_: values(z, y), routine, steepness, custom=True)


@dataclass
class _CustomMirror(Mirror):
    to_weights: Callable[[Floats], Floats]
    potential: Callable[[Floats], float]

    def __post_init__(self) -> None:
        to_weights = _compiled(self.to_weights, numba.njit("float64[:](float64[::1])"))
        header = links.HEADER

        def link(theta: Pointer, memory: Pointer, at: Pointer, n: int, d: int) -> float:
            try:
                weights = to_weights(numba.carray(theta, d).copy())
            except Exception:  # An error cannot leave a routine: stop the learner instead.
                return np.nan
            for i in range(min(d, len(weights))):
                memory[header + i] = weights[i]
            return 1.0 if len(weights) == d else np.nan

        self.link = Routine(link, links.LINK, cache=False)

    def __reduce__(self) -> Any:
        return _CustomMirror, (self.to_weights, self.potential)

    def weights(self, theta: Floats) -> Floats:
        return np.apply_along_axis(lambda one: self.to_weights(one.copy()), -1, theta)

    def divergence(self, u: Floats, theta: Floats) -> Floats:
        w = self.weights(theta)
        at_u, at_w = (np.apply_along_axis(self.potential, -1, v) for v in (u, w))
        return np.asarray(at_u - at_w - np.vecdot(theta, u - w))


@dataclass(repr=False, eq=False)
class MirrorDescent(Descent):
    """The additive update with your own mirror map, in functions that Numba can compile.

    `link` maps θ to the weights, and `potential` is the convex function of the weights whose
    gradient it inverts. `domain` is where the weights lie, and so the comparator: "free",
    "positive", "simplex", or the ball "l1" or "l2" of `radius`. `bound(t, rate, u)` is your
    claim about the regret after t rows. The other settings are those of `GD`, but for `start`.

    >>> import numpy as np, nbonline as nb
    >>> def potential(w):
    ...     return np.sum(w * np.arcsinh(w) - np.sqrt(1 + w * w))
    >>> run = nb.Run({"sinh": nb.MirrorDescent(lambda theta: np.sinh(theta), potential, rate=0.05)})
    >>> run.stream(nb.datasets.sparse_target(d=10, k=1))
    >>> run["sinh"].regret <= run["sinh"].certificate
    True
    """

    link: Callable[[Floats], Floats]
    potential: Callable[[Floats], float]
    _: KW_ONLY
    domain: str = "free"
    radius: float = 1.0
    bound: Callable[[Floats, float, Floats], Floats | float] | None = None

    def __post_init__(self) -> None:
        if self.domain not in _DOMAINS:
            raise ValueError(f"domain must be one of {', '.join(_DOMAINS)}, not {self.domain!r}.")
        require_positive("radius", self.radius)
        if np.shape(self.mirror.weights(np.zeros(3))) != (3,):
            raise ValueError("link must give one weight for each entry of θ.")
        super().__post_init__()

    @cached_property
    def mirror(self) -> Mirror:
        return _CustomMirror(self.link, self.potential)

    def comparison(self, task: Task) -> Comparison:
        return _DOMAINS[self.domain](task.loss, self.radius)

    def _outside_theorem(self, evidence: Evidence) -> str:
        return "the theorem needs the map's curvature"

    def bounds(self, evidence: Evidence) -> list[Bound]:
        if self.bound is None:
            return [Bound("a-priori", reason="no theorem covers your map; state one with bound=")]
        # A rate that tunes itself follows how the learner did, so a claim may not rest on it.
        varies = why_rate_varies(self, evidence)
        t, rate = evidence.t.astype(float), np.nan if varies else self.rate_in_use(evidence.state)
        claim = np.zeros_like(t) + self.bound(t, rate or np.nan, evidence.comparator)
        if np.isnan(claim[-1]):
            return [Bound("user's claim", reason=varies or "your claim is NaN on these rows")]
        return [Bound("user's claim", claim)]


def _compiled(function: Callable[..., Any], compiler: Callable[[Any], Any]) -> Any:
    try:
        return compiler(getattr(function, "py_func", function))
    except (numba.core.errors.NumbaError, TypeError) as error:
        raise ValueError(
            f"Numba cannot compile {getattr(function, '__name__', function)}. Write it as a plain "
            "function of numbers, math and NumPy; Numba's own message is above."
        ) from error
