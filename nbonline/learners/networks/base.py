"""What all networks share: their loss is not convex, so regret is against a linear predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbonline.batch.comparators import Comparison, Fit, Free
from nbonline.core.arrays import Floats, Matrix
from nbonline.core.rows import Rows
from nbonline.learners.base import Learner
from nbonline.learners.evidence import Bound, Evidence, Task


@dataclass(frozen=True)
class BestLinear(Free):
    """Any linear predictor that leaves out the `unseen` columns."""

    unseen: tuple[int, ...] = ()

    @property
    def label(self) -> str:
        return "the best linear predictor"

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        return super().fit([replace(rows, X=self._blanked(rows.X)) for rows in blocks], warm)

    def _blanked(self, X: Matrix) -> Matrix:
        if not self.unseen:
            return X
        X = X.copy()
        if isinstance(X, np.ndarray):
            X[:, self.unseen] = 0.0
        else:
            X.data[np.isin(X.indices, self.unseen)] = 0.0
            X.eliminate_zeros()
        return X


class NetworkLearner(Learner):
    def comparison(self, task: Task) -> Comparison:
        return BestLinear(task.loss)

    def bounds(self, evidence: Evidence) -> list[Bound]:
        return [Bound("a-priori", reason="a network's loss is not convex in its weights")]


def dense(X: Matrix) -> Floats:
    return X if isinstance(X, np.ndarray) else np.asarray(X.toarray())


def output_names(task: Task) -> list[str]:
    if task.loss.joint:
        return [str(label) for label in task.schema.classes or ()]
    return [task.schema.target or "output"]
