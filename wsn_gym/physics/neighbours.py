"""Each node's list of its nearest others. One that has too few fills its list with itself."""

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.keys import INDEX_MASK, key_of, lesser
from wsn_gym.physics.nearest import (
    nearest,
    next_candidates,
    sort_into_tiles,
    start_tile,
    tile_m,
    worst_key,
)
from wsn_gym.physics.network import Network
from wsn_gym.physics.topology import distance2_m2, square_m2


@kernel
def list_neighbours(net: Network) -> None:
    ranks = _start_search(net)
    rank_nearest(net, ranks)
    _write_lists(net, ranks)


@kernel
def rank_nearest(net: Network, ranks: int) -> None:
    """Find every node's nearest few among the candidates that `sort_into_tiles` has sorted."""
    for tile in range(net.n_boxes // 2, net.n_boxes):
        start_tile(net, tile, ranks)
        while True:
            count = next_candidates(net, tile, worst_key(net, tile, ranks))
            if not count:
                break
            for c in net.candidates[:count]:
                _offer(net, tile, ranks, c)


@kernel
def renew_neighbours(net: Network) -> None:
    """The same lists, from the old ones. That is quicker after a short move. They must be full."""
    ranks = _start_search(net)
    for tile in range(net.n_boxes // 2, net.n_boxes):
        start_tile(net, tile, ranks)
        _start_from_lists(net, tile)
        limit = worst_key(net, tile, ranks) + 1  # so that every listed node is met again
        while True:
            count = next_candidates(net, tile, limit)
            if not count:
                break
            _admit_newcomers(net, tile, count)
    _write_lists(net, ranks)


@kernel
def _start_search(net: Network) -> int:
    """Every node is a candidate, and is found among its own nearest. Returns how many to find."""
    for i in range(net.n_nodes):
        net.candidates[i] = i
    sort_into_tiles(net, net.n_nodes)
    return min(net.n_ranks, net.n_nodes)


@kernel
def _write_lists(net: Network, ranks: int) -> None:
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
def _offer(net: Network, tile: int, ranks: int, c: int) -> None:
    """Put a candidate in its rank, for every node of a tile."""
    x_m, y_m, z_m, places = tile_m(net, tile)
    offered, worst = net.displaced_keys[places], net.nearest_keys[ranks - 1][places]
    cx_m, cy_m, cz_m, n_improved = net.x_m[c], net.y_m[c], net.z_m[c], 0
    for i in range(len(offered)):
        offered[i] = key_of(square_m2(x_m[i] - cx_m, y_m[i] - cy_m, z_m[i] - cz_m), c)
        n_improved += offered[i] < worst[i]
    for rank in range(ranks if n_improved else 0):
        _keep_nearer(net.nearest_keys[rank][places], offered)


@kernel
def _keep_nearer(kept: Array, offered: Array) -> None:
    for i in range(len(kept)):
        kept[i], offered[i] = lesser(kept[i], offered[i]), max(kept[i], offered[i])


@kernel
def _start_from_lists(net: Network, tile: int) -> None:
    """Rank each node and its old neighbours. Only what is nearer than the last can be new.

    A bit in `holders[word, c]` says which node of the tile lists c.
    """
    x_m, y_m, z_m, places = tile_m(net, tile)
    nodes, keys, offers = net.tile_order[places], net.nearest_keys, net.old_keys
    for i in range(len(nodes)):
        node, holders, bit = nodes[i], net.holders[i >> 6], net.bits[i & 63]
        keys[0][places][i], listed = key_of(0.0, node), net.neighbours[node]
        holders[node] |= bit
        for k in range(net.n_neighbours):
            c = listed[k]
            offers[k, i] = key_of(distance2_m2(net, node, c), c)
            holders[c] |= bit
    for k in range(net.n_neighbours):
        for rank in range(k + 2):
            _keep_nearer(keys[rank][places], offers[k])
    x_out, y_out, z_out, limits_m2 = net.words[0], net.words[1], net.words[2], net.words[3]
    limits_m2[:], worst = -1.0, keys[net.n_neighbours][places]
    for i in range(len(nodes)):
        x_out[i], y_out[i], z_out[i] = x_m[i], y_m[i], z_m[i]
    for i in range(len(nodes)):
        limits_m2[i] = np.int64(worst[i] | INDEX_MASK).view(np.float64)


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
                _insert(net, first + 64 * word + i, key_of(square_m2(dx_m, dy_m, dz_m), c))
                marks = others


@kernel
def _insert(net: Network, place: int, key: int) -> None:
    keys, at = net.nearest_keys, np.uint64(place)
    for rank in range(net.n_ranks):
        keys[rank, at], key = min(keys[rank, at], key), max(keys[rank, at], key)
