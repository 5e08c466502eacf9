"""How the user is told of bad or doubtful data."""

import warnings

NEW_RUN = "start a new run: another Run(...), or %%online under another name"


class DataError(ValueError):
    """Data that cannot be learned from. The message names the row, the column and the remedy.

    >>> issubclass(DataError, ValueError)
    True
    """


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn without naming a line of ours, whose path would end up in saved notebooks."""
    warnings.warn_explicit(message, category, "nbonline", 0)
