"""Mirror maps: the link from θ to weights, and the Bregman divergence that goes with it.

Arrays hold one vector along their last axis and may have any axes before it.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from nbonline.core import links
from nbonline.core.arrays import Floats
from nbonline.core.losses import log_softmax, x_log_x
from nbonline.core.routines import Routine


class Mirror(ABC):
    """A mirror map.

    >>> Entropic().weights(np.zeros(4))
    array([0.25, 0.25, 0.25, 0.25])
    """

    link: Routine | None = None
    """Refreshes the weights in the compiled loop. None when they are θ itself."""
    curvature: Routine | None = None
    """B for one row: a step of size s on it costs at most ½s²B. None for B = x·x."""
    parameter: float = 0.0
    bounded: bool = False
    """Whether the weights stay in a bounded set, so that no rate can blow them up."""

    @abstractmethod
    def weights(self, theta: Floats) -> Floats:
        """The link."""

    def dual(self, weights: Floats) -> Floats:
        """The θ of these weights; not finite if they are outside the map's domain."""
        raise ValueError("This mirror map has no inverse, so it cannot take start=.")

    @abstractmethod
    def divergence(self, u: Floats, theta: Floats) -> Floats:
        """D(u, w), where w is the link of θ."""

    def origin(self, d: int) -> float:
        """Where each coordinate of θ starts."""
        return 0.0

    def breadth(self, d: int) -> float:
        """How many directions a tuned rate must explore, at most."""
        return math.inf


class Euclidean(Mirror):
    """w = θ, with half the squared distance."""

    def weights(self, theta: Floats) -> Floats:
        return theta

    def dual(self, weights: Floats) -> Floats:
        return weights

    def divergence(self, u: Floats, theta: Floats) -> Floats:
        difference = u - theta
        return np.asarray(0.5 * np.vecdot(difference, difference))


class Entropic(Mirror):
    """w = softmax(θ), with the relative entropy."""

    link, curvature, bounded = links.softmax, links.squared_half_range, True

    def weights(self, theta: Floats) -> Floats:
        return np.exp(log_softmax(theta))

    def dual(self, weights: Floats) -> Floats:
        theta = np.log(weights / weights.max(-1, keepdims=True))
        return np.where(np.isclose(weights.sum(-1, keepdims=True), 1), theta, np.nan)

    def divergence(self, u: Floats, theta: Floats) -> Floats:
        return np.asarray(x_log_x(u).sum(-1) - np.vecdot(u, log_softmax(theta)))

    def breadth(self, d: int) -> float:
        return 2 * math.log(2 * d)


class Exponential(Entropic):
    """w = exp(θ), with the unnormalised relative entropy."""

    link, curvature, bounded = links.exponential, links.weighted_size, False

    def weights(self, theta: Floats) -> Floats:
        return np.exp(theta)

    def dual(self, weights: Floats) -> Floats:
        return np.log(weights)

    def divergence(self, u: Floats, theta: Floats) -> Floats:
        return np.asarray((x_log_x(u) - u * theta - u + np.exp(theta)).sum(-1))

    def origin(self, d: int) -> float:
        return -math.log(d or 1)


@dataclass
class SignedEntropic(Entropic):
    """w = U(v⁺ − v⁻) for v = softmax(θ, −θ), with U times the relative entropy of the lifts."""

    parameter: float
    link, curvature = links.signed_softmax, links.squared_largest

    def weights(self, theta: Floats) -> Floats:
        plus, minus = np.split(super().weights(np.concatenate([theta, -theta], -1)), 2, -1)
        return self.parameter * (plus - minus)

    def dual(self, weights: Floats) -> Floats:
        plus, minus = np.split(np.log(self._lift(weights)), 2, -1)
        inside = np.abs(weights).sum(-1, keepdims=True) < self.parameter
        return np.where(inside, (plus - minus) / 2, np.nan)

    def divergence(self, u: Floats, theta: Floats) -> Floats:
        both = np.concatenate([theta, -theta], -1)
        return self.parameter * super().divergence(self._lift(u), both)

    def _lift(self, u: Floats) -> Floats:
        """The point of the doubled simplex that the link would reach on its way to u."""
        u = u / self.parameter
        slack = np.maximum(1 - np.abs(u).sum(-1, keepdims=True), 0.0)
        # Solve Σ√(u² + c²) = 1. The sum is convex in c, so Newton's steps descend to the root.
        c = np.where(slack > 0, 1 / u.shape[-1], 0.0)
        for _ in range(60 if slack.any() else 0):
            size = np.sqrt(u * u + c * c + 1e-300)
            excess = np.maximum(size.sum(-1, keepdims=True) - 1, 0.0)
            if (excess * (c > 0)).max() < 1e-14:
                break
            c = c - excess / np.maximum((c / size).sum(-1, keepdims=True), 1e-300) * (c > 0)
        size = np.hypot(u, c)
        return np.asarray(np.concatenate([size + u, size - u], -1) / 2)


@dataclass
class Power(Mirror):
    """w = ∇½‖θ‖ₚ², the p-norm link."""

    parameter: float
    link, curvature = links.power, links.squared_p_norm

    def weights(self, theta: Floats) -> Floats:
        return _norm_gradient(theta, self.parameter)

    def dual(self, weights: Floats) -> Floats:
        return _norm_gradient(weights, self.parameter / (self.parameter - 1))

    def divergence(self, u: Floats, theta: Floats) -> Floats:
        # v·∇½‖v‖² = ‖v‖² in any norm.
        squares = np.vecdot(u, self.dual(u)) + np.vecdot(theta, self.weights(theta))
        return np.asarray(0.5 * squares - np.vecdot(u, theta))

    def breadth(self, d: int) -> float:
        return float((self.parameter - 1) * d ** (2 / self.parameter))


def _norm_gradient(v: Floats, p: float) -> Floats:
    """∇½‖v‖ₚ². Dividing by the largest entry keeps the powers in range."""
    largest = np.abs(v).max(-1, keepdims=True)
    ratio = np.abs(v) / np.where(largest > 0, largest, 1.0)
    terms = ratio ** (p - 1)
    total = np.maximum(np.vecdot(terms, ratio)[..., None], 1.0)
    return np.asarray(np.sign(v) * terms * largest * total ** (2 / p - 1))
