"""What every learner provides.

A learner holds settings alone. What it has learned is a `State` that its track keeps, so one
learner can serve many runs, and snapshot, rewind and save are one mechanism.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import MISSING, fields
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from nbonline.batch.comparators.base import Comparison
from nbonline.core.arrays import NO_MARKS, Floats, Ints, Matrix, stacked
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss, loss_named
from nbonline.core.panel import Panel
from nbonline.core.rows import Rows
from nbonline.learners.evidence import Bound, Evidence, Snapshots, State, Task

if TYPE_CHECKING:
    from nbonline.learners.by_hand.one_by_one import OneByOne


class BadRow(DataError):
    """A row that one learner cannot take. The run learns the rows before it, then reports it."""

    def __init__(self, position: int, problem: str):
        super().__init__(position, problem)
        self.position, self.problem = position, problem

    def __str__(self) -> str:
        return f"Row {self.position + 1:,} of those given: {self.problem}"


class Learner(ABC):
    """Base of all learners. Subclasses are `@dataclass(repr=False, eq=False)` of their settings.

    >>> import nbonline as nb
    >>> isinstance(nb.GD(), Learner), nb.Hedge(rate=0.5).settings()["rate"]
    (True, 0.5)
    """

    traced: ClassVar[tuple[str, ...]] = ("weights",)
    """The arrays of the state that checkpoints keep. They may grow; earlier ones are padded."""
    shown: ClassVar[tuple[str, ...]] = ("divergence", "regret", "weights")
    """The panels drawn by default: general ones, or names in `own_panels`."""
    own_panels: ClassVar[tuple[str, ...]] = ()
    """The names that `panel` draws. One that is also a general panel replaces it."""
    weights_are_shares: ClassVar[bool] = False
    """Whether its weights sum to one and are best drawn stacked."""
    linearised: ClassVar[bool] = False
    """Whether it needs `Evidence.linearised_regret`. Its comparator must then be linear."""
    absent: ClassVar[float] = 0.0
    """What `read` is padded with, on rows from before a feature joined."""
    has_linear_rivals: ClassVar[bool] = True
    """Whether a linear predictor can pay its loss, as `against="linear"` needs."""
    takes_any_units: ClassVar[bool] = False
    """Whether it needs no scaling, and so gets a table's numbers as they came."""
    takes_pairs: ClassVar[bool] = False
    takes_sample_weights: ClassVar[bool] = False
    promises: ClassVar[int] = 0
    """How many scores `scores_ahead` leaves in `Rows.promised` for each output of each row."""
    checks_rows: ClassVar[bool] = False
    """Whether it stops at a row that is not finite, so that the stream need not look first."""
    advice: ClassVar[str] = ""
    """What to do when it becomes unstable, where its rate is not to blame."""

    # What it learns from

    def choose_loss(self, schema: Schema) -> Loss:
        """The loss given, or else the stream's."""
        loss = getattr(self, "loss", None) or schema.loss
        if loss is None:
            raise DataError(f"These rows have no labels. Pass labels, or give {self!r} a loss=.")
        return loss_named(loss)

    @property
    def takes_indicators(self) -> bool:
        """Whether a 1 for a word, or a constant, can be an input. It is no forecast or price."""
        return getattr(self, "loss", None) != "log_wealth"

    def features(self, schema: Schema) -> Sequence[str]:
        """Names for the columns that `read` gives."""
        return schema.features

    def read(self, chunk: Chunk) -> Matrix:
        """Its inputs. May raise `BadRow`, or `DataError` for a stream that it cannot take."""
        return chunk.unscaled if self.takes_any_units else chunk.X

    def check_columns(self, sample: Callable[[], Chunk | None]) -> None:
        """Refuse columns that do not suit it, before any is learned. `sample` gives a few rows."""
        return

    # How it learns

    @abstractmethod
    def initial(self, task: Task) -> State:
        """The state before any row."""

    def grown(self, state: State, task: Task) -> State:
        """The state once features or classes have joined. Must not change `state`."""
        raise DataError(
            f"{self!r} cannot take a feature or class that appears late. "
            "Give the data as a table or a file, so that all are known from the start."
        )

    def template(self, state: State, task: Task) -> State:
        """Arrays of the shapes that a saved `state` must have, where those follow the rows."""
        return self.initial(task)

    def copy(self, state: State) -> State:
        """A state that `learn` may change. Each chunk starts from one, so a step can be undone."""
        return {name: array.copy() for name, array in state.items()}

    def update(self, state: State, rows: Rows, task: Task) -> Floats:
        """Predict and then learn each row in turn, changing `state`; give the scores, (n, outputs).

        Where the rows are cut must not matter. A learner that blows up gives the scores up to
        there, or a score that is not finite; its track then stops it as unstable.
        """
        raise NotImplementedError

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        """`update`, with a snapshot after each number of rows in the rising `marks`.

        A fast learner overrides this instead, to take the snapshots inside its compiled loop.
        """
        scores, taken = [], []
        for start, stop in pairwise(sorted({0, *marks.tolist(), len(rows)})):
            scores.append(self.update(state, rows.part(start, stop), task))
            taken.append({name: np.array(state[name]) for name in self.traced})
            if len(scores[-1]) < stop - start:
                break
        snapshots = {n: stacked([one[n] for one in taken])[: len(marks)] for n in self.traced}
        return np.concatenate(scores), snapshots

    @abstractmethod
    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        """Score rows, (n, outputs), learning nothing."""

    def scores_ahead(self, state: State, rows: Rows, lead: int, task: Task) -> Floats:
        """Learn each row, and then score the one `lead` rows on: what late labels call for.

        The last `lead` rows are only scored, and the first `lead` are only learned.
        """
        scores = np.empty(rows.Y[lead:].shape)
        for i in range(len(scores)):
            self.learn(state, rows.part(i, i + 1), task, NO_MARKS)
            scores[i] = self.scores(state, rows.X[i + lead : i + lead + 1], task)
        return scores

    def transform(self, state: State, X: Matrix, dimensions: int | None) -> Floats:
        """Points in the space that it has learned."""
        raise ValueError(f"{self!r} learns no space to transform points into.")

    # What it shows

    def weights(self, snapshots: Snapshots, task: Task) -> Floats:
        """The weights at each snapshot: (m, features), (m, outputs, features) or its own shape."""
        return np.asarray(snapshots["weights"])

    def current_weights(self, state: State, task: Task) -> Floats:
        """The weights now."""
        now = {name: np.array(state[name])[None] for name in self.traced}
        return np.asarray(self.weights(now, task)[0])

    def weight_name(self, position: int, task: Task) -> str:
        """What to call the weight at this position of the flattened weights."""
        output, feature = divmod(position, len(task.features))
        classes = task.schema.classes if task.loss.joint else None
        return f"{classes[output]}: {task.features[feature]}" if classes else task.features[feature]

    def comparator_shape(self, task: Task) -> tuple[int, ...] | None:
        """The shape of its comparator, where that is not one weight a feature and output."""
        return None

    @abstractmethod
    def comparison(self, task: Task) -> Comparison:
        """The class of predictors that its regret is against."""

    def given(self, weights: Floats, task: Task) -> Comparison | None:
        """The comparison for a user's `against=`, where the weights leave something to fit."""
        return None

    def comparator_weights(self, fitted: Floats) -> Floats:
        """What a user reads as `.comparator`, where a fit holds more than weights."""
        return fitted

    def divergence(self, evidence: Evidence) -> Floats | None:
        """The Bregman divergence to the comparator at each checkpoint, if it has one."""
        return None

    def bounds(self, evidence: Evidence) -> list[Bound]:
        """Its bounds on regret. The first is the track's `.bound`; the rest are drawn beside it."""
        return [Bound("a-priori", reason="no theorem covers this learner")]

    def certificate(self, evidence: Evidence) -> Floats | None:
        """A ceiling on the regret at each checkpoint that is worked out from the steps it took.

        It is an account after the fact: a learner that does badly gets a large one.
        """
        return None

    def shifting_bound(self, evidence: Evidence, travelled: Floats) -> Bound:
        """Its bound against a comparator that moves by `travelled` before each row."""
        return Bound("a-priori", reason="no theorem covers a moving comparator here")

    def prescribed_rate(self, evidence: Evidence) -> float:
        """The constant rate that makes its a-priori bound smallest on these rows."""
        raise ValueError(f"No theorem prescribes a rate for {self!r}.")

    def panel(self, name: str, evidence: Evidence) -> Panel:
        """Draw one of `own_panels`. The track adds the learner's name to the title."""
        raise NotImplementedError

    def baselines(self, rows: Rows, task: Task) -> dict[str, Floats]:
        """Scores of simple rivals that need no memory, for the summary to rank beside it."""
        return {}

    def notes(self, state: State, task: Task) -> list[str]:
        """Lines for the summary."""
        return []

    def remedy(self, task: Task) -> str:
        """What to do now that it has become unstable."""
        if self.advice:
            return self.advice
        if task.loss.name == "log_wealth":
            return "Its wealth fell to zero or below. Use EG, whose weights are a portfolio."
        if getattr(self, "rate", 0) is None:
            return "Look for extreme values on that row, or give it a small rate."
        return "Lower its rate, or give none and it tunes itself."

    @property
    def first_step(self) -> int:
        """How many rows it must have before it learns anything."""
        return 1

    def rate_in_use(self, state: State) -> float | None:
        """The rate of the latest step."""
        rate = getattr(self, "rate", None)
        return float(rate) if isinstance(rate, Real) else None

    # Outside a run

    @cached_property
    def one_by_one(self) -> "OneByOne":
        """What `learn_one` has taught it: `.t` and `.weights`. Runs neither see nor change this."""
        from nbonline.learners.by_hand.one_by_one import OneByOne

        return OneByOne(self)

    def learn_one(self, x: Any, y: Any = None, w: float = 1.0) -> None:
        """Learn a dict of features, taken as they are, with label `y` and sample weight `w`.

        >>> import nbonline as nb
        >>> model = nb.GD(rate=0.5)
        >>> model.learn_one({"size": 1.0, "colour": "red"}, 4.0)
        >>> model.predict_one({"size": 2.0}), model.one_by_one.weights
        (4.0, {'size': 2.0, 'colour=red': 2.0})
        """
        self.one_by_one.learn(x, y, w)

    def predict_one(self, x: Any) -> Any:
        """The value or label for a dict of features, after the rows given to `learn_one`."""
        return self.one_by_one.predict(x)

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """The probability of each class, after the rows given to `learn_one`."""
        return self.one_by_one.predict_proba(x)

    # Its settings

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "rate" and not (value is None or callable(value)):
            require_positive("rate", value)
        elif name != "rate" and name in self.__dict__ and not name.startswith("_"):
            raise AttributeError(f"Only the rate can change. For another {name}, declare it anew.")
        if name == "rate" and "one_by_one" in vars(self):
            self.one_by_one.drop_shortcut()
        super().__setattr__(name, value)

    def settings(self) -> dict[str, Any]:
        """The arguments that make an equal learner."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def check_storable(self, name: str) -> None:
        """Refuse a save, with the reason, if its state is more than arrays."""
        return

    def __repr__(self) -> str:
        given = [
            f"{field.name}={_short(value)}"
            for field in fields(self)  # type: ignore[arg-type]
            if (value := getattr(self, field.name)) is not field.default
            and (field.default is MISSING or not np.array_equal(value, field.default))
        ]
        return f"{type(self).__name__}({', '.join(given)})"


def why_rate_varies(learner: Learner, evidence: Evidence) -> str:
    """Why a theorem for a constant rate does not apply; empty if it does."""
    if evidence.rate_changed:
        return "the rate was changed by hand, and the theorem needs one rate throughout"
    if isinstance(getattr(learner, "rate", None), Real):
        return ""
    try:
        rate = learner.prescribed_rate(evidence)
    except ValueError:
        return "the theorem needs a constant rate"
    # Rounded down, because a theorem may end at exactly the rate that it prescribes.
    unit = 10.0 ** (math.floor(math.log10(rate)) - 2)
    typed = math.floor(rate / unit + 1e-11) * unit
    return f"the theorem needs a constant rate, such as rate={typed:.3g}"


def require_positive(
    name: str, value: Any, *, or_zero: bool = False, below: float = math.inf
) -> None:
    """Refuse a setting that is not a finite number above zero."""
    number = isinstance(value, Real) and not isinstance(value, bool)
    if not number or not 0 <= value < below or (value == 0 and not or_zero):
        kind = "from zero up" if or_zero else "above zero"
        limit = f" and below {below:g}" if below < math.inf else ""
        raise ValueError(f"{name} must be a number {kind}{limit}, not {value!r}.")


def _short(value: Any) -> str:
    """A setting as it reads in a summary: no addresses, and no long arrays."""
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, np.ndarray | list) and len(repr(value)) > 60:
        return "[...]"
    return str(getattr(value, "name", None) or getattr(value, "__name__", None) or repr(value))
