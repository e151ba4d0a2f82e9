"""The Pied Kingfisher Optimizer (Bouaouda et al. 2024), and its chaotic start."""

import numpy as np
from numpy.typing import ArrayLike

from wsn_gym.jit.rows import Array
from wsn_gym.optimisers.common import Objective, Result, Swarm, read_box, start

_BEATING, _TINY = 8, 1e-12
_TENT_SLOPE = 1.99  # at 2 the map collapses to 0 in floating point


def tent_map(first: ArrayLike, count: int) -> Array:
    """The next `count` iterates."""
    z, iterates = np.asarray(first), []
    for _ in range(count):
        iterates.append(z := _TENT_SLOPE * np.minimum(z, 1 - z))
    return np.array(iterates)


def pko(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int = 0,
) -> Result:
    """The Pied Kingfisher Optimizer (Bouaouda et al. 2024).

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
        >>> pko(lambda x: (x**2).sum(axis=1), [-1, -1], [1, 1]).value < 0.01
        True
    """
    return _hunt(*start(objective, low, high, population, seed), iterations)


def ch_pko(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int = 0,
) -> Result:
    """PKO started from a tent map, as in Unnam and Shaik (2026).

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
        >>> ch_pko(lambda x: (x**2).sum(axis=1), [-1, -1], [1, 1]).value < 0.01
        True
    """
    (lows, highs), rng = read_box(low, high, population), np.random.default_rng(seed)
    return _hunt(
        Swarm(objective, lows, highs, tent_map(rng.random(len(lows)), population)), rng, iterations
    )


def _hunt(swarm: Swarm, rng: np.random.Generator, last: int) -> Result:
    """All birds move at once, so that the objective sees whole populations."""
    (n, size), crest = swarm.points.shape, np.cos(2 * np.pi * rng.random())
    for t in swarm.iterate(last):
        x, f, calm = swarm.points, swarm.values[:, None], np.exp(-2 * t / last)
        other, u = (np.arange(n) + rng.integers(1, n, n)) % n, rng.random((4, n, 1))
        hover = u[0] * f[other] / (f + _TINY) - (t / last) ** (1 / _BEATING)
        perch = (np.e - np.exp(((t - 1) / last) ** (1 / _BEATING))) * crest
        explore = np.where(u[1] < 0.5, hover, perch) * (x[other] - x)
        prey = x + calm**2 * rng.normal(size=(n, 1)) * swarm.best
        dive = u[2] * f / (swarm.value + _TINY) * calm * (prey - swarm.best)
        swarm.offer(x + rng.normal(-1, 2, (n, size)) * np.where(u[3] < 0.8, explore, dive))
        host, far = x[rng.integers(n, size=(2, n))]
        escort = host + calm * rng.normal(-1, 2, (n, size)) * np.abs(x - far)
        swarm.offer(escort, rng.random(n) < 0.5 * (1 - t / last))
    return swarm.result()
