"""Document filtering with a learned metric."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nbonline.core.chunk import slice_rows, stack_rows
from nbonline.core.errors import DataError
from nbonline.learners.base import BadRow
from nbonline.learners.metric import packed
from nbonline.learners.metric.forms import WIDEST, checked_points
from nbonline.learners.metric.kernels import dense
from nbonline.learners.metric.pola import POLA
from nbonline.learners.metric.projections import THRESHOLD


def filter_documents(X: Any, relevant: ArrayLike, learner: POLA | None = None) -> NDArray[np.bool_]:
    """Predict for each row of X in turn, before its label is seen, whether it is relevant.

    It is if the nearest relevant document so far lies within the threshold. POLA then learns that
    pair, as similar if the new document is relevant. The default learner is `POLA()`, with
    the linear kernel if there are too many features for its matrix.

    >>> import nbonline as nb
    >>> documents = [[1, 0], [0, 1], [1, 0.1], [0.1, 1], [1, 0], [0, 1]]
    >>> nb.filter_documents(documents, [True, False] * 3).tolist()
    [False, True, True, False, True, False]
    """
    X, labels = checked_points(X), np.asarray(relevant)
    if labels.shape != X.shape[:1] or not np.isin(labels, (-1, 0, 1)).all():
        raise DataError("relevant needs one True or False for each document.")
    learner = learner or POLA(kernel="linear" if X.shape[1] > WIDEST else None)
    form, state = learner.form, learner.start(X.shape[1])
    predictions = np.zeros(len(labels), bool)
    # The relevant documents, their coordinates Z, and zᵀAz for each.
    stored, Z, squares = X[:0], form.coordinates(state, X[:1])[:0], np.empty(0)
    for t, is_relevant in enumerate((labels > 0).tolist()):
        document, y = slice_rows(X, t, t + 1), 1.0 if is_relevant else -1.0
        placed = form.coordinates(state, document)
        z = np.ascontiguousarray(dense(placed)[0])
        moved = packed.multiply_sparse(state["matrix"], z)
        distances = z @ moved - 2 * (Z @ moved) + squares
        if not np.isfinite(distances).all():
            raise DataError(f"{learner!r} became unstable at document {t + 1}. {learner.advice}")
        if is_relevant:
            stored, Z = stack_rows([stored, document]), stack_rows([Z, placed])
            squares = np.append(squares, z @ moved)
        if not len(distances):
            continue
        nearest = int(distances.argmin())
        margin = state["figures"][THRESHOLD] - distances[nearest]
        predictions[t] = margin >= 0
        if y * margin >= 1:
            continue
        pair = stack_rows([document, slice_rows(stored, nearest, nearest + 1)])
        try:
            change = form.learn(state, pair, y, t)
        except BadRow as bad:
            raise DataError(f"At document {t + 1:,}, {bad.problem}") from None
        if len(change.factors):
            Z = form.followed(Z, stored, pair, change)
            squares = squares + np.c_[Z @ change.v, Z @ change.e] ** 2 @ change.factors
    return predictions
