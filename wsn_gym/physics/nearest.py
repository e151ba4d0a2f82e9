"""Each node's nearest among some candidates, in time close to linear on any layout.

A search compares each candidate with a whole tile at once: first the tile's own, then those of
ever farther boxes, while they can still be nearest to any of its nodes.

Distances are compared as keys, so the least key is the nearest node.
"""

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.keys import INDEX_MASK, NO_KEY, key_of, lesser
from wsn_gym.physics.network import Network
from wsn_gym.physics.topology import gap_m, square_m2

_NOBODY = INDEX_MASK


@kernel
def find_nearest(net: Network, n_candidates: int) -> None:
    """Find every node's nearest among the first `n_candidates` of `net.candidates`.

    Read the answer with `nearest`. `net.candidates` is overwritten.
    """
    if net.tree_depth:
        sort_into_tiles(net, n_candidates)
    for tile in range(net.n_boxes // 2, net.n_boxes):
        start_tile(net, tile, 1)
        count = next_candidates(net, tile, NO_KEY) if net.tree_depth else n_candidates
        while count:
            _find_first(net, tile, count)
            count = next_candidates(net, tile, worst_key(net, tile, 1)) if net.tree_depth else 0


@kernel
def nearest(net: Network, place: int, rank: int) -> int:
    """The candidate of this rank for the node `net.tile_order[place]`."""
    return int(net.nearest_keys[rank, place] & INDEX_MASK)


@kernel
def sort_into_tiles(net: Network, n_candidates: int) -> None:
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
def next_candidates(net: Network, tile: int, limit: int) -> int:
    """Put a further tile's candidates at the front of `net.candidates`, and count them.

    It visits the boxes, the nearer of two first, and leaves out all that cannot give any node of
    the tile a key below `limit`. At the end it returns 0.
    """
    waiting, count = net.boxes_to_visit, 0
    while net.n_to_visit and not count:
        net.n_to_visit -= 1
        box = waiting[net.n_to_visit]
        if _least_key(net, tile, box) >= limit:
            continue
        if box < net.n_boxes // 2:
            right_first = _least_key(net, tile, 2 * box + 1) < _least_key(net, tile, 2 * box)
            waiting[net.n_to_visit] = 2 * box + 1 - right_first
            waiting[net.n_to_visit + 1] = 2 * box + right_first
            net.n_to_visit += 2
            continue
        left_m, right_m = net.box_m[tile, 0, 0], net.box_m[tile, 0, 1]
        bottom_m, top_m = net.box_m[tile, 1, 0], net.box_m[tile, 1, 1]
        for c in net.tiled_candidates[net.box_span[box, 0] : net.candidates_end[box]]:
            x_m, y_m, net.candidates[np.uint64(count)] = net.x_m[c], net.y_m[c], c
            dx_m, dy_m = (
                max(left_m - x_m, x_m - right_m, 0.0),
                max(bottom_m - y_m, y_m - top_m, 0.0),
            )
            count += key_of(dx_m * dx_m + dy_m * dy_m, c) < limit  # as seen from above
    return count


@kernel
def worst_key(net: Network, tile: int, ranks: int) -> int:
    keys, worst = net.nearest_keys[ranks - 1, net.box_span[tile, 0] : net.box_span[tile, 1]], 0
    for i in range(len(keys)):
        worst = max(worst, keys[i])
    return worst


@kernel
def _least_key(net: Network, tile: int, box: int) -> int:
    """No candidate in the box has a lesser key for any node of the tile."""
    edges_m, first = net.box_m[box], net.first_candidate[box]
    dx_m = gap_m(net, tile, 0, edges_m[0, 0], edges_m[0, 1])
    dy_m = gap_m(net, tile, 1, edges_m[1, 0], edges_m[1, 1])
    dz_m = gap_m(net, tile, 2, edges_m[2, 0], edges_m[2, 1])
    return NO_KEY if first == _NOBODY else key_of(square_m2(dx_m, dy_m, dz_m), first)


@kernel
def start_tile(net: Network, tile: int, ranks: int) -> None:
    net.boxes_to_visit[0] = net.n_to_visit = 1
    for rank in range(ranks):
        net.nearest_keys[rank, net.box_span[tile, 0] : net.box_span[tile, 1]][:] = NO_KEY


@kernel
def tile_m(net: Network, tile: int) -> tuple[Array, Array, Array, slice]:
    places, at_m = slice(net.box_span[tile, 0], net.box_span[tile, 1]), net.tile_xyz_m
    return at_m[0][places], at_m[1][places], at_m[2][places], places


@kernel
def _find_first(net: Network, tile: int, n_candidates: int) -> None:
    x_m, y_m, z_m, places = tile_m(net, tile)
    best = net.nearest_keys[0][places]
    for c in net.candidates[:n_candidates]:
        cx_m, cy_m = net.x_m[c], net.y_m[c]
        if net.has_heights:
            for i in range(len(best)):
                d2_m2 = square_m2(x_m[i] - cx_m, y_m[i] - cy_m, z_m[i] - net.z_m[c])
                best[i] = lesser(best[i], key_of(d2_m2, c))
        else:  # the hottest loop of a round
            for i in range(len(best)):
                best[i] = lesser(best[i], key_of((x_m[i] - cx_m) ** 2 + (y_m[i] - cy_m) ** 2, c))
