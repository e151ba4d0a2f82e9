"""Who is near whom, in time close to linear on any layout.

Nodes are split at medians into tiles. A search compares each candidate with a whole tile at
once: first the tile's own, then those of ever farther boxes, while they can still be nearest to
any of its nodes. A small network is a single tile.

A *key* is a squared distance whose lowest bits are replaced by a node's index. The least key
is the nearest node, with ties going to the lowest index.
"""

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network

_TILE_NODES = 128
_INDEX_MASK = _NOBODY = 2**17 - 1
_FAR = 2**63 - 1
MAX_NODES = 100_000  # an index must fit the mask


def index_sizes(n_nodes: int, n_neighbours: int) -> dict[str, int]:
    """The settings that size the index."""
    depth = ((n_nodes - 1) // _TILE_NODES).bit_length()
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
        for i in net.tile_order[net.box_span[box, 0] : net.box_span[box, 1]]:
            net.tile_of[i] = box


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

    Read the answer with `nearest`. `net.candidates` is overwritten.
    """
    if net.tree_depth == 0:
        _clear_tile(net, 1, ranks)
        _compare_candidates(net, 1, ranks, n_candidates)
        return
    _sort_into_tiles(net, n_candidates)
    for tile in range(net.n_boxes // 2, net.n_boxes):
        _clear_tile(net, tile, ranks)
        _search_outwards(net, tile, ranks)


@kernel
def find_within(net: Network, x_m: float, y_m: float, reach_m2: float) -> int:
    """Put the nodes within reach of a point at the front of `net.candidates`, and count them."""
    count, box = 0, 1
    while box:
        dx_m, dy_m = _gap_m(net, box, 0, x_m, x_m), _gap_m(net, box, 1, y_m, y_m)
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
def _sort_into_tiles(net: Network, n_candidates: int) -> None:
    """A tile's candidates start where its nodes do."""
    ends, first = net.candidates_end, net.first_candidate
    for tile in range(net.n_boxes // 2, net.n_boxes):
        ends[tile], first[tile] = net.box_span[tile, 0], _NOBODY
    for c in net.candidates[:n_candidates]:
        tile = net.tile_of[c]
        net.tiled_candidates[ends[tile]] = c
        ends[tile] += 1
        first[tile] = min(first[tile], c)
    for box in range(net.n_boxes // 2 - 1, 0, -1):
        first[box] = min(first[2 * box], first[2 * box + 1])


@kernel
def _search_outwards(net: Network, tile: int, ranks: int) -> None:
    """Visit the boxes, the nearer of two first. `limit` is the worst key that the tile holds."""
    waiting, n_waiting, limit = net.boxes_to_visit, 1, _FAR
    waiting[0] = 1
    while n_waiting:
        n_waiting -= 1
        box = waiting[n_waiting]
        if _least_key(net, tile, box) >= limit:
            continue
        if box < net.n_boxes // 2:
            right_first = _least_key(net, tile, 2 * box + 1) < _least_key(net, tile, 2 * box)
            waiting[n_waiting] = 2 * box + 1 - right_first
            waiting[n_waiting + 1] = 2 * box + right_first
            n_waiting += 2
            continue
        count = 0
        for c in net.tiled_candidates[net.box_span[box, 0] : net.candidates_end[box]]:
            x_m, y_m = net.x_m[c], net.y_m[c]
            net.candidates[count] = c
            count += _key(_gap_m(net, tile, 0, x_m, x_m), _gap_m(net, tile, 1, y_m, y_m), c) < limit
        if count:
            _compare_candidates(net, tile, ranks, count)
            worst = net.nearest_keys[ranks - 1, net.box_span[tile, 0] : net.box_span[tile, 1]]
            limit = 0
            for i in range(len(worst)):
                limit = max(limit, worst[i])


@kernel
def _gap_m(net: Network, box: int, axis: int, low_m: float, high_m: float) -> float:
    """From a box to a stretch of one axis."""
    return float(max(net.box_m[box, axis, 0] - high_m, low_m - net.box_m[box, axis, 1], 0.0))


@kernel
def _least_key(net: Network, tile: int, box: int) -> int:
    """No candidate in the box has a lesser key for any node of the tile."""
    edges_m, first = net.box_m[box], net.first_candidate[box]
    dx_m = _gap_m(net, tile, 0, edges_m[0, 0], edges_m[0, 1])
    dy_m = _gap_m(net, tile, 1, edges_m[1, 0], edges_m[1, 1])
    return _FAR if first == _NOBODY else _key(dx_m, dy_m, first)


@kernel
def _clear_tile(net: Network, tile: int, ranks: int) -> None:
    for rank in range(ranks):
        net.nearest_keys[rank, net.box_span[tile, 0] : net.box_span[tile, 1]][:] = _FAR


@kernel
def _compare_candidates(net: Network, tile: int, ranks: int, n_candidates: int) -> None:
    start, stop = net.box_span[tile, 0], net.box_span[tile, 1]
    x_m, y_m = net.tile_xy_m[0, start:stop], net.tile_xy_m[1, start:stop]
    best, displaced = net.nearest_keys[0, start:stop], net.displaced_keys[start:stop]
    for c in net.candidates[:n_candidates]:
        cx_m, cy_m = net.x_m[c], net.y_m[c]
        if ranks == 1:
            for i in range(len(best)):
                best[i] = min(best[i], _key(x_m[i] - cx_m, y_m[i] - cy_m, c))
        else:
            worst, n_improved = net.nearest_keys[ranks - 1, start:stop], 0
            for i in range(len(best)):
                displaced[i] = _key(x_m[i] - cx_m, y_m[i] - cy_m, c)
                n_improved += displaced[i] < worst[i]
            for rank in range(ranks if n_improved else 0):
                _keep_nearer(net.nearest_keys[rank, start:stop], displaced)


@kernel
def _keep_nearer(kept: Array, offered: Array) -> None:
    for i in range(len(kept)):
        kept[i], offered[i] = min(kept[i], offered[i]), max(kept[i], offered[i])
