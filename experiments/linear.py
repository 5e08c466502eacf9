"""GD against EG±, Perceptron against Winnow, and the depth-two reduction."""

import numpy as np

import nbonline as nb


def losses(data, **learners):
    run = nb.Run(learners)
    run.stream(data)
    return [run[name].loss for name in run]


def gd_against_eg(data, radius):
    """Each at the largest rate that its theorem allows, κ = 1."""
    squared_length, largest = (data.X**2).sum(axis=1).max(), np.abs(data.X).max()
    gd, eg = nb.GD(rate=1 / squared_length), nb.EGPM(radius, rate=1 / (radius * largest**2))
    return losses(data, gd=gd, eg=eg)


def sparse_targets(d):
    return gd_against_eg(nb.datasets.sparse_target(d=d, k=3, n=10 * d + 500), radius=3)


def hadamard_rows():
    return gd_against_eg(nb.datasets.hadamard(d=256), radius=1)


def dense_reversal():
    return gd_against_eg(nb.datasets.unit_vectors(d=64, passes=50), radius=64)


def mistakes(d):
    """Of the Perceptron, given a bias, and of Winnow, on an OR of three bits."""
    X = 1.0 * (np.random.default_rng(0).random((12_000, d)) < np.where(np.arange(d) < 3, 0.2, 0.5))
    y = X[:, :3].max(axis=1)
    with_bias = nb.Stream(np.c_[X, np.ones(len(X))], y)
    return losses(with_bias, it=nb.Perceptron()) + losses(nb.Stream(X, y), it=nb.Winnow())


def depth_two(U=3.0):
    """The loss and bound of EG± on all gates, and the loss of one neuron, on a net of three."""
    X = np.random.default_rng(0).choice([-1.0, 1.0], (3000, 10))
    gates = np.sign(np.c_[X[:, 0] + X[:, 1] - 1, X[:, 2] - X[:, 3] + 1, -X[:, 4] - X[:, 5] - 1])
    data = nb.Stream(X, 1 / (1 + np.exp(-gates @ [U / 3, -U / 3, U / 3])), loss="logistic")
    run = nb.Run({"net": nb.EGPM(U, rate=1 / U)})
    run.stream(nb.depth_two(data))
    net = run["net"]
    bound = net.loss - net.regret + net.bound
    return net.loss, bound, *losses(data, it=nb.EGPM(U, rate=1 / U))


def results():
    """Rows of claim, expected and found."""
    for d, gd, eg in (16, 24, 17.8), (128, 192, 35.5), (1024, 1536, 51.4):
        found = "GD {:.1f}, EG± {:.1f}".format(*sparse_targets(d))
        yield f"EG± wins on sparse targets: loss at d = {d}", f"GD {gd}, EG± {eg}", found
    yield (
        "Hadamard rows, d = 256",
        "GD 128, EG± 5.2",
        "GD {:.1f}, EG± {:.1f}".format(*hadamard_rows()),
    )
    yield (
        "Dense reversal, d = 64",
        "GD 32, EG± 843",
        "GD {:.1f}, EG± {:.1f}".format(*dense_reversal()),
    )
    for d, *expected in (32, 114, 26), (128, 397, 40), (512, 1393, 51):
        both = "Perceptron {:.0f}, Winnow {:.0f}".format
        yield f"Linear against logarithmic mistakes, d = {d}", both(*expected), both(*mistakes(d))
    three = "loss {:.1f}, bound {:.1f}, one neuron {:.0f}".format
    yield "Depth two, d = 10, three gates, U = 3", three(23.7, 64.2, 379), three(*depth_two())
