"""A protocol in the style of GEEC."""

from collections.abc import Mapping

import numpy as np

from wsn_baselines.clustering.geometry import distance2_m2
from wsn_baselines.clustering.protocol import HeadElection, Metres, Nodes
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, power, uniform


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
        return _elect(nodes.x_m, nodes.y_m, nodes.energy_j, np.square(self.radius_m), nodes.key)


@compiled
def _elect(x_m: Array, y_m: Array, energy_j: Array, range_m2: float, key: np.uint64) -> Array:
    n, volunteers = len(x_m), []
    for i in range(n):
        players, total_j = 0, 1e-300
        for j in range(n):
            near = distance2_m2(x_m, y_m, i, j) <= range_m2
            players += near
            total_j += near * energy_j[j]
        richness = energy_j[i] * players / total_j
        if players == 1 or uniform(key, i) < 1 - power(0.5, richness / (players - 1)):
            volunteers.append(i)
    head = np.zeros(n, np.bool_)
    for i in volunteers:
        head[i] = True
        for j in volunteers:
            richer = energy_j[j] > energy_j[i] or (energy_j[j] == energy_j[i] and j < i)
            if richer and distance2_m2(x_m, y_m, i, j) <= range_m2:
                head[i] = False
    return head
