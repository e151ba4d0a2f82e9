"""The election of unequal clusters: rivals have radii, and the richer of two that clash wins."""

import numpy as np

from wsn_baselines.clustering.protocol import Nodes
from wsn_baselines.clustering.tiles import nearest_of, tiles_of
from wsn_gym.compiling import Array, compiled, uniform
from wsn_gym.graphs import Points, point, some_points, to_point_m2


def rivals_of(nodes: Nodes, share: float) -> Array:
    """A random share of the nodes, the richest first. If none is drawn, the richest of all."""
    drawn = np.flatnonzero(_draws(nodes.key, len(nodes.sink_m)) < share)
    if not len(drawn):
        return np.array([nodes.energy_j.argmax()])
    return drawn[np.argsort(-nodes.energy_j[drawn], kind="stable")]


@compiled
def _draws(key: np.uint64, count: int) -> Array:
    return np.array([uniform(key, i) for i in range(count)])


@compiled
def compete(at_m: Points, radii_m: Array) -> Array:
    """Which rivals win, in turn. Two clash if either lies within the other's radius.

    It moves the winners to the front of `at_m`.
    """
    won, reach_m2, count = np.zeros(len(radii_m), np.bool_), np.empty(len(radii_m)), 0
    for k in range(len(radii_m)):
        clashes, own_m, own_m2 = 0, point(at_m, k), radii_m[k] ** 2
        for h in range(count):
            d2_m2 = to_point_m2(at_m, h, own_m)
            clashes += (d2_m2 < own_m2) | (d2_m2 < reach_m2[h])
        if not clashes:
            for axis_m in at_m:
                axis_m[count] = axis_m[k]
            won[k], reach_m2[count] = True, own_m2
            count += 1
    return won


def leaders_among(nodes: Nodes, heads: Array) -> Array:
    """Each node's nearest head. That of a head is itself."""
    leader = heads[nearest_of(tiles_of(nodes.at_m), some_points(nodes.at_m, heads))]
    leader[heads] = heads
    return np.asarray(leader)
