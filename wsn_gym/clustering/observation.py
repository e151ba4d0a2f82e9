"""What each node knows, hears from its neighbours, or is told by the sink."""

from collections import namedtuple
from typing import Any

import numpy as np

from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.clustering.dynamics import send_j_per_bit
from wsn_gym.clustering.state import N_NEIGHBOURS, ClusterNet
from wsn_gym.core.features import PLACE_MEANINGS, note_places, place_units, scale_into
from wsn_gym.core.task import Feature
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.topology import distance2_m2

_MEANINGS = {
    **PLACE_MEANINGS,
    "initial_energy_j": "the node's full battery, over the largest",
    "head": "1 if it was a head in the last round",
    "rounds_since_head": "rounds since it last led, or since the start; same scale as `round`",
    "round": "rounds played, over the most that a battery or `max_rounds` allows",
    "direct_cost": "its cost to the sink, against a typical round's cost",
    "link_cost": "its cost to a typical neighbour, against its cost to the sink",
    "scarcity": "w = energy⁻¹⁰, against the living nodes' mean",
    "price": "w times its cost to the sink, against the living nodes' mean",
    "local_scarcity": "w, against its neighbours' mean",
    "local_price": "its price, against the least among its living neighbours",
}
N_FEATURES = len(_MEANINGS)
COLUMN: Any = namedtuple("COLUMN", list(_MEANINGS))(*range(N_FEATURES))
_TINY, _HUGE = 1e-300, 1e300


def features(config: ClusterConfig) -> tuple[Feature, ...]:
    """The columns and their scales. "a against b" is a / (a + b), so 0.5 means equal."""
    rounds = {"scale": max(config.battery_rounds, config.round_limit), "kind": int}
    units = place_units(config)
    units |= {
        "initial_energy_j": units["energy_j"],
        "head": {"kind": bool},
        "rounds_since_head": rounds,
        "round": rounds,
    }
    return tuple(Feature(name, text, **units.get(name, {})) for name, text in _MEANINGS.items())


@kernel
def _against(own: float, other: float) -> float:
    return own / (own + other + _TINY)


@kernel
def survey(net: ClusterNet) -> None:
    """Fill the columns that change only when nodes move."""
    columns = net.columns
    for i in range(net.n_nodes):
        to_sink_m2, around_m2 = distance2_m2(net, i, net.n_nodes), 0.0
        for k in range(N_NEIGHBOURS):
            around_m2 += distance2_m2(net, i, net.neighbours[i, k])
        net.direct_j[i] = net.packet_bits * send_j_per_bit(net, to_sink_m2)
        link_j = net.packet_bits * send_j_per_bit(net, around_m2 / N_NEIGHBOURS)
        columns[COLUMN.direct_cost, i] = _against(net.direct_j[i], net.typical_round_j)
        columns[COLUMN.link_cost, i] = _against(link_j, net.direct_j[i])
    note_places(net)
    scale_into(net, COLUMN.initial_energy_j, net.initial_energy_j, 0.0)


@kernel
def observe(net: ClusterNet, obs: Array) -> None:
    """Write the node-major observation."""
    note_own_state(net)
    compare_prices(net)
    interleave(net, obs, N_FEATURES)


@kernel
def interleave(net: ClusterNet, obs: Array, width: int) -> None:
    """Columns into rows. With a constant `width` the compiler unrolls it."""
    columns = net.columns
    for i in range(net.n_nodes):
        for column in range(width):
            obs[np.uint64(i * width + column)] = columns[column, i]


@kernel
def note_own_state(net: ClusterNet) -> None:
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
        columns[COLUMN.scarcity, i] = _against(scarcity[i], mean_scarcity)
        columns[COLUMN.local_scarcity, i] = _against(scarcity[i], local_scarcity[i])
    for i in range(net.n_nodes):
        price = scarcity[i] * net.direct_j[i]
        columns[COLUMN.price, i] = _against(price, mean_price)
        columns[COLUMN.local_price, i] = _against(price, best_offer[i])
