"""What networks that grow share. They are batch methods, so they keep the latest rows."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from nbonline.batch.checks import require_count
from nbonline.core.arrays import Floats, Matrix, padded
from nbonline.core.errors import DataError
from nbonline.core.panel import Panel, Series
from nbonline.core.rows import Rows
from nbonline.learners.evidence import Evidence, State, Task
from nbonline.learners.networks.base import NetworkLearner, dense, output_names

MOST_FEATURES, MOST_UNITS = 2000, 300


@dataclass(frozen=True)
class Patterns:
    """The distinct inputs among the kept rows, with the mean and the number of their labels."""

    X: Floats
    Y: Floats
    counts: Floats


@dataclass(repr=False, eq=False)
class Growing(NetworkLearner):
    """Weights are a matrix with a row for each output, and then one for each hidden unit.

    Its columns are the bias, the hidden units and the inputs. Units yet to come have zeros.
    """

    max_units: int = 40
    """The cap on hidden units."""
    every: int = 200
    """After each so many rows it adds a unit, unless it already fits the kept rows."""
    memory: int = 2000
    """How many of the latest rows it keeps."""
    epochs: int = 200
    """The passes over the kept rows that one unit's training takes."""
    seed: int = 0

    traced = ("weights", "units", "outputs", "misfit")
    shown = ("regret", "growth", "network")
    own_panels = ("growth", "network")
    advice = "Scale its inputs down."

    def __post_init__(self) -> None:
        require_count("max_units", self.max_units, 0)
        if self.max_units > MOST_UNITS:
            raise ValueError(f"max_units can be at most {MOST_UNITS}, not {self.max_units:,}.")
        require_count("seed", self.seed, 0)
        for name in ("every", "memory", "epochs"):
            require_count(name, getattr(self, name))

    @abstractmethod
    def sources(self, state: State, X: Floats) -> Floats:
        """What the columns of the weights multiply, for each row."""

    @abstractmethod
    def grow(self, state: State, patterns: Patterns, task: Task, rng: np.random.Generator) -> None:
        """Train on the patterns, and add at most one hidden unit."""

    @abstractmethod
    def misfit(self, scores: Floats, patterns: Patterns, task: Task) -> float:
        """The share of the patterns that it gets wrong, or of the variance that it leaves."""

    @abstractmethod
    def diagram(self, state: State, task: Task) -> Panel:
        """Its wiring."""

    def fits(self, misfit: float, task: Task) -> bool:
        return misfit == 0

    def initial(self, task: Task) -> State:
        empty = np.zeros((0, 0))
        state = {"weights": empty, "X": empty, "Y": empty, "misfit": np.array(np.nan)}
        return self.grown(state | {n: np.array(0) for n in ("units", "outputs", "clashes")}, task)

    def grown(self, state: State, task: Task) -> State:
        d, k, before = len(task.features), task.outputs, int(state["outputs"])
        if d > MOST_FEATURES:
            raise DataError(
                f"{self!r} takes at most {MOST_FEATURES:,} features, not {d:,}. Use an MLP."
            )
        weights = self._widened(state["weights"], before, task)
        X, Y = (padded(state[n], (len(state[n]), width)) for n, width in (("X", d), ("Y", k)))
        return state | {"weights": weights, "X": X, "Y": Y, "outputs": np.array(k)}

    def _widened(self, weights: Floats, outputs: int, task: Task) -> Floats:
        """Weights from when there were so many outputs, with room for all that there are now."""
        width = 1 + self.max_units + len(task.features)
        above = padded(weights[:outputs], (task.outputs, width))
        below = padded(weights[outputs:][: self.max_units], (self.max_units, width))
        return np.vstack([above, below])

    def template(self, state: State, task: Task) -> State:
        remembered = min(len(state["X"]), self.memory)
        X, Y = np.empty((remembered, len(task.features))), np.empty((remembered, task.outputs))
        return self.initial(task) | {"X": X, "Y": Y}

    def copy(self, state: State) -> State:
        return dict(state)  # its arrays are replaced, never changed

    def update(self, state: State, rows: Rows, task: Task) -> Floats:
        scores, done = np.empty(rows.Y.shape), 0
        while done < len(rows):
            due = self._next_training(rows.start + done)
            stop = min(len(rows), due - rows.start)
            part = rows.part(done, stop)
            scores[done:stop], done = self.scores(state, part.X, task), stop
            for name, new in ("X", part.X), ("Y", part.Y):
                state[name] = np.vstack([state[name], dense(new[-self.memory :])])[-self.memory :]
            if rows.start + stop == due:
                self._step(state, task, due)
                # So few rows earn no hidden unit: the next time is a first too.
                if due < self.every:
                    state["misfit"] = np.array(np.nan)
        return scores

    def _next_training(self, t: int) -> int:
        """The first row after t on which it trains: each doubling, and then each `every` rows."""
        doubled = 1 << t.bit_length()
        return doubled if doubled < self.every else (t // self.every + 1) * self.every

    def _step(self, state: State, task: Task, t: int) -> None:
        X, first, which, counts = np.unique(state["X"] + 0.0, True, True, True, axis=0)
        which, given = which.ravel(), state["Y"]
        # Averaging the differences leaves a label that never varies exactly as it is.
        Y = np.zeros((len(X), task.outputs))
        np.add.at(Y, which, given - given[first[which]])
        patterns = Patterns(X, given[first] + Y / counts[:, None], counts.astype(float))
        state["clashes"] = np.array(len(set(which[(given != given[first[which]]).any(axis=1)])))
        state["weights"] = state["weights"].copy()
        self.grow(state, patterns, task, np.random.default_rng([self.seed, t]))
        state["misfit"] = np.array(self.misfit(self.scores(state, X, task), patterns, task))

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        return net_input(self.sources(state, dense(X))[:, None], state["weights"][: task.outputs])

    def unfilled(self, X: Floats) -> Floats:
        """`sources`, with zeros for the hidden units."""
        return np.hstack([np.ones((len(X), 1)), np.zeros((len(X), self.max_units)), X])

    def weights(self, snapshots: State, task: Task) -> Floats:
        each = zip(snapshots["weights"], snapshots["outputs"].tolist(), strict=True)
        return np.array([self._widened(weights, outputs, task) for weights, outputs in each])

    def weight_name(self, position: int, task: Task) -> str:
        hidden = [f"h{i + 1}" for i in range(self.max_units)]
        row, column = divmod(position, 1 + self.max_units + len(task.features))
        source = ["bias", *hidden, *task.features][column]
        return f"{source} → {[*output_names(task), *hidden][row]}"

    def panel(self, name: str, evidence: Evidence) -> Panel:
        if name == "network":
            return self.diagram(evidence.state, evidence.task)
        units, misfit = evidence.snapshots["units"], evidence.snapshots["misfit"]
        last = np.append(np.diff(units) > 0, True) & np.isfinite(misfit)
        series = [
            Series("", units[last].astype(float), misfit[last], style)
            for style in ("line", "points")
        ]
        ylabel = "variance left" if evidence.task.loss.labels == "numbers" else "error rate"
        ticks = [(n, str(n)) for n in range(units[-1] + 1)]
        note = "On the kept rows."
        return Panel(
            "Growth", series, "hidden units", ylabel, note=note, over_time=False, xticks=ticks
        )

    @property
    def first_step(self) -> int:
        return self.every

    def notes(self, state: State, task: Task) -> list[str]:
        units, misfit, clashes = int(state["units"]), float(state["misfit"]), int(state["clashes"])
        if np.isnan(misfit):
            return [
                f"only linear until row {2 * self.every:,}. Lower every=, or give the data epochs=."
            ]
        size = f"{units} hidden unit{'s' * (units != 1)}"
        if self.fits(misfit, task):
            notes = [f"{size}; it fits the kept rows."]
        elif units == self.max_units:
            notes = [f"stopped at its cap of {size} without fitting the kept rows (max_units=)."]
        else:
            notes = [f"{size}, and still growing: it adds one every {self.every:,} rows."]
        if clashes and task.loss.labels != "numbers":
            notes.append(
                f"the labels contradict each other on {clashes:,} of the kept inputs. "
                "No network can give two answers, so it aims for the commoner label."
            )
        return notes


def net_input(sources: Floats, weights: Floats) -> Floats:
    """Row by row: a matrix product would round differently as the rows are cut differently."""
    return np.asarray(np.vecdot(sources, weights))


def standardised(X: Floats) -> tuple[Floats, Floats]:
    """A constant and the standardised columns, and the matrix that takes weights back to X's."""
    varies = np.ptp(X, axis=0) > 0
    gain = np.divide(1, X.std(axis=0), out=np.zeros(X.shape[1]), where=varies)
    back = np.diag(np.append(1.0, gain))
    back[1:, 0] = -X.mean(axis=0) * gain
    return np.c_[np.ones(len(X)), (X - X.mean(axis=0)) * gain], back
