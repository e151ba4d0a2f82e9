"""Keys: a number whose lowest bits are replaced by an index.

One comparison then finds both the least number and its owner, with ties going to the lowest index.
"""

import numpy as np

from wsn_gym.jit.kernels import kernel

INDEX_BITS = 17
INDEX_MASK, NO_KEY = 2**INDEX_BITS - 1, 2**63 - 1
MAX_NODES = 100_000  # so that every index fits


@kernel
def key_of(value: float, index: int) -> int:
    """`value` must not be negative."""
    return int((np.float64(value).view(np.int64) & ~INDEX_MASK) | np.int64(index))


@kernel
def lesser(kept: int, offered: int) -> int:
    """The lesser of two keys, to be stored in place of `kept`.

    The mask changes no key. Without it, LLVM would store only where the offer wins, with an
    instruction that is very slow on AMD processors before Zen 4.
    """
    return min(kept, offered) & NO_KEY
