"""The share of the field that living nodes sense, counted on a grid of cells."""

import math

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.network import Network

_CELLS_PER_RANGE, _FEWEST_CELLS, _MOST_CELLS = 8, 256, 2048


def count_cells(side_m: float, range_m: float) -> int:
    """Along each side of the field."""
    return min(max(math.ceil(_CELLS_PER_RANGE * side_m / range_m), _FEWEST_CELLS), _MOST_CELLS)


@kernel
def follow_coverage(net: Network) -> None:
    """After the start of an episode, and after each step."""
    if net.step == 0 or net.n_alive != net.n_sensing or net.max_speed_m > 0:
        net.coverage, net.n_sensing = _measure(net), net.n_alive
    net.coverage_steps = net.coverage_steps + net.coverage if net.step else 0.0
    if not net.first_death:
        net.whole_coverage = net.coverage


@kernel
def _measure(net: Network) -> float:
    """A cell counts if its centre lies within range of a node, as seen from above."""
    net.covered[:] = False
    range_m, n = net.sensing_range_m, net.n_cells
    across_m, up_m = max(net.width_m, 1e-9) / n, max(net.height_m, 1e-9) / n
    for i in range(net.n_nodes):
        if not (net.alive[i] and net.honest[i]):
            continue
        x_m, y_m = net.x_m[i] - net.left_m, net.y_m[i] - net.bottom_m
        for row in range(_cells_to(y_m - range_m, up_m, n), _cells_to(y_m + range_m, up_m, n)):
            half_m = math.sqrt(max(range_m**2 - ((row + 0.5) * up_m - y_m) ** 2, 0.0))
            start, stop = _cells_to(x_m - half_m, across_m, n), _cells_to(x_m + half_m, across_m, n)
            net.covered[row, start:stop][:] = True
    count = 0
    for row in range(n):
        for column in range(n):
            count += net.covered[row, column]
    return count / (n * n)


@kernel
def _cells_to(edge_m: float, cell_m: float, n_cells: int) -> int:
    """How many cells have their centre before an edge."""
    return int(min(max(edge_m / cell_m + 0.5, 0.0), n_cells))
