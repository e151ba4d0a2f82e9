"""The optimisers that Unnam and Shaik (2026) compare with."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wsn_gym.optimisers.common import Objective, Result, read_box, start, values_of


def pso(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int = 0,
) -> Result:
    """Particle swarm, with the constriction factor of Clerc and Kennedy (2002).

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
        >>> pso(lambda x: (x**2).sum(axis=1), [-1, -1], [1, 1]).value < 0.01
        True
    """
    swarm, rng = start(objective, low, high, population, seed)
    x, velocity = swarm.points.copy(), np.zeros_like(swarm.points)
    for _ in swarm.iterate(iterations):
        own, social = 1.49618 * rng.random((2, *x.shape))
        velocity = 0.7298 * velocity + own * (swarm.points - x) + social * (swarm.best - x)
        x = (x + velocity).clip(swarm.low, swarm.high)
        swarm.offer(x)  # the swarm's points are the particles' own bests
    return swarm.result()


def woa(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int = 0,
) -> Result:
    """Whale optimisation (Mirjalili and Lewis 2016).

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
        >>> woa(lambda x: (x**2).sum(axis=1), [-1, -1], [1, 1]).value < 0.01
        True
    """
    swarm, rng = start(objective, low, high, population, seed)
    for t in swarm.iterate(iterations):
        x, u = swarm.points, rng.random((4, population, 1))
        reach, turn = 2 * (1 - t / iterations) * (2 * u[0] - 1), 2 * u[1] - 1
        target = np.where(
            np.abs(reach) < 1, swarm.best, x[rng.integers(population, size=population)]
        )
        circle = target - reach * np.abs(2 * u[2] * target - x)
        spiral = swarm.best + np.abs(swarm.best - x) * np.exp(turn) * np.cos(2 * np.pi * turn)
        swarm.offer(np.where(u[3] < 0.5, circle, spiral), greedy=False)
    return swarm.result()


def honey_badger(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int = 0,
) -> Result:
    """The honey badger algorithm (Hashim et al. 2022).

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
        >>> honey_badger(lambda x: (x**2).sum(axis=1), [-1, -1], [1, 1]).value < 0.01
        True
    """
    swarm, rng = start(objective, low, high, population, seed)
    for t in swarm.iterate(iterations):
        x, prey, density = swarm.points, swarm.best, 2 * np.exp(-t / iterations)
        u = rng.random((4, *x.shape))
        pick = rng.random((3, population, 1))
        gap = swarm.best - swarm.points
        strength = ((x - np.roll(x, -1, 0)) ** 2).sum(1, keepdims=True)
        smell = pick[0] * strength / (4 * np.pi * (gap**2).sum(1, keepdims=True) + 1e-12)
        wave = np.abs(np.cos(2 * np.pi * u[0]) * (1 - np.cos(2 * np.pi * u[1])))
        move = np.where(
            pick[1] < 0.5, 6 * smell * prey + u[2] * density * gap * wave, u[3] * density * gap
        )
        swarm.offer(prey + np.sign(pick[2] - 0.5) * move)
    return swarm.result()


def ga(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int = 0,
) -> Result:
    """A genetic algorithm: tournaments, uniform crossover, Gaussian mutation and one elite.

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
        >>> ga(lambda x: (x**2).sum(axis=1), [-1, -1], [1, 1]).value < 0.01
        True
    """
    swarm, rng = start(objective, low, high, population, seed)
    for _ in swarm.iterate(iterations):
        shape, (a, b) = swarm.points.shape, rng.integers(population, size=(2, 2, population))
        mothers, fathers = swarm.points[np.where(swarm.values[a] < swarm.values[b], a, b)]
        children = np.where(rng.random(shape) < 0.5, mothers, fathers)
        children += (
            (rng.random(shape) < 1 / shape[1])
            * rng.normal(0, 0.2, shape)
            * (swarm.high - swarm.low)
        )
        children[0] = swarm.best
        swarm.offer(children, greedy=False)
    return swarm.result()


def de(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int = 0,
) -> Result:
    """SciPy's differential evolution (Storn and Price 1997). It needs a population of 5.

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
        >>> de(lambda x: (x**2).sum(axis=1), [-1, -1], [1, 1]).value < 0.01
        True
    """
    from scipy.optimize import differential_evolution

    lows, highs = read_box(low, high, population, fewest=5)
    rng, history = np.random.default_rng(seed), []

    def note(intermediate_result: Any) -> None:
        history.append(intermediate_result.fun)

    found = differential_evolution(
        lambda columns: values_of(objective, columns.T),
        np.column_stack([lows, highs]),
        maxiter=iterations,
        init=rng.uniform(lows, highs, (population, len(lows))),
        rng=rng,
        callback=note,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
    return Result(
        found.x, float(found.fun), np.pad(history, (0, iterations - len(history)), "edge")
    )
