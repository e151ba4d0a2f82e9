"""Where nodes start."""

import math
from collections.abc import Callable

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import CLUSTERED, UNIFORM, Network
from wsn_gym.physics.streams import fold, normal, uniform

_N_BLOBS = 5
_BLOB_SPREAD = 0.06  # standard deviation, as a share of the field's side
_N_SPOKES = 6
_BRANCHING = 3


def _grid(n_nodes: int) -> Array:
    side = math.ceil(math.sqrt(n_nodes))
    row, column = np.divmod(np.arange(n_nodes), side)
    return np.column_stack([(column + 0.5) / side, (row + 0.5) / (row.max() + 1)])


def _star(n_nodes: int) -> Array:
    ring, spoke = np.divmod(np.arange(n_nodes), _N_SPOKES)
    return _on_rings(ring, spoke / _N_SPOKES)


def _tree(n_nodes: int) -> Array:
    sizes: list[int] = []
    while sum(sizes) < n_nodes:
        sizes.append(min(_BRANCHING ** (len(sizes) + 1), n_nodes - sum(sizes)))
    turns = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    return _on_rings(np.repeat(np.arange(len(sizes)), sizes), turns)


def _on_rings(ring: Array, turns: Array) -> Array:
    radius = 0.5 * (ring + 1) / (ring.max() + 1)
    return 0.5 + radius[:, None] * np.column_stack([maths.cos_turns(turns), maths.sin_turns(turns)])


# Drawn anew at each reset, and fixed patterns on the unit square.
RANDOM_LAYOUTS = {"uniform": UNIFORM, "clustered": CLUSTERED}
PATTERNS: dict[str, Callable[[int], Array]] = {"grid": _grid, "star": _star, "tree": _tree}
LAYOUT_NAMES = (*RANDOM_LAYOUTS, *PATTERNS)


@kernel
def place_nodes(net: Network, key: np.uint64) -> None:
    """Put every node and sink at its starting point."""
    across, up = fold(key, 0), fold(key, 1)
    for i in range(net.n_points):
        net.x_m[i], net.y_m[i], net.z_m[i] = net.fixed_m[i, 0], net.fixed_m[i, 1], net.fixed_m[i, 2]
    for i in range(net.n_nodes):
        if net.placement == UNIFORM:
            net.x_m[i] = net.left_m + net.width_m * uniform(across, i)
            net.y_m[i] = net.bottom_m + net.height_m * uniform(up, i)
        elif net.placement == CLUSTERED:
            blob = int(uniform(fold(key, 2), i) * _N_BLOBS)
            net.x_m[i] = net.left_m + net.width_m * _near_blob(across, blob, i)
            net.y_m[i] = net.bottom_m + net.height_m * _near_blob(up, blob, i)


@kernel
def _near_blob(key: np.uint64, blob: int, node: int) -> float:
    centre = 0.15 + 0.7 * uniform(fold(key, 0), blob)
    share = centre + _BLOB_SPREAD * normal(fold(key, 1), node)
    return 1.0 - abs(1.0 - abs(share))  # reflected at the field's edges
