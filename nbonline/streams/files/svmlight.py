"""The svmlight or LIBSVM format: a label, then index:value pairs."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file

from nbonline.core.errors import DataError
from nbonline.core.names import Names
from nbonline.streams.files.file import File
from nbonline.streams.files.text import pieces
from nbonline.streams.rows import Rows
from nbonline.streams.sources.arrays import as_matrix
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.sources.batched import BatchedSource
from nbonline.streams.values import whole_if_possible


def open_source(files: list[File], options: Options) -> Source:
    if options.drop or options.text or options.index or options.sample_weight or options.prepare:
        raise DataError(
            f"{files[0].name} is svmlight, which has no named columns. Drop the option."
        )
    from_zero = any(re.search(rb"[ \t]0:", next(pieces(file))[1]) for file in files)
    matrix = _Matrix(files, first=0 if from_zero else 1)
    source = BatchedSource(matrix.batches, options)
    source.names, source.first_column = Names([("x", matrix.first, matrix.features)]), matrix.first
    source.target, source.row_bytes = "label", matrix.row_bytes
    return source


@dataclass
class _Matrix:
    files: list[File]
    first: int
    """Whether indices count from 0 or from 1."""
    features: int = 1
    row_bytes: int = 8

    def batches(self) -> Iterator[Rows]:
        for file in self.files:
            yield from self._batches(file)

    def _batches(self, file: File) -> Iterator[Rows]:
        for line, piece in pieces(file):
            if b"|" in piece:  # Vowpal Wabbit's format, with one namespace
                piece = re.sub(rb"(?m)^(\S+)[ \t]+\|\w*", rb"\1", piece)
            lines = enumerate(piece.splitlines(), line)
            places = np.array([at for at, text in lines if text.lstrip()[:1] not in b"#"])
            X, y = _load(piece, line, self.first, file)
            self.features = max(self.features, X.shape[1])
            self.row_bytes = 8 + 12 * X.nnz // max(1, len(y))
            yield Rows(as_matrix(X), places, f"line {{}} of {file.name}", whole_if_possible(y))


def _load(piece: bytes, line: int, first: int, file: File) -> Any:
    try:
        return load_svmlight_file(io.BytesIO(piece), zero_based=first == 0)
    except (ValueError, OverflowError) as error:
        lines = piece.splitlines(keepends=True)
        if len(lines) > 1:  # halve the piece until the line is found
            half = len(lines) // 2
            _load(b"".join(lines[:half]), line, first, file)
            _load(b"".join(lines[half:]), line + half, first, file)
        raise DataError(
            f"Line {line} of {file.name} is not a label and rising index:value pairs ({error}). "
            "Mend or remove it."
        ) from None
