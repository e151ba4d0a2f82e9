"""HEED."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.geometry import distance2_m2
from wsn_baselines.clustering.protocol import (
    HeadElection,
    HeadShare,
    Metres,
    Nodes,
    by_least_energy,
    needs_of,
)
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, fold, kernel, shuffle_into, total, uniform


class Heed(HeadElection):
    """Nodes volunteer by energy left, and the cheapest in range wins (Younis and Fahmy 2004).

    The cost is AMRP: the mean squared distance to the nodes in range. Nodes left uncovered
    take the lead one by one, in a random order. Members join the nearest head, not the cheapest.
    """

    batched = True
    radius_m: Metres = TUNED
    c_prob: HeadShare = TUNED
    p_min: HeadShare = 1e-4

    def searches(self) -> Mapping[str, Search]:
        return {"radius_m": self.radius_search(), "c_prob": Search((0.002, 0.01, 0.05, 0.2), 0.05)}

    def elect(self, nodes: Nodes) -> Array:
        chance = np.maximum(nodes.energy_j * (self.c_prob / nodes.initial_energy_j), self.p_min)
        return _elect(nodes.x_m, nodes.y_m, chance, np.square(self.radius_m), nodes.key)


class MultihopHeed(Heed):
    """HEED, whose heads reach the sink through other heads by the path of least energy.

    The paper leaves the routing between heads open.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("relays", "forward")

    def act(self, obs: Array) -> Array:
        return by_least_energy(super().act(obs))


@compiled
def _elect(x_m: Array, y_m: Array, chance: Array, range_m2: float, key: np.uint64) -> Array:
    n = len(x_m)
    order: Array = np.zeros(n, np.int64)
    shuffle_into(order, fold(key, 0))
    cheapest, least_cost = np.full(n, -1), np.full(n, np.inf)
    final, covered = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    iteration, busy = 0, True
    while busy:
        iteration, busy = iteration + 1, False
        unaware = cheapest < 0
        for i in order:
            if chance[i] < 0:  # it has stopped
                continue
            if unaware[i] and uniform(fold(key, iteration), i) < chance[i]:
                _announce_tentative(x_m, y_m, i, range_m2, cheapest, least_cost)
            if chance[i] >= 1 and cheapest[i] == i:
                _announce_final(x_m, y_m, i, range_m2, final, covered)
            chance[i] = -1.0 if chance[i] >= 1 else min(2 * chance[i], 1.0)
            busy = True
    for i in order:
        if not covered[i]:
            _announce_final(x_m, y_m, i, range_m2, final, covered)
    return final


@kernel
def _announce_tentative(
    x_m: Array, y_m: Array, head: int, range_m2: float, cheapest: Array, least_cost: Array
) -> None:
    heard_m2, count = np.empty(len(x_m)), 0
    for i in range(len(x_m)):
        d2_m2 = distance2_m2(x_m, y_m, i, head)
        heard_m2[i] = d2_m2 * (d2_m2 <= range_m2)
        count += d2_m2 <= range_m2
    cost = total(heard_m2) / max(count - 1, 1)
    at_x_m, at_y_m = x_m[head], y_m[head]
    for i in range(len(x_m)):
        hears = (x_m[i] - at_x_m) ** 2 + (y_m[i] - at_y_m) ** 2 <= range_m2
        better = hears & (cost < least_cost[i])
        cheapest[i] = head if better else cheapest[i]
        least_cost[i] = cost if better else least_cost[i]


@kernel
def _announce_final(
    x_m: Array, y_m: Array, head: int, range_m2: float, final: Array, covered: Array
) -> None:
    final[head] = True
    at_x_m, at_y_m = x_m[head], y_m[head]
    for i in range(len(x_m)):
        covered[i] |= (x_m[i] - at_x_m) ** 2 + (y_m[i] - at_y_m) ** 2 <= range_m2
