"""Gradient descent and its p-norm relative."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nbonline.batch.comparators import Comparison, Free, L2Ball
from nbonline.core import links
from nbonline.core.arrays import Floats
from nbonline.core.mirrors import Euclidean, Mirror, Power
from nbonline.learners.additive.descent import Descent
from nbonline.learners.base import require_positive
from nbonline.learners.evidence import Bound, Evidence, Task


@dataclass(repr=False, eq=False)
class GD(Descent):
    """Gradient descent, w ← w − ηg (Widrow and Hoff, 1960).

    `rate` is a number, a function of the row number, or None to tune itself. `radius` projects
    the weights onto a ball after each step, which lets them follow a moving target. `momentum`
    keeps a share of the last step, and `decay` pulls the weights back towards `start`.

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD(rate=0.5)})
    >>> run.stream(nb.Stream([[1.0, 0.0], [0.0, 1.0]], [4.0, 2.0], loss="square"))
    >>> run["gd"].weights
    array([2., 1.])
    """

    radius: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.radius is not None:
            require_positive("radius", self.radius)
            if (
                self.start is not None
                and np.linalg.norm(self.start_theta(), axis=-1).max() > self.radius
            ):
                raise ValueError("start= must lie within radius=.")

    @property
    def mirror(self) -> Mirror:
        return Euclidean()

    def parts(self, task: Task) -> dict[str, Any]:
        if self.radius is None:
            return super().parts(task)
        ball = {"projection": links.onto_ball.address, "projection_size": float(self.radius)}
        return super().parts(task) | ball

    def comparison(self, task: Task) -> Comparison:
        return Free(task.loss) if self.radius is None else L2Ball(task.loss, self.radius)

    def shifting_bound(self, evidence: Evidence, travelled: Floats) -> Bound:
        if self.radius is None or self.start is not None:
            return Bound("a-priori", reason="a moving comparator needs radius= and a start at zero")
        path = np.linalg.norm(travelled, axis=-1)
        return self._a_priori(evidence, self.radius * (self.radius / 2 + evidence.summed(path)))


@dataclass(repr=False, eq=False)
class PNorm(Descent):
    """The p-norm algorithm (Gentile, 2003): GD at p = 2, and close to EG± at p = 2 ln d.

    It takes the settings of `GD`, but for `radius`.

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD(), "pnorm": nb.PNorm(p=9)})
    >>> run.stream(nb.datasets.sparse_target(d=100, k=3))
    >>> run["pnorm"].loss < run["gd"].loss
    True
    """

    p: float = 3.0

    def __post_init__(self) -> None:
        require_power(self.p)
        super().__post_init__()

    @property
    def mirror(self) -> Mirror:
        return Power(self.p)

    def comparison(self, task: Task) -> Comparison:
        return Free(task.loss)


def require_power(p: float) -> None:
    require_positive("p", p)
    if p < 2:
        raise ValueError(f"p must be at least 2, not {p!r}.")
