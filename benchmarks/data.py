"""A CSV from path to weights, sparse rows, and an endless stream: python benchmarks/data.py"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import race, report, report_growth

# isort: split
import numpy as np

import nbonline as nb


def learn(data, **options):
    run = nb.Run({"gd": nb.GD()}, **options)
    run.stream(data)
    return run["gd"].weights


def csv_file(folder, n=500_000, d=20):
    import polars as pl
    import vowpalwabbit

    random = np.random.default_rng(0)
    X = random.normal(size=(n, d))
    table = pl.DataFrame(X.round(4), [f"f{j}" for j in range(d)])
    table = table.with_columns(
        y=np.where(X @ random.normal(size=d) > random.logistic(size=n), 1, -1)
    )
    table.write_csv(folder / "rows.csv")
    pairs = (pl.format(f"f{j}:{{}}", f"f{j}") for j in range(d))
    lines = table.select(pl.concat_str(pl.format("{} |", "y"), *pairs, separator=" "))
    lines.write_csv(folder / "rows.vw", include_header=False)

    def wabbit():
        flags = ["-d", str(folder / "rows.vw"), "--loss_function", "logistic", "--sgd", "--quiet"]
        model = vowpalwabbit.Workspace(arg_list=flags)
        assert model.get_weighted_examples() == n
        model.finish()

    times = race({"ours": lambda: learn(nb.read(folder / "rows.csv", target="y")), "vw": wabbit})
    report(f"{n:,} x {d} CSV, path to weights", times["ours"], "Vowpal Wabbit", times["vw"], 3)


def sparse_rows(n, d=2**18, nonzeros=50):
    from scipy import sparse
    from sklearn.linear_model import SGDClassifier

    random = np.random.default_rng(0)
    columns = random.integers(d, size=n * nonzeros, dtype=np.int32)
    pointers = np.arange(n + 1, dtype=np.int32) * nonzeros
    X = sparse.csr_array((random.normal(size=n * nonzeros), columns, pointers), (n, d))
    X.sum_duplicates()
    y = (X @ random.normal(size=d) > 0).astype(int)

    def scikit():
        model = SGDClassifier("log_loss", penalty=None, fit_intercept=False, shuffle=False)
        model.partial_fit(X, y, classes=[0, 1])

    times = race({"ours": lambda: learn(nb.Stream(X, y)), "scikit": scikit})
    work = f"Sparse GD, {n:,} rows with {nonzeros} of 2^18"
    report(work, times["ours"], "scikit-learn partial_fit", times["scikit"], 2)


def endless(rows, d=20, keep=2**24):
    """Run in a process of its own, so that its peak memory is its own."""

    def forever():
        random = np.random.default_rng(0)
        while True:
            X = random.normal(size=(1000, d))
            yield from zip(X, X[:, 0] + random.normal(size=1000), strict=True)

    def seconds(rows):
        run, start = nb.Run({"gd": nb.GD()}, keep=keep), time.perf_counter()
        run.stream(nb.Stream(forever()), rows=rows)
        assert run.t == rows and np.isfinite(run["gd"].regret)
        return time.perf_counter() - start

    seconds(1000)
    print(seconds(rows), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def endless_scaling(rows=500_000):
    def measure(rows):
        return np.array(
            subprocess.check_output([sys.executable, __file__, str(rows)]).split(), float
        )

    measure(rows)  # fills Numba's cache, as compiling takes memory
    turns = [(measure(rows), measure(10 * rows)) for _ in range(3)]
    (short, small), (long, large) = np.min(turns, axis=0)
    work = f"Endless stream, {10 * rows:,} rows over {rows:,}"
    report_growth(f"{work}: time", long, short, "s", 11)
    report_growth(f"{work}: peak memory", large, small, "MB", 1.1)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        endless(int(sys.argv[1]))
    else:
        endless_scaling()  # first, since a child's peak memory starts from its parent's
        with tempfile.TemporaryDirectory() as folder:
            csv_file(Path(folder))
        for n in 200_000, 1_000_000:
            sparse_rows(n)
