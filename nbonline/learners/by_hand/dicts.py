"""Compiled code that reads a dict into arrays that were bound once, through Python's C API.

Handing a loop its dozen arrays takes longer than learning a row does, and so does turning a dict
into an array.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.experimental import structref
from numba.extending import intrinsic

from nbonline.core.compiling import compiled
from nbonline.core.routines import FLOAT, INT

LARGEST = 1e30
"""Larger values are declined, as they might overflow midway through changing the state."""


class _BoundType(numba.types.StructRef):
    """The loop's arguments, and writable views of those that hold a row's inputs and outcome."""


class _Bound(structref.StructRefProxy):
    pass


structref.register(_BoundType)
structref.define_proxy(_Bound, _BoundType, ["arguments", "inputs", "outcome"])

# Python's C API. Objects are passed by address.
OBJECT = numba.types.Object(object)
_dict_size = numba.types.ExternalFunction("PyDict_Size", INT(INT))
_dict_next = numba.types.ExternalFunction("PyDict_Next", numba.intc(INT, INT, INT, INT))
_dict_get = numba.types.ExternalFunction("PyDict_GetItem", INT(INT, INT))
_as_int = numba.types.ExternalFunction("PyLong_AsSsize_t", INT(INT))
_as_float = numba.types.ExternalFunction("PyFloat_AsDouble", FLOAT(INT))
_error = numba.types.ExternalFunction("PyErr_Occurred", INT())
_clear_error = numba.types.ExternalFunction("PyErr_Clear", numba.void())


def entry(function: Callable[..., Any]) -> Any:
    """As `compiled`, but keeping the interpreter's lock, as the C API requires."""
    return compiled(function, nogil=False)


@intrinsic
def address(typing: Any, thing: Any) -> Any:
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


@entry
def bind(parts: Any) -> Any:
    """The caller keeps `parts` alive for as long as it uses the result."""
    return _Bound(*_borrowed(parts))


@entry
def _number(thing: int) -> float:
    """The value of an object; NaN if it has none."""
    value: float = _as_float(thing) if thing else math.nan
    if value == -1.0 and _error():
        _clear_error()
        return math.nan
    return value


@entry
def read(inputs: Any, x: int) -> bool:
    """Make the dict `x` the loop's row: dense if it has every feature, and otherwise sparse."""
    row, coordinates, starts, keys, columns, cursor, (fewest, low, high) = inputs
    n, d, own = _dict_size(x), len(keys), len(row) - len(keys)
    if not fewest <= n <= d:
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
        if not low < row[place] < high:
            return False
    starts[1] = own + n
    return True


@entry
def take(bound: Any, x: int, y: int, w: float) -> bool:
    """Make x, y and w the loop's row, label and sample weight."""
    labels, weight, _, codes, joint = bound.outcome
    label = _number(_dict_get(codes, y) if codes else y)
    if not (abs(label) < LARGEST and 0.0 <= w < LARGEST and read(bound.inputs, x)):
        return False
    weight[0] = w
    for c in range(len(labels)):
        labels[c] = (1.0 if c == label else 0.0) if joint else label
    return True
