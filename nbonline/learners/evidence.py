"""What passes between a learner and its track: the task, the record so far, and bounds on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.chunk import Schema
from nbonline.core.losses import Loss
from nbonline.core.rows import Rows

State = dict[str, Any]
"""Named arrays."""

Snapshots = dict[str, Any]
"""The `traced` arrays of a state at several times, stacked along a first axis."""


@dataclass(frozen=True)
class Task:
    """What a learner has to learn. Features and outputs may grow in a run; the loss stays."""

    loss: Loss
    features: Sequence[str]
    outputs: int
    """Scores a row: the number of classes under softmax loss, otherwise one."""
    schema: Schema


@dataclass(frozen=True)
class Evidence:
    """A track so far, at its checkpoints. The first is before any row and the last is now."""

    task: Task
    t: Ints
    snapshots: Snapshots
    loss: Floats
    """The learner's, cumulative."""
    comparator: Floats
    comparator_loss: Floats
    """Cumulative."""
    linearised_regret: Floats
    """Σg·(w − u), which convexity puts above the regret; zeros unless the learner asks for it."""
    state: State
    """The whole state, now."""
    rows: Callable[[], list[Rows]]
    """Gives the rows that are kept: all so far, or past the memory budget the earliest."""
    rate_changed: bool = False
    """Whether `rate` was changed by hand along the way."""
    weighted: bool = False
    """Whether any row had a sample weight."""

    def all_rows(self) -> list[Rows] | None:
        """Every row so far, for a theorem that must check them; None if some were not kept."""
        blocks = self.rows()
        return blocks if sum(map(len, blocks)) >= self.t[-1] else None

    def summed(self, values: Floats) -> Floats:
        """One value a row, summed up to each checkpoint."""
        return np.append(0.0, np.cumsum(values))[self.t]


NOT_KEPT = "the theorem must check rows that were not kept"
WEIGHTED = "the theorem does not cover sample weights"


@dataclass(frozen=True)
class Bound:
    """A promise about the regret at each checkpoint, or the reason why there is none.

    It depends on the data, the comparator and the settings, and never on how the learner did.
    """

    label: str
    """Says which kind it is: a-priori, or a user's claim."""
    values: Floats | None = None
    reason: str = ""
    """Completes "no bound, as ...", and says what would give one."""
