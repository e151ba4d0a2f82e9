"""Geometry that several protocols need. Nothing here holds an N x N matrix."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from wsn_gym.compiling import Array, compiled, kernel

T = TypeVar("T")


def remembered(function: Callable[..., T]) -> Callable[..., T]:
    """Keep recent results of a function of arrays and numbers. Callers must not change them.

    Chains, routes and partitions change only when a node dies or moves.
    """

    @functools.lru_cache(maxsize=128)
    def by_bytes(*frozen: Any) -> T:
        return function(*(np.frombuffer(a).copy() if type(a) is bytes else a for a in frozen))

    return lambda *args: by_bytes(*(a.tobytes() if type(a) is np.ndarray else a for a in args))


@kernel
def distance2_m2(x_m: Array, y_m: Array, a: int, b: int) -> float:
    return float((x_m[a] - x_m[b]) ** 2 + (y_m[a] - y_m[b]) ** 2)


@kernel
def claim_nearer(
    x_m: Array, y_m: Array, at_x_m: float, at_y_m: float, label: int, best_m2: Array, labels: Array
) -> None:
    """Give `label` to the nodes that are nearer this point than any point before it."""
    for i in range(len(x_m)):
        d2_m2 = (x_m[i] - at_x_m) ** 2 + (y_m[i] - at_y_m) ** 2
        labels[i] = label if d2_m2 < best_m2[i] else labels[i]
        best_m2[i] = min(best_m2[i], d2_m2)


@compiled
def best_of_each(labels: Array, merit: Array) -> Array:
    """For each node, the member of its group with the most merit."""
    leaders = np.full(labels.max() + 1, -1)
    for i in range(len(labels)):
        if leaders[labels[i]] < 0 or merit[i] > merit[leaders[labels[i]]]:
            leaders[labels[i]] = i
    return leaders[labels]


def under_leaders(leader: Array) -> tuple[Array, Array]:
    """Parents and heads when each node sends to its leader, and leaders to the sink."""
    head = leader == np.arange(len(leader))
    return np.where(head, -1, leader), head
