"""The additive update in slow, plain NumPy, sharing no code with the package."""

import numpy as np
from scipy.special import expit, softmax, xlogy

TRANSFERS = {"square": lambda z: z, "logistic": expit, "tanh": np.tanh, "softmax": softmax}


def p_norm_link(theta, p=3.0):
    n = np.linalg.norm(theta, p)
    return np.sign(theta) * n * (np.abs(theta) / n) ** (p - 1) if n else theta


def signed_link(theta, U=2.0):
    plus, minus = np.split(softmax(np.r_[theta, -theta]), 2)
    return U * (plus - minus)


LINKS = {"gd": np.copy, "eg": softmax, "egu": np.exp, "egpm": signed_link, "pnorm": p_norm_link}


def loss_of(name, prediction, y):
    if name == "square":
        return 0.5 * float(((prediction - y) ** 2).sum())
    if name == "tanh":
        prediction, y = (1 + prediction) / 2, (1 + y) / 2
    if name != "softmax":
        prediction, y = np.r_[prediction, 1 - prediction], np.r_[y, 1 - y]
    return float((xlogy(y, y) - xlogy(y, prediction)).sum())


def learn(kind, loss, rate, X, Y, momentum=0.0, decay=0.0, project=np.copy):
    """Predictions, losses and final weights. `rate` maps the row number to the rate."""
    d = X.shape[1]
    first = np.full((Y.shape[1], d), -np.log(d) if kind == "egu" else 0.0)
    theta, step, predictions, losses = first, 0.0, [], []
    for t, (x, y) in enumerate(zip(X, Y, strict=True), 1):
        predictions.append(TRANSFERS[loss](np.array([LINKS[kind](row) @ x for row in theta])))
        losses.append(loss_of(loss, predictions[-1], y))
        step = momentum * step - rate(t) * np.outer(predictions[-1] - y, x)
        theta = np.array([project(row) for row in (1 - decay) * (theta + step) + decay * first])
    return np.array(predictions), np.array(losses), np.array([LINKS[kind](row) for row in theta])
