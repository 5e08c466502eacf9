"""Sources of rows and their preparation."""

__all__: list[str] = []
