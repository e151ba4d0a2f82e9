"""Distances, and a tree of boxes that says who is near a point.

Nodes are split at medians into tiles. A small network is a single tile.
"""

from typing import Any

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.network import Network

_TILE_NODES, _SMALL_TILE_NODES = 128, 64


def index_sizes(n_nodes: int, n_neighbours: int, renews: bool) -> dict[str, Any]:
    """The settings that size the index. Lists that are renewed often are quicker in small tiles."""
    tile_nodes = _SMALL_TILE_NODES if renews and n_nodes > _TILE_NODES else _TILE_NODES
    depth = ((n_nodes - 1) // tile_nodes).bit_length()
    return {
        "tree_depth": depth,
        "n_boxes": 2 ** (depth + 1),
        "n_neighbours": n_neighbours,
        "n_ranks": n_neighbours + 1,
        "word_bits": 64,
        "bits": np.array([1 << k for k in range(64)], np.uint64),
    }


@kernel
def distance2_m2(net: Network, a: int, b: int) -> float:
    """The squared distance between two nodes or sinks."""
    flat_m2 = float((net.x_m[a] - net.x_m[b]) ** 2 + (net.y_m[a] - net.y_m[b]) ** 2)
    return flat_m2 + (net.z_m[a] - net.z_m[b]) ** 2 if net.has_heights else flat_m2


@kernel
def square_m2(dx_m: float, dy_m: float, dz_m: float) -> float:
    return dx_m * dx_m + dy_m * dy_m + dz_m * dz_m


@kernel
def measure_to_sinks(net: Network) -> None:
    net.sink_m2[:] = 1e300
    for sink in range(net.n_nodes, net.n_points):
        for i in range(net.n_nodes):
            net.sink_m2[i] = min(net.sink_m2[i], distance2_m2(net, i, sink))


@kernel
def index_nodes(net: Network) -> None:
    """Build the tree over the current positions."""
    for i in range(net.n_nodes):
        net.tile_order[i], net.tile_xyz_m[0, i], net.tile_xyz_m[1, i] = i, net.x_m[i], net.y_m[i]
    for i in range(net.n_nodes * net.has_heights):
        net.tile_xyz_m[2, i] = net.z_m[i]
    net.box_span[1, 0], net.box_span[1, 1] = 0, net.n_nodes
    # Box b has the children 2b and 2b + 1; the root is 1 and the second half are tiles.
    for box in range(1, net.n_boxes // 2):
        _split(net, box)
    for box in range(net.n_boxes // 2, net.n_boxes):
        _measure(net, box)
        for i in net.tile_order[net.box_span[box, 0] : net.box_span[box, 1]]:
            net.tile_of[i] = box


@kernel
def refit_boxes(net: Network) -> None:
    """After a short move, leave each node in its tile, and only stretch the boxes."""
    for place in range(net.n_nodes):
        i = net.tile_order[place]
        net.tile_xyz_m[0, place], net.tile_xyz_m[1, place] = net.x_m[i], net.y_m[i]
    edges_m = net.box_m
    for box in range(net.n_boxes // 2, net.n_boxes):
        _measure(net, box)
    for box in range(net.n_boxes // 2 - 1, 0, -1):
        for axis in range(2):
            edges_m[box, axis, 0] = min(edges_m[2 * box, axis, 0], edges_m[2 * box + 1, axis, 0])
            edges_m[box, axis, 1] = max(edges_m[2 * box, axis, 1], edges_m[2 * box + 1, axis, 1])


@kernel
def _measure(net: Network, box: int) -> None:
    for axis in range(2 + net.has_heights):
        along_m = net.tile_xyz_m[axis, net.box_span[box, 0] : net.box_span[box, 1]]
        low_m = high_m = along_m[0]
        for i in range(len(along_m)):
            low_m, high_m = min(low_m, along_m[i]), max(high_m, along_m[i])
        net.box_m[box, axis, 0], net.box_m[box, axis, 1] = low_m, high_m


@kernel
def _split(net: Network, box: int) -> None:
    """Halve a box across its longest side, by Hoare's selection."""
    _measure(net, box)
    edges_m, order, xyz_m, longest = net.box_m[box], net.tile_order, net.tile_xyz_m, 0
    for axis in range(1, 3):
        if edges_m[axis, 1] - edges_m[axis, 0] > edges_m[longest, 1] - edges_m[longest, 0]:
            longest = axis
    along_m = xyz_m[longest]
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
                for axis in range(2 + net.has_heights):
                    xyz_m[axis, i], xyz_m[axis, j] = xyz_m[axis, j], xyz_m[axis, i]
                i, j = i + 1, j - 1
        if j < middle:
            low = i
        if middle < i:
            high = j
    net.box_span[2 * box, 0], net.box_span[2 * box, 1] = start, middle
    net.box_span[2 * box + 1, 0], net.box_span[2 * box + 1, 1] = middle, stop


@kernel
def find_within(net: Network, x_m: float, y_m: float, z_m: float, reach_m2: float) -> int:
    """Put the nodes within reach of a point at the front of `net.candidates`, and count them."""
    count, box = 0, 1
    while box:
        dx_m, dy_m = gap_m(net, box, 0, x_m, x_m), gap_m(net, box, 1, y_m, y_m)
        if square_m2(dx_m, dy_m, gap_m(net, box, 2, z_m, z_m)) <= reach_m2:
            if box < net.n_boxes // 2:
                box *= 2
                continue
            for place in range(net.box_span[box, 0], net.box_span[box, 1]):
                dx_m, dy_m = net.tile_xyz_m[0, place] - x_m, net.tile_xyz_m[1, place] - y_m
                net.candidates[count] = net.tile_order[place]
                count += square_m2(dx_m, dy_m, net.tile_xyz_m[2, place] - z_m) <= reach_m2
        while box & 1:  # climb out of right-hand children, then step to the sibling
            box >>= 1
        box += box > 0
    return count


@kernel
def gap_m(net: Network, box: int, axis: int, low_m: float, high_m: float) -> float:
    """From a box to a stretch of one axis."""
    return float(max(net.box_m[box, axis, 0] - high_m, low_m - net.box_m[box, axis, 1], 0.0))
