"""The planner of the track `fuse`."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.planners.pricing import Plan, PricingPlanner, lost_link_cost, strain
from wsn_baselines.clustering.protocol import Count, Nodes, needs_of
from wsn_baselines.clustering.relaying import Links, likely_links
from wsn_baselines.parameters import ScarcityPower
from wsn_gym.compiling import (
    Array,
    Radio,
    compiled,
    kernel,
    members_cost_j,
    usable_tx_j,
)
from wsn_gym.graphs import cheapest_tree

_MOST_SWEEPS = 20


class TreePlanner(PricingPlanner):
    """The cheapest spanning tree each round, on costs weighted by the scarcity of energy.

    Prices are those of `planner-relays`. With a `fusion_ratio`, nodes then change parents for as
    long as that saves anything. With over 100 nodes, only links to the sink and between near nodes
    are considered.
    """

    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "fuse")
    power: ScarcityPower = 10.0
    passes: Count = 3

    def search_for(self, nodes: Nodes) -> Callable[[Array, int], Plan]:
        links = likely_links(nodes.at_m, nodes.sink_m)
        rules = self.radio, self.config.fusion_ratio
        return lambda price, number: _plan(links, price, nodes.energy_j, *rules)


@compiled
def _plan(links: Links, price: Array, energy_j: Array, radio: Radio, fusion_ratio: float) -> Plan:
    n, (rx_j, fusion_j, _) = len(price), members_cost_j(radio, 1.0, True, 0.0, fusion_ratio)
    lost = lost_link_cost(radio, price)
    starts, receiver = np.zeros(n + 1, np.int64), np.empty_like(links.receiver)
    sending, cost, count = np.empty(len(receiver)), np.empty(len(receiver)), 0
    for i in range(n):
        for k in range(links.starts[i], links.starts[i + 1]):
            j, send_j = links.receiver[k], usable_tx_j(radio, links.length_m2[k])
            send = price[i] * send_j * strain(send_j, energy_j[i])
            if send < np.inf or j == n:
                receiver[count], sending[count] = j, min(send, lost / 2) if send < np.inf else lost
                cost[count] = sending[count] + (price[j] * (rx_j + fusion_j) if j < n else 0.0)
                count += 1
            if j == n:
                break  # a link that is longer than that to the sink is of no use
        starts[i + 1] = count
    chosen, head = cheapest_tree(starts, receiver[:count], cost[:count])[0], np.ones(n, np.bool_)
    for _ in range(_MOST_SWEEPS if fusion_ratio else 0):
        taking = _taking_costs(chosen, receiver, sending, price, radio, fusion_ratio, head)
        if not _change_parents(starts, receiver, sending, taking, chosen):
            break
    parent = receiver[chosen]
    return np.where(parent == n, -1, parent), head


@kernel
def _taking_costs(
    chosen: Array,
    receiver: Array,
    sending: Array,
    price: Array,
    radio: Radio,
    fusion_ratio: float,
    head: Array,
) -> Array:
    """What one more packet costs from when a node gets it. Those for whom it pays become heads."""
    n, (rx_j, fusion_j, passed_on) = len(price), members_cost_j(radio, 1.0, True, 1.0, fusion_ratio)
    taking, trail = np.full(n + 1, -1.0), np.empty(n, np.int64)
    taking[n] = 0.0
    for i in range(n):
        depth = 0
        while taking[i] < 0:
            trail[depth], depth, i = i, depth + 1, receiver[chosen[i]]
        for j in trail[:depth][::-1]:
            onward = sending[chosen[j]] + taking[receiver[chosen[j]]]
            fused = price[j] * fusion_j + passed_on * onward
            taking[j], head[j] = price[j] * rx_j + min(fused, onward), fused <= onward
    return taking


@kernel
def _change_parents(
    starts: Array, receiver: Array, sending: Array, taking: Array, chosen: Array
) -> bool:
    """Move each node to a cheaper parent that does not send through it, and say if any moved."""
    n, moved = len(chosen), False
    for i in range(n):
        least = (sending[chosen[i]] + taking[receiver[chosen[i]]]) * (1 - 1e-9)
        for k in range(starts[i], starts[i + 1]):
            if sending[k] + taking[receiver[k]] < least:
                j = receiver[k]
                while j != n and j != i:
                    j = receiver[chosen[j]]
                if j == n:
                    chosen[i], least, moved = k, sending[k] + taking[receiver[k]], True
    return moved
