"""The planner of the track `none`."""

import numpy as np

from wsn_baselines.clustering.planners.sites import (
    Places,
    Sites,
    group_nodes,
    join_cheapest,
    make_sites,
)
from wsn_baselines.clustering.protocol import Nodes, TreeBuilder
from wsn_baselines.clustering.relaying import scarcity_prices
from wsn_baselines.parameters import ScarcityPower
from wsn_gym.compiling import Array, Radio, compiled, kernel, packet_tx_j, total, usable_tx_j
from wsn_gym.graphs import Points, point, to_point_m2

_OUT_OF_RANGE = 1e6  # times the dearest link in range


class Planner(TreeBuilder):
    """Greedy facility location each round, on costs weighted by the scarcity of energy.

    A node's joules count for energy^-`power`. All start by sending direct, and the head that
    saves most is added until none saves anything. From 576 nodes on, it searches among small
    groups of near nodes, in each of which the richest may lead.
    """

    batched = True
    tags = ("centralised",)
    power: ScarcityPower = 10.0

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        radio, price = self.radio, scarcity_prices(nodes.energy_j, self.power)
        fee = price * radio.member_j(radio.tx_j(nodes.sink_m), self.config.fusion_ratio)
        # A group could lie partly out of range, so with a range each node stands alone.
        groups = group_nodes(nodes.at_m, alone=bool(self.config.range_m))
        return _plan(nodes.at_m, nodes.sink_m, price, fee, *groups, radio)


@compiled
def _plan(
    at_m: Points,
    sink_m: Array,
    price: Array,
    fee: Array,
    order: Array,
    size: int,
    radio: Radio,
) -> tuple[Array, Array]:
    places = Places(at_m, sink_m, price)
    heads = _locate(make_sites(places, order, size), fee, radio)
    parent = join_cheapest(radio, places, heads, fee[heads])[0]
    for head in heads:
        parent[head] = -1
    return parent, heads


@compiled(fastmath={"nnan", "nsz"})  # lets maxima vectorise
def _locate(sites: Sites, fees: Array, radio: Radio) -> Array:
    """The heads. `fees` is each node's priced cost per member."""
    n, places, heads, n_heads = len(sites.leader), sites.places, np.empty_like(sites.leader), 0
    paying, lead, offers = np.empty(n), np.empty(n), np.empty(n)
    for j in range(n):
        direct_j, own = usable_tx_j(radio, places.sink_m[j] ** 2), places.price[j]
        others = (sites.total_price[j] - own) * packet_tx_j(radio, 0.0)
        lead[j] = own * direct_j + others + (sites.size[j] - 1) * fees[sites.leader[j]]
        paying[j] = sites.total_price[j] * direct_j
        if direct_j == np.inf:
            paying[j] = _OUT_OF_RANGE * packet_tx_j(radio, radio.range_m**2)
    # Savings only shrink as heads are added, so stale ones are ceilings and few need renewing.
    savings, renewed = np.empty(n), np.zeros(n, np.int64)
    for j in range(n):
        savings[j] = _saving(sites, paying, j, lead[j], fees[sites.leader[j]], radio, offers)
    while True:
        j = int(savings.argmax())
        if savings[j] <= 0:
            return heads[:n_heads]
        savings[j] = _saving(sites, paying, j, lead[j], fees[sites.leader[j]], radio, offers)
        if renewed[j] == n_heads:
            heads[n_heads], n_heads = sites.leader[j], n_heads + 1
            for i in range(n):
                paying[i] -= offers[i]
            paying[j] = savings[j] = 0.0
        renewed[j] = n_heads


@kernel
def _saving(
    sites: Sites, paying: Array, j: int, lead: float, fee: float, radio: Radio, saved: Array
) -> float:
    """What a new head would save in all. It writes what each site would save."""
    at_m, price, size = sites.places.at_m, sites.total_price, sites.size
    head_m = point(at_m, j)
    for i in range(len(price)):
        link_j = usable_tx_j(radio, to_point_m2(at_m, i, head_m))
        saved[i] = max(paying[i] - (price[i] * link_j + size[i] * fee), 0.0)
    saved[j] = paying[j] - lead
    return total(saved)
