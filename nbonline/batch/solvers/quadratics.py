"""Minimise g·(v − w) + ½(v − w)ᵀH(v − w) over v: exactly given H's matrix, or else by products."""

from collections.abc import Callable

import numpy as np

from nbonline.core.arrays import Floats

JITTER = 1e-13
"""Added to a unit diagonal, so that a singular matrix can be factored. It only shortens a step."""

Product = Callable[[Floats], Floats]


def on_polytope(H: Floats, g: Floats, w: Floats, *, summed: bool, signed: bool) -> Floats:
    """An active-set method over v ≥ 0, in which `summed` also keeps the total of each row of w.

    With `signed` the totals are of sizes, and either sign will do. Columns of w beyond those of g
    are slack, and cost nothing.
    """
    (k, width), d = w.shape, g.shape[1]
    real = np.tile(np.arange(width) < d, k)
    if width > d:
        H, inner = np.zeros((w.size, w.size)), H
        H[np.ix_(real, real)] = inner
    slope = np.zeros(w.size)
    slope[real] = g.ravel()
    size = np.sqrt(H.diagonal())
    scale = 1 / np.where(size > 0, size, size[size > 0].min(initial=1.0))
    H, slope, v = scale[:, None] * H * scale, slope * scale, w.ravel() / scale
    sums = np.repeat(np.eye(k), width, axis=1)[: k * summed] * scale

    def face(free: Floats, sign: Floats) -> tuple[Floats, Floats]:
        """The minimum with only these weights free, and the price of each total."""
        at, rest = np.flatnonzero(free), np.where(free, 0.0, v)
        A, m = sums[:, at] * sign[at], len(at)
        unit = np.abs(A).max(axis=1, initial=1e-300)
        system = np.zeros((m + len(A), m + len(A)))
        system[:m, :m] = H[at][:, at] + JITTER * np.eye(m)
        system[m:, :m] = A / unit[:, None]
        system[:m, m:] = system[m:, :m].T
        wanted = np.concatenate([(H @ rest - slope)[at], sums @ np.abs(rest) / unit])
        answer = np.linalg.solve(system, wanted)
        point = v - rest
        point[at] += answer[:m]
        return point, answer[m:] / unit

    def gain(point: Floats) -> float:
        return -float((point - v) @ (slope + 0.5 * H @ (point - v)))

    free, sign, gained, stalls = v != 0, np.where(v < 0, -1.0, 1.0), 0.0, 0
    for _ in range(100 + 3 * w.size):
        # First drop every weight that crosses zero, which is quick and nearly always gains.
        kept = free.copy()
        point, prices = first = face(kept, sign)
        while (crossed := point * sign < 0).any():
            kept &= ~crossed
            point, prices = face(kept, sign)
        if (kept != free).any() and gain(point) <= 0:
            (point, prices), here = first, v
            while (crossed := point * sign < 0).any():
                reach = here[crossed] / (here - point)[crossed]
                here = here + reach.min() * (point - here)
                free[np.flatnonzero(crossed)[reach == reach.min()]] = False
                here = np.where(here * sign > 0, here, 0.0)
                point, prices = face(free, sign)
        latest = gain(point)
        gained += latest
        stalls = stalls + 1 if latest <= 1e-14 * gained else 0
        slope, v = slope + H @ (point - v), point
        free = v != 0
        sign = np.where(np.where(free, v < 0, signed & (slope > 0)), -1.0, 1.0)
        pull = np.where(free, 0.0, -sign * slope - prices @ sums)
        if pull.max() <= 0 or stalls > 2:
            break
        entering = np.argsort(-pull)[: 1 if stalls else max(10, free.sum())]
        free[entering[pull[entering] > 0]] = True
    return np.asarray(v * scale).reshape(w.shape)


def in_ball(H: Floats, g: Floats, w: Floats, radius: float) -> Floats:
    """Moré and Sorensen's method over ‖v‖ ≤ radius, for each row: find the ridge that fits it."""
    k, d = w.shape
    size = H.diagonal()
    jitter = JITTER * np.where(size > 0, size, size[size > 0].min(initial=1.0))
    prices = np.zeros(k)
    for _ in range(60):
        ridge = np.repeat(prices, d)
        scale = 1 / np.sqrt(size + jitter + ridge)[:, None]
        system = scale * (H + np.diag(jitter + ridge)) * scale.T
        step = scale * np.linalg.solve(system, scale * (g.ravel() + ridge * w.ravel())[:, None])
        v = w - step.reshape(k, d)
        norms = np.linalg.norm(v, axis=1)
        tight = (prices > 0) | (norms > radius)
        if (np.abs(norms[tight] / radius - 1) < 1e-12).all():
            break
        # Newton's method on 1/‖v‖, which is nearly linear in the ridge.
        rows = scale * np.repeat(np.eye(k), d, axis=0)[:, tight] * v.reshape(-1, 1)
        response = rows.T @ np.linalg.solve(system, rows)
        excess = (norms**2 * (norms / radius - 1))[tight]
        prices[tight] = np.maximum(prices[tight] + np.linalg.solve(response, excess), 0.0)
    return v


def conjugate_gradient(times: Product, g: Floats, precondition: Product, steps: int) -> Floats:
    """The step −H⁻¹g, until more work would add little to its gain."""
    step, residual = np.zeros_like(g), -g
    direction = precondition(residual)
    size = first = np.vdot(residual, direction)
    for _ in range(steps):
        bent = times(direction)
        curvature = np.vdot(direction, bent)
        if curvature <= 0:
            break
        step += size / curvature * direction
        residual -= size / curvature * bent
        eased = precondition(residual)
        size, before = np.vdot(residual, eased), size
        if size <= 1e-2 * first:
            break
        direction = eased + size / before * direction
    return step


def projected_gradient(
    times: Product, g: Floats, w: Floats, metric: Floats, project: Product, steps: int
) -> Floats:
    """Accelerated projected gradient, with backtracking and restarts, in a diagonal metric."""
    v = ahead = w
    slope = slope_ahead = g
    stiffness, run, first = 1.0, 0, None
    for _ in range(steps):
        new = project(ahead - slope_ahead / (stiffness * metric))
        move = new - ahead
        bent, length = times(move), np.vdot(move, metric * move)
        if np.vdot(move, bent) > stiffness * length:
            stiffness = max(2 * stiffness, float(np.vdot(move, bent) / length))
            continue
        run = 0 if np.vdot(move, metric * (new - v)) < 0 else run + 1
        momentum, new_slope = run / (run + 3), slope_ahead + bent
        ahead, slope_ahead = new + momentum * (new - v), new_slope + momentum * (new_slope - slope)
        v, slope = new, new_slope
        first = first or stiffness**2 * length
        if stiffness**2 * length <= 1e-4 * first:
            break
    return v
