"""The pseudo-metric online learning algorithm."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral

import numpy as np

from nbonline.batch.comparators import Comparison
from nbonline.batch.metrics import GivenMetric, Member, Metrics, squared_distances
from nbonline.core.arrays import Floats, Ints, Matrix
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import LOSSES, Loss
from nbonline.core.panel import Panel
from nbonline.core.rows import Rows
from nbonline.learners.base import BadRow, Learner, require_positive
from nbonline.learners.evidence import NOT_KEPT, Bound, Evidence, Snapshots, State, Task
from nbonline.learners.metric import kernels, packed, panels
from nbonline.learners.metric.dual import Dual
from nbonline.learners.metric.forms import Form, Primal
from nbonline.learners.metric.metric import Metric
from nbonline.learners.metric.projections import LARGEST_Q, THRESHOLD, TOTAL_Q, UPDATES


@dataclass(repr=False, eq=False)
class POLA(Learner):
    """Learns a distance from `Pairs` (Shalev-Shwartz, Singer and Ng, 2004).

    With v = x − x′, it calls a pair similar if vᵀAv ≤ b, and pays ℓ = max(0, 1 − y(b − vᵀAv)).
    Then α = ℓ/(‖v‖⁴ + 1 + relaxation), A ← A − yα·vvᵀ and b ← b + yα, and both are projected so
    that A is positive semidefinite and b ≥ 1. A starts at zero and b at `threshold`.

    `kernel` is "linear", "polynomial" (γx·x′ + 1)^degree, "rbf" exp(−γ‖x − x′‖²), or a function
    of two sets of points; γ defaults to 1/features. That form stops after `limit` updates.
    `loss="squared_hinge"` changes only what is counted, to what the paper's theorem bounds.

    >>> import nbonline as nb
    >>> run = nb.Run({"pola": nb.POLA()})
    >>> run.stream(nb.Pairs([[1, 0], [0, 1]], [[0, 0], [0, 0]], [-1, 1], epochs=50))
    >>> run["pola"].weights.round(2)
    array([[2., 0.],
           [0., 0.]])
    >>> run["pola"].predict(nb.Pairs([[0, 5], [5, 0]], [[0, 0], [0, 0]]))
    array([ 1, -1])
    """

    _: KW_ONLY
    threshold: float = 1.0
    relaxation: float = 0.0
    kernel: str | Callable[[Matrix, Matrix], Floats] | None = None
    gamma: float | None = None
    degree: int = 2
    limit: int = 2000
    loss: str = "hinge"

    takes_pairs = True
    own_panels = tuple(panels.PANELS)
    shown = ("divergence", "regret", "spectrum", "distances", "embedding", "pca")
    has_linear_rivals = False
    advice = "Scale the points down, and check that the kernel gives finite values."

    def __post_init__(self) -> None:
        require_positive("threshold", self.threshold)
        require_positive("relaxation", self.relaxation, or_zero=True)
        if self.threshold < 1:
            raise ValueError(f"threshold must be 1 or more, not {self.threshold!r}.")
        if not (self.kernel is None or callable(self.kernel) or self.kernel in kernels.NAMES):
            names = ", ".join(map(repr, kernels.NAMES))
            raise ValueError(f"kernel must be {names} or a function, not {self.kernel!r}.")
        if self.gamma is not None:
            require_positive("gamma", self.gamma)
            if self.kernel not in ("polynomial", "rbf"):
                raise ValueError("gamma needs kernel='polynomial' or kernel='rbf'.")
        for name in ("degree", "limit"):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < 1:
                raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}.")
        if self.loss not in ("hinge", "squared_hinge"):
            raise ValueError(f"POLA's loss is 'hinge' or 'squared_hinge', not {self.loss!r}.")

    @property
    def form(self) -> Form:
        if self._kernel is None:
            return Primal(float(self.relaxation))
        return Dual(float(self.relaxation), self._kernel, self.limit)

    @property
    def _kernel(self) -> kernels.Kernel | None:
        return None if self.kernel is None else kernels.Kernel(self.kernel, self.gamma, self.degree)

    @property
    def traced(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.form.traced

    # What it learns from

    def choose_loss(self, schema: Schema) -> Loss:
        return LOSSES[self.loss]

    def read(self, chunk: Chunk) -> Matrix:
        """Both points side by side, and last the class of the first, for the panels."""
        if chunk.partner is None:
            raise DataError(
                "POLA takes pairs of points. Pass Pairs(X1, X2, y), or draw them from labelled "
                "rows with Pairs.drawn(stream, 1000)."
            )
        group = np.full(len(chunk), np.nan) if chunk.group is None else chunk.group
        parts = chunk.X, chunk.partner, group[:, None]
        if all(isinstance(part, np.ndarray) for part in parts):
            return np.hstack(parts)
        from scipy import sparse

        return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")

    # How it learns

    def initial(self, task: Task) -> State:
        return self.start(len(task.features))

    def template(self, state: State, task: Task) -> State:
        return self.initial(task) | self.form.kept(
            int(state["figures"][UPDATES]), len(task.features)
        )

    def start(self, d: int) -> State:
        """The state before any pair of points with d features."""
        return self.form.initial(d) | {"figures": np.array([self.threshold, 0.0, 0.0, 0.0])}

    def update(self, state: State, rows: Rows, task: Task) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.form.update(state, rows)[:, None]

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        try:
            return super().learn(state, rows, task, marks)
        except BadRow as bad:
            raise BadRow(bad.position - rows.start, bad.problem) from None

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        return self.form.scores(state, X)[:, None]

    def transform(self, state: State, X: Matrix, dimensions: int | None) -> Floats:
        return Metric(self.form, state).transform(X, dimensions)

    # What it shows

    def weights(self, snapshots: Snapshots, task: Task) -> Floats:
        if "matrix" not in snapshots:
            return np.empty((len(snapshots["figures"]), 0))
        return packed.symmetric(snapshots["matrix"])

    def current_weights(self, state: State, task: Task) -> Floats:
        return packed.symmetric(state["matrix"])

    def weight_name(self, position: int, task: Task) -> str:
        if self.kernel is not None:
            return f"entry {position}"
        return " × ".join(task.features[i] for i in divmod(position, len(task.features)))

    def comparator_shape(self, task: Task) -> tuple[int, ...]:
        return len(task.features), len(task.features)

    def comparison(self, task: Task) -> Comparison:
        return Metrics(task.loss, self._kernel)

    def given(self, weights: Floats, task: Task) -> Comparison:
        if self.kernel is not None:
            raise DataError(f"{self!r} has no matrix over the features. Leave against= out.")
        return GivenMetric.checked(task.loss, weights, len(task.features))

    def comparator_weights(self, fitted: Member) -> Floats:
        factor: Floats = fitted["factor"]
        return factor @ factor.T if self.kernel is None else factor

    def divergence(self, evidence: Evidence) -> Floats:
        """‖A − A*‖² + (b − b*)², which no update raises if the comparator has no loss."""
        best: Member = evidence.comparator
        gaps = (evidence.snapshots["figures"][:, THRESHOLD] - best["threshold"]) ** 2
        return np.asarray(self.form.squared_gaps(evidence, best) + gaps)

    def bounds(self, evidence: Evidence) -> list[Bound]:
        """Σℓ²/q ≤ (√N + √(N + Δ))², with q = ‖v‖⁴ + 1 + relaxation and N the comparator's Σℓ²/q.

        Times the largest q, that bounds Σℓ². By Cauchy-Schwarz, times Σq it bounds (Σℓ)².
        """
        if (blocks := evidence.all_rows()) is None:
            return [Bound("a-priori", reason=NOT_KEPT)]
        root = self._root(evidence, blocks)
        if self.loss == "squared_hinge":
            total = evidence.snapshots["figures"][:, LARGEST_Q] * root**2
        else:
            total = np.sqrt(evidence.summed(np.concatenate(list(map(self._q, blocks))))) * root
        return [Bound("a-priori", total - evidence.comparator_loss)]

    def certificate(self, evidence: Evidence) -> Floats | None:
        """The bound on Σℓ, with Σq over only the pairs on which it had a loss."""
        if self.loss == "squared_hinge" or (blocks := evidence.all_rows()) is None:
            return None
        total = np.sqrt(evidence.snapshots["figures"][:, TOTAL_Q]) * self._root(evidence, blocks)
        return np.asarray(total - evidence.comparator_loss)

    def _root(self, evidence: Evidence, blocks: list[Rows]) -> Floats:
        """√N + √(N + Δ) at each checkpoint."""
        best: Member = evidence.comparator
        N = evidence.summed(np.concatenate([self._slack(best, rows) for rows in blocks]))
        start = best["squared_norm"] + (best["threshold"] - self.threshold) ** 2
        return np.asarray(np.sqrt(N) + np.sqrt(N + start))

    def _slack(self, comparator: Member, rows: Rows) -> Floats:
        """The comparator's ℓ²/q on each pair."""
        scores = comparator["threshold"] - squared_distances(comparator, rows.X, self._kernel)
        return np.asarray(LOSSES["squared_hinge"].values(scores[:, None], rows.Y) / self._q(rows))

    def _q(self, rows: Rows) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(self.form.lengths(rows.X) ** 2 + 1 + self.relaxation)

    def panel(self, name: str, evidence: Evidence) -> Panel:
        return panels.PANELS[name](self.form, evidence)

    def notes(self, state: State, task: Task) -> list[str]:
        threshold, updates = state["figures"][[THRESHOLD, UPDATES]]
        limit = "" if self.kernel is None else f" of at most {self.limit:,}"
        return [f"{updates:,.0f} updates{limit}; the threshold is {threshold:.3g}."]
