"""From online to batch: pass over the same pairs until their loss is small."""

from numbers import Integral

import numpy as np

from nbonline.core.errors import DataError
from nbonline.core.rows import Rows
from nbonline.learners.base import BadRow, require_positive
from nbonline.learners.metric.metric import Metric
from nbonline.learners.metric.pola import POLA
from nbonline.streams import Feed, Pairs


def learn_metric(
    pairs: Pairs, learner: POLA | None = None, *, passes: int = 10, tolerance: float = 0.1
) -> Metric:
    """Pass over `pairs` until none has a hinge loss above `tolerance`, at most `passes` times.

    Pairs that a metric separates allow only so many larger losses, so there this ends.

    >>> import nbonline as nb
    >>> metric = nb.learn_metric(nb.Pairs([[1, 0], [0, 1]], [[0, 0], [0, 0]], [-1, 1]), passes=50)
    >>> metric.converged, metric.transform([[0, 7]]).round(6).tolist()
    (True, [[0.0]])
    """
    learner = learner or POLA()
    require_positive("tolerance", tolerance, or_zero=True)
    if not isinstance(passes, Integral) or passes < 1:
        raise ValueError(f"passes must be a whole number from 1 up, not {passes!r}.")
    if not isinstance(pairs, Pairs) or not isinstance(learner, POLA):
        raise TypeError("Give Pairs and a POLA, as in learn_metric(Pairs(X1, X2, y), POLA()).")
    if pairs.source.target is None:
        raise DataError("These pairs have no labels. Pass Pairs(X1, X2, y).")
    form, state, means = learner.form, learner.start(len(pairs.source.names or ())), list[float]()
    converged = False
    while len(means) < passes and not converged:
        feed, losses = Feed(), []
        feed.attach(pairs)
        while (chunk := feed.take(4096)) is not None:
            assert chunk.y is not None
            y = np.where(chunk.y > 0, 1.0, -1.0)
            try:
                with np.errstate(over="ignore", invalid="ignore"):
                    scores = form.update(state, Rows(learner.read(chunk), y[:, None]))
            except BadRow as bad:
                raise DataError(f"In pass {len(means) + 1}, {bad.problem}") from None
            if not np.isfinite(scores).all():
                raise DataError(f"{learner!r} became unstable. {learner.advice}")
            losses.append(np.maximum(1 - y * scores, 0.0))
        each = np.concatenate(losses)
        means.append(float(each.mean()))
        converged = bool(each.max() <= tolerance)
    return Metric(form, state, tuple(means), converged)
