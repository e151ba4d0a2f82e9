"""The strongest policy that does not learn."""

from typing import Annotated

import numpy as np
from pydantic import Field

from wsn_baselines.clustering.geometry import distance2_m2
from wsn_baselines.clustering.protocol import Nodes, TreeBuilder
from wsn_gym.compiling import Array, Radio, compiled, kernel, packet_tx_j, power, total

_EMPTY_J = 1e-15


class Planner(TreeBuilder):
    """Greedy facility location each round, on costs weighted by the scarcity of energy.

    A node's joules count for energy^-`power`. All start by sending direct, and the head that
    saves most is added until none saves anything. Heads send straight to the sink, so the
    lifetime bound applies.
    """

    batched = True
    tags = ("centralised",)
    power: Annotated[float, Field(ge=0, le=100)] = 10.0

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        radio = self.config.radio
        price = _prices(nodes.energy_j, self.power)
        direct_j = radio.tx_j(nodes.sink_m)
        member_j = radio.member_j(direct_j, self.config.fusion_ratio)
        return _locate(nodes.x_m, nodes.y_m, price, price * direct_j, price * member_j, radio)


@compiled
def _prices(energy_j: Array, exponent: float) -> Array:
    least_j = max(energy_j.min(), _EMPTY_J)
    return np.array([max(power(least_j / max(j, _EMPTY_J), exponent), 1e-9) for j in energy_j])


@compiled(fastmath={"nnan", "nsz"})  # lets maxima vectorise
def _locate(
    x_m: Array, y_m: Array, price: Array, lead: Array, fee: Array, radio: Radio
) -> tuple[Array, Array]:
    """`lead` is each node's priced cost to the sink, and `fee` its priced cost per member."""
    n = len(x_m)
    parent, head, paying = np.full(n, -1), np.zeros(n, np.bool_), lead.copy()
    # Savings only shrink as heads are added, so stale ones are ceilings and few need renewing.
    savings, renewed, n_heads = np.empty(n), np.zeros(n, np.int64), 0
    for j in range(n):
        savings[j] = _saving(x_m, y_m, price, paying, j, lead[j], fee[j], radio)
    while True:
        j = int(savings.argmax())
        if savings[j] <= 0:
            return parent, head
        if renewed[j] < n_heads:
            savings[j] = _saving(x_m, y_m, price, paying, j, lead[j], fee[j], radio)
            renewed[j] = n_heads
            continue
        parent[j], head[j], paying[j], savings[j] = -1, True, 0.0, 0.0
        n_heads += 1
        for i in range(n):
            offer = price[i] * packet_tx_j(radio, distance2_m2(x_m, y_m, i, j)) + fee[j]
            if offer < paying[i]:
                parent[i], paying[i] = j, offer


@kernel
def _saving(
    x_m: Array,
    y_m: Array,
    price: Array,
    paying: Array,
    j: int,
    lead: float,
    fee: float,
    radio: Radio,
) -> float:
    saved, at_x_m, at_y_m = np.empty(len(x_m)), x_m[j], y_m[j]
    for i in range(len(x_m)):
        d2_m2 = (x_m[i] - at_x_m) ** 2 + (y_m[i] - at_y_m) ** 2
        saved[i] = max(paying[i] - (price[i] * packet_tx_j(radio, d2_m2) + fee), 0.0)
    saved[j] = paying[j] - lead
    return total(saved)
