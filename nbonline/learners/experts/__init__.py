"""Learners that combine the forecasts of experts."""

__all__: list[str] = []
