"""Telling a column that is no forecast or price ratio, such as a date, by its size."""

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.chunk import Chunk
from nbonline.core.errors import DataError

OFF_SCALE = 100
"""A column so many times the size of the others, or so small, is no forecast of the same thing."""
ENOUGH = 10
"""On fewer rows, a forecast can be near zero by chance."""


def refuse_off_scale(chunk: Chunk, learner: object) -> None:
    """Raise DataError if a column's typical size in these rows is far from that of the rest."""
    if chunk.y is None or chunk.y.ndim > 1:
        return
    X = chunk.raw if isinstance(chunk.raw, np.ndarray) else chunk.raw.toarray()
    awake = np.ones(X.shape, bool) if chunk.missing is None else ~chunk.missing
    sizes = np.array([_size(x[on]) for x, on in zip(X.T, awake.T, strict=True)])
    label = _size(chunk.y)
    known = np.sort(np.append(sizes[sizes > 0], [label] * (label > 0)))
    if len(known) < 2:
        return
    # Of two in the middle, the one nearer the label, so that one column cannot outvote it.
    usual = min(known[(len(known) - 1) // 2], known[len(known) // 2], key=lambda s: abs(s - label))
    small = (len(X) >= ENOUGH) & (sizes > 0) & (sizes < usual / OFF_SCALE)
    if len(off := np.flatnonzero(small | (sizes > OFF_SCALE * usual))):
        names = [chunk.schema.raw_features[at] for at in off.tolist()]
        raise DataError(
            f"Column {names[0]!r} is about {sizes[off[0]]:.4g} where the others are about "
            f"{usual:.4g}, so it can hardly be a forecast for {learner!r} to combine. "
            f"{_leave_out(chunk, names)}, or name the forecasts with experts=[...]."
        )


def refuse_off_scale_ratios(chunk: Chunk, learner: object) -> None:
    """The same for a portfolio, none of whose assets grows a hundredfold on every row."""
    least = np.ravel(chunk.raw.min(axis=0) if isinstance(chunk.raw, np.ndarray) else 0.0)
    if len(off := np.flatnonzero(least > OFF_SCALE * max(1.0, least.min(initial=np.inf)))):
        names = [chunk.schema.raw_features[at] for at in off.tolist()]
        raise DataError(
            f"Column {names[0]!r} is {least[off[0]]:.4g} or more on each of the first rows, so it "
            f"can hardly be a price ratio for {learner!r}. {_leave_out(chunk, names)}."
        )


def _leave_out(chunk: Chunk, names: list[str]) -> str:
    table = chunk.schema.constant is not None or chunk.raw is not chunk.X
    return (
        f"Leave it out with drop={names}" if table else f"Leave {names} out (drop= takes a table)"
    )


def _size(values: Floats) -> float:
    """The median size of the values that are not zero, so that one wild row does not count."""
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 0.0
