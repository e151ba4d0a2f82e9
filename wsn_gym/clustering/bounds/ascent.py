"""The search for the prices that give the highest floor."""

from collections.abc import Callable

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import compiled
from wsn_gym.jit.rows import Array

_FIRST_RATE, _LAST_RATE = 0.05, 3e-5
_SLOPE_MEMORY, _SQUARE_MEMORY = 0.95, 0.995
_LEAST_DUAL = 1e-9


def climb(
    floor_at: Callable[[Array, int, float], tuple[float, Array]],
    start: Array,
    battery: Array,
    n_steps: int,
) -> float:
    """The highest floor that is met, for prices at which the batteries are worth N.

    The duals are the N prices, and then any others. `floor_at(duals, step, rate)` gives a floor and
    its slope. Duals end up orders of magnitude apart, so each moves by a share of itself, as far as
    Adam's rule says (Kingma and Ba 2015).
    """
    duals, means, best = start.copy(), np.zeros((2, len(start))), 0.0
    for step, rate in enumerate(maths.geometric_steps(_FIRST_RATE, _LAST_RATE, n_steps).tolist()):
        floor, slope = floor_at(duals, step, rate)
        best = max(best, floor)
        _move(duals, slope, means, battery, rate)
    return best


@compiled(error_model="numpy")
def _move(duals: Array, slope: Array, means: Array, battery: Array, rate: float) -> None:
    n = len(battery)
    slope[:n] -= battery * (maths.total(slope * duals) / n)  # a higher price adds to their worth
    for k in range(len(duals)):
        means[0, k] += (1 - _SLOPE_MEMORY) * (slope[k] - means[0, k])
        means[1, k] += (1 - _SQUARE_MEMORY) * (slope[k] ** 2 - means[1, k])
        push = means[0, k] / np.sqrt(means[1, k] + 1e-12)
        duals[k] = max(duals[k] * maths.exp(rate * push), _LEAST_DUAL)
    duals *= n / maths.total(duals[:n] * battery)
