"""Data to learn from."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from nbonline.core.errors import DataError
from nbonline.streams.description import describe
from nbonline.streams.sources.arranged import Arranged
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.sources.opening import open_source


class Stream:
    """Rows to learn from. One stream can feed any number of runs.

    `data` is an array or SciPy sparse matrix, taken as it is; a data frame or list of dicts, which
    is prepared as the repr says; or an iterable of `x` or `(x, y)`, with `x` an array or a dict.

    target         the label's column, in place of `y`
    drop           columns to leave out
    text           columns whose words are hashed
    categories     columns to read as categories although they hold numbers
    index          the column, list of columns, or values that identify rows
    new            True says that every row is new to the run, even if it repeats earlier ones
    sample_weight  the column, or values, that weight rows
    missing        further values that mark a gap; in an array, `np.nan` is one only if named here
    features       names for an array's columns, or for those of a file with no header
    prepare        False takes a table's numbers as they are; True prepares an array
    decimal        "." or ",", where text leaves it in doubt
    dates          a format such as "%d/%m/%Y", where text leaves it in doubt
    sheet          the name of a workbook's sheet, in place of the first that names the target
    encoding       a text file's, such as "cp1251", in place of the one that its bytes suggest
    shuffle        a seed, or True for 0; each epoch has its own order
    epochs         the number of passes
    delay          how many rows later than its prediction each label arrives
    loss           the data's own loss

    >>> Stream({"size": [50, 80, 65], "town": ["Ely", "Rye", "Ely"]}, [210.0, 340.5, 275.0])
    Stream: 3 rows
      y         target: numbers; square loss
      size      standardised by the rows so far, clipped to ±5
      town      an indicator for each of Ely, Rye
      constant  added, always 1
      Auto, RLS and Forward take any units, and get the numbers as they are.
    """

    title = "Stream"

    def __init__(
        self,
        data: Any,
        y: Any = None,
        *,
        loss: Any = None,
        shuffle: bool | int | None = False,
        epochs: int = 1,
        delay: int = 0,
        target: str | None = None,
        drop: str | Sequence[str] = (),
        text: str | Sequence[str] = (),
        categories: str | Sequence[str] = (),
        missing: Any = (),
        features: Sequence[str] | None = None,
        index: Any = None,
        new: bool = False,
        sample_weight: Any = None,
        prepare: bool | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.loss, self.new = loss, bool(new)
        self.epochs, self.delay = _count("epochs", epochs, 1), _count("delay", delay, 0)
        unshuffled = shuffle is None or shuffle is False
        self.seed = None if unshuffled else 0 if shuffle is True else _count("shuffle", shuffle, 0)
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal= is '.' or ',', not {decimal!r}.")
        if isinstance(target, list | tuple):
            raise ValueError("target= names one column. To predict several, make a run for each.")
        self.options = Options(
            target, _several(drop), _several(text), _several(categories), _several(missing),
            features, index, sample_weight, prepare, decimal, dates, sheet, encoding,
        )  # fmt: skip
        self.source = self._arranged(self._open(data, y))

    @property
    def rows(self) -> int | None:
        """The number of rows over all epochs, or None on a one-shot source."""
        return self.source.length

    def _open(self, data: Any, y: Any) -> Source:
        """The source of the rows. A subclass may supply its own."""
        if self.options.sheet is not None:
            raise DataError("sheet= is for a workbook that read() opens. Leave it out.")
        if self.options.encoding is not None:
            raise DataError("encoding= is for a text file that read() opens. Leave it out.")
        return open_source(data, y, self.options)

    def refreshed(self) -> Source:
        """The source, read again if it is a file that has changed."""
        return self.source

    def __repr__(self) -> str:
        settings = {
            "shuffle": self.seed,
            "epochs": self.epochs > 1 and self.epochs,
            "delay": self.delay or None,
        }
        given = [f"{k}={v}" for k, v in settings.items() if v is not None and v is not False]
        return describe(self.title, self.source, self.loss, given)

    def _arranged(self, source: Source) -> Source:
        size = source.length
        if size == 0 and not source.waiting:
            raise DataError("The data is empty. Pass at least one row.")
        if size is not None:
            return Arranged(source, self.seed, self.epochs)
        if self.seed is not None or self.epochs > 1:
            raise DataError(
                "shuffle= and epochs= need all the rows, but an iterator gives each just once. "
                "Pass list(rows) instead."
            )
        return source


def _several(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _count(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name}= must be a whole number, {least} or more, not {value!r}.")
    return int(value)
