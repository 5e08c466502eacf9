"""The Numba settings and the disk cache that all compiled code shares."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.ccallback import CFunc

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


def compiled(function: Function, *, nogil: bool = True) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk if possible."""
    dispatcher = numba.njit(nogil=nogil, **OPTIONS)(stamped(function))
    dispatcher._cache = _cache_for(function)
    return cast(Function, dispatcher)


def c_function(function: Callable[..., Any], signature: Any, *, cache: bool = True) -> Any:
    """Compile `function` now, to be called at the result's `address`."""
    # `numba.cfunc` compiles at once, which leaves no moment to give it our cache.
    result: Any = CFunc(function, (signature.args, signature.return_type), {}, dict(OPTIONS))
    if cache:
        result._cache = _cache_for(function)
    result.compile()
    return result


def _cache_for(function: Callable[..., Any]) -> Any:
    """Stands in for Numba's own caching, under which any trouble with the disk is fatal."""
    try:
        return _DiskCache(function)
    except (RuntimeError, ValueError):
        # No folder is writable. Numba says so with a ValueError if the path has ".zip" in it.
        return caching.NullCache()


class _DiskCache(caching.FunctionCache):
    """Numba's cache of one function, but a full disk or a damaged file only costs a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name, source = self._impl.filename_base, self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, name, source)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # the code is in memory already
            super().save_overload(signature, result)


class _CheckedFiles(caching.IndexDataCacheFile):
    """A function's index, and a data file for each signature. One that is wrong counts as absent.

    Catching errors would not do: damaged machine code unpickles well, and then crashes the process.
    So each file ends in a checksum, which pickle ignores.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        # Numba writes the index first and reuses file names. If the second write failed, the index
        # may point to the code for another signature.
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> Any:
        return super()._load_index() if self._intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if self._intact(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[BytesIO]:
        buffer = BytesIO()
        yield buffer
        with super()._open_for_write(path) as file:
            file.write(buffer.getvalue() + self._checksum(buffer.getvalue()))

    def _intact(self, path: str) -> bool:
        try:
            content = Path(path).read_bytes()
        except OSError:
            return False
        return content[-4:] == self._checksum(content[:-4])

    def _checksum(self, content: bytes) -> bytes:
        """Four bytes, which also tell a file left by another Numba or by older source."""
        origin = repr((self._version, self._source_stamp)).encode()
        return zlib.crc32(origin + content).to_bytes(4)
