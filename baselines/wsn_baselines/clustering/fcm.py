"""Fuzzy c-means clustering."""

import numpy as np

from wsn_baselines.clustering.geometry import remembered
from wsn_baselines.clustering.kmeans import KMeans, kmeans
from wsn_baselines.clustering.protocol import Nodes
from wsn_baselines.clustering.tiles import nearest_of, tiles_of
from wsn_gym.compiling import Array, compiled, kernel, total

_ITERATIONS = 30


class FuzzyCMeans(KMeans):
    """Fuzzy c-means groups the positions, and the richest member leads (Hoang et al. 2010).

    The fuzzifier is 2, centres start from k-means, and nodes join by their largest membership.
    """

    batched = True

    def group(self, nodes: Nodes) -> Array:
        return fuzzy_c_means(nodes.x_m, nodes.y_m, nodes.how_many(self.p))[0]


@remembered
def fuzzy_c_means(x_m: Array, y_m: Array, count: int) -> tuple[Array, Array, Array]:
    """Each node's group, and the centres' x and y."""
    at_x_m, at_y_m = _move_centres(x_m, y_m, *kmeans(x_m, y_m, count)[1:])
    return nearest_of(tiles_of(x_m, y_m), at_x_m, at_y_m), at_x_m, at_y_m


@kernel
def memberships(x_m: float, y_m: float, at_x_m: Array, at_y_m: Array, out: Array) -> None:
    """One node's share in each centre: its inverse squared distances, summing to 1."""
    for k in range(len(out)):
        out[k] = 1.0 / ((x_m - at_x_m[k]) ** 2 + (y_m - at_y_m[k]) ** 2 + 1e-30)
    scale = 1.0 / total(out)
    for k in range(len(out)):
        out[k] *= scale


@compiled(error_model="numpy")  # a check for zero would stop the divisions from vectorising
def _move_centres(x_m: Array, y_m: Array, at_x_m: Array, at_y_m: Array) -> tuple[Array, Array]:
    share = np.empty(len(at_x_m))
    for _ in range(_ITERATIONS):
        sums = np.zeros((3, len(share)))
        for i in range(len(x_m)):
            memberships(x_m[i], y_m[i], at_x_m, at_y_m, share)
            for k in range(len(share)):
                sums[0, k] += share[k] ** 2 * x_m[i]
                sums[1, k] += share[k] ** 2 * y_m[i]
                sums[2, k] += share[k] ** 2
        at_x_m, at_y_m = sums[0] / sums[2], sums[1] / sums[2]
    return at_x_m, at_y_m
