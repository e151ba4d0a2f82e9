"""HEED."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.protocol import (
    HeadElection,
    HeadShare,
    Metres,
    Nodes,
    by_least_energy,
    needs_of,
)
from wsn_baselines.clustering.tiles import Tiles, gap_m2, inside, tiles_of
from wsn_gym import TUNED, Search
from wsn_gym.compiling import (
    TIGHT_LOOPS,
    Array,
    compiled,
    fold,
    shuffle_into,
    total,
    uniform,
)
from wsn_gym.graphs import point, to_point_m2


class Heed(HeadElection):
    """Nodes volunteer by energy left, and the cheapest in range wins (Younis and Fahmy 2004).

    The cost is AMRP: the mean squared distance to the nodes in range. Nodes left uncovered
    take the lead one by one, in a random order. Members join the nearest head, not the cheapest.
    The paper compares HEED with a generalised LEACH, and not with the LEACH of our tables. So it
    is no contradiction if `leach-tuned` beats it here.
    """

    batched = True
    radius_m: Metres = TUNED
    c_prob: HeadShare = TUNED
    p_min: HeadShare = 1e-4

    def searches(self) -> Mapping[str, Search]:
        return {"radius_m": self.radius_search(), "c_prob": Search((0.002, 0.01, 0.05, 0.2), 0.05)}

    def elect(self, nodes: Nodes) -> Array:
        chance = np.maximum(nodes.energy_j * (self.c_prob / nodes.initial_energy_j), self.p_min)
        tiles = tiles_of(nodes.at_m)
        return _elect(tiles, chance, np.square(self.radius_m), nodes.key)


class MultihopHeed(Heed):
    """HEED, whose heads reach the sink through other heads by the path of least energy.

    The paper leaves the routing between heads open.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("relays", "forward")
    tuning_passes = 3

    def act(self, obs: Array) -> Array:
        return by_least_energy(super().act(obs))


@compiled(error_model="numpy")
def _elect(tiles: Tiles, chance: Array, range_m2: float, key: np.uint64) -> Array:
    """The final heads. What the nodes have heard is kept by place."""
    n, place_of = len(chance), tiles.place_of
    order: Array = np.zeros(n, np.int64)
    shuffle_into(order, fold(key, 0))
    cheapest, least_cost, work = np.full(n, -1), np.full(n, np.inf), np.empty(tiles.size)
    final, covered = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    iteration, busy = 0, True
    while busy:
        iteration, busy = iteration + 1, False
        unaware = cheapest < 0
        for i in order:
            if chance[i] < 0:  # it has stopped
                continue
            place = place_of[i]
            if unaware[place] and uniform(fold(key, iteration), i) < chance[i]:
                _announce_tentative(tiles, place, range_m2, cheapest, least_cost, work)
            if chance[i] >= 1 and cheapest[place] == place:
                final[i] = True
                _cover(tiles, place, range_m2, covered)
            chance[i] = -1.0 if chance[i] >= 1 else min(2 * chance[i], 1.0)
            busy = True
    for i in order:
        if not covered[place_of[i]]:
            final[i] = True
            _cover(tiles, place_of[i], range_m2, covered)
    return final


@compiled(**TIGHT_LOOPS)
def _announce_tentative(
    tiles: Tiles, head: int, range_m2: float, cheapest: Array, least_cost: Array, heard_m2: Array
) -> None:
    head_m, total_m2, count = point(tiles.at_m, head), 0.0, 0
    for tile in range(len(tiles.edges_m)):
        if gap_m2(tiles, tile, head_m) <= range_m2:
            at_m, _ = inside(tiles, tile)
            for i in range(len(at_m[0])):
                d2_m2 = to_point_m2(at_m, i, head_m)
                heard_m2[i] = d2_m2 * (d2_m2 <= range_m2)
                count += d2_m2 <= range_m2
            total_m2 += total(heard_m2[: len(at_m[0])])
    cost = total_m2 / max(count - 1, 1)
    for tile in range(len(tiles.edges_m)):
        if gap_m2(tiles, tile, head_m) <= range_m2:
            at_m, places = inside(tiles, tile)
            heads, costs = cheapest[places], least_cost[places]
            for i in range(len(at_m[0])):
                hears = to_point_m2(at_m, i, head_m) <= range_m2
                better = hears & (cost < costs[i])
                heads[i] = head if better else heads[i]
                costs[i] = cost if better else costs[i]


@compiled(**TIGHT_LOOPS)
def _cover(tiles: Tiles, head: int, range_m2: float, covered: Array) -> None:
    head_m = point(tiles.at_m, head)
    for tile in range(len(tiles.edges_m)):
        if gap_m2(tiles, tile, head_m) <= range_m2:
            at_m, places = inside(tiles, tile)
            own = covered[places]
            for i in range(len(at_m[0])):
                own[i] |= to_point_m2(at_m, i, head_m) <= range_m2
