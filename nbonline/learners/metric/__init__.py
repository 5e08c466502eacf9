"""Learners of a distance between points."""

__all__: list[str] = []
