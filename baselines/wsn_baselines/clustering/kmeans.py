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
from wsn_gym.graphs import Points, point, some_points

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
        return kmeans(nodes.at_m, nodes.how_many(self.p))[0]

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        return under_leaders(best_of_each(self.group(nodes), nodes.energy_j))


@remembered
def kmeans(at_m: Points, count: int) -> tuple[Array, Points]:
    """Each node's group, and the centres."""
    centres_m, tiles = some_points(at_m, _spread_out(at_m, count)), tiles_of(at_m)
    labels = np.full(len(at_m[0]), -1)
    for _ in range(_MAX_ITERATIONS):
        before, labels = labels, nearest_of(tiles, centres_m)
        if (before == labels).all():
            break
        sizes = np.bincount(labels, minlength=count)
        for means_m, along_m in zip(centres_m, at_m, strict=True):
            np.divide(np.bincount(labels, along_m, count), sizes, means_m, where=sizes > 0)
    return labels, centres_m


@compiled
def _spread_out(at_m: Points, count: int) -> Array:
    seeds, best_m2 = np.zeros(count, np.int64), np.full(len(at_m[0]), np.inf)
    labels = np.zeros(len(best_m2), np.int64)
    for k in range(1, count):
        claim_nearer(at_m, point(at_m, seeds[k - 1]), k, best_m2, labels)
        seeds[k] = best_m2.argmax()
    return seeds
