"""Filtering Reuters-21578 by topic, with POLA, 1-NN, the Perceptron and PAUM.

Run `python -m experiments.pola_documents`. It tests on each topic that covers 1% to 10% of the
stories. Settings are chosen first, on the three commonest topics below 1%.
"""

from collections import Counter
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import nbonline as nb
from experiments.wins import DATA, best, picture_path, scatter, table, wins

WORDS = 1000


def pola(X, y, scale=1, **settings):
    return nb.filter_documents(scale * X, y, nb.POLA(**settings))


def linear(X, y, learner):
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(X, y))
    return run["it"].predictions > 0


def perceptron(X, y, constant):
    return linear(sparse.hstack([X, np.full((len(y), 1), constant)]), y, nb.Perceptron())


def paum(X, y, **margins):
    return linear(X, y, nb.PAUM(**margins))


def nearest_earlier(X):
    """For each story of unit length, the position of the closest one before it; -1 for none."""
    X, nearest = X.toarray().astype(np.float32), []
    for start in range(0, len(X), 1000):
        products = X[start : start + 1000] @ X[: start + 1000].T
        products[~np.tri(*products.shape, start - 1, dtype=bool)] = -np.inf
        nearest += products.argmax(axis=1).tolist()
    return np.array([-1, *nearest[1:]])


def main():
    picture = picture_path(__doc__, "pola_documents.png")
    stories = nb.datasets.reuters(path=DATA)
    words = {"stop_words": "english", "token_pattern": "[a-z]{2,}", "max_features": WORDS}
    X = TfidfVectorizer(sublinear_tf=True, **words).fit_transform(stories.texts)
    counts = Counter(topic for topics in stories.topics for topic in topics).most_common()
    shares = {topic: count / stories.rows for topic, count in counts}
    labels = {topic: np.array([topic in each for each in stories.topics]) for topic in shares}
    tested = [topic for topic, share in shares.items() if 0.01 <= share <= 0.1]
    validation = [topic for topic, share in shares.items() if share < 0.01][:3]
    print(f"{stories.rows:,} stories; {len(tested)} topics to test; validation on {validation}")

    def choose(method, **grid):
        def error(**settings):
            return np.mean([method(X, labels[t], **settings) != labels[t] for t in validation])

        every = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        return partial(method, **best(method.__name__, every, error))

    nearest = nearest_earlier(X)
    methods = {
        "POLA": choose(pola, scale=(1, 3, 10), threshold=(1, 10), relaxation=(0, 1000)),
        "POLA, untuned": pola,
        "1-NN": lambda X, y: y[nearest] & (nearest >= 0),
        "Perceptron": choose(perceptron, constant=(0, 0.3, 1)),
        "PAUM": choose(paum, positive=(1, 2, 4), negative=(0, 1, 2)),
        "never relevant": lambda X, y: np.zeros(len(y), bool),
    }
    wrong = {
        name: np.array([method(X, labels[topic]) != labels[topic] for topic in tested])
        for name, method in methods.items()
    }
    errors = {name: each.mean(axis=1) for name, each in wrong.items()}
    rows = [[topic, *(float(e[i]) for e in errors.values())] for i, topic in enumerate(tested)]
    table("Error by topic", ["topic", *methods], rows)
    relevant = np.array([labels[topic] for topic in tested])
    kinds = [[name, (w & ~relevant).sum(), (w & relevant).sum()] for name, w in wrong.items()]
    table("Mistakes on all topics", ["method", "false alarms", "misses"], kinds)
    wins(errors)
    scatter(errors, ["1-NN", "Perceptron", "PAUM"], picture)


if __name__ == "__main__":
    main()
