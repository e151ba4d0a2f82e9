"""One network's costs, in units that keep the solvers' numbers near 1."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.paths import cheapest_paths, near_together
from wsn_gym.physics.radio import Radio, in_range, packets_passed_on

TOO_FAR = 1e40  # the cost of a link that is out of range


class Costs(NamedTuple):
    """Energies are in `unit_j`, and batteries in their mean."""

    link: Array  # (N, N), symmetric. No node sends to itself, so the diagonal is `TOO_FAR`.
    direct: Array
    receive: float
    fuse: float
    fusion_ratio: float
    battery: Array
    unit_j: float
    radio: Radio
    places_m: Array  # (4, N): x, y, z and the distance to the nearest sink


def costs_of(radio: Radio, fusion_ratio: float, xyz_m: Array, battery_j: Array) -> Costs:
    """`xyz_m` holds the nodes and then the sinks."""
    nodes_m, sinks_m = np.split(xyz_m, [len(battery_j)])
    order = near_together(tuple(nodes_m.T[: 2 + bool(np.ptp(nodes_m[:, 2]))]))
    nodes_m, unit_j = nodes_m[order], 3 * radio.rx_j
    sink_m2 = cdist(nodes_m, sinks_m, "sqeuclidean").min(axis=1)
    apart_m2 = np.column_stack([cdist(nodes_m, nodes_m, "sqeuclidean"), sink_m2])
    send = np.where(in_range(radio, apart_m2), radio.tx_j(np.sqrt(apart_m2)) / unit_j, TOO_FAR)
    np.fill_diagonal(send, TOO_FAR)
    receive_j, fuse_j = radio.rx_j, radio.aggregate_j
    return Costs(
        send[:, :-1].copy(),
        send[:, -1].copy(),
        receive_j / unit_j,
        fuse_j / unit_j,
        fusion_ratio,
        battery_j[order] / battery_j.mean(),
        unit_j,
        radio,
        np.array([*nodes_m.T, np.sqrt(sink_m2)]),
    )


@kernel
def path_costs(costs: Costs, price: Array) -> tuple[Array, Array]:
    """Each node's next hop, and what it costs to get one packet from there to the sink."""
    at_m = costs.places_m[0], costs.places_m[1], costs.places_m[2]
    onward, cost_j = cheapest_paths(costs.radio, at_m, costs.places_m[3], price)
    return onward, cost_j / costs.unit_j


@kernel
def tree_loads(costs: Costs, parent: Array, fused: Array, load: Array) -> None:
    """Write what each node pays in a round. `fused[i]` says that its parent fuses what i sends."""
    load[:] = 0.0
    for source in range(len(parent)):
        i, packets = source, 1.0
        while parent[i] < len(parent) and packets > 1e-12:
            load[i] += packets * costs.link[i, parent[i]]
            load[parent[i]] += packets * (costs.receive + fused[i] * costs.fuse)
            packets, i = packets_passed_on(packets, fused[i], costs.fusion_ratio), parent[i]
        load[i] += packets * costs.direct[i] * (parent[i] == len(parent))
