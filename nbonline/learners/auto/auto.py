"""The learner with no settings."""

from dataclasses import dataclass

import numpy as np

from nbonline.batch.comparators import Comparison, Free
from nbonline.core.arrays import NO_MARKS, Floats, Ints, Matrix, constant, flattened, padded
from nbonline.core.chunk import Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import LOSSES, Loss
from nbonline.core.panel import Panel, Series
from nbonline.core.rows import Rows
from nbonline.learners.auto import loop, mixing
from nbonline.learners.auto.members import EXACT, FILTERS, MEMBERS, NAMES, PRIOR, STEADY, STEPPERS
from nbonline.learners.base import Learner
from nbonline.learners.evidence import Bound, Evidence, Snapshots, State, Task
from nbonline.learners.logarithmic.factor import Factor

TAKEN = ("square", "logistic", "softmax")
MOST_COVARIANCES = 2**16
"""Past this outputs × (features + 1)², the members that cost d² a row are left out."""
MOST_WEIGHTS = 2**24
"""Of features × outputs. Each takes 48 bytes, and as many again while a chunk is learned."""
SHOWN_MEMBERS = 7
ON_TIME = np.empty((0, 0, 0)), np.empty(0, np.int64)
"""What the loop takes as `late` when labels are not."""


@dataclass(repr=False, eq=False)
class Auto(Learner):
    """Regression and classification in any units, dense or sparse, with nothing to tune.

    It standardises its inputs, adds an intercept, runs ten linear learners side by side, from
    steady ones to ones that follow the latest rows, and mixes their scores by how they have done.
    Its "members" panel shows who leads. `.weights` is the mixture as one linear model.

    >>> import nbonline as nb
    >>> run = nb.Run({"auto": nb.Auto()})
    >>> run.stream(nb.Stream([[1e6 + t % 7] for t in range(500)], [t % 7 / 50 for t in range(500)]))
    >>> run["auto"].weights.round(3), run["auto"].predict([[1e6 + 3]]).round(3)
    (array([0.02]), array([0.06]))
    """

    loss: str | None = None

    traced = ("weights", "intercept", "shares")
    shown = ("regret", "members", "weights")
    own_panels = ("members",)
    takes_sample_weights = takes_any_units = True
    linearised = True
    promises = MEMBERS + 2
    advice = "A square overflowed. Divide the inputs and labels by a large number."

    def __post_init__(self) -> None:
        if self.loss not in (None, *TAKEN):
            raise ValueError(
                f"Auto takes loss='square', 'logistic' or 'softmax', not {self.loss!r}."
            )

    def choose_loss(self, schema: Schema) -> Loss:
        loss = super().choose_loss(schema)
        if loss.labels == "none":
            raise DataError(f"Auto learns labels, and {loss.name} loss has none. Use EG or Hedge.")
        classifies = loss.labels in ("probabilities", "spins", "signs")
        return LOSSES["softmax" if loss.joint else "logistic" if classifies else "square"]

    def initial(self, task: Task) -> State:
        ranks = {"moments": 2, "steppers": 3, "means": 3, "covariances": 4, "upper": 2}
        names = (*loop.Memory._fields, *Factor._fields)
        state = {name: np.zeros((0,) * ranks.get(name, 1)) for name in names}
        state |= {"mixers": np.zeros((2, 3, MEMBERS + 1)), "shares": np.zeros(MEMBERS)}
        state["mixers"][1, mixing.REGRET, list(STEADY)] = 1.0
        return self.grown(state | {"totals": np.zeros(loop.TOTALS)}, task)

    def grown(self, state: State, task: Task) -> State:
        k, d = task.outputs, len(task.features)
        if k * d > MOST_WEIGHTS:
            raise DataError(
                f"Auto takes at most {MOST_WEIGHTS:,} features × classes, not {d:,} × {k:,}. "
                "Use fewer features, or GD()."
            )
        n = d + 1 if k * (d + 1) ** 2 <= MOST_COVARIANCES else 0
        filters, exact = FILTERS * bool(n), n * (task.loss.name == "square")
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys((*Factor._fields, "first_row"), (exact,))
        shapes |= {"upper": (exact, exact), "moments": (d, 3), "steppers": (d + 1, k, STEPPERS + 1)}
        shapes |= {"means": (filters, k, n), "covariances": (filters, k, n, n), "label_means": (k,)}
        state = state | {"mixers": state["mixers"].copy()}
        for name, shape in shapes.items():
            state[name] = padded(state[name], shape) if all(shape) else np.zeros(shape)
        if state["covariances"].size:
            state["covariances"] = state["covariances"].copy()
            variances = np.einsum("fcii->fci", state["covariances"])  # a view
            variances += (variances == 0) * PRIOR[:, None, None]
        state["active"] = np.ones(MEMBERS + 1)
        state["active"][STEPPERS:EXACT], state["active"][EXACT] = bool(filters), bool(exact)
        state |= {"weights": np.empty((k, d)), "intercept": np.empty(k)}
        return summed_up(state, task)

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        learned = self._pass(state, rows, task, marks)
        summed_up(state, task)
        return learned

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        # The loop's types ask for writable arrays, which those of a memory map are not.
        n, state = X.shape[0], {name: np.require(a, requirements="W") for name, a in state.items()}
        return self._pass(state, Rows(X, np.zeros((n, task.outputs)), np.zeros(n)), task)[0]

    def scores_ahead(self, state: State, rows: Rows, lead: int, task: Task) -> Floats:
        learned = np.arange(len(rows) - lead)
        in_turn = np.column_stack([learned, learned + lead]).ravel()
        weights = rows.sample_weights()[in_turn] * np.tile([1.0, 0.0], len(learned))
        both = Rows(rows.X[in_turn], rows.Y[in_turn], weights, promised=rows.promised)
        return self._pass(state, both, task, slots=in_turn)[0][1::2]

    def _pass(
        self,
        state: State,
        rows: Rows,
        task: Task,
        marks: Ints = NO_MARKS,
        slots: Ints | None = None,
    ) -> tuple[Floats, Snapshots]:
        """`slots` says where each row stands in `rows.promised`, if not at its own position."""
        scores, late = np.empty(rows.Y.shape), ON_TIME
        if rows.promised is not None:
            late = rows.promised, np.arange(len(rows)) if slots is None else slots
        taken = {name: np.empty((len(marks), *state[name].shape)) for name in self.traced}
        data = flattened(rows.X), constant(rows.Y), constant(rows.sample_weights())
        buffers = tuple(taken.values())
        loop.learn(*parts(state, task), *data, late, marks, scores, buffers)  # type: ignore[arg-type]
        return scores, taken

    def weights(self, snapshots: Snapshots, task: Task) -> Floats:
        return np.asarray(snapshots["weights"] if task.loss.joint else snapshots["weights"][:, 0])

    def comparison(self, task: Task) -> Comparison:
        return Free(task.loss)

    def bounds(self, evidence: Evidence) -> list[Bound]:
        reason = "no theorem covers its mixture; GD at a constant rate has one"
        return [Bound("a-priori", reason=reason)]

    def certificate(self, evidence: Evidence) -> Floats:
        """regret ≤ Σ slope·(score − u·x), which convexity gives for any learner."""
        return evidence.linearised_regret

    def notes(self, state: State, task: Task) -> list[str]:
        if not (total := state["shares"].sum()):
            return []
        leader, intercept = int(state["shares"].argmax()), state["intercept"]
        share = state["shares"][leader] / total
        notes = [f"Over all the rows, its leading member is {NAMES[leader]!r} ({share:.0%})."]
        if intercept.any() and len(intercept) == 1:
            notes.append(f"Beside its weights it has an intercept, now {intercept[0]:.4g}.")
        return notes

    def panel(self, name: str, evidence: Evidence) -> Panel:
        """Each member's mean weight over about the last tenth of the rows."""
        t, sums = evidence.t, evidence.snapshots["shares"]
        recent = (sums - sums[np.searchsorted(t, 0.9 * t, "right") - 1])[1:]
        shares = recent / np.maximum(recent.sum(axis=1, keepdims=True), 1e-300)
        chosen, x = (
            np.sort(np.argsort(-sums[-1], kind="stable")[:SHOWN_MEMBERS]),
            t[1:].astype(float),
        )
        series = [
            Series(NAMES[m], x, shares[:, m], "stacked", colour)
            for colour, m in enumerate(chosen)
            if sums[-1, m]
        ]
        if (others := np.delete(shares, chosen, axis=1).sum(axis=1)).any():
            series.append(Series("others", x, others, "stacked", -1))
        note = "Each member's share of the mixture, over the last tenth of the rows."
        return Panel("Members", series, ylabel="share", ylim=(0, 1), note=note)


def summed_up(state: State, task: Task) -> State:
    """`state`, with its weights and intercept brought up to date."""
    loop.as_one_model(*parts(state, task), state["weights"], state["intercept"])
    return state


def parts(state: State, task: Task) -> tuple[loop.Memory, Factor, bool]:
    """The first arguments of the compiled functions."""
    memory = loop.Memory(*(state[name] for name in loop.Memory._fields))
    return memory, Factor(*(state[name] for name in Factor._fields)), task.loss.name != "square"
