"""Every family of learners, on every form of input, through every interface, beside its peer.

A cell is the fastest peer's time over ours. A run standardises tables and dicts, so its peers do
too. Peers that go row by row in Python are timed on the first rows, and scaled up. A sweep has
eight members, on one thread, and also finds their regret. Arguments pick families.
"""

import harness  # isort: skip

import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import vowpalwabbit
from families import FAMILIES, Data
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from river.preprocessing import StandardScaler as RiverScaler
from sklearn.preprocessing import StandardScaler

import nbonline as nb
from nbonline.sklearn import OnlineClassifier, OnlineRegressor

SHAPES = (2_500, 13), (120_000, 41)
FORMS = "array", "sparse", "frame", "file", "generator"
INTERFACES = "Run", "%%online", "partial_fit", "learn_one", "sweep"
MEMBERS, SLOW_ROWS = 8, 1500
CELL = "it = make(); stream(rows()); end = time.perf_counter()"


def fit(model, X, y):
    return model.partial_fit(X, y, **({"classes": [False, True]} if y.dtype == bool else {}))


def one_by_one(model, rows):
    for x, y in rows:
        model.predict_one(x)
        model.learn_one(x, y)


def scaled_up(job, data):
    start = time.perf_counter()
    job(SLOW_ROWS)
    return harness.Lap((time.perf_counter() - start) * len(data.y) / SLOW_ROWS)


def peers(family, data, form):
    """By name, the jobs that learn from rows which have been read and standardised."""
    X, y, jobs = data.sparse if form == "sparse" else data.X, data.y, {}

    def dicts(n):
        if form != "sparse":
            return list(zip(data.dicts[:n], y.tolist(), strict=False))
        rows = X[:n].tolil()
        return [*zip(map(dict, map(zip, rows.rows, rows.data)), y.tolist(), strict=False)]

    if family.scikit and hasattr(family.scikit(), "hidden_layer_sizes"):
        jobs["scikit-learn"] = lambda: scaled_up(lambda n: fit(family.scikit(), X[:n], y[:n]), data)
    elif family.scikit:
        jobs["scikit-learn"] = lambda: fit(family.scikit(), X, y)
    if family.river:
        rows = dicts(SLOW_ROWS)
        jobs["River"] = lambda: scaled_up(lambda n: one_by_one(family.river(), rows), data)
    if family.loop:
        dense = X[:SLOW_ROWS].toarray() if form == "sparse" else X[:SLOW_ROWS]
        jobs["NumPy loop"] = lambda: scaled_up(lambda n: family.loop(dense, y[:n]), data)
    return jobs


def preparing(data, form):
    """What a peer must do before it can learn: by name where that differs, and else under ""."""

    def river_scaling(n):
        scaler = RiverScaler()
        for x in data.dicts[:n]:
            scaler.learn_one(x)
            scaler.transform_one(x)

    if form == "generator":
        return {
            "": lambda: StandardScaler().fit_transform([[*x.values()] for x, _ in data.pairs()]),
            "River": lambda: scaled_up(river_scaling, data),
        }
    if form in ("frame", "file"):
        return {"": lambda: StandardScaler().fit_transform(data.read(form)[:, : len(data.names)])}
    return {"": lambda: None}


def ours(family, data, form, shell):
    def run():
        nb.Run({"it": family.learner()}).stream(data.stream(form))

    def magic():  # until `stream` returns; results.py times the picture and the summary
        shell.push({"make": family.learner, "rows": lambda: data.stream(form), "time": time})
        shell.user_ns.pop("run", None)
        with capture_output():
            start = time.perf_counter()
            shell.run_cell_magic("online", "", CELL)
        return harness.Lap(shell.user_ns["end"] - start)

    def sweep():
        one = family.learner()
        rates = {"rate": one.rate * np.geomspace(0.1, 1, MEMBERS)} if hasattr(one, "rate") else {}
        members = one if rates else {f"{i}": family.learner() for i in range(MEMBERS)}
        with ThreadPoolExecutor(1) as thread:
            found = nb.sweep(members, data.stream(form), executor=thread, plot=False, **rates)
        assert set(found.to_frame()["status"]) == {"done"}

    jobs = {"Run": run, "%%online": magic, "sweep": sweep}
    if form in ("array", "sparse", "frame"):
        kind = OnlineClassifier if family.classifies else OnlineRegressor
        X = {"array": data.X, "sparse": data.sparse, "frame": data.frame}[form]
        jobs["partial_fit"] = lambda: fit(kind(family.learner()), X, data.y)
    if form == "generator":
        rows = list(data.pairs())[:SLOW_ROWS]
        jobs["learn_one"] = lambda: scaled_up(lambda n: one_by_one(family.learner(), rows), data)
    return jobs


def row(name, data, form, shell):
    family = FAMILIES[name]
    rivals, before = peers(family, data, form), preparing(data, form)
    jobs = ours(family, data, form, shell) | rivals | {"read": lambda: data.read(form)}
    jobs |= {f"before {peer}": job for peer, job in before.items()}
    if family.wabbit and form == "file":
        options = f"--quiet {family.wabbit} -d {data.wabbit_file}"
        jobs["Vowpal Wabbit"] = lambda: vowpalwabbit.Workspace(options).finish()
    times = harness.race(jobs, repeats=3, patience=0.6)

    def totals(members):
        found = {
            peer: times.get(f"before {peer}", times["before "]) + members * times[peer]
            for peer in rivals
        }
        return found | {peer: members * times[peer] for peer in times.keys() & {"Vowpal Wabbit"}}

    peer = min(totals(1), key=totals(1).get)
    theirs = dict.fromkeys(INTERFACES, totals(1)[peer]) | {"sweep": min(totals(MEMBERS).values())}
    # These two take the rows unscaled, and so do the peers that have the same interface.
    theirs["partial_fit"] = min(times[p] for p in rivals) + times["read"] * (form == "frame")
    theirs["learn_one"] = times.get("River") or min(times[p] for p in rivals)
    ratios = [f"{theirs[i] / times[i]:.1f}x" if i in times else "" for i in INTERFACES]
    figures = [f"{1e3 * t:,.2f}" for t in (times["read"], times["Run"], totals(1)[peer])]
    print("|", " | ".join([name, form, *figures, peer, *ratios]), "|", flush=True)


def main(folder):
    warnings.simplefilter("ignore")
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "nbonline")
    for n, d in SHAPES:
        head = ["family", "input", "reading, ms", "Run, ms", "peer, ms", "peer", *INTERFACES]
        print(f"\n{n:,} x {d}\n\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
        for name in sys.argv[1:] or FAMILIES:
            data = Data(n, d, FAMILIES[name].classifies, folder)
            for form in FORMS:
                if form != "sparse" or FAMILIES[name].takes_sparse:
                    row(name, data, form, shell)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
