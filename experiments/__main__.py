"""Reproduce the known results, as a Markdown table: `python -m experiments`."""

from importlib import import_module

print("| claim | expected | found |\n|---|---|---|")
for topic in ("linear", "sharing", "portfolios", "optimisation", "networks"):
    for row in import_module(f"experiments.{topic}").results():
        print("|", " | ".join(row), "|", flush=True)
