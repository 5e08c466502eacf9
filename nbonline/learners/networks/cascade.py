"""A network that grows by one frozen unit at a time, each feeding all later ones."""

from dataclasses import dataclass

import numpy as np

from nbonline.batch import Objective, Quickprop, minimise
from nbonline.batch.checks import require_count
from nbonline.core.arrays import Floats, Ints
from nbonline.core.chunk import Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss
from nbonline.core.panel import Panel
from nbonline.learners.base import require_positive
from nbonline.learners.evidence import State, Task
from nbonline.learners.networks import diagrams
from nbonline.learners.networks.base import output_names
from nbonline.learners.networks.growing import Growing, Patterns, net_input, standardised

RIDGE = 0.1
"""On the summed loss. Without it the output weights of a network that fits would grow for ever."""
CANDIDATE_DECAY = 1e-4


@dataclass(repr=False, eq=False)
class CascadeCorrelation(Growing):
    """Fahlman and Lebiere's (1990) algorithm, with tanh units, trained by Quickprop.

    Candidates see the inputs and all earlier units, and maximise the size of their covariance with
    the residuals. The best is frozen and joins the network, whose output weights are retrained.

    >>> import nbonline as nb
    >>> run = nb.Run({"cascade": CascadeCorrelation(every=4)})
    >>> run.stream(nb.datasets.xor(epochs=3))
    >>> run["cascade"].predict([[0, 0], [0, 1], [1, 0], [1, 1]])
    array([0, 1, 1, 0])
    """

    candidates: int = 8
    loss: str | Loss | None = None
    tolerance: float = 0.01
    """With numbers for labels, it stops growing once it leaves this share of their variance."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("candidates", self.candidates)
        require_positive("tolerance", self.tolerance, or_zero=True, below=1)

    def choose_loss(self, schema: Schema) -> Loss:
        loss = super().choose_loss(schema)
        if not loss.steepness:
            raise DataError(
                f"Cascade correlation needs a smooth loss, not {loss.name}. "
                "Choose square, logistic, tanh or softmax."
            )
        return loss

    def sources(self, state: State, X: Floats) -> Floats:
        sources = self.unfilled(X)
        for unit, weights in enumerate(state["weights"][state["outputs"] :][: state["units"]]):
            sources[:, 1 + unit] = np.tanh(net_input(sources, weights))
        return sources

    def misfit(self, scores: Floats, patterns: Patterns, task: Task) -> float:
        Y = patterns.Y
        if task.loss.labels == "numbers":
            return float(np.mean(((scores - Y) / Y.std()) ** 2)) if np.ptp(Y) else 0.0
        if task.loss.joint:
            return float(np.mean(Y[np.arange(len(Y)), scores.argmax(axis=1)] < Y.max(axis=1)))
        lean = Y - task.loss.transfer(np.zeros(1))
        return float(np.mean((lean != 0) & ((scores > 0) != (lean > 0))))

    def fits(self, misfit: float, task: Task) -> bool:
        return misfit <= (self.tolerance if task.loss.labels == "numbers" else 0)

    def grow(self, state: State, patterns: Patterns, task: Task, rng: np.random.Generator) -> None:
        def done() -> bool:
            scores = self.scores(state, patterns.X, task)
            return self.fits(self.misfit(scores, patterns, task), task)

        untrained, units = np.isnan(state["misfit"]), int(state["units"])
        if untrained or not done():
            self._train_outputs(state, patterns, task)
        if untrained or units == self.max_units or done():
            return
        columns, inputs, back = self._frozen(state, patterns.X)
        residuals = task.loss.slopes(self.scores(state, patterns.X, task), patterns.Y)
        best = self._best_candidate(inputs, residuals, patterns.counts, rng)
        state["weights"][task.outputs + units, columns] = best @ back
        state["units"] = np.array(units + 1)
        self._train_outputs(state, patterns, task)

    def _frozen(self, state: State, X: Floats) -> tuple[Ints, Floats, Floats]:
        """The weights' columns that are in use, their values standardised, and the way back."""
        columns = np.r_[: 1 + state["units"], 1 + self.max_units : state["weights"].shape[1]]
        return columns, *standardised(self.sources(state, X)[:, columns[1:]])

    def _train_outputs(self, state: State, patterns: Patterns, task: Task) -> None:
        columns, inputs, back = self._frozen(state, patterns.X)
        loss, Y, counts = task.loss, patterns.Y, patterns.counts
        mean, spread = (Y.mean(), Y.std() or 1.0) if loss.labels == "numbers" else (0.0, 1.0)
        Y, shares, ridge = (Y - mean) / spread, counts / counts.sum(), RIDGE / counts.sum()
        # Quickprop treats each weight alone, so it works on uncorrelated mixtures of the columns.
        sizes, mixtures = np.linalg.eigh(inputs.T @ (inputs * shares[:, None]))
        mixtures, sizes = mixtures[:, sizes > 1e-10], sizes[sizes > 1e-10]
        mixtures /= np.sqrt(sizes)
        inputs, ridges = inputs @ mixtures, ridge / sizes

        def evaluate(flat: Floats) -> tuple[float, Floats]:
            W = flat.reshape(task.outputs, -1)
            scores = inputs @ W.T
            value = shares @ loss.values(scores, Y) + 0.5 * np.sum(ridges * W * W)
            return value, ((loss.slopes(scores, Y).T * shares) @ inputs + ridges * W).ravel()

        now = (self.scores(state, patterns.X, task) - mean) / spread
        starts = [((now.T * shares) @ inputs).ravel(), np.zeros(task.outputs * len(sizes))]
        start = min(starts, key=lambda flat: evaluate(flat)[0])
        rate = 1 / (loss.steepness or 1.0)
        found = minimise(Objective(evaluate, start), Quickprop(rate), self.epochs, tolerance=1e-4)
        weights = spread * found.weights.reshape(task.outputs, -1) @ mixtures.T @ back
        weights[:, 0] += mean
        state["weights"][: task.outputs, columns] = weights

    def _best_candidate(
        self, inputs: Floats, residuals: Floats, counts: Floats, rng: np.random.Generator
    ) -> Floats:
        errors = (residuals - np.average(residuals, axis=0, weights=counts)) * counts[:, None]
        errors /= np.abs(errors).sum() or 1.0
        W = rng.uniform(-1, 1, (self.candidates, inputs.shape[1]))
        best, record, quickprop = W[0], -1.0, Quickprop(rate=1.0)
        step = previous = np.zeros_like(W)
        for _ in range(self.epochs):
            merits, slopes = covariances(W, inputs, errors)
            if merits.max() > record:
                best, record = W[merits.argmax()], merits.max()
            gradient = CANDIDATE_DECAY * W - slopes
            step, previous = quickprop.step(gradient, previous, step), gradient
            W = W + step
        return np.asarray(best)

    def diagram(self, state: State, task: Task) -> Panel:
        k, units, weights = task.outputs, int(state["units"]), state["weights"]
        columns = np.r_[1 + self.max_units : weights.shape[1], 1 : 1 + units]
        wiring = weights[np.r_[k : k + units, :k]][:, columns]
        return diagrams.cascade(task.features, output_names(task), wiring)


def covariances(W: Floats, inputs: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Σₒ|Σₚ Vₚeₚₒ| for each candidate V = tanh(w·input), and its gradient; e is centred."""
    V = np.tanh(W @ inputs.T)
    sums = V @ errors
    return np.abs(sums).sum(axis=1), (np.sign(sums) @ errors.T * (1 - V * V)) @ inputs
