"""Functions that give the same bits on every processor.

NumPy and the C library choose their code for `exp`, `log` and `sin` by the processor, and the
last bits then differ. One such bit can change a routing decision, and with it an episode. These
versions use only arithmetic that IEEE 754 defines exactly. They are accurate to a few parts in
10¹⁶. In Python they also take arrays.
"""

import math
from typing import Any

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array

LN_2, LN_10 = 0.6931471805599453, 2.302585092994046
# ln 2 in two parts. The first has few bits, so that its whole multiples are exact.
_LN_2_HIGH, _LN_2_LOW = 0.693359375, -2.1219444005469058e-4
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_SINE_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))


@kernel
def exp(x: Any) -> Any:
    """The exponential function, with the same bits on every processor.

    Args:
        x: A number or, in Python, an array. It is taken to lie between -708 and 709.

    Returns:
        e to the power x.

    Example:
        >>> float(exp(0.0))
        1.0
    """
    x = np.minimum(np.maximum(np.float64(x), -708.0), 709.0)
    doublings = np.floor(x * (1 / LN_2) + 0.5)
    r = x - doublings * _LN_2_HIGH - doublings * _LN_2_LOW
    # Padé's approximation of order 6 is (even + odd) / (even - odd).
    r2 = r * r
    even = 1.0 + r2 * (5 / 44 + r2 * (1 / 792 + r2 * (1 / 665280)))
    odd = r * (1 / 2 + r2 * (1 / 66 + r2 * (1 / 15840)))
    scale = np.int64((np.int64(doublings) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64)
    return (1.0 + 2.0 * odd / (even - odd)) * scale


@kernel
def log(x: Any) -> Any:
    """The natural logarithm, with the same bits on every processor.

    Args:
        x: A positive number or, in Python, an array.

    Returns:
        Its logarithm. That of 0 is about -709.

    Example:
        >>> float(log(1.0))
        0.0
    """
    bits = np.float64(x).view(np.int64)
    doublings = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
    near_one = np.int64(bits - (doublings << _FRACTION_BITS)).view(np.float64)
    # The series of 2 atanh(s), in two halves that the processor can sum side by side.
    s = (near_one - 1.0) / (near_one + 1.0)
    s2 = s * s
    s4 = s2 * s2
    first = 1 / 3 + s4 * (1 / 7 + s4 * (1 / 11 + s4 * (1 / 15 + s4 * (1 / 19))))
    second = 1 / 5 + s4 * (1 / 9 + s4 * (1 / 13 + s4 * (1 / 17)))
    return doublings * LN_2 + 2.0 * (s + s * (s2 * first + s4 * second))


@kernel
def power(base: Any, exponent: Any) -> Any:
    """A power, with the same bits on every processor.

    Args:
        base: A positive number or, in Python, an array.
        exponent: Any number.

    Returns:
        The power. Its error grows with the logarithm of the result.

    Example:
        >>> round(float(power(2.0, 3.0)), 12)
        8.0
    """
    return exp(exponent * log(base))


@kernel
def from_db(decibels: Any) -> Any:
    """Decibels as a ratio."""
    return exp(decibels * (LN_10 / 10))


@kernel
def to_db(ratio: Any) -> Any:
    """A ratio in decibels, with the same bits on every processor.

    Args:
        ratio: A positive number or, in Python, an array.

    Returns:
        Ten times its logarithm to the base 10.

    Example:
        >>> round(float(to_db(100.0)), 9)
        20.0
    """
    return log(ratio) * (10 / LN_10)


@kernel
def sin_turns(turns: Any) -> Any:
    """The sine of an angle that is given in whole turns."""
    folded = 0.25 - np.abs(turns - np.floor(turns + 0.25) - 0.25)  # from -1/4 to 1/4
    angle, series = 2 * math.pi * folded, 0.0
    for coefficient in _SINE_SERIES:
        series = series * (angle * angle) + coefficient
    return angle * series


@kernel
def cos_turns(turns: Any) -> Any:
    """The cosine of an angle that is given in whole turns."""
    return sin_turns(turns + 0.25)


@kernel
def total(values: Array) -> float:
    """A sum in eight fixed lanes, which is quick and the same on every processor.

    Args:
        values: A vector.

    Returns:
        Its sum.

    Example:
        >>> float(total(np.arange(10.0)))
        45.0
    """
    a = b = c = d = e = f = g = h = 0.0
    for block in range(len(values) // 8):
        v = values[8 * block :]
        a, b, c, d = a + v[0], b + v[1], c + v[2], d + v[3]
        e, f, g, h = e + v[4], f + v[5], g + v[6], h + v[7]
    for rest in values[len(values) // 8 * 8 :]:
        a += rest
    return ((a + b) + (c + d)) + ((e + f) + (g + h))


def geometric_steps(first: float, last: float, count: int) -> Array:
    """Numbers of which each is the same multiple of the one before.

    Args:
        first: The first number.
        last: The last number.
        count: How many there are.

    Returns:
        A vector of them.

    Example:
        >>> geometric_steps(1, 100, 3).round(9).tolist()
        [1.0, 10.0, 100.0]
    """
    return first * power(last / first, np.linspace(0, 1, count))
