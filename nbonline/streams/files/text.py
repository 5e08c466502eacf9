"""A text file as pieces of UTF-8 that end where a row does."""

import codecs
import io
from collections.abc import Iterator
from typing import IO, AnyStr

import numpy as np

from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.files.charset import encoding_of
from nbonline.streams.files.file import File

_REMEDY = "Pass the one that it was saved in, such as encoding='cp1252' or encoding='cp1251'."


def head(file: File) -> str:
    """Enough of the start to find a header in."""
    return next(pieces(file, size=2**16), (1, b""))[1].decode()


def pieces(file: File, quote: str = "", size: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each piece, with the number of its first line. No piece ends between a pair of `quote`s."""
    line = 1
    try:
        for piece in _as_utf8(file, size or limits.PIECE_BYTES, quote):
            piece = piece.removeprefix(codecs.BOM_UTF8)
            piece = piece if b"\n" in piece else piece.replace(b"\r", b"\n")
            yield line, piece
            line += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
    except UnicodeError as error:
        place = file.name
        if isinstance(error, UnicodeEncodeError):
            line += error.object.count("\n", 0, error.start)
            place = f"Line {line} of {place}"
        encoding = file.encoding or file.found_encoding
        raise DataError(
            f"{place} is damaged, or its encoding is not {encoding}. {_REMEDY}"
        ) from None


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, TypeError, ValueError):
        raise DataError(f"encoding={name!r} names no text encoding. {_REMEDY}") from None


def _as_utf8(file: File, size: int, quote: str) -> Iterator[bytes]:
    # Bytes that do not fit become surrogates, on which encode() fails and says where they are.
    utf16 = file.magic().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    file.encoding = file.encoding or ("utf-16" if utf16 else None)
    with file.open() as raw:
        if file.encoding:  # its lines may not end in the byte that ends them in ASCII
            with io.TextIOWrapper(raw, file.encoding, "surrogateescape", "\n") as decoded:
                while text := _whole_rows(decoded, size, quote):
                    yield text.encode()
            return
        while piece := _whole_rows(raw, size, quote.encode()):
            if not piece.isascii():
                file.found_encoding = file.found_encoding or encoding_of(piece)
                # This decoder leaves out a last character that is only half written.
                decoder = codecs.getincrementaldecoder(file.found_encoding)("surrogateescape")
                piece = decoder.decode(piece).encode()
            yield piece


def _whole_rows(file: IO[AnyStr], size: int, quote: AnyStr) -> AnyStr:
    parts = [file.read(size), file.readline()]
    quotes = sum(part.count(quote) for part in parts if quote and quote in part)
    while quotes % 2 and len(parts) < 1000:  # a lone quote, as in 5", never closes
        parts.append(file.readline())
        quotes += parts[-1].count(quote)
    return quote[:0].join(filter(None, parts))
