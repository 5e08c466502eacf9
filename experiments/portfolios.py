"""Final wealth from 1 on the NYSE stocks of 1962 to 1984, without trading costs."""

import os
from pathlib import Path

import numpy as np
import polars

import nbonline as nb

EXPECTED = {
    ("iroqu", "kinar"): (8.92, 73.70, 64.43, 70.86),
    ("comme", "kinar"): (52.02, 144.01, 110.96, 117.16),
    ("ibm", "coke"): (13.36, 15.07, 14.90, 15.00),
    (): (54.14, 250.60, 27.09),
}


def wealth(folder, stocks):
    """Of the best stock, the best constant-rebalanced portfolio, and EG at rates 0.05 and 0.01."""
    ratios = polars.read_csv(Path(folder) / "nyse_o.csv.gz").drop("date")
    ratios = ratios.select(stocks) if stocks else ratios
    run = nb.Run({str(rate): nb.EG(rate=rate, loss="log_wealth") for rate in (0.05, 0.01)})
    run.stream(nb.Stream(ratios))
    fast, slow = run["0.05"], run["0.01"]
    return ratios.to_numpy().prod(axis=0).max(), *np.exp(
        [fast.regret - fast.loss, -fast.loss, -slow.loss]
    )


def results():
    """Rows of claim, expected and found."""
    for stocks, expected in EXPECTED.items():
        found = "skipped: set NBONLINE_DATA to a folder with nyse_o.csv.gz"
        if "NBONLINE_DATA" in os.environ:
            found = ", ".join(f"{w:.2f}" for w in wealth(os.environ["NBONLINE_DATA"], stocks))
        claim = f"NYSE {' + '.join(stocks) or 'all 36'}: best stock, best mix, EG at 0.05, 0.01"
        yield claim, ", ".join(f"{w:.2f}" for w in expected), found
