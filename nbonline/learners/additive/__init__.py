"""Learners that choose a loss and a mirror map for the additive update."""

__all__: list[str] = []
