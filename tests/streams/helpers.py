"""Ways to look at all that a feed gives."""

from itertools import cycle

import numpy as np

import nbonline as nb
from nbonline.streams import Feed


def fed(stream):
    feed = Feed()
    feed.attach(stream)
    return feed


def drain(feed, sizes=(10**6,)):
    feed = feed if isinstance(feed, Feed) else fed(feed)
    sizes, chunks = cycle(sizes), []
    while (chunk := feed.take(next(sizes))) is not None:
        chunks.append(chunk)
    return chunks


def dense(X):
    return X if isinstance(X, np.ndarray) else X.toarray()


def prepared(data):
    """Each prepared feature by name, zero before it joined, and the labels as given."""
    chunks = data if isinstance(data, list) else drain(data)
    names = list(chunks[-1].schema.features)
    X = np.vstack([np.pad(dense(c.X), [(0, 0), (0, len(names) - c.X.shape[1])]) for c in chunks])
    labels = [
        chunk.schema.classes[int(y)] if chunk.schema.coded else y
        for chunk in chunks
        for y in ([] if chunk.y is None else chunk.y.tolist())
    ]
    return dict(zip(names, X.T.tolist(), strict=True)) | {"(labels)": labels}


def learned(*streams, **options):
    run = nb.Run({"gd": nb.GD(**options)})
    for stream in streams:
        run.stream(stream)
    return run


def problem(n=100, d=4, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, d))
    return X, X @ np.arange(1.0, d + 1) + random.normal(size=n)


def shop(n=60, seed=0):
    """A table with a column of most kinds."""
    random = np.random.default_rng(seed)
    return {
        "day": (np.datetime64("2024-01-01") + np.arange(n)).astype(str).tolist(),
        "city": random.choice(["Zürich", "Paris", "New York"], n).tolist(),
        "temp": random.normal(5, 8, n).round(2).tolist(),
        "visits": random.integers(500, 30_000, n).tolist(),
        "open": (random.random(n) > 0.3).tolist(),
        "sales": random.normal(100, 20, n).round(1).tolist(),
    }


def records(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def new_rows(feed, stream):
    """The labels of the rows that a feed takes from a stream."""
    feed.attach(stream)
    return [y for chunk in drain(feed) for y in chunk.y.tolist()]


def with_cells(table, column, rows, value):
    rows = rows if isinstance(rows, int) else list(rows)
    return table.with_columns(table[column].clone().scatter(rows, value))
