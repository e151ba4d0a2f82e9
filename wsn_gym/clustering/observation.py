"""What each node knows, hears from its neighbours, or is told by the sink."""

import math

from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.clustering.state import N_NEIGHBOURS, ClusterNet
from wsn_gym.core.features import (
    PLACE_MEANINGS,
    Feature,
    described,
    interleave,
    numbered,
    place_units,
    scale_into,
    write_position_columns,
)
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.neighbours import list_neighbours, renew_neighbours
from wsn_gym.physics.radio import packet_tx_j
from wsn_gym.physics.topology import distance2_m2, index_nodes, refit_boxes

_MEANINGS = {
    **PLACE_MEANINGS,
    "initial_energy_j": ("Its full battery.", "x / largest battery"),
    "head": ("1 if it was a head in the last round.", "x"),
    "rounds_since_head": ("Rounds since it was last a head, or since the start.", "x / R"),
    "round": (
        "Rounds played. R is the time limit, or the longest that a battery lasts if that is more.",
        "x / R",
    ),
    "direct_cost": (
        "c is the energy that it needs to send one packet to the sink.",
        "c / (c + typical_round_j)",
    ),
    "link_cost": (
        "n is the energy to send one packet over the RMS distance to its 8 nearest neighbours.",
        "n / (n + c)",
    ),
    "scarcity": ("w is energy_j⁻¹⁰, or 0 for a dead node.", "w / (w + mean w of living nodes)"),
    "price": ("p is w times c.", "p / (p + mean p of living nodes)"),
    "local_scarcity": (
        "Its w beside that of its neighbours.",
        "w / (w + mean w of its neighbours)",
    ),
    "local_price": (
        "Its p beside that of its neighbours.",
        "p / (p + least p of its living neighbours)",
    ),
}
N_FEATURES = len(_MEANINGS)
COLUMN = numbered("COLUMN", _MEANINGS)
_STEPS_PER_INDEX = 8
_TINY, _HUGE = 1e-300, 1e300


def features(config: ClusterConfig) -> tuple[Feature, ...]:
    scale = max(config.battery_rounds, config.unaided_rounds)
    rounds = {"scale": scale, "kind": int, "high": math.ceil(config.round_limit / scale)}
    units = place_units(config)
    units |= {
        "initial_energy_j": {"scale": units["energy_j"]["scale"]},
        "head": {"kind": bool},
        "rounds_since_head": rounds,
        "round": rounds,
    }
    return described(_MEANINGS, units)


@kernel
def _share(own: float, other: float) -> float:
    return own / (own + other + _TINY)


@kernel
def follow_moves(net: ClusterNet) -> None:
    """Renew the neighbours and the columns that change only when nodes or sinks move."""
    if net.step == 0 or net.was_moved or net.max_speed_m > 0:
        if net.step % _STEPS_PER_INDEX == 0 or net.was_moved:
            index_nodes(net)
        else:
            refit_boxes(net)
        crowded = False  # among many nodes on one spot, all would seem new to each other
        for i in range(net.n_nodes):
            crowded |= net.around_m2[i] == 0.0
        if net.step == 0 or net.n_nodes <= N_NEIGHBOURS or crowded:
            list_neighbours(net)
        else:
            renew_neighbours(net)
        for i in range(net.n_nodes):
            around_m2 = 0.0
            for k in range(N_NEIGHBOURS):
                around_m2 += distance2_m2(net, i, net.neighbours[i, k])
            net.around_m2[i] = around_m2
    elif not net.sink_speed_m:
        return
    _write_cost_columns(net)


@kernel
def _write_cost_columns(net: ClusterNet) -> None:
    columns = net.columns
    write_position_columns(net)
    for i in range(net.n_nodes):
        net.direct_j[i] = packet_tx_j(net, net.sink_m2[i])
    for i in range(net.n_nodes):
        link_j = packet_tx_j(net, net.around_m2[i] / N_NEIGHBOURS)
        columns[COLUMN.direct_cost, i] = _share(net.direct_j[i], net.typical_round_j)
        columns[COLUMN.link_cost, i] = _share(link_j, net.direct_j[i])
    scale_into(net, COLUMN.initial_energy_j, net.initial_energy_j, 0.0)


@kernel
def observe(net: ClusterNet, obs: Array) -> None:
    """Write the node-major observation."""
    write_own_columns(net)
    compare_prices(net)
    interleave(net, obs, N_FEATURES)


@kernel
def write_own_columns(net: ClusterNet) -> None:
    columns, now, per_round = net.columns, net.step, net.per_unit[COLUMN.round]
    scale_into(net, COLUMN.energy_j, net.energy_j, 0.0)
    columns[COLUMN.round][:] = now * per_round
    for i in range(net.n_nodes):
        columns[COLUMN.alive, i] = net.alive[i]
        columns[COLUMN.head, i] = net.head[i] & net.alive[i]
    for i in range(net.n_nodes):
        columns[COLUMN.rounds_since_head, i] = (now - net.last_head_round[i]) * per_round


@kernel
def compare_prices(net: ClusterNet) -> None:
    scarcity, offer, columns = net.scarcity, net.work, net.columns
    for i in range(net.n_nodes):
        offer[i] = scarcity[i] * net.direct_j[i]
    mean_scarcity = net.mean_scarcity
    mean_price = maths.total(offer[: net.n_nodes]) / max(net.n_alive, 1)
    for i in range(net.n_nodes if net.n_alive < net.n_nodes else 0):
        offer[i] += _HUGE * ~net.alive[i]

    local_scarcity, best_offer = net.heard[0], net.heard[1]
    for i in range(net.n_nodes):
        total, best = 0.0, _HUGE
        for k in range(N_NEIGHBOURS):
            neighbour = net.neighbours[i, k]
            total, best = total + scarcity[neighbour], min(best, offer[neighbour])
        local_scarcity[i], best_offer[i] = total / N_NEIGHBOURS, best

    for i in range(net.n_nodes):
        columns[COLUMN.scarcity, i] = _share(scarcity[i], mean_scarcity)
        columns[COLUMN.local_scarcity, i] = _share(scarcity[i], local_scarcity[i])
    for i in range(net.n_nodes):
        price = scarcity[i] * net.direct_j[i]
        columns[COLUMN.price, i] = _share(price, mean_price)
        columns[COLUMN.local_price, i] = _share(price, best_offer[i])
