"""Which rows of some data a run has met before, so that none is lost or learned twice."""

from nbonline.streams.seen.cursor import Cursor
from nbonline.streams.seen.seen import Seen

__all__ = ["Cursor", "Seen"]
