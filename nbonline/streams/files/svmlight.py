"""The svmlight or LIBSVM format: a label, then index:value pairs."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file

from nbonline.core.errors import DataError
from nbonline.core.names import Names
from nbonline.streams.files.text import pieces
from nbonline.streams.rows import Rows
from nbonline.streams.sources.arrays import as_matrix
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.sources.batched import BatchedSource
from nbonline.streams.values import whole_if_possible


def open_source(path: Path, options: Options) -> Source:
    first = 0 if re.search(rb"[ \t]0:", next(pieces(path))[1]) else 1
    shape = {"features": 1, "row_bytes": 8}

    def batches() -> Iterator[Rows]:
        for line, piece in pieces(path):
            lines = enumerate(piece.splitlines(), line)
            places = np.array([at for at, text in lines if text.lstrip()[:1] not in b"#"])
            if b"|" in piece:  # Vowpal Wabbit's format, with one namespace
                piece = re.sub(rb"(?m)^(\S+) \|\w*", rb"\1", piece)
            X, y = _load(piece, line, first, path)
            shape["features"] = max(shape["features"], X.shape[1])
            shape["row_bytes"] = 8 + 12 * X.nnz // max(1, len(y))
            yield Rows(as_matrix(X), places, f"line {{}} of {path.name}", whole_if_possible(y))

    source = BatchedSource(batches, options)
    source.names, source.first_column = Names([("x", first, shape["features"])]), first
    source.target, source.row_bytes = "label", shape["row_bytes"]
    return source


def _load(piece: bytes, line: int, first: int, path: Path) -> Any:
    try:
        return load_svmlight_file(io.BytesIO(piece), zero_based=first == 0)
    except (ValueError, OverflowError) as error:
        lines = piece.splitlines(keepends=True)
        if len(lines) > 1:  # halve the piece until the line is found
            half = len(lines) // 2
            _load(b"".join(lines[:half]), line, first, path)
            _load(b"".join(lines[half:]), line + half, first, path)
        raise DataError(
            f"Line {line} of {path.name} is not a label and rising index:value pairs ({error}). "
            "Mend or remove it."
        ) from None
