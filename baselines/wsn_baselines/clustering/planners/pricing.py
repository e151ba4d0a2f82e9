"""How the planners that relay put a price on each node's energy."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from wsn_baselines.clustering.geometry import distance2_m2
from wsn_baselines.clustering.protocol import Count, Nodes, TreeBuilder
from wsn_baselines.clustering.relaying import scarcity_prices
from wsn_baselines.parameters import ScarcityPower
from wsn_gym.compiling import (
    Array,
    Radio,
    compiled,
    kernel,
    members_cost_j,
    packet_tx_j,
    total,
)
from wsn_gym.graphs import Points

_LEAST_HABIT, _LEAST_PRICE, _MOST_RISE = 1e-5, 1e-9, 30.0
_NEARLY_NONE = 1e-3

Plan = tuple[Array, Array]
"""Each node's parent, with -1 for the sink, and whether it is a head."""


class PricingPlanner(TreeBuilder):
    """A planner that looks for the cheapest round at some prices.

    A node's charge is the share of its battery that is left. Its price is charge^-`power` times a
    habit, over its full battery. The habit grows while its charge is below the others', so a busy
    node stays dear without having to fall behind. A plan that takes a large part of a battery costs
    more than its price says. So the search is made `passes` times, and the price of each such node
    is raised in between.
    """

    tags = ("centralised",)
    power: ScarcityPower = 5.0
    habit_rate: Annotated[float, Field(ge=0, le=1)] = 0.01
    passes: Count = 5

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        self._habits: dict[int, Array] = {}
        super().__init__(env, seed, **params)

    def search_for(self, nodes: Nodes) -> Callable[[Array, int], Plan]:
        """A function from the prices, and the number of the pass, to a cheap plan."""
        raise NotImplementedError

    def build(self, nodes: Nodes) -> Plan:
        if not nodes.round or nodes.row not in self._habits:
            self._habits[nodes.row] = np.ones(self.config.n_nodes)
        habit = self._habits[nodes.row]
        charge = nodes.energy_j / nodes.initial_energy_j
        grown = habit[nodes.ids] * scarcity_prices(charge, self.habit_rate * self.power)
        habit[nodes.ids] = np.maximum(grown / grown.max(), _LEAST_HABIT)
        first_price = (
            habit[nodes.ids] * scarcity_prices(charge, self.power) / nodes.initial_energy_j
        )
        first_price = np.maximum(first_price / first_price.max(), _LEAST_PRICE)
        search, price, tried = self.search_for(nodes), first_price.copy(), []
        rules = self.radio, self.config.fusion_ratio, self.config.relaying == "fuse"
        for number in range(self.passes):
            parent, head = plan = search(price, number)
            load_j = _loads_j(nodes.at_m, nodes.sink_m, parent, head, *rules)
            tried.append((_judge(load_j, nodes.energy_j, first_price, price), plan))
        return min(tried, key=lambda one: one[0])[1]


@compiled
def _loads_j(
    at_m: Points,
    sink_m: Array,
    parent: Array,
    head: Array,
    radio: Radio,
    fusion_ratio: float,
    fuses_again: bool,
) -> Array:
    """What a plan costs each node."""
    n = len(parent)
    load_j, packets, waiting = np.zeros(n), np.ones(n), np.zeros(n + 1, np.int64)
    for i in range(n):
        waiting[parent[i]] += 1
    for i in range(n):
        while i >= 0 and waiting[i] == 0:  # all its children are done
            j, waiting[i] = parent[i], -1
            d2_m2 = sink_m[i] ** 2 if j < 0 else distance2_m2(at_m, i, j)
            load_j[i] += packets[i] * packet_tx_j(radio, d2_m2)
            if j >= 0:
                fuses = head[j] and (fuses_again or not head[i])
                rx_j, fusion_j, passed_on = members_cost_j(
                    radio, packets[i], fuses, 1.0, fusion_ratio
                )
                load_j[j] += rx_j + fusion_j
                packets[j] += passed_on
                waiting[j] -= 1
            i = j
    return load_j


@kernel
def strain(load_j: float, energy_j: float) -> float:
    """How many times its price a load costs. It rises steeply as the load nears the energy left."""
    left = 1 - load_j / max(energy_j, 1e-15)
    return float(
        1 / left**3 if left > _NEARLY_NONE else (1 + _NEARLY_NONE - left) / _NEARLY_NONE**3
    )


@compiled(error_model="numpy")
def _judge(load_j: Array, energy_j: Array, first_price: Array, price: Array) -> float:
    """A plan's cost under strain. It also moves `price` up towards what each node's load costs."""
    costs = np.empty(len(load_j))
    for i in range(len(costs)):
        strained = first_price[i] * strain(load_j[i], energy_j[i])
        costs[i] = strained * load_j[i]
        price[i] *= np.sqrt(min(max(strained / price[i], 1.0), _MOST_RISE))
    return total(costs)


@kernel
def lost_link_cost(radio: Radio, price: Array) -> float:
    """What a plan counts for a link out of range: far more than for the dearest in range."""
    return 1e3 * price.max() * packet_tx_j(radio, min(radio.range_m, 1e10) ** 2)
