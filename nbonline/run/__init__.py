"""Drives learners over a stream, and shows and saves the result."""

from nbonline.run.race import Bookmark, UnstableWarning
from nbonline.run.run import Run, load

__all__ = ["Bookmark", "Run", "UnstableWarning", "load"]
