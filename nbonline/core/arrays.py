"""Names for the array types that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

# Rows: a C-ordered float64 array, or a float64 SciPy CSR array with sorted, distinct int32 indices.
Matrix: TypeAlias = Any

# What a save can hold: None, booleans, numbers, text, arrays and CSR arrays (never of objects),
# and lists and text-keyed dicts of those.
Tree: TypeAlias = Any
