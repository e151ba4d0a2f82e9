"""Minimum transmission energy routing."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.geometry import remembered
from wsn_baselines.clustering.protocol import Nodes, TreeBuilder, needs_of
from wsn_baselines.clustering.relaying import next_hops
from wsn_gym.compiling import Array, Radio
from wsn_gym.graphs import Points


class Mte(TreeBuilder):
    """Packets follow the paths of least amplifier energy, unfused (Heinzelman et al. 2000).

    Every node is a head with no members. Paths are rebuilt after a death. `electronics=True` also
    counts the radios' electronics, which gives fewer, longer hops.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "forward")
    tags = ("centralised",)
    electronics: bool = False

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        radio = self.radio
        if not self.electronics:
            radio = radio._replace(electronics_j_per_bit=0.0)
        heads = np.full(
            len(nodes.sink_m), self.config.relaying != "fuse"
        )  # there, heads would fuse
        return _paths(nodes.at_m, nodes.sink_m, radio), heads


@remembered
def _paths(at_m: Points, sink_m: Array, radio: Radio) -> Array:
    return next_hops(radio, at_m, sink_m, np.ones(len(sink_m)))
