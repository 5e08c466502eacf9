"""Synthetic streams with a known target, and public data."""

from nbonline.datasets.synthetic import (
    dense_target,
    hadamard,
    shifting,
    sparse_target,
    unit_vectors,
)

__all__ = ["dense_target", "hadamard", "shifting", "sparse_target", "unit_vectors"]
