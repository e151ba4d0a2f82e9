"""Random draws keyed on seed, episode, stream, step and node.

No generator carries state from one draw to the next. So a draw does not depend on the batch,
the thread, or on how many draws another part of the model made.
"""

import math

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network

LAYOUT, BATTERY, MOBILITY, ACTION, TRAFFIC, CHANNEL, ACCESS, TIMERS, ATTACK, WATCH = range(10)

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@kernel
def fold(key: np.uint64, number: int | np.integer) -> np.uint64:
    """A new key from a key and a number: SplitMix64's output at that position."""
    z = key + (np.uint64(number) + np.uint64(1)) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * _FIRST
    z = (z ^ (z >> np.uint64(27))) * _SECOND
    return z ^ (z >> np.uint64(31))


@kernel
def stream(net: Network, name: int) -> np.uint64:
    """The key of one stream's draws in the current step."""
    return fold(fold(net.key, name), net.step)


@kernel
def lasting(net: Network, name: int) -> np.uint64:
    """The key of one stream's draws that hold for the whole episode."""
    return fold(fold(net.key, name), 2**62)


@kernel
def uniform(key: np.uint64, index: int) -> float:
    """Draw number `index` under `key`, uniform on [0, 1)."""
    return float(np.int64(fold(key, index) >> np.uint64(11))) * 2.0**-53


@kernel
def shuffle_into(order: Array, key: np.uint64) -> None:
    """Fill `order` with its own indices, in a random order."""
    for i in range(len(order)):
        other = int(uniform(key, i) * (i + 1))
        order[i] = order[other]
        order[other] = i


@kernel
def normal(key: np.uint64, index: int) -> float:
    """A standard normal draw, by Box and Muller's method."""
    pair = fold(key, index)
    radius = math.sqrt(-2.0 * maths.log(1.0 - uniform(pair, 0)))
    return radius * maths.cos_turns(uniform(pair, 1))
