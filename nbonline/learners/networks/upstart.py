"""A tree of threshold units, each correcting its parent's mistakes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nbonline.batch.comparators import Comparison
from nbonline.core.arrays import Floats, Ints
from nbonline.core.chunk import Schema
from nbonline.core.compiling import compiled
from nbonline.core.losses import LOSSES, Loss
from nbonline.core.panel import Panel
from nbonline.learners.evidence import State, Task
from nbonline.learners.networks import diagrams
from nbonline.learners.networks.base import BestLinear
from nbonline.learners.networks.growing import Growing, Patterns, net_input, standardised

Need = tuple[int, int, Floats]
"""A daughter that is missing: her parent, her side, and her lesson."""

TEMPERATURE = 3.0
"""Where the thermal perceptron starts, on standardised inputs."""


@dataclass(repr=False, eq=False)
class Upstart(Growing):
    """Frean's (1990) algorithm for two classes. Each unit is a thermal perceptron, then frozen.

    A unit that is wrongly on gets a daughter to turn it off, and one that is wrongly off a
    daughter to turn it on. Each daughter has fewer patterns to tell apart, so growth must end.

    >>> import nbonline as nb
    >>> run = nb.Run({"tree": Upstart(every=4)})
    >>> run.stream(nb.datasets.xor(epochs=3))
    >>> run["tree"].predict([[0, 0], [0, 1], [1, 0], [1, 1]])
    array([0, 1, 1, 0])
    """

    epochs: int = 300

    def choose_loss(self, schema: Schema) -> Loss:
        return LOSSES["zero_one"]

    def comparison(self, task: Task) -> Comparison:
        return BestLinear(LOSSES["hinge"])

    def sources(self, state: State, X: Floats) -> Floats:
        # Unit i is row i and column i of the weights. Daughters come after their parents.
        sources = self.unfilled(X)
        for unit in range(state["units"], 0, -1):
            sources[:, unit] = net_input(sources, state["weights"][unit]) > 0
        return sources

    def misfit(self, scores: Floats, patterns: Patterns, task: Task) -> float:
        return float(np.mean((scores > 0) != (patterns.Y > 0)))

    def initial(self, task: Task) -> State:
        # For each unit, its daughters that turn it off and on; zero where it has none.
        return super().initial(task) | {"daughters": np.zeros((1 + self.max_units, 2), np.int64)}

    def grow(self, state: State, patterns: Patterns, task: Task, rng: np.random.Generator) -> None:
        X, weights = patterns.X, state["weights"]
        own = np.r_[0, 1 + self.max_units : weights.shape[1]]
        if np.isnan(state["misfit"]):
            weights[0, own] = self._trained(X, patterns.Y[:, 0] > 0, rng)
            return
        new, needs = int(state["units"]) + 1, self._connect(state, patterns)
        if needs and new <= self.max_units:
            parent, side, lesson = max(needs, key=lambda need: np.sum(need[2] > 0))
            weights[new, own] = self._trained(X[lesson != 0], lesson[lesson != 0] > 0, rng)
            state["daughters"], state["units"] = state["daughters"].copy(), np.array(new)
            state["daughters"][parent, side] = new
            self._connect(state, patterns)

    def _connect(self, state: State, patterns: Patterns) -> list[Need]:
        """Set the weights from daughters, and give those that are missing.

        A lesson has 1 for a pattern to be on for, −1 to be off for, and 0 where either will do.
        """
        weights, sources = state["weights"], self.unfilled(patterns.X)

        def visit(unit: int, lesson: Floats) -> tuple[Floats, list[Need]]:
            needs: list[Need] = []
            net = net_input(sources, weights[unit])
            on, strength = net > 0, 1 + 2 * np.abs(net).max()  # enough for new rows too
            for side, sign in enumerate((-1, 1)):
                wrong = (lesson == sign) & (on != (sign > 0))
                hers = 1.0 * wrong - (lesson == -sign)
                if daughter := int(state["daughters"][unit, side]):
                    fires, lacks = visit(daughter, hers)
                    joined = net + sign * strength * fires
                    # Until her own daughters arrive she may do more harm than good, and is muted.
                    helps = lesson @ (joined > 0) > lesson @ (net > 0) or not lacks
                    weights[unit, daughter] = sign * strength * helps
                    net, needs = joined if helps else net, needs + lacks
                elif wrong.any():
                    needs.append((unit, side, hers))
            errs = np.any(lesson * (net > 0) != (lesson > 0))
            return (net > 0).astype(float), needs if errs else []

        return visit(0, np.where(patterns.Y[:, 0] > 0, 1.0, -1.0))[1]

    def _trained(self, X: Floats, on: NDArray[np.bool_], rng: np.random.Generator) -> Floats:
        """The bias and weights of a unit that tries to be on for just these patterns."""
        if on.all() or not on.any():
            return np.append(1.0 if on[0] else -1.0, np.zeros(X.shape[1]))
        (inputs, back), signs = standardised(X), np.where(on, 1.0, -1.0)
        order = np.array([rng.permutation(len(X)) for _ in range(self.epochs)])
        found, errors = _thermal(inputs, signs, order, 0.01 * rng.standard_normal(len(back)))
        corner = _corner(X, signs)
        return found @ back if errors <= np.sum((X @ corner[1:] + corner[0] > 0) != on) else corner

    def diagram(self, state: State, task: Task) -> Panel:
        return diagrams.tree(state["daughters"][: 1 + state["units"]], state["weights"])


def _corner(X: Floats, signs: Floats) -> Floats:
    """A unit that cuts off the one pattern farthest from the centre; a positive one, on a tie.

    That can always be done, and is right about that pattern and about all of the other class.
    """
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    gain = np.divide(2, span, out=np.zeros_like(span), where=span > 0)
    centred = (X - low - span / 2) * gain
    corner = np.lexsort([signs, np.vecdot(centred, centred).round(9)])[-1]
    normal = centred[corner] * gain
    heights = X @ normal
    threshold = (heights[corner] + np.delete(heights, corner).max()) / 2
    return np.asarray(signs[corner] * np.append(-threshold, normal))


@compiled
def _thermal(X: Floats, signs: Floats, order: Ints, w: Floats) -> tuple[Floats, int]:
    """The thermal perceptron's best weights at the end of an epoch, and their number of errors."""
    (n, d), pocket, fewest = X.shape, w.copy(), len(X) + 1
    for epoch in range(len(order)):
        warmth, rightly_on, rightly_off = 1.0 - epoch / len(order), 0, 0
        for turn in range(2 * n):  # a pass to learn, and a pass to count
            p, net = order[epoch, turn % n], 0.0
            for i in range(d):
                net += w[i] * X[p, i]
            if turn >= n:
                rightly_on += net > 1e-9 and signs[p] > 0.0
                rightly_off += net < -1e-9 and signs[p] < 0.0
            elif net * signs[p] <= 0.0:
                step = signs[p] * warmth * math.exp(-abs(net) / (TEMPERATURE * warmth))
                for i in range(d):
                    w[i] += step * X[p, i]
        # A unit that gets a whole class wrong would hand its whole lesson on to a daughter.
        if rightly_on and rightly_off and n - rightly_on - rightly_off < fewest:
            pocket, fewest = w.copy(), n - rightly_on - rightly_off
        if fewest == 0:
            break
    return pocket, fewest
