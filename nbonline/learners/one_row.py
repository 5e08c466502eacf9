"""A way into the additive loop, Auto's and RLS's, that is cheap enough to take for every row.

Handing the loop its dozen arrays takes longer than learning a row does, and so does turning a dict
into an array. So the arrays are bound once, and compiled code reads each dict into one of them
through Python's C API.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba.experimental import structref
from numba.extending import intrinsic

from nbonline.core import loop
from nbonline.core.arrays import constant
from nbonline.core.compiling import OPTIONS, stamped
from nbonline.core.links import HEADER, SCALE
from nbonline.core.routines import FLOAT, INT
from nbonline.core.rows import Rows
from nbonline.learners.additive.base import Additive
from nbonline.learners.auto import Auto, auto
from nbonline.learners.auto import loop as auto_loop
from nbonline.learners.base import Learner
from nbonline.learners.evidence import State, Task
from nbonline.learners.logarithmic import RLS, least_squares

_LARGEST = 1e30
"""Larger values are declined, as they might overflow midway through changing the state."""


class Shortcut(ABC):
    """Serves dicts of known features and numbers, changing `state` in place. It declines the rest.

    `first` is any row as the learner reads it, which may begin with columns of the learner's own.
    `codes` has what the loop takes for each known label; None passes numbers as they are.
    """

    def __init__(
        self,
        learner: Any,
        task: Task,
        state: State,
        first: Rows,
        columns: dict[Any, int],
        codes: dict[Any, float] | None,
    ) -> None:
        self.learner, self.task, self.state, row = learner, task, state, first.X[0].copy()
        coordinates, starts = np.arange(len(row), dtype=np.int32), np.zeros(2, np.int64)
        labels, weight = np.zeros(task.outputs), np.ones(1)
        self.scores = np.empty((1, task.outputs))
        rows = constant(row), constant(coordinates, np.int32), constant(starts, np.int64)
        keys = np.fromiter(map(id, columns), np.intp, len(columns))
        learn, score, arguments = self._loop(first, (rows, constant(labels), constant(weight)))
        parts = (
            arguments,
            (row, coordinates, starts, keys, id(columns), np.zeros(3, np.intp)),
            (labels, weight, 0 if codes is None else id(codes), task.loss.joint),
        )
        self._alive, bound = (parts, columns, codes), _bind(parts)
        # Calling the machine code directly saves Numba looking at the types on each call.
        kind = numba.typeof(bound)
        self.learn = partial(learn.compile((kind, _OBJECT, _OBJECT, FLOAT)), bound)
        """Of x, y and a sample weight: whether it learned the row."""
        self.score = partial(score.compile((kind, _OBJECT)), bound)
        """Of x: fills `scores` and gives their sum, which is NaN if it declines."""
        self.rate = getattr(learner, "rate", None)
        """The rate that it was made for."""

    @staticmethod
    def kind_for(learner: Learner) -> "type[Shortcut] | None":
        if isinstance(learner, Additive):
            return None if callable(getattr(learner, "rate", None)) else _ToAdditive
        if isinstance(learner, RLS):
            return None if learner.clip else _ToLeastSquares
        return _ToAuto if isinstance(learner, Auto) else None

    @abstractmethod
    def _loop(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, Any, tuple[Any, ...]]:
        """The functions that learn and score, and the loop's arguments, among them `data`."""

    def settled(self) -> State:
        """The state, with whatever the loop leaves for later."""
        return self.state

    def _no_snapshots(self) -> tuple[Any, ...]:
        return tuple(np.empty((0, *self.state[name].shape)) for name in self.learner.traced)


class _ToAdditive(Shortcut):
    def _loop(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, Any, tuple[Any, ...]]:
        rate_rule, given = self.learner.rate_rule(first)
        arguments = (
            self.learner.rule(self.task, rate_rule),
            loop.Memory(*(self.state[name] for name in loop.Memory._fields)),
            *data,
            constant(given),
            np.empty(0, np.int64),
            self.scores,
            np.empty(self.task.outputs),
            self._no_snapshots(),
            (constant([], np.uint64), np.empty(0, np.uint64)),
        )
        return _learn, _score, arguments


class _ToAuto(Shortcut):
    def _loop(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, Any, tuple[Any, ...]]:
        rest = np.empty((0, 0, 0)), np.empty(0, np.int64), self.scores, self._no_snapshots()
        return _auto_learn, _auto_score, (*auto.parts(self.state, self.task), *data, *rest)

    def settled(self) -> State:
        return auto.summed_up(self.state, self.task)


class _ToLeastSquares(Shortcut):
    def _loop(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, Any, tuple[Any, ...]]:
        (rows, *outcome), state = data, self.state
        factor = least_squares.factor_of(state)
        # A snapshot after the one row, taken into the state itself, keeps its weights solved.
        now = np.ones(1, np.int64), self.scores[0], state["weights"][None], state["totals"][None]
        return _rls_learn, _rls_score, (factor, state["totals"], False, (*rows, *outcome), *now)


class _BoundType(numba.types.StructRef):
    """The loop's arguments, and writable views of those that hold a row's inputs and outcome."""


class _Bound(structref.StructRefProxy):
    pass


structref.register(_BoundType)
structref.define_proxy(_Bound, _BoundType, ["arguments", "inputs", "outcome"])

# Python's C API. Objects are passed by address.
_OBJECT = numba.types.Object(object)
_dict_size = numba.types.ExternalFunction("PyDict_Size", INT(INT))
_dict_next = numba.types.ExternalFunction("PyDict_Next", numba.intc(INT, INT, INT, INT))
_dict_get = numba.types.ExternalFunction("PyDict_GetItem", INT(INT, INT))
_as_int = numba.types.ExternalFunction("PyLong_AsSsize_t", INT(INT))
_as_float = numba.types.ExternalFunction("PyFloat_AsDouble", FLOAT(INT))
_error = numba.types.ExternalFunction("PyErr_Occurred", INT())
_clear_error = numba.types.ExternalFunction("PyErr_Clear", numba.void())


def _entry(function: Callable[..., Any]) -> Any:
    """As `compiled`, but keeping the interpreter's lock, as the C API requires."""
    return numba.njit(cache=True, **OPTIONS)(stamped(function))


@intrinsic
def _address(typing: Any, thing: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.ptrtoint(given[0], context.get_value_type(INT))

    return INT(thing), generate


@intrinsic
def _borrowed(typing: Any, nested: Any) -> Any:
    """The same tuples of arrays with no reference counts, whose upkeep doubles a row's cost."""

    def strip(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, numba.types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        for i, inner in enumerate(kind if isinstance(kind, numba.types.BaseTuple) else ()):
            part = strip(context, builder, inner, builder.extract_value(value, i))
            value = builder.insert_value(value, part, i)
        return value

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return strip(context, builder, nested, given[0])

    return nested(nested), generate


@_entry
def _bind(parts: Any) -> Any:
    """The caller keeps `parts` alive for as long as it uses the result."""
    return _Bound(*_borrowed(parts))


@_entry
def _number(thing: int) -> float:
    """The value of an object; NaN if it has none."""
    value: float = _as_float(thing) if thing else math.nan
    if value == -1.0 and _error():
        _clear_error()
        return math.nan
    return value


@_entry
def _read(inputs: Any, x: int) -> bool:
    """Make the dict `x` the loop's row: dense if it has every feature, and otherwise sparse."""
    row, coordinates, starts, keys, columns, cursor = inputs
    n, d, own = _dict_size(x), len(keys), len(row) - len(keys)
    if not 0 <= n <= d:
        _clear_error()
        return False
    cursor[0], at, size = 0, np.intp(cursor.ctypes.data), cursor.itemsize
    for i in range(n):
        if not _dict_next(x, at, at + size, at + 2 * size):
            return False
        key, value, column = cursor[1], cursor[2], i
        if key != keys[i]:  # most rows have the very same keys in the same order
            found = _dict_get(columns, key)
            if not found:
                return False
            column = _as_int(found)
        place = own + (column if n == d else i)
        row[place], coordinates[place] = _number(value), own + column
        if not abs(row[place]) < _LARGEST:
            return False
    starts[1] = own + n
    return True


@_entry
def _take(bound: Any, x: int, y: int, w: float) -> bool:
    """Make x, y and w the loop's row, label and sample weight."""
    labels, weight, codes, joint = bound.outcome
    label = _number(_dict_get(codes, y) if codes else y)
    if not (abs(label) < _LARGEST and 0.0 <= w < _LARGEST and _read(bound.inputs, x)):
        return False
    weight[0] = w
    for c in range(len(labels)):
        labels[c] = (1.0 if c == label else 0.0) if joint else label
    return True


@_entry
def _learn(bound: Any, x: Any, y: Any, w: float) -> bool:
    return _take(bound, _address(x), _address(y), w) and loop.learn(*bound.arguments) == 1


@_entry
def _auto_learn(bound: Any, x: Any, y: Any, w: float) -> bool:
    if not _take(bound, _address(x), _address(y), w):
        return False
    auto_loop.learn(*bound.arguments)
    return True


@_entry
def _auto_score(bound: Any, x: Any) -> float:
    if not _read(bound.inputs, _address(x)):
        return math.nan
    bound.outcome[1][0] = 0.0  # a row with no weight is only scored
    auto_loop.learn(*bound.arguments)
    return float(bound.arguments[8].sum())


@_entry
def _rls_learn(bound: Any, x: Any, y: Any, w: float) -> bool:
    if not _take(bound, _address(x), _address(y), w):
        return False
    least_squares.learn(*bound.arguments)
    return True


@_entry
def _rls_score(bound: Any, x: Any) -> float:
    if not _read(bound.inputs, _address(x)):
        return math.nan
    scores, weights = bound.arguments[5], bound.arguments[6][0]
    scores[0] = _product(weights, bound.inputs)
    return float(scores[0])


@_entry
def _product(weights: Any, inputs: Any) -> float:
    (row, coordinates, starts), product = inputs[:3], 0.0
    for j in range(starts[1]):
        product += weights[coordinates[j]] * row[j]
    return product


@_entry
def _score(bound: Any, x: Any) -> float:
    if not _read(bound.inputs, _address(x)):
        return math.nan
    (rule, memory), scores, total = bound.arguments[:2], bound.arguments[7], 0.0
    for c in range(len(memory.theta)):
        product = _product(memory.link[c, HEADER:] if rule.link else memory.theta[c], bound.inputs)
        product *= memory.link[c, SCALE] if rule.link else 1.0
        scores[0, c] = min(product - rule.threshold, rule.ceiling)
        total += scores[0, c]
    return total
