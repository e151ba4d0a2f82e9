"""Neighbour tables, and the parent that a node picks from its own.

A link costs `hop_cost + etx_weight * ETX + snr_penalty`. ETX is the measured attempts per packet.
The penalty is (margin / SNR)³, the further attempts that the signal's strength predicts.
A `relay_cost` or a lower power of x dB raises the margin by x dB. No term is ever negative.
"""

import math

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.topology import distance2_m2
from wsn_gym.routing.radio.scheduler import wake
from wsn_gym.routing.state import (
    NO_RANK,
    NO_SIGNALLING,
    NONE,
    ON_DEMAND,
    TABLE_SIZE,
    TRICKLE,
    RoutingNet,
)

MARGIN_DB, HOP_COST, HYSTERESIS = 3.0, 3.0, 0.75
ETX_SMOOTHING, SNR_SMOOTHING = 0.05, 0.3
_LOST_PACKET_ATTEMPTS = 12  # added to the attempts of a packet that was never acknowledged
_PRIOR_PACKETS = 3  # a link's first packets count for more, as in Contiki-NG
_FIRST_HEARING = 0.6  # the frames that get through on a weak link are its luckiest
_MAX_SNR_PENALTY = 50.0
_ETX_RECOVERY = 1 / 300  # a second, on unused links; it stands in for probing
_LEAST_LINK_COST = 0.05  # keeps ranks rising away from the sink


@kernel
def margin_factor_of(extra_db: float) -> float:
    return maths.from_db(3 * (MARGIN_DB + extra_db))


@kernel
def clear_table(net: RoutingNet, i: int) -> None:
    for k in range(TABLE_SIZE):
        forget(net, i, k)


@kernel
def forget(net: RoutingNet, i: int, k: int) -> None:
    net.entry_node[i, k], net.entry_rank[i, k], net.entry_etx[i, k] = NONE, NO_RANK, 1.0
    net.entry_snr_penalty[i, k] = net.entry_snr_db[i, k] = net.entry_sink_m[i, k] = 0.0
    net.entry_hops[i, k] = 0


@kernel
def find_entry(net: RoutingNet, i: int, neighbour: int) -> int:
    found = NONE
    for k in range(TABLE_SIZE):
        found = k if net.entry_node[i, k] == neighbour else found
    return found


@kernel
def update_snr(net: RoutingNet, i: int, k: int, snr: float, weight: float) -> None:
    smoothed = net.entry_snr[i, k] + weight * (snr - net.entry_snr[i, k])
    net.entry_snr[i, k], net.entry_snr_penalty[i, k] = smoothed, min(1.0 / smoothed**3, 1e6)


@kernel
def update_snr_db(net: RoutingNet, i: int, k: int) -> None:
    net.entry_snr_db[i, k] = maths.to_db(net.entry_snr[i, k])


@kernel
def open_entry(net: RoutingNet, i: int, k: int, neighbour: int, snr: float, etx: float) -> None:
    net.entry_node[i, k], net.entry_etx[i, k], net.entry_snr[i, k] = neighbour, etx, snr
    net.entry_samples[i, k] = 0.0


@kernel
def note_advert(
    net: RoutingNet, i: int, k: int, snr: float, rank: float, hops: int, version: int
) -> None:
    update_snr(net, i, k, snr, SNR_SMOOTHING)
    update_snr_db(net, i, k)
    net.entry_rank[i, k], net.entry_hops[i, k] = rank, hops
    net.entry_version[i, k], net.entry_heard_s[i, k] = version, net.step
    net.entry_sink_m[i, k] = math.sqrt(distance2_m2(net, net.entry_node[i, k], net.n_nodes))


@kernel
def record_advert(
    net: RoutingNet, i: int, neighbour: int, snr: float, rank: float, hops: int, version: int
) -> int:
    """Put an advert in a table, in place of its worst entry if need be. Returns the entry."""
    k = find_entry(net, i, neighbour)
    if k == NONE:
        snr *= _FIRST_HEARING
        k = _make_room(net, i, rank + 1.0 + margin_factor_of(0.0) / snr**3)
        if k == NONE:
            return NONE
        open_entry(net, i, k, neighbour, snr, 1.0)
    note_advert(net, i, k, snr, rank, hops, version)
    return k


@kernel
def take_parent(net: RoutingNet, i: int, k: int) -> None:
    """Make an entry the node's parent or, with NONE, leave it without."""
    net.parent_entry[i] = k
    if k == NONE:
        net.parent[i], net.rank[i], net.hops[i] = NONE, NO_RANK, 0
        return
    if net.parent[i] != net.entry_node[i, k]:
        net.parent_changes += (
            net.last_parent[i] != NONE and net.last_parent[i] != net.entry_node[i, k]
        )
        net.parent[i] = net.last_parent[i] = net.entry_node[i, k]
        net.losses_in_a_row[i] = 0
        if net.queue_length[i]:
            wake(net, i)
    net.rank[i], net.hops[i] = net.entry_cost[i, k], min(net.entry_hops[i, k] + 1, net.hop_limit)
    net.version[i] = net.entry_version[i, k]


@kernel
def _make_room(net: RoutingNet, i: int, offered: float) -> int:
    """The worst entry but the parent's, if it is clearly worse than what is offered."""
    worst, worst_cost, in_use = NONE, offered + HYSTERESIS, net.parent_entry[i]
    for k in range(TABLE_SIZE):
        snr_penalty = margin_factor_of(0.0) * net.entry_snr_penalty[i, k]
        cost = (net.entry_rank[i, k] + net.entry_etx[i, k] + snr_penalty) * (k != in_use)
        worst, worst_cost = k if cost > worst_cost else worst, max(cost, worst_cost)
    return worst


@kernel
def update_etx(net: RoutingNet, i: int, acknowledged: bool) -> bool:
    """Learn from a packet that is done with, and say whether its link was given up."""
    k = net.parent_entry[i]
    if net.receiver[i] != net.parent[i]:
        k = find_entry(net, i, int(net.receiver[i]))
    if k == NONE:
        return False
    attempts = net.failures[i] + (1 if acknowledged else _LOST_PACKET_ATTEMPTS)
    net.entry_samples[i, k] += 1.0
    weight = max(ETX_SMOOTHING, 1.0 / (_PRIOR_PACKETS + net.entry_samples[i, k]))
    net.entry_etx[i, k] += weight * (attempts - net.entry_etx[i, k])
    net.losses_in_a_row[i] = 0 if acknowledged else net.losses_in_a_row[i] + 1
    if not acknowledged:  # silence is a sample too: the signal was below what can be heard
        update_snr(net, i, k, min(net.entry_snr[i, k], 0.5), SNR_SMOOTHING)
    broken = net.losses_in_a_row[i] >= net.break_after_losses and net.signalling != NO_SIGNALLING
    if broken:
        forget(net, i, k)
    return bool(broken)


@kernel
def age_tables(net: RoutingNet) -> None:
    """Entries lapse after 3.5 silent periods, and unused links get another chance."""
    etx = net.entry_etx
    for i in range(net.n_nodes):
        in_use = net.parent_entry[i]
        for k in range(TABLE_SIZE):
            fade = np.float32(_ETX_RECOVERY) * np.float32(k != in_use)
            etx[i, k] -= fade * (etx[i, k] - np.float32(1.0))
    if net.step % 4 or net.signalling == ON_DEMAND or net.signalling == NO_SIGNALLING:
        return
    period_s = net.trickle_max_s if net.signalling == TRICKLE else net.update_period_s
    for i in range(net.n_nodes):
        for k in range(TABLE_SIZE):
            if net.entry_heard_s[i, k] < net.step - 3.5 * period_s and net.entry_node[i, k] != NONE:
                forget(net, i, k)


@kernel
def margin_penalty(net: RoutingNet, i: int, k: int) -> np.float32:
    node, power = np.uint32(max(net.entry_node[i, k], 0)), net.level_factor[net.power_level[i]]
    penalty = net.entry_snr_penalty[i, k] * net.margin_factor[node] * power
    return np.float32(min(penalty, np.float32(_MAX_SNR_PENALTY)))


@kernel
def price_entries(net: RoutingNet, i: int) -> None:
    """Each entry's rank plus link cost; NO_RANK or more if it cannot be used."""
    hop_cost, etx_weight = np.float32(net.hop_cost + _LEAST_LINK_COST), np.float32(net.etx_weight)
    for k in range(TABLE_SIZE):
        link = hop_cost + etx_weight * net.entry_etx[i, k] + margin_penalty(net, i, k)
        barred = net.quarantined[np.uint32(max(net.entry_node[i, k], 0))]
        net.entry_cost[i, k] = np.float32(NO_RANK) if barred else net.entry_rank[i, k] + link


@kernel
def cheapest_entry(net: RoutingNet, i: int) -> int:
    """The parent stays unless another is clearly better.

    Another must not lie below the node: it needs newer news, or a rank less than a hop above
    the one that the node last advertised.
    """
    best, best_cost, current = NONE, NO_RANK / 2, net.parent_entry[i]
    if current != NONE:  # the usual case, told quickly
        to_beat, n_rivals = net.entry_cost[i, current] - HYSTERESIS, 0
        for k in range(TABLE_SIZE):
            n_rivals += net.entry_cost[i, k] <= to_beat
        if n_rivals == 0 and to_beat < best_cost:
            return int(current)
    ceiling = net.advertised_rank[i] + 0.99 * (net.hop_cost + net.etx_weight)
    version = net.advertised_version[i]
    for k in range(TABLE_SIZE):
        cost = net.entry_cost[i, k] - HYSTERESIS * (k == current)
        newer, same = net.entry_version[i, k] > version, net.entry_version[i, k] == version
        safe = (k == current) | newer | (same & (net.entry_rank[i, k] < ceiling))
        cost = cost if safe else NO_RANK
        best, best_cost = k if cost < best_cost else best, min(cost, best_cost)
    return best
