"""Who is near whom, without comparing all pairs.

The nodes are cut into tiles of near ones, and a search looks only into the tiles that can matter.
"""

from typing import NamedTuple

import numpy as np

from wsn_baselines.clustering.geometry import claim_nearer, remembered
from wsn_gym.compiling import TIGHT_LOOPS, Array, compiled, kernel
from wsn_gym.graphs import near_together

_TILE_NODES, _ONE_TILE_NODES = 64, 256


class Tiles(NamedTuple):
    """A node's *place* is where it stands in `order`. Each tile has `size` places in a row."""

    order: Array
    place_of: Array
    xy_m: Array  # (2, N), by place
    edges_m: Array  # (4, tiles): left, right, bottom and top
    size: int


@remembered
def tiles_of(x_m: Array, y_m: Array) -> Tiles:
    n = len(x_m)
    size = n if n <= _ONE_TILE_NODES else _TILE_NODES
    order = near_together(x_m, y_m, size) if size < n else np.arange(n)
    xy_m, starts = np.array([x_m[order], y_m[order]]), np.arange(0, n, size)
    edges_m = [edge.reduceat(m, starts) for m in xy_m for edge in (np.minimum, np.maximum)]
    return Tiles(order, order.argsort(), xy_m, np.array(edges_m), size)


@kernel
def inside(tiles: Tiles, tile: int) -> tuple[Array, Array, slice]:
    """The x and y of a tile's nodes, and their places."""
    places = slice(tile * tiles.size, (tile + 1) * tiles.size)
    return tiles.xy_m[0][places], tiles.xy_m[1][places], places


@kernel
def gap_m2(edges_m: Array, tile: int, x_m: float, y_m: float) -> float:
    """From a point to the nearest point of a tile."""
    dx_m = max(edges_m[0, tile] - x_m, x_m - edges_m[1, tile], 0.0)
    dy_m = max(edges_m[2, tile] - y_m, y_m - edges_m[3, tile], 0.0)
    return float(dx_m**2 + dy_m**2)


@kernel
def span_m2(edges_m: Array, tile: int, x_m: float, y_m: float) -> float:
    """From a point to the farthest corner of a tile."""
    dx_m = max(x_m - edges_m[0, tile], edges_m[1, tile] - x_m)
    dy_m = max(y_m - edges_m[2, tile], edges_m[3, tile] - y_m)
    return float(dx_m**2 + dy_m**2)


@compiled(error_model="numpy", fastmath={"nnan", "nsz"})
def sum_within(tiles: Tiles, reach_m2: float, values: Array) -> tuple[Array, Array]:
    """For each node, how many lie within reach, itself included, and the sum of their values."""
    edges_m, values, n_tiles = tiles.edges_m, values[tiles.order], tiles.edges_m.shape[1]
    counts, sums = np.zeros(len(values)), np.zeros(len(values))
    for tile in range(n_tiles):
        own_x_m, own_y_m, places = inside(tiles, tile)
        own_counts, own_sums, n_common, common = counts[places], sums[places], 0, 0.0
        for other in range(n_tiles):
            dx_m = max(
                edges_m[0, tile] - edges_m[1, other], edges_m[0, other] - edges_m[1, tile], 0.0
            )
            dy_m = max(
                edges_m[2, tile] - edges_m[3, other], edges_m[2, other] - edges_m[3, tile], 0.0
            )
            if dx_m**2 + dy_m**2 > reach_m2:
                continue
            x_m, y_m, others = inside(tiles, other)
            for at_x_m, at_y_m, value in zip(x_m, y_m, values[others]):  # noqa: B905
                if span_m2(edges_m, tile, at_x_m, at_y_m) <= reach_m2:
                    n_common, common = n_common + 1, common + value
                elif gap_m2(edges_m, tile, at_x_m, at_y_m) <= reach_m2:
                    for i in range(len(own_x_m)):
                        near = (own_x_m[i] - at_x_m) ** 2 + (own_y_m[i] - at_y_m) ** 2 <= reach_m2
                        own_counts[i] += 1.0 if near else 0.0
                        own_sums[i] += value if near else 0.0
        for i in range(len(own_x_m)):
            own_counts[i] += n_common
            own_sums[i] += common
    return counts[tiles.place_of], sums[tiles.place_of]


@compiled(error_model="numpy", fastmath={"nnan", "nsz"})
def nearest_of(tiles: Tiles, at_x_m: Array, at_y_m: Array) -> Array:
    """For each node, the index of the nearest of some points."""
    best_m2, labels = np.empty(len(tiles.order)), np.empty(len(tiles.order), np.int64)
    find_nearest(tiles, at_x_m, at_y_m, best_m2, labels, np.empty(len(at_x_m)))
    return labels[tiles.place_of]


@compiled(**TIGHT_LOOPS)
def find_nearest(
    tiles: Tiles, at_x_m: Array, at_y_m: Array, best_m2: Array, labels: Array, gaps_m2: Array
) -> None:
    """Write the nearest point to each place, and how far it is. `gaps_m2` is working space."""
    edges_m = tiles.edges_m
    best_m2[:] = np.inf
    for tile in range(edges_m.shape[1]):
        (x_m, y_m, places), limit = inside(tiles, tile), 2**63 - 1
        for k in range(len(at_x_m)):
            gaps_m2[k] = gap_m2(edges_m, tile, at_x_m[k], at_y_m[k])
            # The least of whole numbers makes vector code, and bits have the order of their number.
            limit = min(
                limit, int(np.float64(span_m2(edges_m, tile, at_x_m[k], at_y_m[k])).view(np.int64))
            )
        own_m2, own_labels = best_m2[places], labels[places]
        limit_m2 = np.int64(limit).view(np.float64)
        for k in range(len(at_x_m)):
            if gaps_m2[k] <= limit_m2:
                claim_nearer(x_m, y_m, at_x_m[k], at_y_m[k], k, own_m2, own_labels)
