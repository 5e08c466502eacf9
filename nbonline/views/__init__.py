"""Draws panels: live in the browser, and still with matplotlib."""
