"""Files as streams. Each format's module, and its library, is imported on first use."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from nbonline.core.errors import DataError
from nbonline.streams.sources.base import Source
from nbonline.streams.stream import Stream


def read(path: str | os.PathLike[str], target: str | None = None, **options: Any) -> Stream:
    """A stream over a CSV, TSV, Parquet, JSON Lines, Excel, ARFF or svmlight file.

    The format is told from the content, and text may be compressed. `target` names the label's
    column; the other options are those of `Stream`. If the file changes, passing the stream to a
    run again reads it afresh, and only new rows are learned.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("Price;Sold\\n1,5;30\\n2,5;21\\n3;14\\n")
    ...     read(path, target="sold")
    sales.csv: 3 rows
      Sold      target: numbers; square loss
      Price     standardised by the rows so far, clipped to ±5
      constant  added, always 1
    """
    if "://" in os.fspath(path):
        raise DataError(f"read() takes a file on this computer. Download {path} first.")
    if (file := Path(path).expanduser().absolute()).is_dir():
        raise DataError(f"{file} is a folder. Stream each of its files in turn.")
    if not file.is_file():
        raise FileNotFoundError(f"There is no file {file}.")
    return FileStream(file, target=target, **options)


class FileStream(Stream):
    def _open(self, data: Path, y: None) -> Source:
        from nbonline.streams.files.formats import format_of

        stamp = _stamp(data)
        if (kind := format_of(data)) != "excel" and self.options.sheet is not None:
            raise DataError(
                f"{data.name} is not a workbook, so it has no sheets. Leave out sheet=."
            )
        reader = import_module(f"{__name__}.{kind}")
        source: Source = reader.open_source(data, self.options)
        if not source.length and not source.waiting:
            raise DataError(f"{data.name} has no rows of data.")
        source.path, self._path, self._stamp, self.title = str(data), data, stamp, data.name
        return source

    def refreshed(self) -> Source:
        if self._path.exists() and _stamp(self._path) != self._stamp:
            self.source = self._arranged(self._open(self._path, None))
        return self.source


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
