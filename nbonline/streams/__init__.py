"""Sources of rows and their preparation."""

from nbonline.streams.adversary import Adversary
from nbonline.streams.feed import Feed as Feed
from nbonline.streams.files import read
from nbonline.streams.pairs import Pairs
from nbonline.streams.stream import Stream

__all__ = ["Adversary", "Pairs", "Stream", "read"]
