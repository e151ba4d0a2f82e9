"""Sharing a batch's step among threads."""

import functools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from wsn_gym.core.driver import NOT_FINITE, Advance
from wsn_gym.jit.rows import Array

_WAKING_S = 60e-6  # about what it takes to wake a thread and hear back from it


class ThreadPool:
    """The caller starts first, so it takes more: it then seldom has to sleep and be woken.

    A batch that is done before a thread would wake is not shared at all.
    """

    def __init__(self, threads: int) -> None:
        self._helpers = threads - 1
        self._network_s = 1.0  # the time of one network's step, as last seen

    def advance(self, work: Advance, block: Array, *flat: Array) -> int:
        """`work(block, *flat)`, where `flat` is the actions, observations and rewards."""
        if not np.isfinite(flat[0]).all():  # before any slice moves
            return NOT_FINITE
        n, helpers = len(block), self._helpers
        shared = max(n - int(_WAKING_S / self._network_s), 0) * helpers // (helpers + 1)
        edges = [0, *(n - shared * k // helpers for k in range(helpers, -1, -1))]
        own, *others = [
            (block[a:b], *[v[a * len(v) // n : b * len(v) // n] for v in flat])
            for a, b in pairwise(edges)
            if b > a
        ]
        futures = [_pool(os.getpid(), helpers).submit(work, *part) for part in others]
        began = time.perf_counter()
        ended = work(*own)
        if len(flat[0]):  # a reset says nothing of a step
            self._network_s = (time.perf_counter() - began + 1e-9) / len(own[0])
        return ended + sum(future.result() for future in futures)


@functools.cache
def _pool(process_id: int, workers: int) -> ThreadPoolExecutor:
    """Keyed on the process, because threads do not survive a fork."""
    return ThreadPoolExecutor(workers, "wsn-gym")
