"""What each node knows, hears from its neighbours, or is told by the sink."""

import math
from collections import namedtuple
from typing import Any

import numpy as np

from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.clustering.dynamics import send_j_per_bit
from wsn_gym.clustering.state import N_NEIGHBOURS, ClusterNet
from wsn_gym.core.jit import kernel
from wsn_gym.core.rows import Array
from wsn_gym.core.task import Feature
from wsn_gym.core.topology import distance2_m2

_MEANINGS = {
    "alive": "1 while the node lives",
    "x_m": "position, over the field's side, from its left edge",
    "y_m": "position, over the field's side, from its bottom edge",
    "sink_distance_m": "over the distance from the sink to the field's farthest corner",
    "energy_j": "energy left, over the largest battery",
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
COLUMN: Any = namedtuple("COLUMN", list(_MEANINGS))(*range(N_FEATURES))  # type: ignore[misc]
_TINY, _HUGE = 1e-300, 1e300


def features(config: ClusterConfig) -> tuple[Feature, ...]:
    """The columns and their scales. "a against b" is a / (a + b), so 0.5 means equal."""
    area, (sink_x_m, sink_y_m) = config.area, config.sink
    reach_m = math.hypot(
        abs(area.left_m + area.width_m / 2 - sink_x_m) + area.width_m / 2,
        abs(area.bottom_m + area.height_m / 2 - sink_y_m) + area.height_m / 2,
    )
    energy = {"scale": float(config.batteries_j.max())}
    rounds = {"scale": max(config.battery_rounds, config.round_limit), "kind": int}
    units: dict[str, dict[str, Any]] = {
        "alive": {"kind": bool},
        "x_m": {"scale": config.field_m, "offset": area.left_m},
        "y_m": {"scale": config.field_m, "offset": area.bottom_m},
        "sink_distance_m": {"scale": reach_m or 1.0},
        "energy_j": energy,
        "initial_energy_j": energy,
        "head": {"kind": bool},
        "rounds_since_head": rounds,
        "round": rounds,
    }
    return tuple(Feature(name, text, **units.get(name, {})) for name, text in _MEANINGS.items())


@kernel
def _against(own: float, other: float) -> float:
    return own / (own + other + _TINY)


@kernel
def _scale(net: ClusterNet, column: int, values: Array, offset: float) -> None:
    out, per_unit = net.columns[column], net.per_unit[column]
    for i in range(net.n_nodes):
        out[i] = min(max((values[i] - offset) * per_unit, 0.0), 1.0)


@kernel
def survey(net: ClusterNet) -> None:
    """Fill the columns that change only when nodes move."""
    columns, sink_distance_m = net.columns, net.work
    for i in range(net.n_nodes):
        to_sink_m2, around_m2 = distance2_m2(net, i, net.n_nodes), 0.0
        for k in range(N_NEIGHBOURS):
            around_m2 += distance2_m2(net, i, net.neighbours[i, k])
        sink_distance_m[i] = math.sqrt(to_sink_m2)
        net.direct_j[i] = net.packet_bits * send_j_per_bit(net, to_sink_m2)
        link_j = net.packet_bits * send_j_per_bit(net, around_m2 / N_NEIGHBOURS)
        columns[COLUMN.direct_cost, i] = _against(net.direct_j[i], net.typical_round_j)
        columns[COLUMN.link_cost, i] = _against(link_j, net.direct_j[i])
    _scale(net, COLUMN.x_m, net.x_m, net.left_m)
    _scale(net, COLUMN.y_m, net.y_m, net.bottom_m)
    _scale(net, COLUMN.sink_distance_m, sink_distance_m, 0.0)
    _scale(net, COLUMN.initial_energy_j, net.initial_energy_j, 0.0)


@kernel
def observe(net: ClusterNet, obs: Array) -> None:
    """Write the node-major observation."""
    _note_own_state(net)
    _compare_prices(net)
    columns = net.columns
    for i in range(net.n_nodes):
        for column in range(N_FEATURES):
            obs[np.uint64(i * N_FEATURES + column)] = columns[column, i]


@kernel
def _note_own_state(net: ClusterNet) -> None:
    columns, now, per_round = net.columns, net.step, net.per_unit[COLUMN.round]
    _scale(net, COLUMN.energy_j, net.energy_j, 0.0)
    columns[COLUMN.round][:] = now * per_round
    for i in range(net.n_nodes):
        columns[COLUMN.alive, i] = net.alive[i]
        columns[COLUMN.head, i] = net.head[i] & net.alive[i]
    for i in range(net.n_nodes):
        columns[COLUMN.rounds_since_head, i] = (now - net.last_head_round[i]) * per_round


@kernel
def _compare_prices(net: ClusterNet) -> None:
    scarcity, offer, columns = net.scarcity, net.work, net.columns
    total_scarcity = total_price = 0.0
    for i in range(net.n_nodes):
        price = scarcity[i] * net.direct_j[i]
        total_scarcity += scarcity[i]
        total_price += price
        offer[i] = price + _HUGE * ~net.alive[i]
    mean_scarcity = total_scarcity / max(net.n_alive, 1)
    mean_price = total_price / max(net.n_alive, 1)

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
