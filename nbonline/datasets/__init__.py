"""Synthetic streams with a known target, and public data."""

from nbonline.datasets.real import breast_cancer, diabetes, digits, iris, wine
from nbonline.datasets.synthetic import (
    dense_target,
    hadamard,
    shifting,
    sparse_target,
    unit_vectors,
)
from nbonline.datasets.toys import noisy_curve

__all__ = [
    "breast_cancer",
    "dense_target",
    "diabetes",
    "digits",
    "hadamard",
    "iris",
    "noisy_curve",
    "shifting",
    "sparse_target",
    "unit_vectors",
    "wine",
]
