"""How much a stream may hold. Each limit is set well above real use."""

FEATURES = 2**24
CLASSES = 1_000
CATEGORIES = 100
"""A column's categories past this many are hashed."""
HASHED = 2**18
"""The number of features that words and surplus categories share."""
LATE_COLUMNS = 1_000
"""Each column that joins midway costs a pass over all the others."""
REMEMBERED = 2**26
"""The rows that a run can tell again, at 12 bytes each, or 20 with an index."""
CHUNK_BYTES = 8 * 2**20
PIECE_BYTES = 8 * 2**20
"""A file is read this much at a time."""
TABLE_BYTES = 2**30
"""A file whose columns take more than this is not held in memory, but read again as it streams."""
