"""One learner in a run, as the user reads it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Floats, joined
from nbonline.core.chunk import Chunk
from nbonline.core.classes import as_given
from nbonline.learners import labels
from nbonline.learners.base import Learner
from nbonline.learners.evidence import Bound, State
from nbonline.streams.feed import Feed
from nbonline.tracks.hindsight import Hindsight
from nbonline.tracks.record import Record
from nbonline.tracks.standing import Standing


@dataclass(frozen=True)
class Step:
    """One row, close up. Inputs and weights are by feature name."""

    t: int
    x: dict[str, float]
    prediction: Any
    label: Any
    loss: float
    before: dict[str, float]
    after: dict[str, float]


class Track:
    """A learner's results so far. Those that need the comparator solve it when they are read.

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD(rate=0.5)})
    >>> run.stream(nb.Stream([[1.0], [1.0], [1.0]], [2.0, 2.0, 2.0], loss="square"))
    >>> track = run["gd"]
    >>> track.predictions, track.weights, track.comparator
    (array([0. , 1. , 1.5]), array([1.75]), array([2.]))
    >>> round(track.regret, 3), round(track.bound, 3)
    (2.625, 4.0)
    """

    def __init__(self, learner: Learner, feed: Feed, prefix: bool = False) -> None:
        self.learner, self.feed = learner, feed
        """The user's own object, whose rate may be reassigned, and the run's source of rows."""
        self._prefix = prefix
        self.reset(None)

    def reset(self, record: Record | None) -> None:
        """Stand at `record`, which does not follow from the present one."""
        self.record = record
        self._hindsight = Hindsight(self._prefix)
        self._replay: Record | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_hindsight": Hindsight(self._prefix), "_replay": None}

    @property
    def begun(self) -> Record:
        if self.record is None:
            raise ValueError("The run has no data yet. Call stream(data) first.")
        return self.record

    @property
    def current(self) -> Record:
        """Its record at whatever rate the user's learner has now, which the next row will use."""
        record, rate = self.begun, getattr(self.learner, "rate", None)
        return (
            record if rate == getattr(record.view.learner, "rate", None) else record.at_rate(rate)
        )

    def standing(self, live: bool = False) -> Standing:
        if not self.t:
            raise ValueError("No row has been learned yet. Call stream() first.")
        return self._hindsight.standing(self.begun, live)

    @property
    def t(self) -> int:
        """The rows learned: the run's, unless this learner became unstable."""
        return self.record.t if self.record else 0

    @property
    def unstable(self) -> bool:
        """Whether it blew up and was stopped. Its figures are then those up to that row."""
        return bool(self.record and self.record.unstable)

    @property
    def loss(self) -> float:
        """The total loss."""
        return self.record.loss if self.record else 0.0

    @property
    def regret(self) -> float:
        """The total loss less the comparator's."""
        return float(self.standing().regret[-1]) if self.t else 0.0

    @property
    def bounds(self) -> list[Bound]:
        """Each bound, with its `label`, and its `values` or the `reason` why it has none."""
        return self.standing().bounds if self.t else []

    @property
    def bound(self) -> float | None:
        """What a theorem promises of the regret, however the learner does; None if none holds."""
        return _latest(self.bounds[0].values if self.t else None)

    @property
    def certificate(self) -> float | None:
        """A ceiling on the regret that is worked out afterwards, from the steps that it took."""
        return _latest(self.standing().certificate if self.t else None)

    @property
    def divergence(self) -> float | None:
        """The Bregman divergence from the weights to the comparator, where there is one."""
        return _latest(self.standing().divergence if self.t else None)

    @property
    def features(self) -> list[str]:
        """The names that the weights go with."""
        return list(self.begun.view.task.features)

    @property
    def classes(self) -> list[Any] | None:
        """The labels that a classifier tells apart; of two, the positive one comes last."""
        task = self.begun.view.task
        if not labels.predicts_classes(task.loss, task.schema):
            return None
        classes = list(task.schema.classes or ())
        return classes if task.loss.joint or task.schema.positive else classes[::-1]

    @property
    def weights(self) -> Floats:
        view = self.begun.view
        return view.learner.current_weights(self.begun.state, view.task)

    @property
    def state(self) -> State:
        """A copy of all that it has learned, as named arrays."""
        return {name: array.copy() for name, array in self.begun.state.items()}

    @property
    def model(self) -> Any:
        """For a River or scikit-learn model, a copy that has learned the rows so far."""
        if "model" not in self.begun.state:
            raise AttributeError(f"{self.learner!r} is no other library's model. Read .weights.")
        return self.state["model"]

    @property
    def comparator(self) -> Floats:
        """The best predictor in hindsight, on all rows so far."""
        return self.learner.comparator_weights(self.standing().evidence.comparator).copy()

    @property
    def rate(self) -> float | None:
        """The rate in use: the given one, or the tuned one of the latest step."""
        given = getattr(self.learner, "rate", None)
        if isinstance(given, int | float):
            return float(given)
        return self.record.view.learner.rate_in_use(self.record.state) if self.record else None

    @property
    def prescribed_rate(self) -> float:
        """The constant rate that makes the a-priori bound smallest on the rows so far."""
        return self.begun.view.learner.prescribed_rate(self.standing().evidence)

    @property
    def predictions(self) -> Floats:
        """One a row, made before its label was seen; probabilities where the loss has them."""
        if not self.t:
            return np.empty(0)
        loss, blocks = self.begun.view.task.loss, self.begun.scores
        predictions = joined([loss.transfer(scores) for scores in blocks or [np.empty((0, 1))]])
        if len(predictions) < self.t:
            kept = f"Only the first {len(predictions):,} of {self.t:,} predictions were kept."
            warnings.warn(f"{kept} Run(keep=) sets the budget.", stacklevel=2)
        return np.asarray(predictions if loss.joint else predictions[:, 0])

    @property
    def curves(self) -> dict[str, Any]:
        """Arrays with one entry a checkpoint, from before the first row until now.

        "bound", "certificate" and "divergence" are None where the properties of those names are.
        """
        standing = self.standing()
        curves = {
            "t": standing.past.t,
            "loss": standing.past.loss,
            "regret": standing.regret,
            "bound": standing.bounds[0].values,
            "certificate": standing.certificate,
            "divergence": standing.divergence,
            "weights": standing.past.weights,
        }
        return {name: None if array is None else array.copy() for name, array in curves.items()}

    def _sound(self) -> Record:
        if self.unstable:
            raise ValueError(f"It cannot be used: {self.instability}")
        return self.current

    def scores(self, chunk: Chunk) -> Floats:
        record = self._sound()
        return record.view.learner.scores(record.state, self._inputs(chunk), record.view.task)

    def _scored(self, X: Any) -> Floats:
        return np.concatenate([self.scores(chunk) for chunk in self.feed.encoded(X)])

    def _inputs(self, chunk: Chunk) -> Any:
        # The feed may already know a feature that no learned row has had.
        X, view = self.begun.view.learner.read(chunk), self.begun.view
        unseen = len(view.learner.features(chunk.schema)) - len(view.task.features)
        return X[:, :-unseen] if unseen > 0 else X

    def predict(self, X: Any) -> NDArray[Any]:
        """Values, or labels as they were given, for rows in any form that a stream takes."""
        return labels.decoded(self._scored(X), self.begun.view.task)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes`, one column each."""
        loss, scores = self.begun.view.task.loss, self._scored(X)
        if loss.joint:
            return loss.transfer(scores)
        if loss.name not in ("logistic", "tanh"):
            raise ValueError(f"The {loss.name} loss gives no probabilities. Use loss='logistic'.")
        p = loss.transfer(scores) if loss.name == "logistic" else (1 + loss.transfer(scores)) / 2
        return np.hstack([1 - p, p])

    def predict_one(self, x: Any) -> Any:
        """The value or label for one row: a dict by column, or its numbers in order.

        >>> import nbonline as nb
        >>> run = nb.Run({"auto": nb.Auto()})
        >>> run.stream(nb.Stream({"town": ["Ely", "Rye"] * 20}, ["dry", "wet"] * 20))
        >>> run["auto"].predict_one({"town": "Rye"})
        'wet'
        """
        return _only(self.predict(_one_row(x)).tolist())

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """The probability of each class for one row.

        >>> import nbonline as nb
        >>> run = nb.Run({"auto": nb.Auto()})
        >>> run.stream(nb.Stream({"town": ["Ely", "Rye"] * 20}, ["dry", "wet"] * 20))
        >>> run["auto"].predict_proba_one({"town": "Rye"})["wet"] > 0.9
        True
        """
        chances, task = _only(self.predict_proba(_one_row(x)).tolist()), self.begun.view.task
        classes = self.classes if task.loss.joint else labels.both_classes(task)
        return dict(zip(classes or (), chances, strict=True))

    def transform(self, X: Any, dimensions: int | None = None) -> Floats:
        """Points in a metric learner's space, or in its leading `dimensions`."""
        return self.learner.transform(self._sound().state, self.feed.encode(X).X, dimensions)

    @property
    def instability(self) -> str:
        remedy = self.learner.remedy(self.begun.view.task)
        return f"{self.learner!r} became unstable at row {self.t + 1:,}. {remedy}"

    def record_at(self, t: int) -> Record:
        """As it stood after t rows, found by replaying them."""
        record = self.begun
        if t == record.t:
            return record
        record.history.require(t, "Going back to a row")
        if self._replay is None or self._replay.t > t or self._replay.history is not record.history:
            first = record.history.chunks[0].schema
            self._replay = Record.begin(record.view.learner, first, record.against, record.history)
        self._replay = self._replay.replayed(t, record.rates)
        return self._replay

    def inspect(self, t: int) -> Step:
        """Row t, counted from 1: its inputs, prediction, label, loss and change of weights."""
        if not 1 <= t <= self.t:
            raise ValueError(f"There is no row {t}: rows go from 1 to {self.t}.")
        self.begun.history.require(t, "Inspecting a row")
        before, after = self.record_at(t - 1), self.record_at(t)
        (_, chunk), (rows, scores) = (
            next(after.history.between(t - 1, t)),
            next(after.scored(t - 1, t)),
        )
        task, given = after.view.task, as_given(chunk)
        x = rows.X[0] if isinstance(rows.X, np.ndarray) else rows.X.toarray()[0]
        # Of a wide row, only the features that it has.
        shown = np.flatnonzero(x) if len(x) > 100 else np.arange(len(x))
        prediction = (
            labels.decoded(scores, task) if task.loss.joint else task.loss.transfer(scores[0])
        )
        return Step(
            t,
            {task.features[i]: float(x[i]) for i in shown.tolist() if i < len(task.features)},
            prediction.tolist()[0],
            None if given is None else given.tolist()[0],
            float(rows.weighted(task.loss.values(scores, rows.Y))[0]),
            _named_weights(before, shown),
            _named_weights(after, shown),
        )

    def __repr__(self) -> str:
        return f"<Track of {self.learner!r}: {self.t:,} rows, loss {self.loss:.4g}>"


def _one_row(x: Any) -> Any:
    return [x] if isinstance(x, Mapping) else x


def _only(predictions: list[Any]) -> Any:
    if len(predictions) != 1:
        raise ValueError(f"These are {len(predictions):,} rows, not one. Leave _one off the call.")
    return predictions[0]


def _latest(curve: Floats | None) -> float | None:
    return None if curve is None else float(curve[-1])


def _named_weights(record: Record, shown: NDArray[Any]) -> dict[str, float]:
    task = record.view.task
    weights = record.view.learner.current_weights(record.state, task).reshape(-1)
    d = len(task.features)
    chosen = [c * d + i for c in range(task.outputs) for i in shown if i < d]
    if len(weights) != task.outputs * d:
        chosen = list(range(min(len(weights), 100)))
    return {record.view.learner.weight_name(i, task): float(weights[i]) for i in chosen}
