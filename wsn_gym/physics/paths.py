"""Cheapest paths to the sink, when any node may send to any other.

This is Dijkstra's method, on nodes that are cut into blocks. A node is *settled* once its path is
known. A block looks at newly settled nodes only when they could give the next node to settle, and
then only at those that could help it. Any order of the nodes gives the right paths. An order that
keeps near nodes together makes the time close to linear. Blocks are judged as seen from above.

A *key* is the bits of a cost, of which the lowest are replaced by an index. The least key then
says both what the least cost is and whose it is. An *offer* is the key of a node's cheapest path
so far, with the slot of its next hop plus 1.
"""

from typing import Any

import numpy as np

from wsn_gym.jit.kernels import TIGHT_LOOPS, compiled, kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.keys import INDEX_MASK, NO_KEY, key_of
from wsn_gym.physics.points import Points, point
from wsn_gym.physics.radio import Radio, usable_tx_j

BLOCK = 32
# The rows of `nodes`, which has a slot for each node. `COST` is that of its path, and `NEXT` is the
# slot of its next hop, or -1 for the sink. The last four rows list the settled nodes in turn.
N_NODE_ROWS = 11
_X, _Y, _Z, _PRICE, COST, NEXT, _OFFER, _AT_X, _AT_Y, _ONWARD, _LEAST_OFFER = range(N_NODE_ROWS)
# The rows of `blocks`. `_N_SEEN` settled nodes have made their offers, and none of the others can
# offer less than `_UNSEEN`.
N_BLOCK_ROWS = 9
_LEFT, _RIGHT, _BOTTOM, _TOP, _LEAST_PRICE, _DEAREST, _KEY, _N_SEEN, _UNSEEN = range(N_BLOCK_ROWS)
_SETTLED = -1


@kernel
def count_blocks(n_nodes: int) -> int:
    return (n_nodes + BLOCK - 1) // BLOCK


@compiled
def cheapest_paths(radio: Radio, at_m: Points, sink_m: Array, price: Array) -> tuple[Array, Array]:
    """Every node's cheapest path to the sink, through the others and over links in range.

    A hop costs what its sender pays to send and its receiver pays to receive, each times that
    node's price. It is quickest if nodes that lie near each other are listed together.

    Args:
        radio: The `Radio`.
        at_m: The nodes' x, y and perhaps z, as a tuple of (N,) arrays.
        sink_m: (N,) their distances to the sink.
        price: (N,) what a joule of each node costs. It must be above 0.

    Returns:
        Each node's next hop, with -1 for the sink, and the cost of its path. A node with no path
        in range has -1 and an infinite cost.

    Example:
        >>> radio, x_m = Radio(4000, 50e-9, 5e-9, 100e-12, 0.0), np.array([50.0, 100.0])
        >>> cheapest_paths(radio, (x_m, np.zeros(2)), x_m, np.ones(2))[0].tolist()
        [-1, 0]
    """
    count, n_blocks = len(price), count_blocks(len(price))
    nodes = np.empty((N_NODE_ROWS, n_blocks * BLOCK))
    for i in range(count):
        place_node(radio, nodes, i, point(at_m, i), sink_m[i] ** 2, price[i])
    _find_paths(radio, nodes, np.empty((N_BLOCK_ROWS, n_blocks)), np.empty(count, np.int64))
    return nodes[NEXT, :count].astype(np.int64), nodes[COST, :count]


@kernel
def place_node(
    radio: Any, nodes: Array, slot: int, at_m: tuple[float, ...], sink_m2: float, price: float
) -> None:
    nodes[_X, slot], nodes[_Y, slot], nodes[_Z, slot] = at_m
    nodes[_PRICE, slot] = price
    nodes[_OFFER].view(np.int64)[slot] = key_of(price * usable_tx_j(radio, sink_m2), 0)


@kernel
def find_paths(radio: Any, nodes: Array, blocks: Array, order: Array) -> None:
    """Route the first `len(order)` slots, and list them in `order`, each before its next hop."""
    count, rx_j = len(order), radio.packet_bits * radio.electronics_j_per_bit
    n_blocks, n_settled = count_blocks(count), 0
    # The compiler makes vector code of a loop only if it does not know the length.
    width = nodes.shape[1] // max(blocks.shape[1], 1)
    _start(nodes, blocks, count, width)
    offers, keys = nodes[_OFFER].view(np.int64), blocks[_KEY].view(np.int64)
    unseen = blocks[_UNSEEN].view(np.int64)
    while n_settled < count:
        cheapest = least_unseen = NO_KEY
        for b in range(n_blocks):
            cheapest, least_unseen = min(cheapest, keys[b]), min(least_unseen, unseen[b])
        if least_unseen <= cheapest | INDEX_MASK:
            _catch_up(radio, nodes, blocks, least_unseen & INDEX_MASK, width, order, n_settled)
            continue
        j = cheapest & INDEX_MASK
        nodes[COST, j], nodes[NEXT, j] = _cost(offers[j]), (offers[j] & INDEX_MASK) - 1
        x_m, y_m, onward = nodes[_X, j], nodes[_Y, j], nodes[COST, j] + nodes[_PRICE, j] * rx_j
        nodes[_AT_X, n_settled], nodes[_AT_Y, n_settled] = x_m, y_m
        nodes[_ONWARD, n_settled], order[count - 1 - n_settled], offers[j] = onward, j, _SETTLED
        n_settled += 1
        _find_cheapest(nodes, blocks, j // BLOCK, width)
        for b in range(n_blocks):
            least = _least_offer(radio, blocks, b, x_m, y_m, onward)
            unseen[b] = min(unseen[b], key_of(least, b) if least < blocks[_DEAREST, b] else NO_KEY)


_find_paths = compiled(find_paths, **TIGHT_LOOPS)


@kernel
def _cost(key: int) -> float:
    return float(np.int64(key & ~INDEX_MASK).view(np.float64))


@kernel
def _start(nodes: Array, blocks: Array, count: int, width: int) -> None:
    for slot in range(count, count_blocks(count) * BLOCK):  # fill the last block
        nodes[_X, slot], nodes[_Y, slot] = nodes[_X, count - 1], nodes[_Y, count - 1]
        nodes[_OFFER].view(np.int64)[slot], nodes[_Z, slot], nodes[_PRICE, slot] = (
            _SETTLED,
            0.0,
            1.0,
        )
    for b in range(count_blocks(count)):
        x_m, y_m = nodes[_X, b * BLOCK :], nodes[_Y, b * BLOCK :]
        left, right, bottom, top = x_m[0], x_m[0], y_m[0], y_m[0]
        for i in range(width):
            left, right = min(left, x_m[i]), max(right, x_m[i])
            bottom, top = min(bottom, y_m[i]), max(top, y_m[i])
        blocks[_LEFT, b], blocks[_RIGHT, b] = left, right
        blocks[_BOTTOM, b], blocks[_TOP, b] = bottom, top
        blocks[_N_SEEN, b], blocks[_UNSEEN].view(np.int64)[b] = 0.0, NO_KEY
        _find_cheapest(nodes, blocks, b, width)
        _find_extremes(nodes, blocks, b, width)


@kernel
def _least_offer(
    radio: Radio, blocks: Array, b: int, x_m: float, y_m: float, onward: float
) -> float:
    """No node of a block pays less than this to send through a settled node."""
    dx_m = max(blocks[_LEFT, b] - x_m, x_m - blocks[_RIGHT, b], 0.0)
    dy_m = max(blocks[_BOTTOM, b] - y_m, y_m - blocks[_TOP, b], 0.0)
    return float(onward + blocks[_LEAST_PRICE, b] * usable_tx_j(radio, dx_m**2 + dy_m**2))


@kernel
def _catch_up(
    radio: Radio, nodes: Array, blocks: Array, b: int, width: int, order: Array, n_settled: int
) -> None:
    """Let a block see the nodes that settled since it last looked, the most promising first."""
    first, best = int(blocks[_N_SEEN, b]), NO_KEY
    x_m, y_m, onward = nodes[_AT_X, first:], nodes[_AT_Y, first:], nodes[_ONWARD, first:]
    least, last = nodes[_LEAST_OFFER], len(order) - 1 - first
    for k in range(n_settled - first):
        least[k] = _least_offer(radio, blocks, b, x_m[k], y_m[k], onward[k])
        best = min(best, key_of(least[k], k))
    best &= INDEX_MASK
    _offer(radio, nodes, b, width, order[last - best], onward[best])
    _find_extremes(nodes, blocks, b, width)
    least[best], dearest = np.inf, blocks[_DEAREST, b]
    for k in range(n_settled - first):
        if least[k] < dearest:
            _offer(radio, nodes, b, width, order[last - k], onward[k])
    _find_cheapest(nodes, blocks, b, width)
    blocks[_N_SEEN, b], blocks[_UNSEEN].view(np.int64)[b] = n_settled, NO_KEY


@kernel
def _offer(radio: Radio, nodes: Array, b: int, width: int, j: int, onward: float) -> None:
    x_m, y_m, price = nodes[_X, b * BLOCK :], nodes[_Y, b * BLOCK :], nodes[_PRICE, b * BLOCK :]
    offers, at_x_m, at_y_m = nodes[_OFFER].view(np.int64)[b * BLOCK :], nodes[_X, j], nodes[_Y, j]
    z_m, at_z_m = nodes[_Z, b * BLOCK :], nodes[_Z, j]
    for i in range(width):
        d2_m2 = (x_m[i] - at_x_m) ** 2 + (y_m[i] - at_y_m) ** 2 + (z_m[i] - at_z_m) ** 2
        link_j = usable_tx_j(radio, d2_m2)
        offers[i] = min(offers[i], key_of(onward + price[i] * link_j, j + 1))


@kernel
def _find_cheapest(nodes: Array, blocks: Array, b: int, width: int) -> None:
    offers, least = nodes[_OFFER].view(np.int64)[b * BLOCK :], NO_KEY
    for i in range(width):
        key = (offers[i] & ~INDEX_MASK) | (b * BLOCK + i)
        least = min(least, NO_KEY if offers[i] == _SETTLED else key)
    blocks[_KEY].view(np.int64)[b] = least


@kernel
def _find_extremes(nodes: Array, blocks: Array, b: int, width: int) -> None:
    """The dearest offer and the least price among the block's nodes that are not settled."""
    offers, prices = nodes[_OFFER].view(np.int64)[b * BLOCK :], nodes[_PRICE, b * BLOCK :]
    dearest, least_price = 0, key_of(np.inf, 0)
    for i in range(width):
        dearest = max(dearest, offers[i])
        price = key_of(prices[i], 0)
        least_price = min(least_price, NO_KEY if offers[i] == _SETTLED else price)
    blocks[_DEAREST, b], blocks[_LEAST_PRICE, b] = _cost(dearest), _cost(least_price)


def near_together(at_m: Points, run: int = BLOCK) -> Array:
    """An order of some points in which each run of them covers a small area.

    Args:
        at_m: Their x, y and perhaps z, as a tuple of (N,) arrays.
        run: How many points a run has.

    Returns:
        Their indices, strip by strip across the longer side of their area.

    Example:
        >>> near_together((np.zeros(3), np.array([2.0, 0.0, 1.0]))).tolist()
        [1, 2, 0]
    """
    across_m, along_m = sorted(at_m, key=np.ptp)[-2:]
    count = len(along_m)
    runs_per_strip = np.sqrt(count / run * np.ptp(across_m) / (np.ptp(along_m) or 1.0))
    strip, strip_size = np.empty(count, np.int64), run * max(round(runs_per_strip), 1)
    strip[along_m.argsort(kind="stable")] = np.arange(count) // strip_size
    return np.lexsort((across_m if runs_per_strip >= 1.5 else along_m, strip))
