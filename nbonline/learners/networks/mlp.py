"""The multilayer perceptron."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nbonline.batch.checks import require_count
from nbonline.batch.comparators import Comparison
from nbonline.batch.objective import Objective
from nbonline.core.arrays import Floats, Ints, Matrix, constant, flattened, padded
from nbonline.core.chunk import Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import LOSSES, Loss, loss_named
from nbonline.core.panel import Panel
from nbonline.core.rows import Rows
from nbonline.learners.base import require_positive
from nbonline.learners.evidence import Evidence, Snapshots, State, Task
from nbonline.learners.networks import backprop, diagrams, panels
from nbonline.learners.networks.base import BestLinear, NetworkLearner
from nbonline.learners.networks.holding import is_held_out
from nbonline.learners.networks.layers import UNITS, Network
from nbonline.learners.networks.model import Model


@dataclass(repr=False, eq=False)
class MLP(NetworkLearner):
    """Layers of units trained by backpropagation (Rumelhart, Hinton and Williams 1986).

    After each `batch` rows, with mean gradient g: Δ ← momentum·Δ − rate·g, w ← (1 − decay)(w + Δ).
    With no rate it scales its inputs and labels by the rows so far, and tunes each layer's rate.

    >>> import nbonline as nb
    >>> run = nb.Run({"net": MLP(hidden=8)})
    >>> run.stream(nb.datasets.xor(epochs=300))
    >>> run["net"].predict([[0, 0], [0, 1], [1, 0], [1, 1]])
    array([0, 1, 1, 0])
    """

    hidden: int | Sequence[int] = 32
    """The number of units in the hidden layer, or in each of several."""
    unit: str = "tanh"
    """Or "sigmoid" or "relu"."""
    rate: float | None = None
    loss: str | Loss | None = None
    momentum: float = 0.0
    batch: int = 1
    decay: float = 0.0
    prune: float = 0.0
    """The share of each layer's connections, the weakest, that go after row `prune_at`."""
    prune_at: int | None = None
    """From there on the rest are retrained with no decay."""
    held_out: float = 0.0
    """The share of the rows that are predicted but never learned; the same in every epoch."""
    hints: str | Sequence[str] = ()
    """Columns that are not inputs, but targets of extra outputs that serve only in training."""
    hint_loss: str = "square"
    hint_weight: float = 1.0
    seed: int = 0
    start: Any = None
    """Flat weights, or a matrix for each layer as `layers` gives them."""

    traced = ("weights", "inputs", "outputs", "sizes")
    shown = ("regret", "training", "weights", "units")
    own_panels = ("training", "units", "network")
    takes_sample_weights = True

    def __post_init__(self) -> None:
        for units in self._hidden or [self.hidden]:
            require_count("hidden", units)
        if self.unit not in UNITS:
            raise ValueError(f"There is no unit {self.unit!r}. Choose one of {', '.join(UNITS)}.")
        if self.hint_loss not in ("square", "logistic"):
            raise ValueError(f"hint_loss is 'square' or 'logistic', not {self.hint_loss!r}.")
        if self.loss is not None:
            loss_named(self.loss)
        for name in ("momentum", "decay", "prune", "held_out"):
            require_positive(name, getattr(self, name), or_zero=True, below=1)
        require_positive("hint_weight", self.hint_weight, or_zero=True)
        require_count("batch", self.batch)
        require_count("seed", self.seed, 0)
        if bool(self.prune) != (self.prune_at is not None):
            raise ValueError("prune= and prune_at= go together, as in prune=0.8, prune_at=5000.")
        if self.prune:
            require_count("prune_at", self.prune_at)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "rate" and callable(value):
            raise ValueError("A network takes no schedule. Give a number, or none to tune it.")
        super().__setattr__(name, value)

    @property
    def _hidden(self) -> tuple[Any, ...]:
        return tuple(np.atleast_1d(self.hidden).tolist())

    @property
    def _hints(self) -> Sequence[str]:
        return [self.hints] if isinstance(self.hints, str) else self.hints

    def model(self, task: Task) -> Model:
        hint_loss = LOSSES[self.hint_loss]
        return Model(task, self._hidden, self.unit, self._hints, hint_loss, self.hint_weight)

    def layers(self, weights: Floats, outputs: int = 1) -> list[Floats]:
        """A track's flat weights as matrices: a row of biases, then a row for each unit below.

        >>> [layer.shape for layer in MLP(hidden=3).layers(np.zeros(13))]
        [(3, 3), (4, 1)]
        """
        upper = (*self._hidden, len(self._hints) + outputs)
        d, rest = divmod(len(weights) - Network((0, *upper), self.unit).size, upper[0])
        if rest or d < 0:
            raise ValueError(f"{len(weights):,} weights do not fit {self!r} with {outputs=}.")
        return Network((d, *upper), self.unit).layers(weights)

    def choose_loss(self, schema: Schema) -> Loss:
        loss = super().choose_loss(schema)
        if loss.labels == "none" or loss.name == "zero_one":
            raise DataError(f"A network cannot learn by {loss.name} loss. Choose another loss=.")
        return loss

    def comparison(self, task: Task) -> Comparison:
        return BestLinear(task.loss, tuple(self.model(task).hint_columns))

    def objective(self, task: Task, rows: Rows, held_out: Rows | None = None) -> Objective:
        """The mean loss on `rows` as a function of the flat weights, for a batch optimiser."""
        model, shares = self.model(task), rows.sample_weights()
        data = {"X": model.inputs(rows.X), "targets": model.targets(rows)}
        return Objective(
            partial(model.evaluate, **data, shares=shares / shares.sum()),
            model.network.random if self.start is None else self._start(model.network),
            held_out=partial(model.mean_loss, rows=held_out) if held_out else None,
        )

    def _start(self, network: Network) -> Floats:
        layered = isinstance(self.start, list | tuple) and self.start and np.ndim(self.start[0])
        parts = [np.array(part, float) for part in (self.start if layered else [self.start])]
        if (shapes := [part.shape for part in parts]) not in (network.shapes, [(network.size,)]):
            raise DataError(
                f"start= has shapes {shapes}. On these rows it needs {network.size:,} flat "
                f"weights, or matrices {network.shapes} with the biases in their first row."
            )
        weights = np.concatenate([part.ravel() for part in parts])
        if not np.isfinite(weights).all():
            raise ValueError("start= must be finite.")
        return weights

    def initial(self, task: Task) -> State:
        model, rng = self.model(task), np.random.default_rng(self.seed)
        network, scaled = model.network, self.rate is None and self.start is None
        weights = network.random(rng) if self.start is None else self._start(network)
        if scaled:  # on few inputs, units must start sharper to tell the rows apart
            network.layers(weights)[0][:] *= 1 + 4 / (2 + network.sizes[0])
        # Until a label is seen there is no scale to predict on.
        spread = [not (scaled and loss.labels == "numbers") for loss in model.losses]
        delayed = self.momentum or self.decay or self.prune or self.batch > 1
        return {
            "weights": weights,
            "inputs": np.zeros((2, network.sizes[0] * scaled)),
            "outputs": np.array([np.zeros(len(spread)), spread]),
            "sizes": np.array(network.sizes),
            "velocity": np.zeros(network.size if delayed else 0),
            "alive": np.zeros(0),
            "totals": np.zeros(backprop.SQUARES + len(network.shapes)),
            "scaled": np.array(scaled),
        }

    def template(self, state: State, task: Task) -> State:
        fresh = self.initial(task)
        if not np.array_equal(state["sizes"], fresh["sizes"]):
            raise ValueError("The layers' sizes are not those of this network.")
        scaled = {"inputs": np.zeros((2, fresh["sizes"][0] * bool(state["scaled"])))}
        return fresh | scaled | ({"alive": fresh["weights"]} if state["alive"].size else {})

    def grown(self, state: State, task: Task) -> State:
        network, state = self.model(task).network, self.copy(state)
        before = replace(network, sizes=tuple(state["sizes"].tolist()))
        for name, fill in {"weights": 0, "velocity": 0, "alive": 1}.items():
            if state[name].size:
                state[name] = before.widened(state[name], network, fill)
        state["inputs"] = padded(state["inputs"], (2, network.sizes[0] * bool(state["scaled"])))
        state["outputs"] = padded(state["outputs"], (2, network.sizes[-1]))
        state["outputs"][1, before.sizes[-1] :] = 1.0
        return state | {"sizes": np.array(network.sizes)}

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        model, cut = self.model(task), (self.prune_at or 0) - rows.start
        if not 0 < cut <= len(rows):
            return self._backpropagate(state, rows, model, marks)
        model.targets(rows)  # so that a bad hint is reported at its place in all these rows
        scores, early = self._backpropagate(state, rows.part(0, cut), model, marks[marks <= cut])
        if len(scores) < cut:
            return scores, early
        self._prune(state, model.network)
        early["weights"][marks[marks <= cut] == cut] = state["weights"]
        rest = rows.part(cut, len(rows))
        later, late = self._backpropagate(state, rest, model, marks[marks > cut] - cut)
        return np.vstack([scores, later]), {n: np.concatenate([early[n], late[n]]) for n in early}

    def _prune(self, state: State, network: Network) -> None:
        state["alive"] = np.ones(network.size)
        for layer, alive in zip(
            *map(network.layers, (state["weights"], state["alive"])), strict=True
        ):
            order = np.abs(layer[1:]).argsort(axis=None, kind="stable")
            alive[1:].flat[order[: int(self.prune * len(order) + 1e-9)]] = 0.0
        state["weights"] *= state["alive"]

    def parts(self, state: State, model: Model) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """The loop's first arguments, and its last: room to work in."""
        sizes, scaled = state["sizes"], bool(state["scaled"])
        rule = backprop.Rule(
            model.task.loss.address_and_settings,
            (model.hint_loss if model.hints else model.task.loss).address_and_settings,
            len(model.hints),
            float(self.hint_weight),
            list(UNITS).index(self.unit),
            float(self.rate or 0),
            float(self.momentum),
            0.0 if state["alive"].size else float(self.decay),
            int(self.batch),
            scaled,
        )
        kinds = [
            (backprop.stiffness(loss), scaled and loss.labels == "numbers") for loss in model.losses
        ]
        memory = backprop.Memory(*(state[name] for name in backprop.Memory._fields))
        room = int(sizes.sum()) + len(sizes) + 1
        scratch = np.empty((4, room)), np.empty(room, np.int64)
        return (rule, memory, sizes, np.array(kinds, float).T.copy()), scratch

    def _backpropagate(
        self, state: State, rows: Rows, model: Model, marks: Ints
    ) -> tuple[Floats, Snapshots]:
        weight: Any = 1.0 if rows.weight is None else rows.weight
        if self.held_out:
            weight = weight * ~is_held_out(rows, self.held_out)
        scores, (parts, scratch) = np.empty(rows.Y.shape), self.parts(state, model)
        snapshots = {name: np.empty((len(marks), *state[name].shape)) for name in self.traced[:3]}
        data = flattened(model.inputs(rows.X)), constant(model.targets(rows)), constant(weight)
        arguments: Any = *parts, *data, marks, scores, tuple(snapshots.values()), *scratch
        learned = backprop.learn(*arguments)
        return scores[:learned], snapshots | {"sizes": np.tile(state["sizes"], (len(marks), 1))}

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        return self.model(task).scores(state, X)

    def weights(self, snapshots: Snapshots, task: Task) -> Floats:
        model, every = self.model(task), range(len(snapshots["weights"]))
        return np.array([model.plain_weights(model.state_at(snapshots, i)) for i in every])

    def weight_name(self, position: int, task: Task) -> str:
        model, layer = self.model(task), 0
        for rows, columns in model.network.shapes:
            if position < rows * columns:
                break
            position, layer = position - rows * columns, layer + 1
        below, above = divmod(position, columns)
        source = model.name(layer, below - 1) if below else "bias"
        return f"{source} → {model.name(layer + 1, above)}"

    def panel(self, name: str, evidence: Evidence) -> Panel:
        model = self.model(evidence.task)
        if name == "training":
            return panels.training(model, evidence, self.held_out, self.prune_at)
        if name == "units":
            return panels.units(model, evidence)
        return diagrams.layered(model, evidence.state["weights"])

    @property
    def first_step(self) -> int:
        return self.batch

    def notes(self, state: State, task: Task) -> list[str]:
        notes = []
        if self.held_out:
            notes.append(f"{self.held_out:.0%} of the rows are predicted but never learned.")
        if state["alive"].size:
            left, size = int(state["alive"].sum()), state["alive"].size
            notes.append(f"pruned to {left:,} of {size:,} weights after row {self.prune_at:,}.")
        return notes

    def rate_in_use(self, state: State) -> float | None:
        return super().rate_in_use(state) or float(state["totals"][backprop.LAST_RATE]) or None
