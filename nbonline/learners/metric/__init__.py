"""Learners of a distance between points."""

from nbonline.learners.metric.filtering import filter_documents
from nbonline.learners.metric.passes import learn_metric
from nbonline.learners.metric.pola import POLA

__all__ = ["POLA", "filter_documents", "learn_metric"]
