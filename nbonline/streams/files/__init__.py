"""Files as streams. Each format's module, and its library, is imported on first use."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, TypeAlias

from nbonline.streams.files.finding import Origin, files_of, origins_of
from nbonline.streams.files.formats import open_source
from nbonline.streams.sources.base import Source
from nbonline.streams.stream import Stream

Readable: TypeAlias = str | os.PathLike[str] | IO[bytes] | IO[str]


def read(path: Readable | Sequence[Readable], target: str | None = None, **options: Any) -> Stream:
    """A stream over CSV, TSV, Parquet, JSON Lines, Excel, ARFF or svmlight files.

    `path` is a file's path, an open file, a pattern such as "sales/*.csv", or a list of those.
    Several files are one stream: a list's in its order, and a pattern's with day2 before day10.

    The format is told from the content, and a file may be compressed or alone in a zip. `target`
    names the label's column; the other options are those of `Stream`. If a file changes, or a new
    one fits the pattern, passing the stream to a run again reads them afresh, and only new rows
    are learned.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "day1.csv").write_text("Price;Sold\\n1,5;30\\n2,5;21\\n")
    ...     _ = Path(folder, "day2.csv").write_text("Sold;Price\\n14;3\\n")
    ...     read(f"{folder}/day*.csv", target="sold")
    day*.csv (2 files): 3 rows
      Sold      target: numbers; square loss
      Price     standardised by the rows so far, clipped to ±5
      constant  added, always 1
      Auto, RLS and Forward take any units, and get the numbers as they are.
    """
    return FileStream(origins_of(path), target=target, **options)


class FileStream(Stream):
    def _open(self, data: list[Origin], y: None) -> Source:
        stamps, files = _stamps(data), files_of(data, self.options.encoding)
        title = data[0].name + f" … {data[-1].name}" * (len(data) > 1)
        title += f" ({len(files):,} files)" * (len(files) > 1)
        source = open_source(files, title, self.options)
        if data[0].path:  # a list goes by its first file, so that it is the same once it has grown
            source.path = str(data[0].path)
        self._origins, self._stamps, self.title = data, stamps, title
        return source

    def refreshed(self) -> Source:
        try:
            stamps = _stamps(self._origins)
        except FileNotFoundError:  # the rows that were read still serve
            return self.source
        if stamps and stamps != self._stamps:
            self.source = self._arranged(self._open(self._origins, None))
        return self.source


def _stamps(origins: list[Origin]) -> list[tuple[Path, int, int]]:
    """What changes when the files do."""
    statuses = ((path, path.stat()) for origin in origins for path in origin.matches())
    return [(path, status.st_mtime_ns, status.st_size) for path, status in statuses]
