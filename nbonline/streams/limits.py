"""How much a stream may hold. Each limit is set well above real use."""

FEATURES = 2**24
CLASSES = 1_000
CATEGORIES = 100
"""A column's categories past this many are hashed."""
HASHED = 2**18
"""The number of features that words and surplus categories share."""
LATE_COLUMNS = 1_000
"""Each column that joins midway costs a pass over all the others."""
CHUNK_BYTES = 8 * 2**20
FILE_BYTES = 256 * 2**20
"""A file that holds more than this is read in batches."""
