"""What the expert learners share: their columns, their loop and their comparators."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, ClassVar, Literal

import numpy as np

from nbonline.batch.comparators import Comparison
from nbonline.batch.comparators.experts import (
    BestExpert,
    BestMix,
    BestSequence,
    as_scores,
    each_loss,
    with_stand_ins,
)
from nbonline.core.arrays import NO_MARKS, Floats, Ints, Matrix, constant, padded
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss, loss_named
from nbonline.core.rows import Rows
from nbonline.learners.base import BadRow, Learner
from nbonline.learners.evidence import Bound, Evidence, Snapshots, State, Task
from nbonline.learners.experts import loop
from nbonline.learners.labels import predicts_classes
from nbonline.learners.scale import refuse_off_scale
from nbonline.streams.encoding.labels import sides_are_plain
from nbonline.streams.rows import name_key

SUREST = 1e-12
"""How near a probability may come to 0 or 1, where a wrong one would cost infinitely much."""

MEMORY = ("theta", "squares", "idle", "totals")
LATE = "an expert joined late"
SLEPT = "the theorem needs every expert awake on every row"
NEEDS_GRADIENT = "against a mix, the theorem needs gradient=True"


@dataclass(repr=False, eq=False)
class Combiner(Learner):
    """Puts weights on columns that are forecasts or, under linear loss, losses."""

    loss: str | Loss | None = field(default=None, kw_only=True)
    experts: Sequence[str | int] | None = field(default=None, kw_only=True)
    versus: Literal["expert", "mix", "sequence"] | None = field(default=None, kw_only=True)
    shifts: int | None = field(default=None, kw_only=True)

    traced = (*MEMORY, "weights")
    shown: ClassVar[tuple[str, ...]] = ("regret", "weights")
    weights_are_shares = True
    absent = math.nan
    advice = "A loss overflowed or has no value. Look at that row's forecasts."
    losses_taken: ClassVar[tuple[str, ...]] = ()
    """The only losses that it is defined for; empty for any convex one."""

    def __post_init__(self) -> None:
        if self.experts is not None:
            chosen = [self.experts] if isinstance(self.experts, str) else list(self.experts)
            chosen = [int(c) if isinstance(c, Integral) else c for c in chosen]
            if not chosen or not all(isinstance(c, str | int) for c in chosen):
                raise ValueError("experts= takes a list of column names or positions.")
            vars(self)["experts"] = chosen  # plain data, so that a run saves
        if self.versus not in (None, "expert", "mix", "sequence"):
            raise ValueError(f"versus= is 'expert', 'mix' or 'sequence', not {self.versus!r}.")
        if self.shifts is not None:
            if not isinstance(self.shifts, Integral) or self.shifts < 0:
                raise ValueError(f"shifts must be a whole number from 0 up, not {self.shifts!r}.")
            if self.versus not in (None, "sequence"):
                raise ValueError("shifts= goes with versus='sequence'.")
        if self.loss is not None:
            self._checked(loss_named(self.loss))

    # What it learns from

    def choose_loss(self, schema: Schema) -> Loss:
        if self.loss is None and schema.loss is None:
            raise DataError(
                f"These rows have no labels. Pass labels, or give {self!r} loss='linear' "
                "if the columns are the experts' losses."
            )
        return self._checked(super().choose_loss(schema))

    def _checked(self, loss: Loss) -> Loss:
        general = loss.convex and loss.labels not in ("classes", "spins")
        if loss.name in self.losses_taken or (general and not self.losses_taken):
            return loss
        taken = self.losses_taken or ("square", "absolute", "logistic", "linear")
        raise DataError(
            f"{type(self).__name__} cannot combine forecasts under {loss.name} loss. "
            f"Give it loss={' or '.join(map(repr, taken))}."
        )

    @property
    def takes_indicators(self) -> bool:
        return self.experts is not None  # and then leaves them out

    def _columns(self, schema: Schema) -> list[int]:
        """The positions of the chosen experts among the numeric columns."""
        names, positions = schema.raw_features, []
        for expert in self.experts or ():
            if isinstance(expert, str) and expert not in names:
                expert = next((n for n in names if name_key(n) == name_key(expert)), expert)
            if expert not in (names if isinstance(expert, str) else range(-len(names), len(names))):
                known = ", ".join(map(repr, names[:20])) + ", ..." * (len(names) > 20)
                raise DataError(f"There is no numeric column {expert!r}. Choose from {known}.")
            positions.append(names.index(expert) if isinstance(expert, str) else expert)
        if len({at % len(names) for at in positions}) < len(positions):
            raise DataError("experts= gives a column twice. Give each once.")
        return positions

    def features(self, schema: Schema) -> Sequence[str]:
        names = schema.raw_features
        return [names[at] for at in self._columns(schema)] if self.experts else names

    def forecasts(self, chunk: Chunk) -> Floats:
        """The experts' columns, with NaN where one sleeps."""
        columns = self._columns(chunk.schema) or slice(None)
        X = chunk.raw[:, columns] if self.experts else chunk.raw
        X = X if isinstance(X, np.ndarray) else X.toarray()
        if chunk.missing is None:
            return np.ascontiguousarray(X)
        asleep = chunk.missing[:, columns]
        for row in np.flatnonzero(asleep.all(axis=1))[:1]:
            raise BadRow(int(row), "no expert gave a forecast. Leave the row out, or give one.")
        return np.ascontiguousarray(np.where(asleep, math.nan, X))

    def read(self, chunk: Chunk) -> Matrix:
        X, loss = self.forecasts(chunk), self.choose_loss(chunk.schema)
        require_plain_sides(loss, chunk.schema)
        if loss.labels != "probabilities":
            return X
        remedy = "logistic loss takes probabilities. Correct it, or use loss='square'."
        refuse_first((X < 0) | (X > 1), X, self.features(chunk.schema), remedy)
        return X.clip(SUREST, 1 - SUREST)

    def check_columns(self, sample: Callable[[], Chunk | None]) -> None:
        chunk = None if self.experts else sample()
        # Only forecasts of numbers have units. Probabilities and votes are checked row by row.
        if chunk is not None and self.choose_loss(chunk.schema).labels == "numbers":
            refuse_off_scale(chunk, self)

    # How it learns

    def uses_gradient(self, task: Task) -> bool:
        """Whether experts pay the tangent of the loss, so that it competes with their mixes."""
        return bool(getattr(self, "gradient", False))

    def rule(self, task: Task) -> loop.Rule:
        """Its choice of the loop's parts."""
        probabilities = task.loss.labels == "probabilities"
        return loop.Rule(task.loss.address_and_settings, probabilities, self.uses_gradient(task))

    def initial(self, task: Task) -> State:
        if not (n := len(task.features)):
            raise DataError(f"{self!r} combines numeric columns, and these rows have none.")
        state = {name: np.zeros(loop.TOTALS if name == "totals" else n) for name in MEMORY}
        state["totals"][[loop.RATE, loop.LOWEST, loop.HIGHEST]] = math.inf, math.inf, -math.inf
        self.prepare(state)
        return self.weighed(state | {"first_count": np.array(n)}, task)

    def prepare(self, state: State) -> None:
        """Put its settings into a new state."""

    def grown(self, state: State, task: Task) -> State:
        shape = (len(task.features),)
        wider = {name: padded(state[name], shape) for name in MEMORY[:3]}
        return self.weighed(self.copy(state | wider), task)

    def weighed(self, state: State, task: Task) -> State:
        """Complete a state with the weights that follow from it."""
        n = len(task.features)
        state["weights"] = np.empty(n)
        loop.weigh_everyone(self.rule(task), memory(state), state["weights"], np.ones(n, np.uint8))
        return state

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        scores, snapshots = self._pass(state, rows.X, rows.Y, task, marks)
        self.weighed(state, task)
        return scores, snapshots

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        return self._pass(state, X, np.empty((0, 1)), task, NO_MARKS)[0]

    def _pass(
        self, state: State, X: Floats, Y: Floats, task: Task, marks: Ints
    ) -> tuple[Floats, Snapshots]:
        rule, filled, scores = self.rule(task), with_stand_ins(X), np.empty((len(X), 1))
        needed = len(Y) and not rule.gradient
        losses = (
            np.array(each_loss(filled, Y, task.loss), order="C") if needed else np.empty(X.shape)
        )
        taken = {name: np.empty((len(marks), len(state[name]))) for name in self.traced}
        awake = constant(~np.isnan(X), np.uint8)
        data = constant(filled), awake, losses, constant(Y), constant(len(Y))
        rest = marks, scores, tuple(taken.values()), loop.room_for(X.shape[1])
        arguments: Any = rule, memory(state), *data, *rest
        return scores[: loop.learn(*arguments)], taken

    # What it shows

    def rival(self, task: Task) -> str:
        """The kind of comparator: the one asked for, or the one that its theorem is about."""
        if self.versus or self.shifts is not None:
            return self.versus or "sequence"
        if self.rule(task).sharing:
            return "sequence"
        return "mix" if self.uses_gradient(task) else "expert"

    def comparison(self, task: Task) -> Comparison:
        if (rival := self.rival(task)) == "sequence":
            alpha = getattr(self, "alpha", None) if self.shifts is None else None
            return BestSequence(task.loss, self.shifts, alpha)
        return BestMix(task.loss) if rival == "mix" else BestExpert(task.loss)

    def baselines(self, rows: Rows, task: Task) -> dict[str, Floats]:
        # Learners on other columns have another average, which must not share its row.
        names = ", ".join(task.features) if len(task.features) <= 3 else len(task.features)
        name = f"plain average of {names}" if self.experts else "plain average"
        average = with_stand_ins(rows.X).mean(axis=1, keepdims=True)
        return {name: as_scores(average, task.loss)}

    def bounds(self, evidence: Evidence) -> list[Bound]:
        slept = SLEPT if evidence.state["totals"][loop.SLEPT] else ""
        found = self.outside_theorems(evidence) or slept or self.theorem(evidence)
        if isinstance(found, str):
            return [Bound("a-priori", reason=found)]
        return [Bound("a-priori", rounded_up(found, evidence))]

    @abstractmethod
    def theorem(self, evidence: Evidence) -> Floats | str:
        """Its bound at each checkpoint while all experts are awake, or why it has none."""

    def certificate(self, evidence: Evidence) -> Floats | None:
        if self.outside_theorems(evidence):
            return None
        excused_by_sleep = evidence.snapshots["idle"] @ first_mix(evidence)
        return rounded_up(self.account(evidence) + excused_by_sleep, evidence)

    @abstractmethod
    def account(self, evidence: Evidence) -> Floats:
        """Its certificate, for the rows on which the comparator was awake."""

    def outside_theorems(self, evidence: Evidence) -> str:
        """Why neither bound nor certificate holds against this comparator; empty if they may."""
        u, task, state = evidence.comparator, evidence.task, evidence.state
        if state["first_count"] != len(task.features):
            return LATE
        if task.loss.custom:
            return "the theorems need a loss that is known to be convex"
        if u.ndim == 2 and len(u) > 1 and not self.rule(task).sharing:
            return "the theorem is against one expert; FixedShare's covers a sequence"
        if u.ndim == 2 and len(u) > 1 and state["totals"][loop.SLEPT]:
            return "against a sequence, the theorem does not cover sleeping experts"
        linear = self.uses_gradient(task) or task.loss.name == "linear"
        return NEEDS_GRADIENT if u.ndim == 1 and u.max() < 1 and not linear else ""


def first_mix(evidence: Evidence) -> Floats:
    """The comparator as weights; of a sequence, its first expert."""
    u = evidence.comparator
    return u if u.ndim == 1 else 1.0 * (np.arange(len(evidence.task.features)) == u[0, 1])


def rounded_up(values: Floats, evidence: Evidence) -> Floats:
    """A ceiling on regret with room for rounding, as some are met exactly."""
    return np.asarray(values + 1e-11 * (np.abs(evidence.loss) + np.abs(evidence.comparator_loss)))


def require_plain_sides(loss: Loss, schema: Schema) -> None:
    """Other learners find out which class a score stands for. A forecast has to be told."""
    if predicts_classes(loss, schema) and not sides_are_plain(schema):
        raise DataError(
            f"The labels begin with {(schema.classes or ())[0]!r}, which does not tell which class "
            "the experts forecast. Give that class as True, and the other as False."
        )


def refuse_first(wrong: Any, X: Floats, names: Sequence[str], remedy: str) -> None:
    """Raise `BadRow` at the first cell that is `wrong`."""
    if wrong.any():
        row, column = np.argwhere(wrong)[0].tolist()
        raise BadRow(row, f"column {names[column]!r} is {X[row, column]:g}, but {remedy}")


def memory(state: State) -> Any:
    return tuple(state[name] for name in MEMORY)
