"""Empirical risk minimisation, plain and regularised, and studies of how well it generalises."""

from nbonline.batch.regularisation.distribution import Distribution
from nbonline.batch.regularisation.kernels import Gaussian, Polynomial
from nbonline.batch.regularisation.models import ERM, Ivanov, Predictor, Tikhonov
from nbonline.batch.regularisation.path import lambda_path
from nbonline.batch.regularisation.risk import risk_curves
from nbonline.batch.regularisation.stability import leave_one_out

__all__ = [
    "ERM",
    "Distribution",
    "Gaussian",
    "Ivanov",
    "Polynomial",
    "Predictor",
    "Tikhonov",
    "lambda_path",
    "leave_one_out",
    "risk_curves",
]
