"""One file's bytes, whether it is on disk or in memory, plain, compressed or alone in a zip."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from nbonline.core.errors import DataError

ZIP = b"PK\x03\x04"
_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # the second begins what pzstd writes
_IN_A_WORKBOOK = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@dataclass
class File:
    content: Path | bytes
    name: str
    """What messages call it."""
    encoding: str | None = None
    """That of its text, if it is known without looking."""
    found_encoding: str | None = None
    """Otherwise, what its first bytes outside ASCII proved to be, once they have been read."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        damage: tuple[type[Exception], ...] = _DAMAGE
        with ExitStack() as stack:
            file = stack.enter_context(_opened(self.content))
            try:
                if _magic(file) == ZIP:
                    file = stack.enter_context(self._unzipped(file))
                if (magic := _magic(file)) in _ZSTD:
                    damage += (_zstd().ZstdError,)
                    file = stack.enter_context(_zstd().open(file))
                elif magic[:3] in _COMPRESSED:
                    file = stack.enter_context(_COMPRESSED[magic[:3]](file))
                yield file
            except damage as error:
                raise DataError(
                    f"{self.name} is cut off or damaged ({error}). Fetch it again."
                ) from None

    def magic(self) -> bytes:
        """The first four unpacked bytes, by which binary formats are known."""
        with self.open() as file:
            return file.read(4)

    def whole(self) -> Path | bytes:
        """For a library that jumps about in a file: its path if it is plain, or else its bytes."""
        with self.open() as file:
            plain = isinstance(getattr(file, "raw", None), io.FileIO)
            return self.content if plain else file.read()

    def _unzipped(self, file: IO[bytes]) -> IO[bytes]:
        """The one file in a zip. A workbook is a zip too, and stays whole."""
        try:
            archive = zipfile.ZipFile(file)
        except zipfile.BadZipFile:
            raise DataError(
                f"{self.name} is a workbook or zip that is cut off or damaged. Fetch it again."
            ) from None
        if _IN_A_WORKBOOK & set(archive.namelist()):
            file.seek(0)
            return file
        # macOS adds hidden files of its own.
        names = [n for n in archive.namelist() if n.rpartition("/")[2][:1] not in ("", ".")]
        if len(names) != 1:
            raise DataError(
                f"{self.name} is a zip of {len(names)} files, and read() takes a zip of one. "
                "Unpack it, then pass a file, or several as a list or a pattern such as '*.csv'."
            )
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise DataError(f"{self.name} cannot be opened ({error}). Unpack it first.") from None


def _opened(content: Path | bytes) -> IO[bytes]:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def _magic(file: IO[bytes]) -> bytes:
    magic = file.read(4)
    file.seek(0)
    return magic


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd
