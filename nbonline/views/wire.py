"""Packs panels for the browser: their structure as JSON, and all their numbers in one buffer."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from nbonline.core.panel import Image, Panel
from nbonline.views.style import arranged, colour, shading


def pack(panels: Iterable[Panel]) -> dict[str, Any]:
    """The frame that frontend/frame.ts decodes."""
    arrays: list[np.ndarray] = [np.empty(0)]
    slices: dict[int, dict[str, tuple[int, int]]] = {}
    end = 0

    def refer(value: np.ndarray | np.generic) -> Any:
        nonlocal end
        if isinstance(value, np.generic):
            return value.item()
        if id(value) not in slices:  # Curves often share their x.
            arrays.append(value)
            slices[id(value)] = {"slice_": (end, end := end + value.size)}
        return slices[id(value)]

    text = json.dumps([_describe(panel) for panel in panels], default=refer)
    return {"panels": text, "numbers": np.concatenate(arrays, axis=None, dtype=float).tobytes()}


def _describe(panel: Panel) -> dict[str, Any]:
    # JSON has no word for NaN or infinity: a number that may be one travels in the buffer.
    return vars(panel) | {
        "series": [vars(s) | {"colour": colour(s.colour)} for s in arranged(panel) if len(s.y)],
        "image": None if panel.image is None else _describe_image(panel.image),
        "texts": [vars(text) for text in panel.texts if math.isfinite(text.x + (text.y or 0))],
        "xticks": list(panel.xticks),
        "yticks": list(panel.yticks),
        "xlim": None if panel.xlim is None else np.array(panel.xlim),
        "ylim": None if panel.ylim is None else np.array(panel.ylim),
    }


def _describe_image(image: Image) -> dict[str, Any]:
    rows, columns = image.values.shape
    size = {"rows": rows, "columns": columns, "extent": np.array(image.extent)}
    return vars(image) | vars(shading(image)) | size
