"""Learners fed one dict at a time, outside any run."""
