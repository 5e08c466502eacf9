"""Large public data sets, downloaded once to the user's cache folder or opened from `path=`."""

import html
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from nbonline.core.errors import DataError
from nbonline.datasets.base import Dataset

Place = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Download:
    name: str
    url: str
    sha256: str

    def fetch(self) -> Path:
        import pooch

        try:
            cache = pooch.os_cache("nbonline")
            return Path(pooch.retrieve(self.url, self.sha256, self.name, cache, progressbar=True))
        except OSError as error:
            raise OSError(
                f"Could not download {self.name} ({type(error).__name__}). If you are offline, "
                f"get it from {self.url} elsewhere and pass its place as path=."
            ) from error
        except ValueError as error:
            raise OSError(
                f"What {self.url} sent does not have the expected checksum, and was discarded. "
                "Try again, or pass a copy that you trust as path=."
            ) from error

    @contextmanager
    def opened(self, path: Place) -> Iterator[Path]:
        """The file: `path`, or the one in that folder, or else the download."""
        file = self.fetch() if path is None else Path(path).expanduser()
        file = file / self.name if file.is_dir() else file
        if not file.is_file():
            raise FileNotFoundError(f"There is no file {file}. Leave path= out to download it.")
        try:
            yield file
        except (ValueError, LookupError, EOFError, *_DAMAGE) as error:
            raise DataError(f"{file} is not {self.name}, or it is cut off or damaged.") from error


_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error)
MNIST = Download(
    "mnist.npz",
    "https://storage.googleapis.com/tensorflow/tf-keras-datasets/mnist.npz",
    "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1",
)
REUTERS = Download(
    "reuters21578.tar.gz",
    "https://archive.ics.uci.edu/ml/machine-learning-databases/reuters21578-mld/reuters21578.tar.gz",
    "3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30",
)


class Images(Dataset):
    """A stream with its pixels as `X` and its digits as `y`."""

    title = "mnist"

    def __init__(self, X: Any, y: Any, **options: Any) -> None:
        self.X, self.y = X, y
        super().__init__(X, y, **options)


class Stories(Dataset):
    """A stream with each story's words in `texts`, and all its topics in `topics`."""

    title = "reuters"

    def __init__(
        self, texts: list[str], topics: list[tuple[str, ...]], topic: str, **options: Any
    ) -> None:
        self.texts, self.topics = texts, topics
        table = {"story": texts, "relevant": [topic in each for each in topics]}
        super().__init__(table, target="relevant", text="story", **options)


def mnist(
    part: Literal["train", "test"] = "train",
    digits: Sequence[int] = range(10),
    *,
    path: Place = None,
    **options: Any,
) -> Images:
    """Handwritten digits as 784 pixels from 0 to 1: 60,000 to train on and 10,000 to test.

    By LeCun, Cortes and Burges; CC BY-SA 3.0; 11 MB. Further keywords are those of `Stream`.

    >>> mnist("test", digits=(4, 9)).rows  # doctest: +SKIP
    1991
    """
    if part not in ("train", "test"):
        raise ValueError(f"part is 'train' or 'test', not {part!r}.")
    if np.ndim(digits) != 1 or not set(digits) <= set(range(10)):
        raise ValueError(f"digits must list some of 0 to 9, not {digits!r}.")
    with MNIST.opened(path) as file, file.open("rb") as opened:
        arrays = np.load(opened)
        y = arrays[f"y_{part}"]
        chosen = np.isin(y, digits)
        X = arrays[f"x_{part}"].reshape(len(y), -1)[chosen] / np.float32(255)
    loss = "softmax" if len(set(digits)) > 2 else None
    return Images(X, y[chosen].astype(np.int64), **({"loss": loss} | options))


def reuters(topic: str = "earn", *, path: Place = None, **options: Any) -> Stories:
    """News stories of 1987 in their order, each labelled by whether it is about `topic`.

    They are those of the ModApte split that have a topic, from Reuters-21578, Distribution 1.0
    (D. D. Lewis), which is for research use only; 8 MB. Further keywords are those of `Stream`.

    >>> reuters("grain").topics[0]  # doctest: +SKIP
    ('cocoa',)
    """
    with REUTERS.opened(path) as file, tarfile.open(file) as archive:
        pages = {
            member.name: content.read().decode("latin-1")
            for member in archive
            if member.name.endswith(".sgm") and (content := archive.extractfile(member))
        }
        stories = [story for name in sorted(pages) for story in _stories(pages[name])]
        texts, topics = map(list, zip(*stories, strict=True))
    if topic not in (known := {name for each in topics for name in each}):
        raise ValueError(f"There is no topic {topic!r}. Choose from {', '.join(sorted(known))}.")
    return Stories(texts, topics, topic, **options)


def _stories(page: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    story = r"<REUTERS ([^>]*)>.*?<TOPICS>(.*?)</TOPICS>.*?<TEXT[^>]*>(.*?)</TEXT>"
    for attributes, listed, text in re.findall(story, page, re.DOTALL):
        topics = tuple(re.findall("<D>(.*?)</D>", listed))
        if topics and 'TOPICS="YES"' in attributes and "NOT-USED" not in attributes:
            words = re.sub("<DATELINE>.*?</DATELINE>|<[^>]*>", " ", text, flags=re.DOTALL)
            yield " ".join(html.unescape(words).split()), topics
