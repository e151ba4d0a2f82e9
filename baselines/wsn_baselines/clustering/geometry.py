"""Geometry that several protocols need. Nothing here holds an N x N matrix."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from wsn_gym.compiling import Array, compiled, kernel
from wsn_gym.graphs import Points, point, to_point_m2


def remembered[T](function: Callable[..., T]) -> Callable[..., T]:
    """Keep recent results of a function of points, arrays and numbers.

    Callers must not change them. Chains, routes and partitions change only when a node dies or
    moves.
    """

    @functools.lru_cache(maxsize=128)
    def by_bytes(*frozen: Any) -> T:
        return function(*map(_thawed, frozen))

    return lambda *args: by_bytes(*map(_frozen, args))


def _frozen(value: Any) -> Any:
    if type(value) is tuple:
        return tuple([axis.tobytes() for axis in value])
    return value.tobytes() if type(value) is np.ndarray else value


def _thawed(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_thawed, value))
    return np.frombuffer(value).copy() if type(value) is bytes else value


@kernel
def distance2_m2(at_m: Points, a: Any, b: Any) -> Any:
    return to_point_m2(at_m, a, point(at_m, b))


@kernel
def claim_nearer(at_m: Points, claimer_m: Any, label: int, best_m2: Array, labels: Array) -> None:
    """Give `label` to the nodes that are nearer this point than any point before it."""
    for i in range(len(best_m2)):
        d2_m2 = to_point_m2(at_m, i, claimer_m)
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
