"""PEDAP and PEDAP-PA."""

import heapq
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.geometry import remembered
from wsn_baselines.clustering.protocol import Count, Nodes, TreeBuilder, needs_of
from wsn_baselines.clustering.relaying import Links, likely_links
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, Radio, compiled, usable_tx_j
from wsn_gym.graphs import Points


class Pedap(TreeBuilder):
    """Readings are fused along the spanning tree of least energy (Tan and Körpeoğlu 2003).

    Prim's method grows it from the sink. It is rebuilt after a death, where the paper does that
    every 100 rounds.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "fuse")
    tags = ("centralised",)

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        parent = _least_energy_tree(nodes.at_m, nodes.sink_m, self.radio)
        return parent, np.arange(len(parent))


class PowerAwarePedap(Pedap):
    """PEDAP with each link's cost divided by the share of its battery that the sender has left.

    The tree is rebuilt every `period` rounds, and after a death. The paper's period is 100. With
    over 100 nodes, only links to the sink and between near nodes are considered.
    """

    period: Count = TUNED

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        self._trees: dict[int, Array] = {}
        super().__init__(env, seed, **params)

    def searches(self) -> Mapping[str, Search]:
        return {"period": Search((1, 3, 10, 30, 100), 3)}

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        if nodes.round % self.period == 0 or len(self._trees.get(nodes.row, ())) != len(nodes.ids):
            links = likely_links(nodes.at_m, nodes.sink_m)
            weight = nodes.initial_energy_j / np.maximum(nodes.energy_j, 1e-15)
            self._trees[nodes.row] = _grow(links, nodes.sink_m, weight, self.radio)
        return self._trees[nodes.row], np.arange(len(nodes.ids))


@remembered
def _least_energy_tree(at_m: Points, sink_m: Array, radio: Radio) -> Array:
    return _grow(likely_links(at_m, sink_m), sink_m, np.ones(len(sink_m)), radio)


@compiled
def _grow(links: Links, sink_m: Array, weight: Array, radio: Radio) -> Array:
    """Prim's method: the node with the cheapest link into the tree joins it."""
    n, rx_j = len(weight), radio.packet_bits * radio.electronics_j_per_bit
    parent, joined = np.full(n, -1), np.zeros(n, np.bool_)
    least = [weight[i] * usable_tx_j(radio, sink_m[i] ** 2) for i in range(n)]
    waiting = [(least[i], i) for i in range(n)]
    heapq.heapify(waiting)
    while waiting:
        cost, j = heapq.heappop(waiting)
        if joined[j] or cost == np.inf:
            continue
        joined[j] = True
        for k in range(links.starts[j], links.starts[j + 1]):
            i = links.receiver[k]  # links between nodes are listed both ways
            if i < n and not joined[i]:
                cost = weight[i] * (usable_tx_j(radio, links.length_m2[k]) + rx_j)
                if cost < least[i]:
                    least[i], parent[i] = cost, j
                    heapq.heappush(waiting, (cost, i))
    return parent
