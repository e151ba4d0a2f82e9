"""A protocol in the style of GEEC."""

from collections.abc import Mapping

import numpy as np

from wsn_baselines.clustering.protocol import HeadElection, Metres, Nodes
from wsn_baselines.clustering.tiles import sum_within, tiles_of
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, power, uniform
from wsn_gym.graphs import Points, point, some_points, to_point_m2


class Geec(HeadElection):
    """Heads volunteer by a game's mixed equilibrium, in the style of Lin and Wang (2017).

    The rules are our reading, so do not compare it with the paper's numbers. Among the n nodes
    within `radius_m`, a node volunteers with chance 1 - w^(1/(n-1)), where w is 0.5 to the power
    of its energy over their mean. A lone node leads, and the richer of two near volunteers wins.
    """

    batched = True
    tags = ("style",)
    radius_m: Metres = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {"radius_m": self.radius_search()}

    def elect(self, nodes: Nodes) -> Array:
        range_m2 = self.radius_m * self.radius_m
        players, around_j = sum_within(tiles_of(nodes.at_m), range_m2, nodes.energy_j)
        volunteers = _volunteer(nodes.energy_j, players, around_j, nodes.key)
        order = volunteers[np.argsort(-nodes.energy_j[volunteers], kind="stable")]
        return order[_unrivalled(some_points(nodes.at_m, order), range_m2)]


@compiled(error_model="numpy")
def _volunteer(energy_j: Array, players: Array, around_j: Array, key: np.uint64) -> Array:
    willing = players == 1
    for i in range(len(energy_j)):
        richness = energy_j[i] * players[i] / (around_j[i] + 1e-300)
        willing[i] |= uniform(key, i) < 1 - power(0.5, richness / max(players[i] - 1, 1.0))
    return np.flatnonzero(willing)


@compiled
def _unrivalled(at_m: Points, range_m2: float) -> Array:
    """Which volunteers have none in range before them."""
    rivals = np.zeros(len(at_m[0]), np.int64)
    for i in range(len(at_m[0])):
        count, own_m = 0, point(at_m, i)
        for j in range(i):
            count += to_point_m2(at_m, j, own_m) <= range_m2
        rivals[i] = count
    return rivals == 0
