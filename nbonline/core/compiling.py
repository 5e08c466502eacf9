"""The Numba settings that every compiled loop shares."""

import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {
    # Enough freedom to vectorise a dot product; "nnan" and "ninf" would remove our NaN checks.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
}

# Numba's cache notices an edit to a function's own file, but not to a file that it calls into.
_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_MARK = re.compile(rb"\n@(compiled|inlined|intrinsic)|\nimport numba")
_STAMP = zlib.crc32(b"".join(filter(_MARK.search, _SOURCES)))


def stamped(function: Function) -> Function:
    """Name `function` after all compiled source, so that a cache of older code is not found."""
    function.__qualname__ += f"_{_STAMP:x}"
    return function


def compiled(function: Function) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk."""
    return cast(Function, numba.njit(nogil=True, cache=True, **OPTIONS)(stamped(function)))
