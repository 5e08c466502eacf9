"""From a table as people keep it to typed columns. This package imports Polars."""
