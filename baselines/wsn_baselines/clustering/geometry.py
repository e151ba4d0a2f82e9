"""Geometry that several protocols need. Nothing here holds an N x N matrix."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from wsn_gym.compiling import Array, Radio, compiled, kernel, packet_tx_j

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
def nearest_of(x_m: Array, y_m: Array, at_x_m: Array, at_y_m: Array) -> Array:
    """For each node, the index of the nearest of some points."""
    best_m2, labels = np.full(len(x_m), np.inf), np.zeros(len(x_m), np.int64)
    for k in range(len(at_x_m)):
        claim_nearer(x_m, y_m, at_x_m[k], at_y_m[k], k, best_m2, labels)
    return labels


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


@compiled
def cheapest_paths(
    x_m: Array, y_m: Array, sink_m: Array, radio: Radio, hop_j: float, weight: Array
) -> Array:
    """Each node's next hop on its cheapest path, by Dijkstra's method; -1 is the sink.

    A hop into node j costs `weight[j] * (tx + hop_j)`, and one into the sink costs tx.
    """
    n = len(x_m)
    cost_j = np.array([packet_tx_j(radio, distance_m**2) for distance_m in sink_m])
    parent, unsettled = np.full(n, -1), np.ones(n, np.bool_)
    for _ in range(n):
        j, least_j = 0, np.inf
        for i in range(n):
            if unsettled[i] and cost_j[i] < least_j:
                j, least_j = i, cost_j[i]
        unsettled[j] = False
        at_x_m, at_y_m, factor = x_m[j], y_m[j], weight[j]
        for i in range(n):
            d2_m2 = (x_m[i] - at_x_m) ** 2 + (y_m[i] - at_y_m) ** 2
            via_j = least_j + factor * (packet_tx_j(radio, d2_m2) + hop_j)
            better = unsettled[i] & (via_j < cost_j[i])
            parent[i] = j if better else parent[i]
            cost_j[i] = via_j if better else cost_j[i]
    return parent


def relay_between_heads(
    nodes: Any, leader: Array, radio: Radio, weight: Array
) -> tuple[Array, Array]:
    """Parents and heads when leaders may reach the sink through other leaders."""
    parent, head = under_leaders(leader)
    heads = head.nonzero()[0]
    places = nodes.x_m[heads], nodes.y_m[heads], nodes.sink_m[heads]
    onward = cheapest_paths(*places, radio, radio.rx_j, weight[heads])
    parent[heads] = np.where(onward < 0, -1, heads[onward])
    return parent, head
