"""1-NN on all 45 pairs of MNIST digits, under POLA's metric and three others.

Run `python -m experiments.pola_digits`. It learns from the first 10,000 training images and tests
on the 10,000 test images. Settings are chosen first, on four pairs and other training images.
"""

from itertools import combinations, product

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import nbonline as nb
from experiments.wins import DATA, best, picture_path, scatter, table, wins

VALIDATION_PAIRS = [(4, 9), (3, 5), (2, 7), (5, 8)]
COMPONENTS = 100


def euclidean(X, y):
    return lambda Z: Z


def pca(X, y):
    return lambda Z: Z[:, :COMPONENTS]


def fda(X, y, components):
    model = LinearDiscriminantAnalysis().fit(X[:, :components], y)
    return lambda Z: model.transform(Z[:, :components])


def rca(X, y, components):
    """Whitens the scatter within chunklets. Each class is one, so RCA is given every label."""
    centred = np.vstack([X[y == c] - X[y == c].mean(axis=0) for c in np.unique(y)])[:, :components]
    values, vectors = np.linalg.eigh(centred.T @ centred)
    return lambda Z: Z[:, :components] @ (vectors / np.sqrt(values))


def pola(X, y, pairs=1000, passes=10, scale=1, **settings):
    drawn = nb.Pairs.drawn(nb.Stream(scale * X[:, :COMPONENTS], y), pairs)
    metric = nb.learn_metric(drawn, nb.POLA(**settings), passes=passes)
    return lambda Z: metric.transform(Z[:, :COMPONENTS])


class Problem:
    """Learn a map on the digits `source`, then classify `target` by the nearest mapped image."""

    def __init__(self, train, test, source, target=None):
        def chosen(data, digits):
            X, y = data
            return X[np.isin(y, digits)].astype(float), y[np.isin(y, digits)]

        parts = [chosen(train, source), *(chosen(d, target or source) for d in (train, test))]
        # A rotation to the principal axes changes no distance, and makes PCA a choice of columns.
        axes = np.linalg.eigh(np.cov(parts[0][0].T))[1][:, ::-1]
        self.source, self.known, self.unknown = [(X @ axes, y) for X, y in parts]

    def error(self, method, **settings):
        mapped = method(*self.source, **settings)
        known, unknown = mapped(self.known[0]), mapped(self.unknown[0])
        closeness = unknown @ known.T - (known**2).sum(axis=1) / 2
        return float(np.mean(self.known[1][closeness.argmax(axis=1)] != self.unknown[1]))


def tuned(train, validation):
    """Each method with its settings."""
    problems = [Problem(train, validation, digits) for digits in VALIDATION_PAIRS]

    def choose(method, grid):
        def error(**settings):
            return np.mean([problem.error(method, **settings) for problem in problems])

        return method, best(method.__name__, grid, error)

    components = [{"components": n} for n in (10, 20, 40, 100, 200)]
    grid = [
        {"threshold": b, "pairs": n, "passes": passes, "scale": scale, "relaxation": relaxation}
        for b, (n, passes), (scale, relaxation) in product(
            (1, 10, 100), ((1000, 1), (1000, 10), (20_000, 1)), ((1, 0), (0.1, 0), (1, 10_000))
        )
    ]
    print(f"Euclidean validation error: {np.mean([p.error(euclidean) for p in problems]):.2%}")
    return {
        "POLA": choose(pola, grid),
        "POLA, untuned": (pola, {}),
        "Euclidean": (euclidean, {}),
        "Euclidean after PCA": (pca, {}),
        "FDA": choose(fda, components),
        "RCA": choose(rca, components),
    }


def main():
    picture = picture_path(__doc__, "pola_digits.png")
    training, testing = (nb.datasets.mnist(part, path=DATA) for part in ("train", "test"))
    train, test = (training.X[:10_000], training.y[:10_000]), (testing.X, testing.y)
    methods = tuned(train, (training.X[10_000:30_000], training.y[10_000:30_000]))

    def errors_on(*digits):
        problem = Problem(train, test, *digits)
        return [problem.error(method, **settings) for method, settings in methods.values()]

    found = np.array([errors_on(digits) for digits in combinations(range(10), 2)])
    errors = dict(zip(methods, found.T, strict=True))
    wins(errors)
    scatter(errors, ["Euclidean", "FDA", "RCA"], picture)

    halves = [((0, 1, 2, 3, 4), (5, 6, 7, 8, 9)), ((0, 2, 4, 6, 8), (1, 3, 5, 7, 9))]
    rows = [
        [*("".join(map(str, digits)) for digits in split), *errors_on(*split)]
        for both in halves
        for split in (both, both[::-1])
    ]
    table("Transfer to other classes", ["learned on", "applied to", *methods], rows)


if __name__ == "__main__":
    main()
