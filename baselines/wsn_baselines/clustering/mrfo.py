"""Heads chosen by Manta Ray Foraging Optimization."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from wsn_baselines.clustering.geometry import distance2_m2, remembered
from wsn_baselines.clustering.kmeans import kmeans
from wsn_baselines.clustering.protocol import Count, HeadElection, HeadShare, Nodes
from wsn_baselines.clustering.tiles import Tiles, find_nearest, tiles_of
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, total
from wsn_gym.graphs import Points, some_points
from wsn_gym.optimisers import mrfo


class Mrfo(HeadElection):
    """MRFO picks a head in each cluster, by the four objectives of Kadumbadi et al. (2025).

    They are distance, energy, delay and traffic, as `HeadSearch` defines them, mixed by weight:
    energy has `energy_weight`, and the rest share what is left, so 0.25 weighs all alike.
    Clusters come from k-means, where the paper learns them. Members then join the nearest head.
    """

    batched = True
    tags = ("centralised",)
    p: HeadShare = TUNED
    population: Annotated[int, Field(ge=2)] = 20
    iterations: Count = 30
    energy_weight: Annotated[float, Field(gt=0, le=1)] = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {"p": self.share_search(2), "energy_weight": Search((0.25, 0.8, 0.95), 0.95, 2)}

    def elect(self, nodes: Nodes) -> Array:
        labels = kmeans(nodes.at_m, nodes.how_many(self.p))[0]
        search = HeadSearch(nodes, labels, self.energy_weight)
        return search.best_heads(self.population, self.iterations)


class HeadSearch:
    """A point has a coordinate in [0, 1] for each cluster, which indexes its members by energy.

    The objectives, all minimised: member-to-head and head-to-sink distances, over the sum of all
    pairwise distances; the members' mean of 1 - own energy * head's energy, as shares of the
    largest battery; the largest cluster's share of the nodes; the busiest head's share of the
    packets that heads receive.
    """

    def __init__(self, nodes: Nodes, labels: Array, energy_weight: float) -> None:
        self._key = int(nodes.key)
        self._members = np.lexsort((-nodes.energy_j, labels))
        self._starts = np.flatnonzero(np.diff(labels[self._members], prepend=-1, append=-1))
        self.n_clusters = len(self._starts) - 1
        charge = nodes.energy_j / nodes.initial_energy_j.max()
        self._tiles = tiles_of(nodes.at_m)
        self._nodes = np.array([nodes.sink_m, charge]).take(self._tiles.order, axis=1)
        rest, pairwise_m = (1 - energy_weight) / 3, _pairwise_m(nodes.at_m) or 1.0
        self._weights = np.array([rest / pairwise_m, energy_weight, rest, rest])

    def heads(self, points: Array) -> Array:
        return _decode(points, self._members, self._starts)

    def fitness(self, points: Array) -> Array:
        return _fitness(
            self._tiles.place_of[self.heads(points)], self._tiles, self._nodes, self._weights
        )

    def best_heads(self, population: int, iterations: int) -> Array:
        low, high = np.zeros(self.n_clusters), np.ones(self.n_clusters)
        found = mrfo(
            self.fitness, low, high, population=population, iterations=iterations, seed=self._key
        )
        return np.asarray(self.heads(found.best[None])[0])


@remembered
@compiled
def _pairwise_m(at_m: Points) -> float:
    total_m, apart_m = 0.0, np.empty(len(at_m[0]))
    for j in range(len(at_m[0])):
        for i in range(j):
            apart_m[i] = np.sqrt(distance2_m2(at_m, i, j))
        total_m += total(apart_m[:j])
    return total_m


@compiled
def _decode(points: Array, members: Array, starts: Array) -> Array:
    heads = np.empty(points.shape, np.int64)
    for row in range(len(points)):
        for k in range(points.shape[1]):
            size = starts[k + 1] - starts[k]
            heads[row, k] = members[starts[k] + min(int(points[row, k] * size), size - 1)]
    return heads


@compiled
def _fitness(head_sets: Array, tiles: Tiles, nodes: Array, weights: Array) -> Array:
    """Nodes go by their places in the tiles."""
    at_m, sink_m, charge = tiles.at_m, nodes[0], nodes[1]
    n, count = len(at_m[0]), head_sets.shape[1]
    values, best_m2, joined = np.empty(len(head_sets)), np.empty(n), np.zeros(n, np.int64)
    sizes, n_members = np.empty(count, np.int64), max(n - count, 1)
    heads_m, work = some_points(at_m, head_sets[0]), np.empty(count)
    for row, heads in enumerate(head_sets):
        sizes[:], distance_m, pairs = 0, 0.0, 0.0
        for k, head in enumerate(heads):
            for axis in range(len(at_m)):
                heads_m[axis][k] = at_m[axis][head]
            distance_m += sink_m[head]
            pairs -= charge[head] ** 2  # a head is not its own member
        find_nearest(tiles, heads_m, best_m2, joined, work)
        for i in range(n):
            best_m2[i] = np.sqrt(best_m2[i])
        distance_m += total(best_m2)
        for i in range(n):
            sizes[joined[i]] += 1
            pairs += charge[i] * charge[heads[joined[i]]]
        largest = sizes.max()
        values[row] = (
            weights[0] * distance_m
            + weights[1] * (1 - pairs / n_members)
            + weights[2] * largest / n
            + weights[3] * (largest - 1) / n_members
        )
    return values
