"""What the optimisers share."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array

Objective = Callable[[Array], Array]
"""From points shaped (count, dimensions) to their (count,) values."""


class Result(NamedTuple):
    """What an optimiser found.

    Args:
        best: The best point.
        value: The objective's value there.
        history: The best value after each iteration.

    Example:
        >>> best, value, history = pso(lambda x: x[:, 0], [0], [1], iterations=5)
        >>> len(history)
        5
    """

    best: Array
    value: float
    history: Array  # the best value after each iteration


def read_box(
    low: ArrayLike, high: ArrayLike, population: int, fewest: int = 2
) -> tuple[Array, Array]:
    lows, highs = (np.array(edge, float, ndmin=1) for edge in np.broadcast_arrays(low, high))
    if lows.ndim != 1 or not (np.isfinite(highs - lows) & (lows <= highs)).all():
        raise InputError("low and high must be finite vectors, with low <= high.")
    if population < fewest:
        raise InputError(f"population must be {fewest} or more, not {population}.")
    return lows, highs


def values_of(objective: Objective, points: Array) -> Array:
    """The objective at each point. NaN counts as the worst value."""
    values = np.fmin(objective(points), np.inf, dtype=float)
    if values.shape != (len(points),):
        raise InputError(f"The objective returned shape {values.shape} for {len(points)} points.")
    return np.asarray(values)


class Swarm:
    """A population that keeps its best point, and the history of its value."""

    def __init__(self, objective: Objective, low: Array, high: Array, shares: Array) -> None:
        self._objective, self.low, self.high = objective, low, high
        self.points = low + (high - low) * shares
        self.values = values_of(objective, self.points)
        self.best, self.value = self.points[self.values.argmin()].copy(), self.values.min()
        self._history: list[float] = []

    def offer(self, moved: Array, which: Any = slice(None), greedy: bool = True) -> Array:
        """Try new points for some members. With `greedy`, only improvements are kept."""
        members, moved = np.arange(len(self.points))[which], moved[which].clip(self.low, self.high)
        values = values_of(self._objective, moved) if len(members) else np.empty(0)
        kept = (values < self.values[members]) | (not greedy)
        self.points[members[kept]], self.values[members[kept]] = moved[kept], values[kept]
        if self.values.min() < self.value:
            self.best, self.value = self.points[self.values.argmin()].copy(), self.values.min()
        return kept

    def iterate(self, count: int) -> Iterator[int]:
        """1 to `count`."""
        for t in range(1, count + 1):
            yield t
            self._history.append(self.value)

    def result(self) -> Result:
        return Result(self.best, float(self.value), np.array(self._history))


def start(
    objective: Objective, low: ArrayLike, high: ArrayLike, population: int, seed: int
) -> tuple[Swarm, np.random.Generator]:
    """A uniform swarm, and its generator."""
    (lows, highs), rng = read_box(low, high, population), np.random.default_rng(seed)
    return Swarm(objective, lows, highs, rng.random((population, len(lows)))), rng
