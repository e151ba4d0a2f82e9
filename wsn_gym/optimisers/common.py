"""What the optimisers share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wsn_gym.core.errors import InputError
from wsn_gym.core.rows import Array

Objective = Callable[[Array], Array]
"""From points shaped (count, dimensions) to their (count,) values."""


class Result(NamedTuple):
    best: Array
    value: float
    history: Array  # the best value after each iteration


def read_box(low: ArrayLike, high: ArrayLike, population: int) -> tuple[Array, Array]:
    lows, highs = (np.array(edge, float, ndmin=1) for edge in np.broadcast_arrays(low, high))
    if lows.ndim != 1 or not (np.isfinite(highs - lows) & (lows <= highs)).all():
        raise InputError("low and high must be finite vectors, with low <= high.")
    if population < 2:
        raise InputError(f"population must be 2 or more, not {population}.")
    return lows, highs


def values_of(objective: Objective, points: Array) -> Array:
    """The objective at each point. NaN counts as the worst value."""
    values = np.fmin(objective(points), np.inf, dtype=float)
    if values.shape != (len(points),):
        raise InputError(f"The objective returned shape {values.shape} for {len(points)} points.")
    return np.asarray(values)
