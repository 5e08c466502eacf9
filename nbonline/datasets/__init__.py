"""Synthetic streams with a known target, and public data."""

from nbonline.datasets.public import mnist, reuters
from nbonline.datasets.puzzles import parity, two_spirals, xor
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
    "mnist",
    "noisy_curve",
    "parity",
    "reuters",
    "shifting",
    "sparse_target",
    "two_spirals",
    "unit_vectors",
    "wine",
    "xor",
]
