"""Which files `read` was given: by a path, a pattern, an open file, or a list of those."""

import glob
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbonline.core.errors import DataError
from nbonline.streams.files.file import File
from nbonline.streams.files.text import check_encoding


@dataclass(frozen=True)
class Origin:
    """Where one file is, or those of one pattern."""

    path: Path | None
    """Absolute. None for an open file that is not on disk."""
    pattern_from: Path | None = None
    """If the path is a pattern, the folder that it starts from."""
    content: bytes | None = None
    """What an open file gave, where reading the path again would not give the same."""
    encoding: str | None = None
    """That of an open text file."""

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the open file"

    def matches(self) -> list[Path]:
        """The files on disk to read, as they are now."""
        if self.path is None or self.content is not None:
            return []
        if (folder := self.pattern_from) is None:
            return [self.path]
        names = glob.glob(str(self.path.relative_to(folder)), root_dir=folder, recursive=True)
        paths = (folder / name for name in sorted(set(names), key=_natural))
        return [path for path in paths if path.is_file()]


def origins_of(given: Any) -> list[Origin]:
    several = isinstance(given, Sequence) and not isinstance(given, str | bytes)
    if several and not given:
        raise DataError("The list of files is empty. Pass at least one.")
    return [_origin(one) for one in (given if several else [given])]


def files_of(origins: list[Origin], encoding: str | None) -> list[File]:
    """The files in order, each named by as much of its path as tells it from the others."""
    if encoding is not None:
        check_encoding(encoding)
        if any(origin.encoding for origin in origins):
            raise DataError("This file is open as text. Pass encoding= to open(), not to read().")
    files = []
    for origin in origins:
        known = origin.encoding or encoding
        files += [File(path, path.name, known) for path in origin.matches()]
        files += [File(origin.content, origin.name, known)] if origin.content else []
    if len({file.name for file in files}) < len(files):
        for position, file in enumerate(files, 1):
            on_disk = isinstance(file.content, Path)
            file.name = str(file.content) if on_disk else f"open file {position}"
    return files


def _origin(given: Any) -> Origin:
    if isinstance(given, str | os.PathLike):
        return _named(os.fspath(given))
    if hasattr(given, "read"):
        return _opened(given)
    raise DataError(
        "read() takes a path, a pattern, an open file or a list of those, not a "
        f"{type(given).__name__}. Put paths in order with sorted(), or pass data to Stream()."
    )


def _named(name: str) -> Origin:
    if "://" in name:
        raise DataError(f"read() takes a file on this computer. Download {name} first.")
    if (path := Path(name).expanduser().absolute()).is_dir():
        raise DataError(f"{path} is a folder. Pass a pattern, such as {str(path / '*.csv')!r}.")
    if path.is_file():
        return Origin(path)
    # Folders that exist are taken literally, whatever brackets are in their names.
    origin = Origin(path, next((folder for folder in path.parents if folder.is_dir()), None))
    if not (origin.pattern_from and origin.matches()):
        raise FileNotFoundError(f"There is no file {path}.")
    return origin


def _opened(file: Any) -> Origin:
    """An open file, from where it stands. It is left open."""
    if getattr(file, "closed", False):
        raise DataError("This file is closed. Call read() while it is open, or pass its path.")
    path = _path_of(file)
    if path and _is_plain_and_unread(file):  # by its path it can be large, and can grow
        return Origin(path, encoding=getattr(file, "encoding", None))
    try:
        content = file.read()
    except UnicodeError as error:
        raise DataError(f"This file is not in the encoding= given to open(): {error}.") from None
    if not content:
        raise DataError("This open file is empty, or at its end. Rewind it with seek(0).")
    if isinstance(content, str):
        return Origin(path, content=content.encode(errors="surrogatepass"), encoding="utf-8")
    return Origin(path, content=bytes(content))


def _path_of(file: Any) -> Path | None:
    """Where it is on disk. Its name alone may be that of a zip's member, or of a deleted file."""
    try:
        path = Path(file.name).absolute()
        same = path.is_file() and os.path.samestat(path.stat(), os.fstat(file.fileno()))
    except (AttributeError, TypeError, OSError):
        return None
    return path if same else None


def _is_plain_and_unread(file: Any) -> bool:
    binary = getattr(file, "buffer", file)
    plain = isinstance(getattr(binary, "raw", binary), io.FileIO)
    return plain and binary.tell() == 0 and getattr(file, "errors", "strict") == "strict"


def _natural(name: str) -> tuple[list[int | str], str]:
    """The key that puts day2 before day10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if k % 2 else part for k, part in enumerate(parts)], name
