"""A node's own state, the noise it measures, and its neighbour table."""

from typing import Any

import numpy as np

from wsn_gym.core.features import (
    PLACE_MEANINGS,
    Feature,
    described,
    numbered,
    place_units,
    scale_into,
)
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.routing.config import RoutingConfig
from wsn_gym.routing.protocol.energy_news import neighbours_energy_j
from wsn_gym.routing.protocol.tables import update_snr_db
from wsn_gym.routing.radio.profiles import POWER_SPAN_DB
from wsn_gym.routing.radio.transceiver import SECOND_US
from wsn_gym.routing.state import NO_RANK, NONE, TABLE_SIZE, RoutingNet

_RANK, _SNR = "x / (8 * hop_limit)", "(x + 5) / 50"
_OWN = {
    **PLACE_MEANINGS,
    "time_s": ("Seconds played.", "x / duration_s"),
    "queue": ("Packets in its queue.", "x / queue_packets"),
    "noise_db": ("Its noise in the coming second, above the noise floor.", "x / 30"),
    "routed": ("1 if it has a parent.", "x"),
    "rank": ("Its rank. With no route the column is 1.", _RANK),
    "hops": ("Its hops to the sink.", "x / hop_limit"),
    "parent_snr_db": ("Its parent's signal above the noise floor, at full power.", _SNR),
    "parent_etx": ("Attempts for each packet to its parent.", "x / 16"),
    "power_dbm": ("Its transmit power.", "(x - full power + 25) / 25"),
    "attempts": ("Data frames that it tried to send in the last second.", "x / 100"),
    "failed": ("The share of those that were not acknowledged.", "x"),
    "received": ("Packets that it received in the last second.", "x / 100"),
    "delay_s": ("How long it held the packets that it last finished with.", "x / 0.5"),
}
_ENERGY_NEWS = {
    "local_energy": (
        "e is its energy, and m is the mean of what the nodes in its table last advertised.",
        "e / (e + m)",
    ),
    "scarcity": ("l is the least energy of any node that it has heard of.", "l / e"),
}
_PER_ENTRY = {
    "entry_node": ("The neighbour's index. N is the sink, and -1 is none.", "(x + 1) / (N + 1)"),
    "entry_rank": ("The rank that the neighbour advertised.", _RANK),
    "entry_snr_db": ("The neighbour's signal above the noise floor.", _SNR),
    "entry_etx": ("Attempts for each packet to the neighbour.", "x / 16"),
    "entry_sink_m": (
        "The neighbour's distance to the sink, when it was last heard.",
        PLACE_MEANINGS["sink_distance_m"][1],
    ),
}
N_OWN, N_TABLE = len(_OWN), len(_PER_ENTRY) * TABLE_SIZE
COLUMN = numbered("COLUMN", _OWN)
_LOWEST_SNR_DB = -5.0


def _units(config: RoutingConfig) -> dict[str, dict[str, Any]]:
    units = place_units(config)
    rank, snr = {"scale": 8 * config.hop_limit}, {"scale": 50, "offset": _LOWEST_SNR_DB}
    return units | {
        "time_s": {"scale": config.duration_s, "kind": int},
        "queue": {"scale": config.queue_packets, "kind": int},
        "noise_db": {"scale": 30},
        "routed": {"kind": bool},
        "rank": rank,
        "hops": {"scale": config.hop_limit, "kind": int},
        "parent_snr_db": snr,
        "parent_etx": {"scale": 16},
        "power_dbm": {"scale": POWER_SPAN_DB, "offset": config.profile.full_dbm - POWER_SPAN_DB},
        "attempts": {"scale": 100, "kind": int},
        "received": {"scale": 100, "kind": int},
        "delay_s": {"scale": 0.5},
        "entry_node": {"scale": config.n_nodes + 1, "offset": -1, "kind": int},
        "entry_rank": rank,
        "entry_snr_db": snr,
        "entry_etx": {"scale": 16},
        "entry_sink_m": units["sink_distance_m"],
    }


def own_features(config: RoutingConfig) -> tuple[Feature, ...]:
    return described(_OWN | (_ENERGY_NEWS if config.action == "ranks" else {}), _units(config))


def table_features(config: RoutingConfig) -> tuple[Feature, ...]:
    """`entry_node_0` to `entry_node_9`, and so on. An entry keeps its place while it lasts."""
    return tuple(
        feature._replace(name=f"{feature.name}_{k}")
        for feature in described(_PER_ENTRY, _units(config))
        for k in range(TABLE_SIZE)
    )


@kernel
def observe(net: RoutingNet, obs: Array) -> None:
    write_own_columns(net)
    write_rows(net, obs)


@kernel
def write_rows(net: RoutingNet, obs: Array) -> None:
    """Each row is the node's own columns, and then its table."""
    width, per_unit = net.n_columns + N_TABLE, net.table_per_unit
    zero, high = np.float32(0.0), net.table_high
    for i in range(net.n_nodes):
        row = obs[i * width : (i + 1) * width]
        for column in range(net.n_columns):
            row[column] = net.columns[column, i]
        table = row[net.n_columns :]
        for k in range(TABLE_SIZE):
            table[k] = net.entry_node[i, k] + 1
            table[TABLE_SIZE + k] = net.entry_rank[i, k]
            table[2 * TABLE_SIZE + k] = net.entry_snr_db[i, k] - np.float32(_LOWEST_SNR_DB)
            table[3 * TABLE_SIZE + k] = net.entry_etx[i, k]
            table[4 * TABLE_SIZE + k] = net.entry_sink_m[i, k]
        for k in range(N_TABLE):
            table[k] = min(max(table[k] * per_unit[k], zero), high[k])


@kernel
def write_own_columns(net: RoutingNet) -> None:
    _write_route_columns(net)
    for i in range(net.n_nodes):
        if net.served[i]:
            net.delay_s[i] = net.held_us[i] / (SECOND_US * net.served[i])
    for i in range(net.n_nodes):
        net.columns[COLUMN.alive, i] = net.alive[i]
        net.columns[COLUMN.failed, i] = (net.attempts[i] - net.acknowledged[i]) / max(
            net.attempts[i], 1
        )
    net.columns[COLUMN.time_s][:] = net.step * net.per_unit[COLUMN.time_s]
    scale_into(net, COLUMN.energy_j, net.energy_j, 0.0)
    scale_into(net, COLUMN.queue, net.queue_length, 0.0)
    scale_into(net, COLUMN.noise_db, net.noise_rise_db, 0.0)
    scale_into(net, COLUMN.attempts, net.attempts, 0.0)
    scale_into(net, COLUMN.received, net.received, 0.0)
    scale_into(net, COLUMN.delay_s, net.delay_s, 0.0)
    for i in range(net.n_nodes * net.tells_energy):
        own_j = net.energy_j[i] + 1e-300
        net.columns[N_OWN, i] = own_j / (own_j + neighbours_energy_j(net, i))
        net.columns[N_OWN + 1, i] = min(net.least_j[i] / own_j, 1.0)


@kernel
def _write_route_columns(net: RoutingNet) -> None:
    columns, per_unit = net.columns, net.per_unit
    scale_into(net, COLUMN.rank, net.rank, 0.0)
    scale_into(net, COLUMN.hops, net.hops, 0.0)
    for i in range(net.n_nodes):
        k, snr_db, etx = int(net.parent_entry[i]), _LOWEST_SNR_DB, NO_RANK
        if k != NONE:
            if net.acknowledged[i]:
                update_snr_db(net, i, k)
            snr_db, etx = net.entry_snr_db[i, k], net.entry_etx[i, k]
        columns[COLUMN.routed, i] = k != NONE
        columns[COLUMN.parent_etx, i] = min(etx * per_unit[COLUMN.parent_etx], 1.0)
        columns[COLUMN.power_dbm, i] = net.level_shown[net.power_level[i]]
        net.work[i] = snr_db
    scale_into(net, COLUMN.parent_snr_db, net.work, _LOWEST_SNR_DB)
