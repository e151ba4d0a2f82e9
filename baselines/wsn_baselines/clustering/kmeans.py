"""k-means clustering."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from wsn_baselines.clustering.geometry import (
    best_of_each,
    claim_nearer,
    remembered,
    under_leaders,
)
from wsn_baselines.clustering.protocol import HeadShare, Nodes, TreeBuilder
from wsn_baselines.clustering.tiles import nearest_of, tiles_of
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled

_MAX_ITERATIONS = 100


class KMeans(TreeBuilder):
    """Lloyd's k-means groups the positions, and each group's richest member leads.

    There are p groups per living node. Centres start as far apart as they can.
    """

    batched = True
    tags: ClassVar[Sequence[str]] = ("centralised",)
    p: HeadShare = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {"p": self.share_search()}

    def group(self, nodes: Nodes) -> Array:
        """Each node's group. A group may be empty."""
        return kmeans(nodes.x_m, nodes.y_m, nodes.how_many(self.p))[0]

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        return under_leaders(best_of_each(self.group(nodes), nodes.energy_j))


@remembered
def kmeans(x_m: Array, y_m: Array, count: int) -> tuple[Array, Array, Array]:
    """Each node's group, and the centres' x and y."""
    seeds, tiles = _spread_out(x_m, y_m, count), tiles_of(x_m, y_m)
    at_x_m, at_y_m, labels = x_m[seeds], y_m[seeds], np.full(len(x_m), -1)
    for _ in range(_MAX_ITERATIONS):
        before, labels = labels, nearest_of(tiles, at_x_m, at_y_m)
        if (before == labels).all():
            break
        sizes = np.bincount(labels, minlength=count)
        for centres_m, along_m in (at_x_m, x_m), (at_y_m, y_m):
            np.divide(np.bincount(labels, along_m, count), sizes, centres_m, where=sizes > 0)
    return labels, at_x_m, at_y_m


@compiled
def _spread_out(x_m: Array, y_m: Array, count: int) -> Array:
    seeds, best_m2 = np.zeros(count, np.int64), np.full(len(x_m), np.inf)
    labels = np.zeros(len(x_m), np.int64)
    for k in range(1, count):
        claim_nearer(x_m, y_m, x_m[seeds[k - 1]], y_m[seeds[k - 1]], k, best_m2, labels)
        seeds[k] = best_m2.argmax()
    return seeds
