"""The election of unequal clusters: rivals have radii, and the richer of two that clash wins."""

import numpy as np

from wsn_baselines.clustering.protocol import Nodes
from wsn_baselines.clustering.tiles import nearest_of, tiles_of
from wsn_gym.compiling import Array, compiled, uniform


def rivals_of(nodes: Nodes, share: float) -> Array:
    """A random share of the nodes, the richest first. If none is drawn, the richest of all."""
    drawn = np.flatnonzero(_draws(nodes.key, len(nodes.x_m)) < share)
    if not len(drawn):
        return np.array([nodes.energy_j.argmax()])
    return drawn[np.argsort(-nodes.energy_j[drawn], kind="stable")]


@compiled
def _draws(key: np.uint64, count: int) -> Array:
    return np.array([uniform(key, i) for i in range(count)])


@compiled
def compete(x_m: Array, y_m: Array, radii_m: Array) -> Array:
    """Which rivals win, in turn. Two clash if either lies within the other's radius."""
    won, count = np.zeros(len(x_m), np.bool_), 0
    at_x_m, at_y_m, reach_m2 = np.empty(len(x_m)), np.empty(len(x_m)), np.empty(len(x_m))
    for k in range(len(x_m)):
        clashes, own_x_m, own_y_m, own_m2 = 0, x_m[k], y_m[k], radii_m[k] ** 2
        for h in range(count):
            d2_m2 = (at_x_m[h] - own_x_m) ** 2 + (at_y_m[h] - own_y_m) ** 2
            clashes += (d2_m2 < own_m2) | (d2_m2 < reach_m2[h])
        if not clashes:
            won[k], at_x_m[count], at_y_m[count], reach_m2[count] = True, own_x_m, own_y_m, own_m2
            count += 1
    return won


def leaders_among(nodes: Nodes, heads: Array) -> Array:
    """Each node's nearest head. That of a head is itself."""
    leader = heads[nearest_of(tiles_of(nodes.x_m, nodes.y_m), nodes.x_m[heads], nodes.y_m[heads])]
    leader[heads] = heads
    return np.asarray(leader)
