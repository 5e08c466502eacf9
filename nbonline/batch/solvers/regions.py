"""Convex sets of weights. Each constrains every output's row of weights by itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nbonline.batch.solvers import quadratics
from nbonline.batch.solvers.hessian import Hessian, affordable
from nbonline.core.arrays import Floats

INNER_STEPS = 100
"""The most products with the Hessian that one step may take."""


class Region(ABC):
    bounded: ClassVar[bool] = True

    @abstractmethod
    def project(self, weights: Floats, metric: Floats | float = 1.0) -> Floats:
        """The nearest member, by the distance Σ metric·difference²."""

    @abstractmethod
    def lowest(self, gradient: Floats) -> Floats:
        """The member that minimises gradient·w; if unbounded, among those of length at most one."""

    @abstractmethod
    def exact_step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        """`step`, from the Hessian's matrix."""

    def step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        """From the member `weights` to the member that minimises a quadratic model."""
        if affordable(hessian.design):
            return self.exact_step(hessian, gradient, weights)
        return self.iterated_step(hessian, gradient, weights)

    def iterated_step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        """`step`, roughly, from products with the Hessian."""
        metric = _positive(hessian.diagonal)
        target = quadratics.projected_gradient(
            hessian.times, gradient, weights, metric, lambda v: self.project(v, metric), INNER_STEPS
        )
        return target - weights


@dataclass(frozen=True)
class Everywhere(Region):
    bounded = False

    def project(self, weights: Floats, metric: Floats | float = 1.0) -> Floats:
        return weights

    def lowest(self, gradient: Floats) -> Floats:
        return Ball(1.0).lowest(gradient)

    def exact_step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        return -hessian.solve(gradient)

    def iterated_step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        design, times = hessian.design, hessian.times
        if hessian.pooled:
            return quadratics.conjugate_gradient(times, gradient, hessian.pooled.solve, INNER_STEPS)
        if design.n < design.shape[1] and not hessian.ridge.any():
            # Unscaled steps stay in the span of the rows, and so end at the shortest solution.
            # Only columns far out of scale are worth giving that up for.
            sizes = design.sizes
            metric = np.maximum(sizes / (100 * np.median(sizes)), 1.0) ** 2
        else:
            metric = _positive(hessian.diagonal.mean(axis=0))
        return quadratics.conjugate_gradient(times, gradient, lambda r: r / metric, INNER_STEPS)


@dataclass(frozen=True)
class Orthant(Region):
    """w ≥ 0."""

    bounded = False

    def project(self, weights: Floats, metric: Floats | float = 1.0) -> Floats:
        return np.maximum(weights, 0.0)

    def lowest(self, gradient: Floats) -> Floats:
        return Ball(1.0).lowest(np.minimum(gradient, 0.0))

    def exact_step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        H, w = hessian.matrix, self.project(weights)
        return quadratics.on_polytope(H, gradient, w, summed=False, signed=False) - weights


@dataclass(frozen=True)
class Mixtures(Region):
    """w ≥ least, with Σ(w − least) = spare."""

    least: float = 0.0
    spare: float = 1.0

    def project(self, weights: Floats, metric: Floats | float = 1.0) -> Floats:
        return self.least + _shrunk(weights - self.least, self.spare, metric)

    def lowest(self, gradient: Floats) -> Floats:
        best = gradient == gradient.min(axis=1, keepdims=True)
        return np.asarray(self.least + self.spare * best / best.sum(axis=1, keepdims=True))

    def exact_step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        H, w = hessian.matrix, np.maximum(weights - self.least, 0.0)
        return quadratics.on_polytope(H, gradient, w, summed=True, signed=False) - w


@dataclass(frozen=True)
class Diamond(Region):
    """‖w‖₁ ≤ radius."""

    radius: float

    def project(self, weights: Floats, metric: Floats | float = 1.0) -> Floats:
        sizes = np.abs(weights)
        inside = sizes.sum(axis=1, keepdims=True) <= self.radius
        return np.where(inside, weights, np.sign(weights) * _shrunk(sizes, self.radius, metric))

    def lowest(self, gradient: Floats) -> Floats:
        return np.asarray(-np.sign(gradient) * Mixtures(0, self.radius).lowest(-np.abs(gradient)))

    def exact_step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        slack = np.maximum(self.radius - np.abs(weights).sum(axis=1, keepdims=True), 0.0)
        H, w = hessian.matrix, np.hstack([weights, slack])
        return quadratics.on_polytope(H, gradient, w, summed=True, signed=True)[:, :-1] - weights


@dataclass(frozen=True)
class Ball(Region):
    """‖w‖₂ ≤ radius."""

    radius: float

    def project(self, weights: Floats, metric: Floats | float = 1.0) -> Floats:
        ridge, v = np.zeros((len(weights), 1)), weights
        for _ in range(50):  # Newton's method, as in `quadratics.in_ball`
            norms = np.maximum(np.linalg.norm(v, axis=1, keepdims=True), self.radius)
            if norms.max() <= self.radius * (1 + 1e-13):
                break
            response = (v * v / (metric + ridge)).sum(axis=1, keepdims=True)
            ridge += norms**2 * (norms / self.radius - 1) / _positive(response)
            v = weights * metric / (metric + ridge)
        return np.asarray(v * (self.radius / norms))

    def lowest(self, gradient: Floats) -> Floats:
        return -self.radius * gradient / _positive(np.linalg.norm(gradient, axis=1, keepdims=True))

    def exact_step(self, hessian: Hessian, gradient: Floats, weights: Floats) -> Floats:
        target = quadratics.in_ball(hessian.matrix, gradient, weights, self.radius)
        return self.project(target) - weights


def _positive(values: Floats) -> Floats:
    """`values`, with the least of the others in place of any zero."""
    return np.where(values > 0, values, values[values > 0].min(initial=1.0))


def _shrunk(values: Floats, total: float, metric: Floats | float) -> Floats:
    """max(values − τ/metric, 0), with τ chosen so that each row adds up to `total`."""
    give = np.broadcast_to(1 / metric, values.shape)
    kept = np.ones(values.shape, bool)
    while True:  # Michelot's method: τ only rises, so what is dropped stays dropped
        excess = (values * kept).sum(axis=1, keepdims=True) - total
        shrunk = (values - give * excess / (give * kept).sum(axis=1, keepdims=True)) * kept
        dropped = shrunk < np.minimum(shrunk.max(axis=1, keepdims=True, where=kept, initial=-1), 0)
        if not dropped.any():
            return np.asarray(np.maximum(shrunk, 0.0))
        kept &= ~dropped
