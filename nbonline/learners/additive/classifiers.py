"""Classifiers that learn from their mistakes. Their loss is the number of mistakes."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nbonline.batch.comparators import Comparison, Free
from nbonline.batch.comparators.separators import Disjunctions, WidestMargin, margin
from nbonline.core import loop, rates
from nbonline.core.arrays import Floats, Matrix, flattened
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.losses import LOSSES, Loss, loss_named
from nbonline.core.mirrors import Entropic, Euclidean, Exponential, Mirror, Power
from nbonline.core.routines import Routine
from nbonline.core.rows import Rows
from nbonline.learners.additive.base import Additive, Rate
from nbonline.learners.additive.gradient import require_power
from nbonline.learners.base import require_positive, why_rate_varies
from nbonline.learners.evidence import NOT_KEPT, WEIGHTED, Bound, Evidence, Task

DOUBLING = math.log(2)


@dataclass(repr=False, eq=False)
class Classifier(Additive):
    """Regret is the number of mistakes less the comparator's hinge loss H."""

    @property
    def mirror(self) -> Mirror:
        return Euclidean()

    def choose_loss(self, schema: Schema) -> Loss:
        return LOSSES["zero_one"]

    def comparison(self, task: Task) -> Comparison:
        return Free(LOSSES["hinge"])

    def bounds(self, evidence: Evidence) -> list[Bound]:
        reason = WEIGHTED if evidence.weighted else ""
        if not reason and getattr(self, "start", None) is not None:
            reason = "the theorem needs the usual start"
        mistakes = reason or self.mistake_bound(evidence)
        if isinstance(mistakes, str):
            return [Bound("a-priori", reason=mistakes)]
        return [Bound("a-priori", mistakes - evidence.comparator_loss)]

    def mistake_bound(self, evidence: Evidence) -> Floats | float | str:
        """A bound on the mistakes at each checkpoint, or why there is none."""
        raise NotImplementedError

    def _sizes(self, evidence: Evidence) -> tuple[float, float]:
        """The largest squared size of a row, and the comparator's in the dual norm."""
        u = evidence.comparator
        squared = 2 * self.mirror.divergence(u, np.zeros_like(u))
        return float(evidence.state["totals"][loop.LARGEST_CURVATURE]), float(squared)

    def _margin_bound(self, evidence: Evidence, slack: float) -> Floats | str:
        """M ≤ H + Q + √(QH), where Q = (X² + slack)‖u‖²."""
        (B, size), H = self._sizes(evidence), evidence.comparator_loss
        Q = (B + slack) * size
        return why_rate_varies(self, evidence) or H + Q + np.sqrt(Q * H)


@dataclass(repr=False, eq=False)
class Perceptron(Classifier):
    """On a mistake, θ ← θ + ηyx (Rosenblatt, 1958). With `p` above 2 it has the p-norm link.

    >>> import nbonline as nb
    >>> run = nb.Run({"perceptron": nb.Perceptron()})
    >>> run.stream(nb.Stream([[1.0, 0.0], [0.0, 1.0]] * 10, ["yes", "no"] * 10))
    >>> run["perceptron"].loss, run["perceptron"].predict([[2.0, 1.0]]).tolist()
    (2.0, ['yes'])
    """

    _: KW_ONLY
    rate: Rate = 1.0
    p: float = 2.0
    start: ArrayLike | None = None

    def __post_init__(self) -> None:
        require_power(self.p)

    @property
    def mirror(self) -> Mirror:
        return Euclidean() if self.p == 2 else Power(self.p)

    def mistake_bound(self, evidence: Evidence) -> Floats | float | str:
        return self._margin_bound(evidence, 0.0)


@dataclass(repr=False, eq=False)
class PAUM(Classifier):
    """The Perceptron with uneven margins (Li, Zaragoza, Herbrich, Shawe-Taylor and Kandola, 2002).

    It also learns from a row that it gets right by no more than that class's margin, `positive`
    or `negative`, which helps a rare positive class. Its bias moves by ηy·radius², where `radius`
    stands for the length of a row; the first weight is bias/radius.

    >>> import nbonline as nb
    >>> run = nb.Run({"paum": nb.PAUM(positive=2.0)})
    >>> run.stream(nb.Stream([[1.0], [-1.0]] * 10, [True, False] * 10))
    >>> run["paum"].weights
    array([1., 3.])
    """

    _: KW_ONLY
    positive: float = 1.0
    negative: float = 0.0
    rate: Rate = 1.0
    radius: float = 1.0

    def __post_init__(self) -> None:
        require_positive("radius", self.radius)
        if not all(isinstance(m, int | float) and math.isfinite(m) for m in self._margins):
            raise ValueError(f"The margins must be finite numbers, not {self._margins!r}.")

    @property
    def _margins(self) -> tuple[float, float]:
        return self.positive, self.negative

    def choose_loss(self, schema: Schema) -> Loss:
        return loss_named("zero_one", *self._margins)

    def features(self, schema: Schema) -> Sequence[str]:
        return ("bias", *schema.features)

    def read(self, chunk: Chunk) -> Matrix:
        bias = np.full((len(chunk), 1), float(self.radius))
        if isinstance(chunk.X, np.ndarray):
            return np.hstack([bias, chunk.X])
        from scipy import sparse

        return sparse.hstack([sparse.csr_array(bias), chunk.X], format="csr")

    def mistake_bound(self, evidence: Evidence) -> Floats | float | str:
        if min(self._margins) < 0:
            return "with a negative margin it does not learn from every mistake"
        rate = self.rate_in_use(evidence.state) or 1.0
        return self._margin_bound(evidence, 2 * max(self._margins) / rate)


@dataclass(repr=False, eq=False)
class PassiveAggressive(Classifier):
    """The smallest step that gives the row a margin of one (Crammer and others, 2006).

    `variant` "PA-I" caps the step at `C`, "PA-II" damps it by 1/(2C), and "PA" takes it whole.

    >>> import nbonline as nb
    >>> run = nb.Run({"pa": nb.PassiveAggressive(variant="PA")})
    >>> run.stream(nb.Stream([[2.0, 0.0], [0.0, 4.0]], [1, -1]))
    >>> run["pa"].weights
    array([ 0.5 , -0.25])
    """

    C: float = 1.0
    variant: str = "PA-I"

    takes_sample_weights = False

    def __post_init__(self) -> None:
        require_positive("C", self.C)
        if self.variant not in ("PA", "PA-I", "PA-II"):
            raise ValueError(f"variant must be 'PA', 'PA-I' or 'PA-II', not {self.variant!r}.")

    def choose_loss(self, schema: Schema) -> Loss:
        return loss_named("zero_one", 1.0, 1.0)

    def rate_rule(self, rows: Rows) -> tuple[Routine, Any]:
        rule = rates.damped_hinge if self.variant == "PA-II" else rates.capped_hinge
        return rule, math.inf if self.variant == "PA" else self.C

    def comparison(self, task: Task) -> Comparison:
        return Free(LOSSES["squared_hinge" if self.variant == "PA-II" else "hinge"])

    def mistake_bound(self, evidence: Evidence) -> Floats | float | str:
        (B, size), paid = self._sizes(evidence), evidence.comparator_loss
        if self.variant == "PA":
            return B * size if paid[-1] < 1e-12 else "the theorem needs rows that can be separated"
        factor = max(B, 1 / self.C) if self.variant == "PA-I" else B + 0.5 / self.C
        return np.asarray(factor * (size + 2 * self.C * paid))


def _fires(scores: Floats) -> Floats:
    return np.asarray(1.0 * (scores > 0))


@dataclass(repr=False, eq=False)
class Winnow(Classifier):
    """On a mistake, double or halve the weights of the inputs that are on (Littlestone, 1988).

    Weights start at 1, and it predicts 1 when w·x reaches the number of features. `rate` is the
    logarithm of the factor. With `normalised=True` it is the Perceptron with EG's link instead.

    >>> import nbonline as nb
    >>> run = nb.Run({"winnow": nb.Winnow()})
    >>> run.stream(nb.Stream([[1, 0, 1], [0, 1, 1], [1, 0, 0], [0, 1, 0]] * 3, [1, 0] * 6))
    >>> run["winnow"].weights.round(2), run["winnow"].comparator
    (array([4. , 0.5, 1. ]), array([3., 0., 0.]))
    """

    _: KW_ONLY
    rate: Rate = DOUBLING
    normalised: bool = False

    needs_raw_inputs = True

    @property
    def mirror(self) -> Mirror:
        return Entropic() if self.normalised else Exponential()

    def choose_loss(self, schema: Schema) -> Loss:
        mistakes = super().choose_loss(schema)
        return mistakes if self.normalised else replace(mistakes, transfer=_fires)

    def first_theta(self, task: Task) -> Floats:
        return np.zeros((1, len(task.features)))

    def parts(self, task: Task) -> dict[str, Any]:
        # A hair below d, so that an exact tie fires although the weights come from exp(θ).
        return {} if self.normalised else {"threshold": len(task.features) * (1 - 1e-10)}

    def comparison(self, task: Task) -> Comparison:
        return (WidestMargin if self.normalised else Disjunctions)(LOSSES["zero_one"])

    def mistake_bound(self, evidence: Evidence) -> Floats | float | str:
        u, rate, blocks = evidence.comparator, self.rate_in_use(evidence.state), evidence.all_rows()
        if (reason := why_rate_varies(self, evidence)) or blocks is None or rate is None:
            return reason or NOT_KEPT
        if evidence.state["first_shape"][1] != len(u):
            return "a feature joined late"
        if self.normalised:
            B = evidence.state["totals"][loop.LARGEST_CURVATURE]
            progress = margin(u, blocks) - rate * B / 2
            if progress <= 0:
                return "the theorem needs a margin above rate · X²/2"
            return float(self.divergence(evidence)[0] / (rate * progress))
        bits = all(np.isin(flattened(block.X)[0], (0, 1)).all() for block in blocks)
        if not bits or evidence.comparator_loss[-1] or not math.isclose(rate, DOUBLING):
            return "the theorem needs doubling, 0/1 inputs and labels that are an OR of them"
        return 3 * int(np.count_nonzero(u)) * math.ceil(math.log2(len(u))) + 1
