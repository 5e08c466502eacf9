"""Filtering Reuters-21578 by topic, with POLA, 1-NN, the Perceptron and PAUM.

Run `python -m experiments.pola_documents`. It tests on each topic that covers 1% to 10% of the
stories. Settings are chosen first, on the three commonest topics below 1%, for each of two
measures of error.
"""

from collections import Counter
from functools import cache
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


def plain(wrong, relevant):
    """The share of all stories that are wrong"""
    return wrong.mean()


def balanced(wrong, relevant):
    """The mean of the share of relevant stories missed and the share of others let through"""
    return (wrong[relevant].mean() + wrong[~relevant].mean()) / 2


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

    nearest = nearest_earlier(X)
    methods = {
        "POLA": (pola, {"scale": (1, 3, 10), "threshold": (1, 3, 10)}),
        "POLA, untuned": (pola, {}),
        "1-NN": (lambda X, y: y[nearest] & (nearest >= 0), {}),
        "Perceptron": (perceptron, {"constant": (0, 0.3, 1)}),
        "PAUM": (paum, {"positive": (1, 2, 4, 10, 50), "negative": (-1.5, -0.5, 0, 1, 2)}),
        "never relevant": (lambda X, y: np.zeros(len(y), bool), {}),
    }

    @cache
    def wrong(name, topic, **settings):
        return methods[name][0](X, labels[topic], **settings) != labels[topic]

    def on_test_topics(name, measure):
        def errors(topics, settings):
            return np.array([measure(wrong(name, t, **settings), labels[t]) for t in topics])

        grid = methods[name][1]
        every = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        chosen = best(name, every, lambda **s: errors(validation, s).mean()) if grid else {}
        return errors(tested, chosen)

    for measure in (plain, balanced):
        print(f"\n## {measure.__doc__}")
        errors = {name: on_test_topics(name, measure) for name in methods}
        rows = [[topic, *(float(e[i]) for e in errors.values())] for i, topic in enumerate(tested)]
        table("Error by topic", ["topic", *methods], rows)
        wins(errors)
        path = picture.with_stem(f"{picture.stem}_{measure.__name__}")
        scatter(errors, ["1-NN", "Perceptron", "PAUM"], path)


if __name__ == "__main__":
    main()
