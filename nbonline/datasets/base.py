"""What the built-in datasets share."""

from typing import Any

from nbonline.streams import Stream
from nbonline.streams.sources.base import Source


class Dataset(Stream):
    """A stream that a run goes on with when it is made again."""

    def _open(self, data: Any, y: Any) -> Source:
        source = super()._open(data, y)
        source.seeded = True
        return source
