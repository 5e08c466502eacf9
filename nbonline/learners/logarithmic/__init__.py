"""Learners whose regret grows like the logarithm of time."""

__all__: list[str] = []
