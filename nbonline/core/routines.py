"""Compiled functions that a compiled loop calls by address.

A loop that takes its parts as addresses compiles once and caches on disk, whichever loss or mirror
map it is given, and a user's own part compiles alone. Parts take numbers and bare pointers, because
passing whole arrays doubles the cost of a short row.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

from nbonline.core.compiling import OPTIONS, Function, c_function, stamped

Pointer = Any
FLOAT, INT = numba.float64, numba.intp
FLOATS, INDICES = numba.types.CPointer(numba.float64), numba.types.CPointer(numba.int32)


class Routine:
    """A function that returns a float, compiled when its address is first asked for."""

    def __init__(
        self, function: Callable[..., float], arguments: tuple[Any, ...], cache: bool = True
    ) -> None:
        self.function, self.arguments, self.cache = function, arguments, cache

    @cached_property
    def _machine_code(self) -> Any:
        return c_function(self.function, FLOAT(*self.arguments), cache=self.cache)

    @property
    def address(self) -> int:
        return int(self._machine_code.address)

    def __reduce__(self) -> Any:
        return Routine, (self.function, self.arguments, self.cache)


def routine(*arguments: Any) -> Callable[[Callable[..., float]], Routine]:
    """Declare a `Routine` that takes arguments of these types."""
    return lambda function: Routine(stamped(function), arguments)


def inlined(function: Function) -> Function:
    """Make `function` part of whichever compiled function calls it."""
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))


@intrinsic
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """In compiled code, call the routine at `address` with a tuple of exactly its types."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = [builder.extract_value(given[1], i) for i in range(len(arguments))]
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)

    return FLOAT(address, arguments), generate


@intrinsic
def pointer(typing: Any, array: Any, offset: Any) -> Any:
    """In compiled code, the address of element `offset` of a C-ordered array."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, given[0]).data, [given[1]])

    return numba.types.CPointer(array.dtype)(array, INT), generate


@intrinsic
def from_bits(typing: Any, bits: Any) -> Any:
    """In compiled code, the float that has the bits of this integer."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.bitcast(given[0], ir.DoubleType())

    return FLOAT(numba.int64), generate


@intrinsic
def to_bits(typing: Any, number: Any) -> Any:
    """In compiled code, the integer that has the bits of this float."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.bitcast(given[0], ir.IntType(64))

    return numba.uint64(FLOAT), generate


@intrinsic
def prefetch(typing: Any, address: Any, offset: Any) -> Any:
    """In compiled code, ask the processor to bring `address[offset]` into its cache."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        place = builder.bitcast(builder.gep(given[0], [given[1]]), byte)
        builder.call(fetch, [place, word(0), word(3), word(1)])

    return numba.void(address, INT), generate
