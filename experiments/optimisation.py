"""The ravine's figures, and how many steps conjugate gradient needs."""

import numpy as np

from nbonline.batch import (
    ConjugateGradient,
    GradientDescent,
    LineSearch,
    Newton,
    minimise,
    quadratic,
    ravine,
)


def contraction(rate, momentum):
    """The factor by which the distance to the minimum shrinks in a step, in the long run."""
    descent = minimise(ravine(), GradientDescent(rate, momentum), steps=400, tolerance=0)
    distance = np.linalg.norm(descent.path, axis=1)
    # At the best setting the distance is k·ρᵏ rather than ρᵏ, so fit a power of k as well.
    k = np.arange(100, 401)
    slopes = np.linalg.lstsq(np.c_[k, np.log(k), np.ones(len(k))], np.log(distance[k]))[0]
    return np.exp(slopes[0])


def stability_limit(momentum):
    """The largest rate at which the ravine's objective still falls, by bisection."""
    low, high = 0.01, 1.0
    for _ in range(14):
        rate = (low + high) / 2
        descent = minimise(ravine(), GradientDescent(rate, momentum), steps=400, tolerance=0)
        falling = descent.status != "unstable" and descent.values[-1] <= descent.values[-101]
        low, high = (rate, high) if falling else (low, rate)
    return low


def residual(condition, d=10, seed=0):
    """‖g‖/‖g₀‖ after d steps, with eigenvalues spaced geometrically and a random rotation."""
    rng = np.random.default_rng(seed)
    Q = np.linalg.qr(rng.normal(size=(d, d)))[0]
    H = Q * np.geomspace(1, condition, d) @ Q.T
    bowl = quadratic(H, np.linalg.solve(H, rng.normal(size=d)))
    path = minimise(bowl, ConjugateGradient(precision=1e-6), steps=d, tolerance=0).path
    return np.linalg.norm(H @ path[-1]) / np.linalg.norm(H @ path[0])


def results():
    """Rows of claim, expected and found."""
    rate, momentum = 4 / (2**0.5 + 20**0.5) ** 2, ((10**0.5 - 1) / (10**0.5 + 1)) ** 2
    for eta, mu, expected in (0.095, 0, 0.9), (0.095, 0.05, 0.797), (rate, momentum, 0.5195):
        claim = f"Ravine: contraction a step at rate {eta:.4g}, momentum {mu:.4g}"
        yield claim, f"{expected:g}", f"{contraction(eta, mu):.4f}"
    for mu in 0, 0.5:
        claim = f"Ravine: stable below rate 2(1 + μ)/20, at μ = {mu}"
        yield claim, f"{(1 + mu) / 10:.3f}", f"{stability_limit(mu):.3f}"
    k = np.arange(11)[:, None]
    zigzag = minimise(ravine(), LineSearch(), steps=10).path
    error = np.abs(zigzag - (9 / 11) ** k * np.hstack([np.full_like(k, 10), (-1) ** k])).max()
    yield "Ravine: line search follows (9/11)ᵏ(10, (−1)ᵏ)", "error 0", f"error {error:.0e}"
    for name, optimiser, steps in ("Newton", Newton(), 1), ("CG", ConjugateGradient(), 2):
        yield (
            f"Ravine: steps that {name} needs",
            f"{steps}",
            f"{minimise(ravine(), optimiser).steps}",
        )
    for condition in 10, 10_000:
        found = np.median([residual(condition, seed=seed) for seed in range(9)])
        claim = f"CG takes D steps: D = 10, condition number {condition:,}, median of 9"
        yield claim, "residual 0 in exact arithmetic", f"residual {found:.0e}"
