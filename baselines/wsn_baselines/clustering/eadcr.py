"""A protocol in the style of EADCR."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.fcm import fuzzy_c_means
from wsn_baselines.clustering.geometry import best_of_each
from wsn_baselines.clustering.kmeans import KMeans
from wsn_baselines.clustering.protocol import Nodes, needs_of
from wsn_baselines.clustering.relaying import relay_between_heads
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array
from wsn_gym.graphs import point, to_point_m2


class Eadcr(KMeans):
    """Fuzzy c-means clusters with relaying heads, in the style of Panchal and Singh (2021).

    The rules are our reading, so do not compare it with the paper's numbers. A head maximises
    its battery's share left, less `distance_weight` times its distances to the cluster's centre
    and to the sink, each over the cluster's largest. Heads relay where that is cheaper.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "forward")
    tuning_passes = 3
    tags = ("centralised", "style")
    distance_weight: float = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {
            "p": self.share_search(),
            "distance_weight": Search((0.0, 0.003, 0.01, 0.03, 0.1, 0.25), 0.01),
        }

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        labels, centres_m = fuzzy_c_means(nodes.at_m, nodes.how_many(self.p))
        merit = nodes.energy_j / nodes.initial_energy_j
        centre_m = np.sqrt(to_point_m2(nodes.at_m, slice(None), point(centres_m, labels)))
        for distance_m in centre_m, nodes.sink_m:
            largest_m = distance_m[best_of_each(labels, distance_m)]
            merit -= self.distance_weight * distance_m / (largest_m + 1e-9)
        leader = best_of_each(labels, merit)
        return relay_between_heads(nodes, leader, self.radio, np.ones(len(leader)))
