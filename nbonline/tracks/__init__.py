"""One learner's trace, comparator and bound, as panels."""
