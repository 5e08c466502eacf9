"""Preparing rows that a run is asked to predict, which teach its encoder nothing."""

from collections.abc import Iterable, Iterator

import numpy as np

from nbonline.core.chunk import Chunk
from nbonline.core.errors import warn
from nbonline.streams.encoding.encoder import Encoder
from nbonline.streams.rows import Rows, gaps
from nbonline.streams.sources.base import Source

Categories = set[tuple[str, str]]
"""Pairs of a column and one of its values."""


def unlabelled(source: Source) -> list[Rows]:
    """The rows that have no label yet: those at the end or, with an index, all of them."""
    length, found = source.length or 0, []
    for rows in source.blocks(length if source.index is None else 0, length + source.waiting):
        if rows.y is not None and rows.y.ndim == 1 and (blank := gaps(rows.y)).any():
            found.append(rows[np.flatnonzero(blank)])
    return found


def prepared(
    encoder: Encoder,
    source: Source,
    blocks: Iterable[Rows],
    warned: Categories,
    in_turn: bool = False,
) -> Iterator[Chunk]:
    """Each row as if it came next or, `in_turn`, as the rows will come.

    A category that the encoder has never seen is warned of, and added to `warned`.
    """
    encoder = encoder.fitted_to(source, learn=False)
    for rows in blocks:
        if unseen := sorted(encoder.unseen(rows) - warned):
            warned.update(unseen)
            listed = ", ".join(f"{column}={word!r}" for column, word in unseen[:5])
            warn(
                f"The run has never seen {listed}{' and more' * (len(unseen) > 5)}, and "
                "predicts as if that cell were empty. Check its spelling."
            )
        while len(rows):
            chunk, encoder = encoder.apply(rows, source, in_turn)
            rows = rows[len(chunk) :]
            yield chunk
