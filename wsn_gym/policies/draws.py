"""Policies' random draws. Each network's depend on its own seed alone."""

import numpy as np

from wsn_gym.jit.kernels import compiled
from wsn_gym.jit.rows import Array
from wsn_gym.physics.streams import fold

_POLICY_KEY = np.uint64(0x706F6C696379)  # apart from every environment's draws


@compiled
def row_keys(seeds: Array, draw: int) -> Array:
    keys = np.empty_like(seeds)
    for e in range(len(seeds)):
        keys[e] = fold(fold(_POLICY_KEY, seeds[e]), draw)
    return keys
