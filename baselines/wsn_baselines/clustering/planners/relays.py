"""The planner of the track `forward`."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.geometry import distance2_m2
from wsn_baselines.clustering.planners.pricing import Plan, PricingPlanner, lost_link_cost, strain
from wsn_baselines.clustering.planners.sites import (
    Places,
    Sites,
    group_nodes,
    join_cheapest,
    make_sites,
    pick,
)
from wsn_baselines.clustering.planners.spreading import spread_traffic
from wsn_baselines.clustering.protocol import Count, Nodes, needs_of
from wsn_baselines.clustering.relaying import next_hops
from wsn_gym.compiling import (
    Array,
    Radio,
    compiled,
    exp,
    fold,
    kernel,
    log,
    members_cost_j,
    packet_tx_j,
    total,
    uniform,
    usable_tx_j,
)
from wsn_gym.graphs import cheapest_paths, point, to_point_m2

_FLIP_SHARE, _FIRST_TEMPERATURE, _COOLING = 0.35, 0.1, 2.3  # it ends ten times as cold
_N_RIVALS = 8


class RelayPlanner(PricingPlanner):
    """Anneals the set of heads each round, on costs weighted by the scarcity of energy.

    A move adds a head, drops one, or hands its role to a near node. Heads take their cheapest
    paths, and members their cheapest heads. A node's joules count for energy^-`power`, times a
    habit that grows at `habit_rate` while it is poor. Between the `passes` of `moves` moves each,
    nodes that would lose much of their battery are made dearer. From 576 nodes on, it searches
    among small groups of near nodes.
    """

    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "forward")
    moves: Count = 200

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        self._led: dict[int, Array] = {}
        super().__init__(env, seed, **params)

    def search_for(self, nodes: Nodes) -> Callable[[Array, int], Plan]:
        if not nodes.round or nodes.row not in self._led:
            self._led[nodes.row] = np.zeros(self.config.n_nodes, bool)
        led, rules = self._led[nodes.row], (self.radio, self.config.fusion_ratio)
        order, size = group_nodes(nodes.at_m)
        lifeline = np.full(len(order), -1)
        if self.config.range_m:
            lifeline = next_hops(self.radio, nodes.at_m, nodes.sink_m, np.ones(len(order)))

        def search(price: Array, number: int) -> Plan:
            places = Places(nodes.at_m, nodes.sink_m, price)
            sites, head = make_sites(places, order, size), led[nodes.ids]
            _anneal(
                sites,
                nodes.energy_j[sites.leader],
                order,
                size,
                head,
                *rules,
                self.moves,
                nodes.key,
                number,
            )
            led[nodes.ids] = head
            parent = _connect(places, order, head, lifeline, *rules)
            spread_traffic(places, nodes.energy_j, parent, head, *rules)
            return parent, head

        return search


@compiled(error_model="numpy", fastmath={"nnan", "nsz"})
def _anneal(
    sites: Sites,
    energy_j: Array,
    order: Array,
    size: int,
    head: Array,
    radio: Radio,
    fusion_ratio: float,
    moves: int,
    key: np.uint64,
    number: int,
) -> None:
    """Improve `head`, starting from the sites that it names now."""
    n, key = len(sites.leader), fold(key, number)
    leads, sending = np.zeros(n, np.bool_), _sending_costs(sites, radio)
    for place, i in enumerate(order):
        leads[place // size] |= head[i]
    cost = _cost(sites, leads, sending, energy_j, radio, fusion_ratio)
    for halvings in range(8 if number == 0 else 0):  # a fresh start may be better
        even = np.arange(n) % 2**halvings == 0
        even_cost = _cost(sites, even, sending, energy_j, radio, fusion_ratio)
        if even_cost < cost:
            leads, cost = even, even_cost
    best, least = leads.copy(), cost
    for move in range(moves):
        draws = fold(key, move)
        flipped, heir = _propose(sites, leads, draws)
        leads[flipped] = not leads[flipped]
        leads[heir] ^= heir != flipped
        tried = _cost(sites, leads, sending, energy_j, radio, fusion_ratio)
        temperature = least / n * _FIRST_TEMPERATURE * exp(-_COOLING * move / moves)
        if tried - cost < -temperature * log(1.0 - uniform(draws, 3)):
            cost = tried
            if cost < least:
                best, least = leads.copy(), cost
        else:
            leads[flipped] = not leads[flipped]
            leads[heir] ^= heir != flipped
    head[:] = False
    for site in range(n):
        head[sites.leader[site]] = best[site]


@kernel
def _propose(sites: Sites, leads: Array, draws: np.uint64) -> tuple[int, int]:
    """A site whose role flips, and the near site that takes over from it, or the same again."""
    n, heads = len(leads), np.flatnonzero(leads)
    if uniform(draws, 0) < _FLIP_SHARE or len(heads) in (0, n):
        site = int(uniform(draws, 1) * n)
        return site, site
    old, at_m = heads[int(uniform(draws, 1) * len(heads))], sites.places.at_m
    heir, least_m2 = old, np.inf
    for k in range(max(n // _N_RIVALS, 1)):  # the nearest of these is among the nearest of all
        site = int(uniform(draws, 4 + k) * n)
        d2_m2 = distance2_m2(at_m, site, old)
        if d2_m2 < least_m2 and not leads[site]:
            heir, least_m2 = site, d2_m2
    return old, heir


@kernel
def _sending_costs(sites: Sites, radio: Radio) -> Array:
    """(M + 1, M): what each site pays to send to a site or, in the last row, to the sink."""
    at_m, price = sites.places.at_m, sites.total_price
    sending = np.empty((len(price) + 1, len(price)))
    for j in range(len(price)):
        row, head_m = sending[j], point(at_m, j)
        for i in range(len(price)):
            row[i] = price[i] * usable_tx_j(radio, to_point_m2(at_m, i, head_m))
    lost = lost_link_cost(radio, price)
    for i in range(len(price)):
        direct_j = usable_tx_j(radio, sites.places.sink_m[i] ** 2)
        sending[-1, i] = price[i] * direct_j if direct_j < np.inf else lost
    return sending


@kernel
def _fee(radio: Radio, price: float, path: float, fusion_ratio: float) -> float:
    """The cost of one member, to a head whose path has the given cost."""
    rx_j, fusion_j, passed_on = members_cost_j(radio, 1.0, True, 1.0, fusion_ratio)
    return float(price * (rx_j + fusion_j) + passed_on * path) if path < np.inf else np.inf


@kernel
def _cost(
    sites: Sites, leads: Array, sending: Array, energy_j: Array, radio: Radio, fusion_ratio: float
) -> float:
    """Of the cheapest round with these heads."""
    heads, size, paying = np.flatnonzero(leads), sites.size, sending[-1].copy()
    at_m, sink_m, price = pick(sites.places, heads)
    onward, path = cheapest_paths(radio, at_m, sink_m, price)
    for k in range(len(heads)):
        row, fee = sending[heads[k]], _fee(radio, price[k], path[k], fusion_ratio)
        for i in range(len(paying)):
            paying[i] = min(paying[i], row[i] + size[i] * fee)
    for k, j in enumerate(heads):
        paying[j] = 2 * sending[-1, j]
        if path[k] < np.inf:
            others = (sites.total_price[j] - price[k]) * packet_tx_j(radio, 0.0)
            fees = (size[j] - 1) * _fee(radio, price[k], path[k], fusion_ratio)
            paying[j] = path[k] + others + fees
    packets = np.zeros(len(heads))
    for k in range(len(heads)):
        while k >= 0:
            packets[k], k = packets[k] + 1, onward[k]
    for k, j in enumerate(heads):
        if path[k] < np.inf:
            send = sending[heads[onward[k]] if onward[k] >= 0 else -1, j] / sites.total_price[j]
            load_j = packets[k] * (send + radio.packet_bits * radio.electronics_j_per_bit)
            paying[j] += price[k] * load_j * (strain(load_j, energy_j[j]) - 1)
    return total(paying)


@compiled
def _connect(
    places: Places, order: Array, head: Array, lifeline: Array, radio: Radio, fusion_ratio: float
) -> Array:
    """The parents. A node that is out of range makes heads of all on its `lifeline` to the sink."""
    while True:
        heads = order[head[order]]
        at_m, sink_m, price = pick(places, heads)
        onward, path = cheapest_paths(radio, at_m, sink_m, price)
        fee = np.empty(len(heads))
        for k in range(len(heads)):
            fee[k] = _fee(radio, price[k], path[k], fusion_ratio)
        parent, paying = join_cheapest(radio, places, heads, fee)
        for k, j in enumerate(heads):
            parent[j], paying[j] = heads[onward[k]] if onward[k] >= 0 else -1, path[k]
        added = False
        for i in range(len(parent)):
            j = lifeline[i] if paying[i] == np.inf else -1
            while j >= 0:
                added, head[j], j = added or not head[j], True, lifeline[j]
        if not added:
            return parent
