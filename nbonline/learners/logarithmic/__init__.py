"""Learners whose regret grows like ln T."""

from nbonline.learners.logarithmic.density import Bernoulli, Gaussian
from nbonline.learners.logarithmic.least_squares import RLS, Forward

__all__ = ["RLS", "Bernoulli", "Forward", "Gaussian"]
