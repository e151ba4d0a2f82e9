"""Who is near whom, without comparing all pairs.

The nodes are cut into tiles of near ones, and a search looks only into the tiles that can matter.
"""

from typing import Any, NamedTuple

import numpy as np

from wsn_baselines.clustering.geometry import claim_nearer, remembered
from wsn_gym.compiling import TIGHT_LOOPS, Array, compiled, kernel
from wsn_gym.graphs import Points, near_together, point, some_points, to_point_m2

_TILE_NODES, _ONE_TILE_NODES = 64, 256


class Tiles(NamedTuple):
    """A node's *place* is where it stands in `order`. Each tile has `size` places in a row."""

    order: Array
    place_of: Array
    at_m: Points  # by place
    edges_m: Array  # (tiles, axes, 2): the lowest and the highest
    size: int


@remembered
def tiles_of(at_m: Points) -> Tiles:
    n = len(at_m[0])
    size = n if n <= _ONE_TILE_NODES else _TILE_NODES
    order = near_together(at_m, size) if size < n else np.arange(n)
    at_m, starts = some_points(at_m, order), np.arange(0, n, size)
    edges_m = [[edge.reduceat(m, starts) for m in at_m] for edge in (np.minimum, np.maximum)]
    return Tiles(order, order.argsort(), at_m, np.array(edges_m).T.copy(), size)


@kernel
def inside(tiles: Tiles, tile: int) -> tuple[Points, slice]:
    """Where a tile's nodes are, and their places."""
    places = slice(tile * tiles.size, (tile + 1) * tiles.size)
    return some_points(tiles.at_m, places), places


@kernel
def gap_m2(tiles: Tiles, tile: int, at_m: Any) -> float:
    """From a point to the nearest point of a tile."""
    edges_m, total_m2 = tiles.edges_m, 0.0
    for k in range(len(tiles.at_m)):
        total_m2 += max(edges_m[tile, k, 0] - at_m[k], at_m[k] - edges_m[tile, k, 1], 0.0) ** 2
    return total_m2


@kernel
def span_m2(tiles: Tiles, tile: int, at_m: Any) -> float:
    """From a point to the farthest corner of a tile."""
    edges_m, total_m2 = tiles.edges_m, 0.0
    for k in range(len(tiles.at_m)):
        total_m2 += max(at_m[k] - edges_m[tile, k, 0], edges_m[tile, k, 1] - at_m[k]) ** 2
    return total_m2


@compiled(error_model="numpy", fastmath={"nnan", "nsz"})
def sum_within(tiles: Tiles, reach_m2: float, values: Array) -> tuple[Array, Array]:
    """For each node, how many lie within reach, itself included, and the sum of their values."""
    counts, sums = np.zeros(len(values)), np.zeros(len(values))
    _sum_within(tiles, reach_m2, values[tiles.order], counts, sums)
    return counts[tiles.place_of], sums[tiles.place_of]


@compiled(**TIGHT_LOOPS)
def _sum_within(tiles: Tiles, reach_m2: float, values: Array, counts: Array, sums: Array) -> None:
    edges_m = tiles.edges_m
    for tile in range(len(edges_m)):
        own_m, places = inside(tiles, tile)
        own_counts, own_sums, n_common, common = counts[places], sums[places], 0, 0.0
        for other in range(len(edges_m)):
            a_m, b_m, apart_m2 = edges_m[tile], edges_m[other], 0.0
            for k in range(len(own_m)):
                apart_m2 += max(a_m[k, 0] - b_m[k, 1], b_m[k, 0] - a_m[k, 1], 0.0) ** 2
            if apart_m2 > reach_m2:
                continue
            others_m, others = inside(tiles, other)
            for j, value in enumerate(values[others]):
                at_m = point(others_m, j)
                if span_m2(tiles, tile, at_m) <= reach_m2:
                    n_common, common = n_common + 1, common + value
                elif gap_m2(tiles, tile, at_m) <= reach_m2:
                    for i in range(len(own_counts)):
                        near = to_point_m2(own_m, i, at_m) <= reach_m2
                        own_counts[i] += 1.0 if near else 0.0
                        own_sums[i] += value if near else 0.0
        for i in range(len(own_counts)):
            own_counts[i] += n_common
            own_sums[i] += common


@compiled(error_model="numpy", fastmath={"nnan", "nsz"})
def nearest_of(tiles: Tiles, points_m: Points) -> Array:
    """For each node, the index of the nearest of some points."""
    best_m2, labels = np.empty(len(tiles.order)), np.empty(len(tiles.order), np.int64)
    find_nearest(tiles, points_m, best_m2, labels, np.empty(len(points_m[0])))
    return labels[tiles.place_of]


@compiled(**TIGHT_LOOPS)
def find_nearest(
    tiles: Tiles, points_m: Points, best_m2: Array, labels: Array, gaps_m2: Array
) -> None:
    """Write the nearest point to each place, and how far it is. `gaps_m2` is working space."""
    best_m2[:] = np.inf
    for tile in range(len(tiles.edges_m)):
        (own_m, places), limit = inside(tiles, tile), 2**63 - 1
        for k in range(len(gaps_m2)):
            at_m = point(points_m, k)
            gaps_m2[k] = gap_m2(tiles, tile, at_m)
            # The least of whole numbers makes vector code, and bits have the order of their number.
            limit = min(limit, int(np.float64(span_m2(tiles, tile, at_m)).view(np.int64)))
        own_m2, own_labels = best_m2[places], labels[places]
        limit_m2 = np.int64(limit).view(np.float64)
        for k in range(len(gaps_m2)):
            if gaps_m2[k] <= limit_m2:
                claim_nearer(own_m, point(points_m, k), k, own_m2, own_labels)
