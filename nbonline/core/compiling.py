"""The Numba settings that every compiled loop shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {
    # Enough freedom to vectorise a dot product; "nnan" and "ninf" would remove our NaN checks.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
}


def compiled(function: Function) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk."""
    return cast(Function, numba.njit(nogil=True, cache=True, **OPTIONS)(function))
