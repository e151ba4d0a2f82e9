"""Fuzzy c-means clustering."""

from typing import Any

import numpy as np

from wsn_baselines.clustering.geometry import remembered
from wsn_baselines.clustering.kmeans import KMeans, kmeans
from wsn_baselines.clustering.protocol import Nodes
from wsn_baselines.clustering.tiles import nearest_of, tiles_of
from wsn_gym.compiling import Array, compiled, kernel, total
from wsn_gym.graphs import Points, point, some_points, to_point_m2

_ITERATIONS = 30


class FuzzyCMeans(KMeans):
    """Fuzzy c-means groups the positions, and the richest member leads (Hoang et al. 2010).

    The fuzzifier is 2, centres start from k-means, and nodes join by their largest membership.
    """

    batched = True

    def group(self, nodes: Nodes) -> Array:
        return fuzzy_c_means(nodes.at_m, nodes.how_many(self.p))[0]


@remembered
def fuzzy_c_means(at_m: Points, count: int) -> tuple[Array, Points]:
    """Each node's group, and the centres."""
    centres_m = some_points(kmeans(at_m, count)[1], np.arange(count))  # a copy
    _move_centres(at_m, centres_m)
    return nearest_of(tiles_of(at_m), centres_m), centres_m


@kernel
def memberships(node_m: Any, centres_m: Points, out: Array) -> None:
    """One node's share in each centre: its inverse squared distances, summing to 1."""
    for k in range(len(out)):
        out[k] = 1.0 / (to_point_m2(centres_m, k, node_m) + 1e-30)
    scale = 1.0 / total(out)
    for k in range(len(out)):
        out[k] *= scale


@compiled(error_model="numpy")  # a check for zero would stop the divisions from vectorising
def _move_centres(at_m: Points, centres_m: Points) -> None:
    share = np.empty(len(centres_m[0]))
    for _ in range(_ITERATIONS):
        sums_m, weights = np.zeros((len(at_m), len(share))), np.zeros(len(share))
        for i in range(len(at_m[0])):
            node_m = point(at_m, i)
            memberships(node_m, centres_m, share)
            for k in range(len(share)):
                weights[k] += share[k] ** 2
                for axis in range(len(at_m)):
                    sums_m[axis, k] += share[k] ** 2 * node_m[axis]
        for axis in range(len(at_m)):
            for k in range(len(share)):
                centres_m[axis][k] = sums_m[axis, k] / weights[k]
