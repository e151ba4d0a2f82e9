"""Each node's nearest among some candidates, in time close to linear on any layout.

A search compares each candidate with a whole tile at once: first the tile's own, then those of
ever farther boxes, while they can still be nearest to any of its nodes.

A *key* is a squared distance whose lowest bits are replaced by a node's index. The least key
is the nearest node, with ties going to the lowest index.
"""

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network
from wsn_gym.physics.topology import distance2_m2, gap_m, square_m2

_INDEX_MASK = _NOBODY = 2**17 - 1
_FAR = 2**63 - 1


@kernel
def list_neighbours(net: Network, again: bool) -> None:
    """List each node's nearest others. One that has too few fills its list with itself.

    `again` starts from the lists that there are, which is quicker after a short move.
    """
    for i in range(net.n_nodes):
        net.candidates[i] = i
    ranks = min(net.n_ranks, net.n_nodes)
    _search(net, net.n_nodes, ranks, again and ranks == net.n_ranks)
    for place in range(net.n_nodes):
        i = net.tile_order[place]
        if nearest(net, place, 0) == i and ranks == net.n_ranks:
            for k in range(net.n_neighbours):
                net.neighbours[i, k] = nearest(net, place, k + 1)
            continue
        skipped = 0  # nodes on one spot can come before the node itself
        for k in range(net.n_neighbours):
            skipped |= k < ranks - 1 and nearest(net, place, k) == i
            net.neighbours[i, k] = nearest(net, place, k + skipped) if k < ranks - 1 else i


@kernel
def find_nearest(net: Network, n_candidates: int) -> None:
    """Find every node's nearest among the first `n_candidates` of `net.candidates`.

    Read the answer with `nearest`. `net.candidates` is overwritten.
    """
    if net.tree_depth == 0:
        _clear_tile(net, 1, 1)
        _find_first(net, 1, n_candidates)
    else:
        _search(net, n_candidates, 1, False)


@kernel
def _search(net: Network, n_candidates: int, ranks: int, again: bool) -> None:
    if net.tree_depth:
        _sort_into_tiles(net, n_candidates)
    for tile in range(net.n_boxes // 2, net.n_boxes):
        _clear_tile(net, tile, ranks)
        if again:
            _start_from_lists(net, tile)
        if net.tree_depth:
            _search_outwards(net, tile, ranks, again)
        else:
            _compare(net, tile, ranks, n_candidates, again)


@kernel
def nearest(net: Network, place: int, rank: int) -> int:
    """The candidate of this rank for the node `net.tile_order[place]`."""
    return int(net.nearest_keys[rank, place] & _INDEX_MASK)


@kernel
def _key(d2_m2: float, node: int) -> int:
    return int((np.float64(d2_m2).view(np.int64) & ~_INDEX_MASK) | np.int64(node))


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
def _search_outwards(net: Network, tile: int, ranks: int, again: bool) -> None:
    """Visit the boxes, the nearer of two first. `limit` is the worst key that the tile holds."""
    waiting, n_waiting, limit = net.boxes_to_visit, 1, _FAR
    if again:
        limit = _worst_key(net, tile, ranks) + 1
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
            x_m, y_m, net.candidates[count] = net.x_m[c], net.y_m[c], c
            dx_m, dy_m = gap_m(net, tile, 0, x_m, x_m), gap_m(net, tile, 1, y_m, y_m)
            count += _key(dx_m * dx_m + dy_m * dy_m, c) < limit  # as seen from above
        if count:
            _compare(net, tile, ranks, count, again)
            if not again:  # else every node that a list holds must be met, to clear its bits
                limit = _worst_key(net, tile, ranks)


@kernel
def _worst_key(net: Network, tile: int, ranks: int) -> int:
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
    return _FAR if first == _NOBODY else _key(square_m2(dx_m, dy_m, dz_m), first)


@kernel
def _clear_tile(net: Network, tile: int, ranks: int) -> None:
    for rank in range(ranks):
        net.nearest_keys[rank, net.box_span[tile, 0] : net.box_span[tile, 1]][:] = _FAR


@kernel
def _compare(net: Network, tile: int, ranks: int, n_candidates: int, again: bool) -> None:
    if ranks == 1:
        _find_first(net, tile, n_candidates)
    elif again:
        _admit_newcomers(net, tile, n_candidates)
    else:
        for c in net.candidates[:n_candidates]:
            _offer(net, tile, ranks, c)


@kernel
def _tile_m(net: Network, tile: int) -> tuple[Array, Array, Array, slice]:
    places, at_m = slice(net.box_span[tile, 0], net.box_span[tile, 1]), net.tile_xyz_m
    return at_m[0][places], at_m[1][places], at_m[2][places], places


@kernel
def _find_first(net: Network, tile: int, n_candidates: int) -> None:
    x_m, y_m, z_m, places = _tile_m(net, tile)
    best = net.nearest_keys[0][places]
    for c in net.candidates[:n_candidates]:
        cx_m, cy_m = net.x_m[c], net.y_m[c]
        if net.has_heights:
            for i in range(len(best)):
                d2_m2 = square_m2(x_m[i] - cx_m, y_m[i] - cy_m, z_m[i] - net.z_m[c])
                best[i] = min(best[i], _key(d2_m2, c))
        else:  # the hottest loop of a round
            for i in range(len(best)):
                best[i] = min(best[i], _key((x_m[i] - cx_m) ** 2 + (y_m[i] - cy_m) ** 2, c))


@kernel
def _offer(net: Network, tile: int, ranks: int, c: int) -> None:
    """Put a candidate in its rank, for every node of a tile."""
    x_m, y_m, z_m, places = _tile_m(net, tile)
    offered, worst = net.displaced_keys[places], net.nearest_keys[ranks - 1][places]
    cx_m, cy_m, cz_m, n_improved = net.x_m[c], net.y_m[c], net.z_m[c], 0
    for i in range(len(offered)):
        offered[i] = _key(square_m2(x_m[i] - cx_m, y_m[i] - cy_m, z_m[i] - cz_m), c)
        n_improved += offered[i] < worst[i]
    for rank in range(ranks if n_improved else 0):
        _keep_nearer(net.nearest_keys[rank][places], offered)


@kernel
def _keep_nearer(kept: Array, offered: Array) -> None:
    for i in range(len(kept)):
        kept[i], offered[i] = min(kept[i], offered[i]), max(kept[i], offered[i])


@kernel
def _start_from_lists(net: Network, tile: int) -> None:
    """Rank each node and its old neighbours. Only what is nearer than the last can be new.

    A bit in `holders[word, c]` says which node of the tile lists c.
    """
    x_m, y_m, z_m, places = _tile_m(net, tile)
    nodes, keys, offers = net.tile_order[places], net.nearest_keys, net.old_keys
    for i in range(len(nodes)):
        node, holders, bit = nodes[i], net.holders[i >> 6], net.bits[i & 63]
        keys[0][places][i], listed = _key(0.0, node), net.neighbours[node]
        holders[node] |= bit
        for k in range(net.n_neighbours):
            c = listed[k]
            offers[k, i] = _key(distance2_m2(net, node, c), c)
            holders[c] |= bit
    for k in range(net.n_neighbours):
        for rank in range(k + 2):
            _keep_nearer(keys[rank][places], offers[k])
    x_out, y_out, z_out, limits_m2 = net.words[0], net.words[1], net.words[2], net.words[3]
    limits_m2[:], worst = -1.0, keys[net.n_neighbours][places]
    for i in range(len(nodes)):
        x_out[i], y_out[i], z_out[i] = x_m[i], y_m[i], z_m[i]
    for i in range(len(nodes)):
        limits_m2[i] = np.int64(worst[i] | _INDEX_MASK).view(np.float64)


@kernel
def _admit_newcomers(net: Network, tile: int, n_candidates: int) -> None:
    """Mark the nodes within whose limit a candidate lies, 64 at once. Few do not list it yet."""
    first, words, bits = net.box_span[tile, 0], net.words, net.bits
    for word in range((net.box_span[tile, 1] - first + 63) >> 6):
        x_m, y_m, z_m = words[0, 64 * word :], words[1, 64 * word :], words[2, 64 * word :]
        limits_m2, holders, count = words[3, 64 * word :], net.holders[word], np.uint64(0)
        for c in net.candidates[:n_candidates]:
            cx_m, cy_m, marks = net.x_m[c], net.y_m[c], np.uint64(0)
            for i in range(net.word_bits):  # a length that it knew, the compiler would unroll
                within = (x_m[i] - cx_m) ** 2 + (y_m[i] - cy_m) ** 2 <= limits_m2[i]
                marks |= bits[i] * np.uint64(within)
            marks, holders[c] = marks & ~holders[c], 0
            net.newcomers[count, 0], net.newcomers[count, 1] = c, marks
            count += np.uint64(marks != 0)
        for k in range(np.int64(count)):
            c, marks = net.newcomers[k, 0], net.newcomers[k, 1]
            while marks:
                others = marks & (marks - np.uint64(1))
                i = int(np.float64(marks ^ others).view(np.int64) >> 52) - 1023  # its logarithm
                dx_m, dy_m, dz_m = x_m[i] - net.x_m[c], y_m[i] - net.y_m[c], z_m[i] - net.z_m[c]
                _insert(net, first + 64 * word + i, _key(square_m2(dx_m, dy_m, dz_m), c))
                marks = others


@kernel
def _insert(net: Network, place: int, key: int) -> None:
    keys, at = net.nearest_keys, np.uint64(place)
    for rank in range(net.n_ranks):
        keys[rank, at], key = min(keys[rank, at], key), max(keys[rank, at], key)
