"""Other libraries' models as learners."""

from nbonline.learners.base import Learner


def as_learner(value: object) -> Learner | None:
    """`value` as a learner that can join a run, or None if it is no learner."""
    return value if isinstance(value, Learner) else None
