"""A text file, perhaps compressed, as pieces of UTF-8 that end where a row does."""

import bz2
import codecs
import gzip
import lzma
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nbonline.core.errors import DataError
from nbonline.streams import limits

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
_ENCODINGS = ["utf_8", "cp1252", "latin_1"]


def head(path: Path) -> str:
    """Enough of the start to find a header in."""
    return next(pieces(path, size=2**16), (1, b""))[1].decode()


def pieces(path: Path, quote: bytes = b"", size: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each piece, with the number of its first line. No piece ends between a pair of `quote`s."""
    with path.open("rb") as file:
        opener = _OPENERS.get(file.read(3), open)
    line, size = 1, size or limits.PIECE_BYTES
    try:
        with opener(path, "rb") as file:
            if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                file = codecs.EncodedFile(file, "utf-8", "utf-16")
            piece = _whole_rows(file, size, quote)
            while piece:
                piece = _utf8(piece)
                yield line, piece
                line += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
                piece = _whole_rows(file, size, quote)
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, UnicodeError) as error:
        raise DataError(f"{path.name} is cut off or damaged ({error}). Fetch it again.") from None


def _whole_rows(file: Any, size: int, quote: bytes) -> bytes:
    parts = [file.read(size), file.readline()]
    quotes = sum(part.count(quote) for part in parts if quote and quote in part)
    while quotes % 2 and len(parts) < 1000:  # a lone quote, as in 5", never closes
        parts.append(file.readline())
        quotes += parts[-1].count(quote)
    return b"".join(filter(None, parts))


def _utf8(piece: bytes) -> bytes:
    if not piece.isascii():
        from charset_normalizer import from_bytes

        # The first that fits. The "best" takes UTF-8 that is rich in symbols for Windows text.
        fitting = from_bytes(piece, cp_isolation=_ENCODINGS, threshold=100)
        piece = str(min(fitting, key=lambda fit: _ENCODINGS.index(fit.encoding))).encode()
    return piece if b"\n" in piece else piece.replace(b"\r", b"\n")
