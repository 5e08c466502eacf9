"""Optimisers and fits that see all rows at once."""
