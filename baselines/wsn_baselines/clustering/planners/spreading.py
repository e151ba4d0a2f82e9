"""Sharing the relayed packets among heads.

Cheapest paths bring all packets to the same few heads, which one round could then empty.
"""

import numpy as np

from wsn_baselines.clustering.geometry import distance2_m2
from wsn_baselines.clustering.planners.pricing import strain
from wsn_baselines.clustering.planners.sites import Places, pick
from wsn_gym.compiling import Array, Radio, compiled, kernel, members_cost_j, usable_tx_j

_N_SWEEPS = 2
_MILD_STRAIN = 1.2


@compiled(error_model="numpy")
def spread_traffic(
    places: Places, energy_j: Array, parent: Array, head: Array, radio: Radio, fusion_ratio: float
) -> None:
    """Each head behind a strained one takes the next hop that costs least under strain."""
    heads, slot = np.flatnonzero(head), np.cumsum(head) - 1
    n, own, energy_j = len(heads), pick(places, heads), energy_j[heads]
    rx_j, fusion_j, passed_on = members_cost_j(radio, 1.0, True, 1.0, fusion_ratio)
    onward, link_j = np.full(n, -1), np.empty(n)
    own_packets, packets, load_j = np.ones(n), np.zeros(n), np.zeros(n)
    for i, j in enumerate(parent):
        if j >= 0 and head[i]:
            onward[slot[i]] = slot[j]
        elif j >= 0:
            own_packets[slot[j]] += passed_on
            load_j[slot[j]] += rx_j + fusion_j
    for h in range(n):
        link_j[h] = _link_j(own, radio, h, onward[h])
    for h in range(n):
        if link_j[h] < np.inf:
            load_j[h] += own_packets[h] * link_j[h]
            packets[h] += own_packets[h]
            _carry(onward[h], own_packets[h], onward, link_j, rx_j, packets, load_j)
    for turn in range(n * _N_SWEEPS):
        j = h = turn % n
        while j >= 0 and strain(load_j[j], energy_j[j]) < _MILD_STRAIN:
            j = onward[j]
        if j < 0 or link_j[h] == np.inf:
            continue
        moved, least = packets[h], np.inf
        _carry(onward[h], -moved, onward, link_j, rx_j, packets, load_j)
        load_j[h] -= moved * link_j[h]
        for relay in range(-1, n):
            send_j, j = _link_j(own, radio, h, relay), relay
            cost = own.price[h] * _rise(load_j[h], moved * send_j, energy_j[h])
            while j >= 0 and j != h and cost < least:
                cost += own.price[j] * _rise(load_j[j], moved * (rx_j + link_j[j]), energy_j[j])
                j = onward[j]
            if j < 0 and cost < least:
                least, onward[h], link_j[h] = cost, relay, send_j
        load_j[h] += moved * link_j[h]
        _carry(onward[h], moved, onward, link_j, rx_j, packets, load_j)
        parent[heads[h]] = heads[onward[h]] if onward[h] >= 0 else -1


@kernel
def _link_j(places: Places, radio: Radio, i: int, j: int) -> float:
    if j < 0:
        return usable_tx_j(radio, places.sink_m[i] ** 2)
    return usable_tx_j(radio, distance2_m2(places.at_m, i, j))


@kernel
def _carry(
    j: int, count: float, onward: Array, link_j: Array, rx_j: float, packets: Array, load_j: Array
) -> None:
    """Add some packets to a head and all after it."""
    while j >= 0:
        packets[j] += count
        load_j[j] += count * (rx_j + link_j[j])
        j = onward[j]


@kernel
def _rise(load_j: float, more_j: float, energy_j: float) -> float:
    """What a further load costs, at a price of 1."""
    after_j = load_j + more_j
    return after_j * strain(after_j, energy_j) - load_j * strain(load_j, energy_j)
