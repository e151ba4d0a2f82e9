"""A node's own state, the noise it measures, and its neighbour table."""

from collections import namedtuple
from typing import Any

import numpy as np

from wsn_gym.core.features import PLACE_MEANINGS, place_units, scale_into
from wsn_gym.core.task import Feature
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.routing.config import RoutingConfig
from wsn_gym.routing.protocol.tables import note_signal_db
from wsn_gym.routing.radio.transceiver import POWER_DBM, SLOT_S
from wsn_gym.routing.state import NO_RANK, NONE, TABLE_SIZE, RoutingNet

_OWN = {
    **PLACE_MEANINGS,
    "time_s": "time, over the episode's length",
    "queue": "packets queued, over the queue's places",
    "noise_db": "noise in the coming second, above the floor, over 30 dB",
    "routed": "1 if it has a parent",
    "rank": "its rank, over 8 times the hop limit; 1 with no route",
    "hops": "hops to the sink, over the hop limit",
    "parent_snr_db": "the parent's signal above the noise floor at full power, from -5 to 45 dB",
    "parent_etx": "attempts per packet to the parent, over 16",
    "power_dbm": "its power, from -25 to 0 dBm",
    "attempts": "data frames it tried to send in the last second, over 100",
    "failed": "the share of those that went unacknowledged",
    "received": "packets it was handed in the last second, over 100",
    "delay_s": "how long it held the packets it was last done with, over 0.5 s",
}
_PER_ENTRY = {
    "entry_node": "the neighbour: a node's index, N for the sink, or -1 for none",
    "entry_rank": "the rank it advertised, scaled as `rank`",
    "entry_snr_db": "its signal, scaled as `parent_snr_db`",
    "entry_etx": "attempts per packet to it, over 16",
    "entry_sink_m": "its distance to the sink when last heard, scaled as `sink_distance_m`",
}
N_OWN, N_TABLE = len(_OWN), len(_PER_ENTRY) * TABLE_SIZE
COLUMN: Any = namedtuple("COLUMN", list(_OWN))(*range(N_OWN))
_LOWEST_SNR_DB = -5.0
_SHOWN_POWER = 1 + POWER_DBM / 25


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
        "power_dbm": {"scale": 25, "offset": -25},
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
    units = _units(config)
    return tuple(Feature(name, text, **units.get(name, {})) for name, text in _OWN.items())


def table_features(config: RoutingConfig) -> tuple[Feature, ...]:
    """`entry_node_0` to `entry_node_9`, and so on. An entry keeps its place while it lasts."""
    units = _units(config)
    return tuple(
        Feature(f"{name}_{k}", text, **units[name])
        for name, text in _PER_ENTRY.items()
        for k in range(TABLE_SIZE)
    )


@kernel
def observe(net: RoutingNet, obs: Array) -> None:
    note_own_state(net)
    write_rows(net, obs)


@kernel
def write_rows(net: RoutingNet, obs: Array) -> None:
    """Each row is the node's own columns, and then its table."""
    width, per_unit = net.n_columns + N_TABLE, net.table_per_unit
    zero, one = np.float32(0.0), np.float32(1.0)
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
            table[k] = min(max(table[k] * per_unit[k], zero), one)


@kernel
def note_own_state(net: RoutingNet) -> None:
    _note_route(net)
    for i in range(net.n_nodes):
        if net.served[i]:
            net.delay_s[i] = SLOT_S * net.held_slots[i] / net.served[i]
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


@kernel
def shown_power(level: int) -> float:
    return float(_SHOWN_POWER[level])


@kernel
def _note_route(net: RoutingNet) -> None:
    columns, per_unit = net.columns, net.per_unit
    scale_into(net, COLUMN.rank, net.rank, 0.0)
    scale_into(net, COLUMN.hops, net.hops, 0.0)
    for i in range(net.n_nodes):
        k, snr_db, etx = int(net.parent_entry[i]), _LOWEST_SNR_DB, NO_RANK
        if k != NONE:
            if net.acknowledged[i]:
                note_signal_db(net, i, k)
            snr_db, etx = net.entry_snr_db[i, k], net.entry_etx[i, k]
        columns[COLUMN.routed, i] = k != NONE
        columns[COLUMN.parent_etx, i] = min(etx * per_unit[COLUMN.parent_etx], 1.0)
        columns[COLUMN.power_dbm, i] = shown_power(net.power_level[i])
        net.work[i] = snr_db
    scale_into(net, COLUMN.parent_snr_db, net.work, _LOWEST_SNR_DB)
