"""Auto() against the defaults of River and Vowpal Wabbit: mean progressive loss, then speed.

All three get the same columns in the same order. Auto takes each table as a user would pass it.
The others get its numbers, an indicator for each category, and nothing for a gap. Loss is ½error²
or log loss. Files come from the folder NBONLINE_DATA.
"""

import harness  # isort: skip

import os
import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl
import vowpalwabbit
from river import datasets, linear_model, preprocessing
from scipy import sparse
from scipy.io import arff
from sklearn.datasets import load_svmlight_file

import nbonline as nb

DATA = Path(os.environ.get("NBONLINE_DATA") or sys.exit("Set NBONLINE_DATA to the data's folder."))
SUREST = 1e-15
"""A rival's probability of zero would otherwise cost it infinitely much."""


def table(name, target, drop=(), **options):
    frame = pl.read_csv(DATA / name, infer_schema_length=None, **options)
    frame = frame.drop(drop).drop_nulls(target)
    return frame.drop(target), frame[target].to_numpy()


def shipped(dataset):
    """One of River's sets, with times as seconds, and of several targets the first."""
    rows, labels = zip(*dataset, strict=True)
    frame = pl.DataFrame(rows, infer_schema_length=None)
    first = [next(iter(y.values())) if isinstance(y, dict) else y for y in labels]
    return frame.with_columns(pl.selectors.datetime().dt.epoch("s")), np.array(first)


def auto_mpg():
    records, _ = arff.loadarff(DATA / "untidy/autompg.arff")
    frame = pl.DataFrame({name: records[name] for name in records.dtype.names}).fill_nan(None)
    return frame.drop("class").cast({pl.Binary: pl.String}), records["class"]


def rcv1():
    return load_svmlight_file(BytesIO((DATA / "rcv1_small.vw").read_bytes().replace(b"|f", b"")))


def tuned_on():
    bike = table("bike_hour.csv.gz", "cnt", ["instant", "dteday", "casual", "registered"])
    yield "bike", "square", *bike
    yield "phishing", "logistic", *table("phishing.csv.gz", "is_phishing")
    yield "approval", "square", *table("trump_approval.csv.gz", "five_thirty_eight")
    yield "elec2", "logistic", *table("elec2.csv.gz", "class")
    seoul = table("untidy/seoul_bike.csv", "Rented Bike Count", ["Row", "Date"], encoding="latin1")
    yield "Seoul bikes", "square", *seoul


def held_out():
    yield "a9a", "logistic", *load_svmlight_file(DATA / "a9a.t.gz")
    form = {"separator": ";", "decimal_comma": True, "null_values": ["-200", "-200,0"]}
    yield "air quality", "square", *table("untidy/air_quality_semicolon.csv", "C6H6(GT)", **form)
    yield "auto-mpg", "square", *auto_mpg()
    yield "heart_scale", "logistic", *load_svmlight_file(DATA / "untidy/heart_scale")
    yield "rcv1_small", "logistic", *rcv1()
    names = ["studyName", "Sample Number", "Individual ID", "Date Egg", "Comments"]
    X, y = table("untidy/penguins_raw.csv", "Species", names, null_values="NA")
    yield "penguins", "softmax", X, y
    order = np.random.default_rng(0).permutation(len(y))
    yield "penguins, shuffled", "softmax", X[order], y[order]
    for name, loss in {
        "AirlinePassengers": "square",
        "Bananas": "logistic",
        "ChickWeights": "square",
        "ImageSegments": "softmax",
        "Shuttle": "logistic",
        "SolarFlare": "square",
        "SP500Stocks": "square",
        "WaterFlow": "square",
        "Yeast": "logistic",
    }.items():
        yield name, loss, *shipped(getattr(datasets, name)())


def as_dicts(X):
    if sparse.issparse(X):
        X = X.tolil()
        return [dict(zip(*row, strict=True)) for row in zip(X.rows, X.data, strict=True)]
    numbers = X.to_dummies(pl.selectors.string(), drop_nulls=True).rows()
    return [{j: float(v) for j, v in enumerate(row) if v is not None} for row in numbers]


def ours(X, y, loss):
    run = nb.Run({"auto": nb.Auto()})
    run.stream(nb.Stream(X, y, loss=loss))
    return run["auto"].loss / run.t


def river(rows, y, loss):
    """The predictions, or the probabilities given to the true classes."""
    kinds = {"square": "Linear", "logistic": "Logistic", "softmax": "Softmax"}
    model = preprocessing.StandardScaler() | getattr(linear_model, f"{kinds[loss]}Regression")()
    for x, label in zip(rows, y.tolist(), strict=True):
        # A class that it has not met gets what it would from a learner that knew of it at first.
        chances = None if loss == "square" else model.predict_proba_one(x)
        yield model.predict_one(x) if chances is None else chances.get(label, 1 / (y.max() + 1))
        model.learn_one(x, label)


def vowpal(rows, y, loss):
    options = "" if loss == "square" else "--loss_function logistic"
    options += f" --oaa {y.max() + 1} --probabilities" * (loss == "softmax")
    model = vowpalwabbit.Workspace(f"--quiet {options}")
    for x, label in zip(rows, y.tolist(), strict=True):
        features = "| " + " ".join(f"f{j}:{v}" for j, v in x.items())
        said = model.predict(features)
        if loss == "logistic":
            label = 2 * label - 1
            said = 1 / (1 + np.exp(-label * said))
        yield said[label] if loss == "softmax" else said
        model.learn(f"{label + (loss == 'softmax')} {features}")


def compare(title, sets):
    print(f"| {title} | rows | loss | Auto | River | Vowpal Wabbit | over the better |")
    print("|---|---|---|---|---|---|---|")
    ratios = []
    for name, loss, X, y in sets:
        y = y if loss == "square" else np.unique(y, return_inverse=True)[1]
        rows, means = as_dicts(X), [ours(X, y, loss)]
        for rival in (river, vowpal):
            said = np.array(list(rival(rows, y, loss)))
            each = 0.5 * (said - y) ** 2 if loss == "square" else -np.log(said.clip(SUREST))
            means.append(each.mean())
        ratios.append(means[0] / np.nanmin(means[1:]))
        figures = " | ".join(f"{mean:.4g}" for mean in means)
        print(f"| {name} | {len(y):,} | {loss} | {figures} | {ratios[-1]:.2f} |", flush=True)
    print(f"| geometric mean | | | | | | {np.exp(np.log(ratios).mean()):.2f} |\n")


def speed(loss, n=30_000, d=20):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    y = X @ rng.normal(size=d) + rng.normal(size=n)
    y = y if loss == "square" else y > 0
    rows = list(zip(as_dicts(pl.DataFrame(X)), y.tolist(), strict=True))

    def theirs():
        square = loss == "square"
        model = linear_model.LinearRegression() if square else linear_model.LogisticRegression()
        predict = model.predict_one if square else model.predict_proba_one
        for x, label in rows:
            predict(x)
            model.learn_one(x, label)

    times = harness.race({"ours": lambda: ours(X, y, loss), "theirs": theirs}, repeats=3)
    work = f"Auto, {n:,} rows, d={d}, {loss} loss"
    harness.report(work, times["ours"], "River's one model, no scaler", times["theirs"], 2)


if __name__ == "__main__":
    compare("tuned on", tuned_on())
    compare("held out", held_out())
    speed("square")
    speed("logistic")
