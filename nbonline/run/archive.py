"""The file that a run is saved in: a zip of one JSON document and plain NumPy arrays."""

import glob
import json
import os
import secrets
import shutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from nbonline.core.arrays import Tree
from nbonline.run import migration

FORMAT = 2
_DOCUMENT = "nbonline.json"


def write(path: str | os.PathLike[str], tree: Tree) -> None:
    """Replace the file in one step, so that a failed save leaves the old one whole."""
    path = Path(path).expanduser().resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent} to save in.")
    arrays: dict[int, tuple[str, Any]] = {}
    document = json.dumps({"format": FORMAT, "run": _packed(tree, arrays)})
    _remove_abandoned_drafts(path)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with open(draft, "xb") as file:
            with suppress(OSError):  # some network drives have no locks
                _lock(file)
            if path.exists():
                shutil.copymode(path, draft)
            with zipfile.ZipFile(file, "w", compresslevel=1) as archive:
                archive.writestr(_DOCUMENT, document, zipfile.ZIP_DEFLATED)
                for name, array in arrays.values():
                    # Deflating pays only on mostly zeros, such as the weights of a wide model.
                    empty = np.count_nonzero(array) < array.size / 4
                    archive.compression = zipfile.ZIP_DEFLATED if empty else zipfile.ZIP_STORED
                    with archive.open(name, "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(path: Path) -> None:
    """Those of saves that were killed. One that is still being written is locked."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            with draft.open("rb") as file:
                _lock(file)
            draft.unlink()


def _lock(file: IO[bytes]) -> None:
    if sys.platform != "win32":  # there, a file that is open cannot be removed anyway
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def read(path: str | os.PathLike[str]) -> Tree:
    with (
        Path(path).expanduser().open("rb") as file,
        reading(path),
        zipfile.ZipFile(file) as archive,
    ):
        document = json.loads(archive.read(_DOCUMENT))
        if document["format"] <= FORMAT:
            tree = _unpacked(document["run"], archive, {})
            return migration.from_format_1(tree) if document["format"] == 1 else tree
    raise ValueError(
        f"{path} was saved by a later nbonline, in format {document['format']}. Upgrade."
    )


@contextmanager
def reading(path: str | os.PathLike[str], passing: Any = ()) -> Iterator[None]:
    """Damage can trip any library in any way, so every error but those `passing` means that."""
    try:
        yield
    except passing:
        raise
    except Exception as error:
        raise ValueError(
            f"{path} is not a saved nbonline run, or it is cut off or damaged."
        ) from error


def _packed(node: Any, arrays: dict[int, tuple[str, Any]]) -> Any:
    """JSON in which each object has one key, naming its kind. Arrays are set aside, once each."""
    if isinstance(node, np.generic):
        node = node.item()
    if node is None or isinstance(node, bool | int | float | str):
        return node
    if isinstance(node, list):
        return [_packed(item, arrays) for item in node]
    if isinstance(node, tuple):
        return {"tuple": _packed(list(node), arrays)}
    if isinstance(node, dict):
        return {"dict": {key: _packed(value, arrays) for key, value in node.items()}}
    if isinstance(node, np.ndarray) and not node.dtype.hasobject:
        return {"array": arrays.setdefault(id(node), (f"{len(arrays)}.npy", node))[0]}
    if getattr(node, "format", None) == "csr":
        return {"csr": _packed([node.data, node.indices, node.indptr, node.shape], arrays)}
    raise TypeError(f"A save holds only numbers, text and arrays, not a {type(node).__name__}.")


def _unpacked(node: Any, archive: zipfile.ZipFile, arrays: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_unpacked(item, archive, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    [(kind, content)] = node.items()
    if kind == "dict":
        return {key: _unpacked(value, archive, arrays) for key, value in content.items()}
    if kind == "array":
        if content not in arrays:
            with archive.open(content) as member:
                arrays[content] = np.lib.format.read_array(member, allow_pickle=False)
        return arrays[content]
    parts = _unpacked(content, archive, arrays)
    if kind == "tuple":
        return tuple(parts)
    from scipy import sparse

    matrix = sparse.csr_array(tuple(parts[:3]), shape=parts[3])
    matrix.check_format()
    return matrix
