"""Who is near whom, in time close to linear on any layout.

Nodes are split at medians into tiles. A search walks down that tree, dropping the candidates
that cannot be nearest to any node of a box, and compares those left with a whole tile at once.
A small network is a single tile.

A *key* is a squared distance whose lowest bits are replaced by a node's index. The least key
is the nearest node, with ties going to the lowest index.
"""

import math

import numpy as np

from wsn_gym.core.jit import kernel
from wsn_gym.core.network import Network
from wsn_gym.core.rows import Array

_TILE_NODES = 128
_INDEX_MASK = 2**17 - 1
_FAR = 2**63 - 1
MAX_NODES = 100_000  # an index must fit the mask


def index_sizes(n_nodes: int, n_neighbours: int) -> dict[str, int]:
    """The settings that size the index."""
    depth = max(0, math.ceil(math.log2(n_nodes / _TILE_NODES)))
    return {
        "tree_depth": depth,
        "n_boxes": 2 ** (depth + 1),
        "n_neighbours": n_neighbours,
        "n_ranks": n_neighbours + 1,
    }


@kernel
def distance2_m2(net: Network, a: int, b: int) -> float:
    """The squared distance between two places."""
    return float((net.x_m[a] - net.x_m[b]) ** 2 + (net.y_m[a] - net.y_m[b]) ** 2)


@kernel
def index_nodes(net: Network) -> None:
    """Build the tree over the current positions."""
    for i in range(net.n_nodes):
        net.tile_order[i], net.tile_xy_m[0, i], net.tile_xy_m[1, i] = i, net.x_m[i], net.y_m[i]
    net.box_span[1, 0], net.box_span[1, 1] = 0, net.n_nodes
    # Box b has the children 2b and 2b + 1; the root is 1 and the second half are tiles.
    for box in range(1, net.n_boxes // 2):
        _split(net, box)
    for box in range(net.n_boxes // 2, net.n_boxes):
        _measure(net, box)


@kernel
def _measure(net: Network, box: int) -> None:
    for axis in range(2):
        along_m = net.tile_xy_m[axis, net.box_span[box, 0] : net.box_span[box, 1]]
        low_m = high_m = along_m[0]
        for i in range(len(along_m)):
            low_m, high_m = min(low_m, along_m[i]), max(high_m, along_m[i])
        net.box_m[box, axis, 0], net.box_m[box, axis, 1] = low_m, high_m


@kernel
def _split(net: Network, box: int) -> None:
    """Halve a box across its longer side, by Hoare's selection."""
    _measure(net, box)
    edges_m, order, xy_m = net.box_m[box], net.tile_order, net.tile_xy_m
    along_m = xy_m[int(edges_m[1, 1] - edges_m[1, 0] > edges_m[0, 1] - edges_m[0, 0])]
    start, stop = net.box_span[box, 0], net.box_span[box, 1]
    middle, low, high = (start + stop) // 2, start, stop - 1
    while low < high:
        pivot_m, i, j = along_m[middle], low, high
        while i <= j:
            while along_m[i] < pivot_m:
                i += 1
            while along_m[j] > pivot_m:
                j -= 1
            if i <= j:
                order[i], order[j] = order[j], order[i]
                for axis in range(2):
                    xy_m[axis, i], xy_m[axis, j] = xy_m[axis, j], xy_m[axis, i]
                i, j = i + 1, j - 1
        if j < middle:
            low = i
        if middle < i:
            high = j
    net.box_span[2 * box, 0], net.box_span[2 * box, 1] = start, middle
    net.box_span[2 * box + 1, 0], net.box_span[2 * box + 1, 1] = middle, stop


@kernel
def list_neighbours(net: Network) -> None:
    """List each node's nearest others. One that has too few fills its list with itself."""
    for i in range(net.n_nodes):
        net.candidates[i] = i
    ranks = min(net.n_ranks, net.n_nodes)
    find_nearest(net, net.n_nodes, ranks)
    for place in range(net.n_nodes):
        i, skipped = net.tile_order[place], 0
        for k in range(net.n_neighbours):
            if k < ranks - 1:
                skipped |= nearest(net, place, k) == i
                net.neighbours[i, k] = nearest(net, place, k + skipped)
            else:
                net.neighbours[i, k] = i


@kernel
def find_nearest(net: Network, n_candidates: int, ranks: int) -> None:
    """Find every node's `ranks` nearest among the first `n_candidates` of `net.candidates`.

    Read the answer with `nearest`. The candidates come back in another order.
    """
    first_tile = net.n_boxes // 2
    net.box_candidates[1] = n_candidates
    for tile in range(first_tile, net.n_boxes):
        for above in range(net.tree_depth - 1, -1, -1):
            box = tile >> above
            if box << above == tile:  # the first tile under this box
                _drop_distant(net, box, ranks)
        _search_tile(net, tile, ranks)


@kernel
def find_within(net: Network, x_m: float, y_m: float, reach_m2: float) -> int:
    """Put the nodes within reach of a point at the front of `net.candidates`, and count them."""
    count, box = 0, 1
    while box:
        edges_m = net.box_m[box]
        dx_m = max(edges_m[0, 0] - x_m, x_m - edges_m[0, 1], 0.0)
        dy_m = max(edges_m[1, 0] - y_m, y_m - edges_m[1, 1], 0.0)
        if dx_m * dx_m + dy_m * dy_m <= reach_m2:
            if box < net.n_boxes // 2:
                box *= 2
                continue
            for place in range(net.box_span[box, 0], net.box_span[box, 1]):
                dx_m, dy_m = net.tile_xy_m[0, place] - x_m, net.tile_xy_m[1, place] - y_m
                net.candidates[count] = net.tile_order[place]
                count += dx_m * dx_m + dy_m * dy_m <= reach_m2
        while box & 1:  # climb out of right-hand children, then step to the sibling
            box >>= 1
        box += box > 0
    return count


@kernel
def nearest(net: Network, place: int, rank: int) -> int:
    """The candidate of this rank for the node `net.tile_order[place]`."""
    return int(net.nearest_keys[rank, place] & _INDEX_MASK)


@kernel
def _key(dx_m: float, dy_m: float, node: int) -> int:
    bits = np.float64(dx_m * dx_m + dy_m * dy_m).view(np.int64)
    return int((bits & ~_INDEX_MASK) | np.int64(node))


@kernel
def _drop_distant(net: Network, box: int, ranks: int) -> None:
    """Move to the front those of the parent box's candidates that can matter in this one."""
    candidates, limits = net.candidates[: net.box_candidates[box // 2]], net.limit_keys
    left_m, right_m = net.box_m[box, 0, 0], net.box_m[box, 0, 1]
    bottom_m, top_m = net.box_m[box, 1, 0], net.box_m[box, 1, 1]
    limits[:ranks] = _FAR
    for c in candidates:
        x_m, y_m = net.x_m[c], net.y_m[c]
        farthest = _key(max(x_m - left_m, right_m - x_m), max(y_m - bottom_m, top_m - y_m), c)
        if farthest < limits[ranks - 1]:
            for k in range(ranks):
                limits[k], farthest = min(limits[k], farthest), max(limits[k], farthest)
    kept, limit = 0, limits[ranks - 1]
    for k in range(len(candidates)):
        c = candidates[k]
        x_m, y_m = net.x_m[c], net.y_m[c]
        dx_m, dy_m = max(left_m - x_m, x_m - right_m, 0.0), max(bottom_m - y_m, y_m - top_m, 0.0)
        keep = _key(dx_m, dy_m, c) <= limit
        candidates[k], candidates[kept] = candidates[kept], c
        kept += keep
    net.box_candidates[box] = kept


@kernel
def _search_tile(net: Network, tile: int, ranks: int) -> None:
    start, stop = net.box_span[tile, 0], net.box_span[tile, 1]
    x_m, y_m = net.tile_xy_m[0, start:stop], net.tile_xy_m[1, start:stop]
    best, displaced = net.nearest_keys[0, start:stop], net.displaced_keys[start:stop]
    for rank in range(ranks):
        net.nearest_keys[rank, start:stop][:] = _FAR
    for c in net.candidates[: net.box_candidates[tile]]:
        cx_m, cy_m = net.x_m[c], net.y_m[c]
        if ranks == 1:
            for i in range(len(best)):
                best[i] = min(best[i], _key(x_m[i] - cx_m, y_m[i] - cy_m, c))
        else:
            for i in range(len(best)):
                displaced[i] = _key(x_m[i] - cx_m, y_m[i] - cy_m, c)
            for rank in range(ranks):
                _keep_lesser(net.nearest_keys[rank, start:stop], displaced)


@kernel
def _keep_lesser(kept: Array, offered: Array) -> None:
    for i in range(len(kept)):
        kept[i], offered[i] = min(kept[i], offered[i]), max(kept[i], offered[i])
