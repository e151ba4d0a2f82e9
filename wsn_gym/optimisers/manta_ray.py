"""Manta Ray Foraging Optimization (Zhao et al. 2020)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import compiled, kernel
from wsn_gym.jit.rows import Array
from wsn_gym.optimisers.common import Objective, Result, read_box, values_of
from wsn_gym.physics.streams import fold, uniform

_SOMERSAULT = 2.0


def mrfo(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int = 0,
) -> Result:
    """Manta ray foraging (Zhao et al. 2020), in `population * (1 + 2 * iterations)` evaluations.

    Args:
        objective: The function to minimise, from (count, dimensions) points to (count,) values.
        low: The box's least corner.
        high: Its greatest corner.
        population: The number of points that search.
        iterations: The number of times that they move.
        seed: The seed of the draws.

    Returns:
        The best point, its value, and the best value after each iteration.

    Example:
        >>> mrfo(lambda x: (x**2).sum(axis=1), [-1, -1], [1, 1]).value < 0.01
        True
    """
    box, key = np.array(read_box(low, high, population)), np.uint64(seed)
    points = _scatter(box, population, key)
    values, history = values_of(objective, points), np.empty(iterations)
    for t in range(1, iterations + 1):
        best = points[values.argmin()].copy()
        for somersault in (False, True):
            moved = _move(points, best, box, key, t, iterations, somersault)
            history[t - 1] = _keep_better(points, values, moved, values_of(objective, moved))
    return Result(points[values.argmin()], float(values.min()), history)


@kernel
def _anywhere(box: Array, key: np.uint64, axis: int) -> float:
    return float(box[0, axis] + (box[1, axis] - box[0, axis]) * uniform(key, axis))


@compiled
def _scatter(box: Array, count: int, key: np.uint64) -> Array:
    points = np.empty((count, box.shape[1]))
    for i in range(count):
        for axis in range(box.shape[1]):
            points[i, axis] = _anywhere(box, fold(fold(key, 0), i), axis)
    return points


@compiled
def _move(
    points: Array, best: Array, box: Array, key: np.uint64, t: int, last: int, somersault: bool
) -> Array:
    """Every ray's chain or cyclone move, or its somersault."""
    moved = np.empty_like(points)
    for i in range(len(points)):
        own = fold(fold(key, 2 * t + somersault), i)
        chain, s1, s2 = uniform(own, 0) < 0.5, uniform(own, 1), uniform(own, 2)
        beta = 2 * maths.exp(s1 * (last - t + 1) / last) * maths.sin_turns(s1)
        explores = not chain and t / last <= s2
        for axis in range(len(best)):
            x = points[i, axis]
            if somersault:
                to = x + _SOMERSAULT * (s1 * best[axis] - s2 * x)
            else:
                goal = _anywhere(box, fold(own, 3), axis) if explores else best[axis]
                follow = uniform(fold(own, 4), axis) * ((points[i - 1, axis] if i else goal) - x)
                if chain:
                    spread = math.sqrt(-maths.log(1.0 - uniform(fold(own, 5), axis)))
                    to = x + follow + 2 * uniform(fold(own, 6), axis) * spread * (goal - x)
                else:
                    to = goal + follow + beta * (goal - x)
            inside = box[0, axis] <= to <= box[1, axis]
            moved[i, axis] = to if inside else _anywhere(box, fold(own, 7), axis)
    return moved


@compiled
def _keep_better(points: Array, values: Array, moved: Array, moved_values: Array) -> float:
    for i in range(len(points)):
        if moved_values[i] < values[i]:
            values[i] = moved_values[i]
            for axis in range(points.shape[1]):
                points[i, axis] = moved[i, axis]
    return float(values.min())
