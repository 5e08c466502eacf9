"""What the additive learners share: they differ in a mirror map, a loss and a rate."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nbonline.core import links, loop, rates
from nbonline.core.arrays import Floats, Ints, Matrix, constant, flattened, padded
from nbonline.core.checksum import keys
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.mirrors import Mirror
from nbonline.core.routines import Routine
from nbonline.core.rows import Rows
from nbonline.learners.base import Learner, require_positive
from nbonline.learners.evidence import Evidence, Snapshots, State, Task

Rate = float | Callable[[int], float] | None
"""A number, a schedule from the row number (counted from 1) to a number, or None to tune itself."""


@dataclass(repr=False, eq=False)
class Additive(Learner):
    """θ ← θ − ηg, and the weights are the link of θ."""

    traced = ("theta", "totals")
    takes_sample_weights = checks_rows = True
    needs_raw_inputs: ClassVar[bool] = False

    @property
    @abstractmethod
    def mirror(self) -> Mirror:
        """Its mirror map."""

    def parts(self, task: Task) -> dict[str, Any]:
        """The fields of its `loop.Rule` that go beyond the plain update."""
        return {}

    def rate_rule(self, rows: Rows) -> tuple[Routine | None, Any]:
        """Any routine that chooses each rate, and the rate given to it: one, or one a row."""
        rate = getattr(self, "rate", None)
        if rate is None:
            return rates.tuned, 0.0
        if not callable(rate):
            return None, rate
        scheduled = [rate(t) for t in range(rows.start + 1, rows.start + len(rows) + 1)]
        values = np.array(scheduled, float)
        for i in np.flatnonzero(~(np.isfinite(values) & (values > 0)))[:1]:
            require_positive(f"The scheduled rate for row {rows.start + i + 1}", scheduled[i])
        return None, values

    def first_theta(self, task: Task) -> Floats:
        """θ before any row, one row an output."""
        shape = (task.outputs, len(task.features))
        start = getattr(self, "start", None)
        if start is None:
            return np.full(shape, self.mirror.origin(shape[1]))
        start = np.asarray(start, float)
        if start.shape not in (shape, shape[1:]):
            raise DataError(
                f"start= has shape {start.shape}, but the rows have {shape[1]} features"
                f"{f' and {shape[0]} classes' if task.loss.joint else ''}. Give a weight for each."
            )
        return np.broadcast_to(self.start_theta(), shape).copy()

    def start_theta(self) -> Floats:
        """The θ of `start=`."""
        with np.errstate(all="ignore"):
            theta = self.mirror.dual(np.asarray(getattr(self, "start", None), float))
        if not np.isfinite(theta).all():
            raise ValueError(f"start= must be finite, and inside the domain of {self!r}.")
        return theta

    def features(self, schema: Schema) -> Sequence[str]:
        return schema.raw_features if self.needs_raw_inputs else schema.features

    def read(self, chunk: Chunk) -> Matrix:
        return chunk.raw if self.needs_raw_inputs else chunk.X

    def initial(self, task: Task) -> State:
        theta, parts = self.first_theta(task), self.parts(task)
        if not theta.size:
            raise DataError(f"{self!r} learns from numeric columns, and these rows have none.")
        unused = theta[:, :0]
        state = {
            "theta": theta,
            "velocity": np.zeros_like(theta if parts.get("momentum") else unused),
            "origin": (theta if parts.get("decay") else unused).copy(),
            "tuning": np.zeros(rates.MEMORY),
            "totals": np.zeros(loop.TOTALS),
            "first_shape": np.array(theta.shape),
        }
        state["totals"][loop.LAST_RATE] = math.inf
        return self._linked(state, task)

    def grown(self, state: State, task: Task) -> State:
        shape = (task.outputs, len(task.features))
        state, origin = self.copy(state), self.mirror.origin(shape[1])
        for name, fill in {"theta": origin, "origin": origin, "velocity": 0}.items():
            state[name] = padded(state[name], shape if state[name].size else (shape[0], 0), fill)
        return self._linked(state, task)

    def _linked(self, state: State, task: Task) -> State:
        """Complete a state with the parts that follow from θ and its shape."""
        mirror, (outputs, d) = self.mirror, state["theta"].shape
        state["tuning"][rates.STEEPNESS :] = rates.tuning(
            task.loss, mirror.breadth(d), mirror.bounded
        )
        state["link"] = np.zeros((outputs, links.HEADER + (2 * d if mirror.link else 0)))
        if mirror.link:
            state["link"][:, links.PARAMETER] = mirror.parameter
            state["link"][:, links.PEAK] = math.inf  # makes the link choose its shift
            loop.relink(mirror.link.address, state["theta"], state["link"])
        return state

    def rule(self, task: Task, rate_rule: Routine | None) -> loop.Rule:
        """Its parts, as the compiled loop takes them."""
        mirror, loss = self.mirror, task.loss
        # Other losses have bounded slopes, so their weights can only drift.
        steepness = loss.steepness if loss.labels == "numbers" and not mirror.bounded else None
        return loop.Rule(
            loss.address_and_settings,
            rate_rule.address if rate_rule else 0,
            mirror.link.address if mirror.link else 0,
            mirror.curvature.address if mirror.curvature else 0,
            overshoot=2 / steepness if steepness else math.inf,
            one_output=not loss.joint or None,
            **self.parts(task),
        )

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        rate_rule, given = self.rate_rule(rows)
        scores = np.empty(rows.Y.shape)
        snapshots = tuple(np.empty((len(marks), *state[name].shape)) for name in self.traced)
        hashes = np.empty(len(rows) if rows.checksum else 0, np.uint64)
        learned = loop.learn(
            self.rule(task, rate_rule)._replace(dense=isinstance(rows.X, np.ndarray) or None),
            loop.Memory(*(state[name] for name in loop.Memory._fields)),
            flattened(rows.X),
            constant(rows.Y),
            constant(1.0 if rows.weight is None else rows.weight),
            constant(given),
            marks,
            scores,
            np.empty(task.outputs),
            snapshots,  # type: ignore[arg-type]
            (keys(rows.X), hashes),
        )
        if rows.checksum and learned == len(rows):
            rows.checksum.accept(hashes)
        return scores[:learned], dict(zip(self.traced, snapshots, strict=True))

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        return self._finished(X @ self.mirror.weights(state["theta"]).T, task)

    def scores_ahead(self, state: State, rows: Rows, lead: int, task: Task) -> Floats:
        if not isinstance(rows.X, np.ndarray):
            return super().scores_ahead(state, rows, lead, task)
        rows, X = rows.part(0, len(rows) - lead), rows.X[lead:]
        scores, stride = np.empty(rows.Y.shape), 1 + 2**16 // state["theta"].size
        for start in range(0, len(rows), stride):
            part, here = rows.part(start, start + stride), slice(start, start + stride)
            _, each = self.learn(state, part, task, np.arange(1, len(part) + 1))
            scores[here] = np.vecdot(self.mirror.weights(each["theta"]), X[here, None])
        return self._finished(scores, task)

    def _finished(self, products: Floats, task: Task) -> Floats:
        parts = self.parts(task)
        return np.asarray(
            np.minimum(products - parts.get("threshold", 0), parts.get("ceiling", math.inf))
        )

    def weights(self, snapshots: Snapshots, task: Task) -> Floats:
        weights = self.mirror.weights(snapshots["theta"])
        return weights if task.loss.joint else weights[:, 0]

    def divergence(self, evidence: Evidence) -> Floats:
        each = self.mirror.divergence(evidence.comparator, evidence.snapshots["theta"])
        return np.asarray(np.maximum(each.sum(-1), 0.0))

    def rate_in_use(self, state: State) -> float | None:
        latest = float(state["totals"][loop.LAST_RATE])
        return super().rate_in_use(state) or (latest if math.isfinite(latest) else None)
