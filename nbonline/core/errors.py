"""The error that bad data raises."""


class DataError(ValueError):
    """Data that cannot be learned from. The message names the row, the column and the remedy.

    >>> issubclass(DataError, ValueError)
    True
    """
