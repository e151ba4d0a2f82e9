"""Random draws keyed on seed, episode, stream, step and node.

No generator carries state from one draw to the next. So a draw does not depend on the batch,
the thread, or another stream. Within one step, routing's backoffs, timers and attackers take their
draws in turn.
"""

import math
from statistics import NormalDist

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import compiled, kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network

LAYOUT, BATTERY, MOBILITY, ACTION, TRAFFIC, CHANNEL, ACCESS = range(7)
ATTACK, WATCH, EVENTS, OWN_ATTACK = range(8, 12)  # another numbering would change every episode

# A key's lowest bits pick one of these far quicker than `normal` draws. They are rounded, because
# their last bits come from the C library's logarithm.
N_QUANTILES = 512
QUANTILE_MASK = np.uint64(N_QUANTILES - 1)
NORMAL_QUANTILES = np.round(
    [NormalDist().inv_cdf((k + 0.5) / N_QUANTILES) for k in range(N_QUANTILES)], 12
)

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@kernel
def fold(key: np.uint64, number: int | np.integer) -> np.uint64:
    """A kernel that makes a further key. It is SplitMix64's output at that position.

    Args:
        key: A key, such as one from `Policy.draw_keys`.
        number: Each number gives another key.

    Returns:
        The new key.

    Example:
        >>> draw = compiled(lambda key, node: uniform(fold(key, node), 0))
        >>> draw(np.uint64(7), 0) != draw(np.uint64(7), 1)
        True
    """
    z = key + (np.uint64(number) + np.uint64(1)) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * _FIRST
    z = (z ^ (z >> np.uint64(27))) * _SECOND
    return z ^ (z >> np.uint64(31))


@kernel
def stream(net: Network, name: int) -> np.uint64:
    """The key of one stream's draws in the current step."""
    return fold(fold(net.key, name), net.step)


@kernel
def episode_stream(net: Network, name: int) -> np.uint64:
    """The key of one stream's draws that hold for the whole episode."""
    return fold(fold(net.key, name), 2**62)


@kernel
def uniform(key: np.uint64, index: int) -> float:
    """A kernel that draws a number. The same key and index always give the same one.

    Args:
        key: A key, such as one from `Policy.draw_keys`.
        index: Which of the key's draws to take.

    Returns:
        A number that is uniform on [0, 1).

    Example:
        >>> 0 <= compiled(lambda key: uniform(key, 0))(np.uint64(7)) < 1
        True
    """
    return float(np.int64(fold(key, index) >> np.uint64(11))) * 2.0**-53


@compiled
def uniform_rows(keys: Array, size: int) -> Array:
    """(keys, size): the first draws of each key."""
    draws = np.empty((len(keys), size))
    for e in range(len(keys)):
        for i in range(size):
            draws[e, i] = uniform(keys[e], i)
    return draws


@kernel
def shuffle_into(order: Array, key: np.uint64) -> None:
    """A kernel that draws a random order.

    Args:
        order: An array to fill with its own indices.
        key: A key, such as one from `Policy.draw_keys`.

    Example:
        >>> order = np.empty(3, np.int64)
        >>> compiled(lambda order, key: shuffle_into(order, key))(order, np.uint64(7))
        >>> sorted(order.tolist())
        [0, 1, 2]
    """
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
