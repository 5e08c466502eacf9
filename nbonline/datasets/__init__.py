"""Synthetic streams with a known target, and public data."""
