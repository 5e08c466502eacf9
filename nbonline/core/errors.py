"""The error that bad data raises."""

NEW_RUN = "start a new run: another Run(...), or %%online under another name"


class DataError(ValueError):
    """Data that cannot be learned from. The message names the row, the column and the remedy.

    >>> issubclass(DataError, ValueError)
    True
    """
