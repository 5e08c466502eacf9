"""The learner that needs no tuning."""

from nbonline.learners.auto.auto import Auto

__all__ = ["Auto"]
