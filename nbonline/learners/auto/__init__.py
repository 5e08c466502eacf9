"""The learner that needs no settings."""

__all__: list[str] = []
