"""Minimum transmission energy routing."""

import numpy as np

from wsn_baselines.clustering.geometry import cheapest_paths, remembered
from wsn_baselines.clustering.protocol import Nodes, TreeBuilder
from wsn_gym.compiling import Array, Radio


class Mte(TreeBuilder):
    """Packets follow the paths of least amplifier energy, unfused (Heinzelman et al. 2000).

    Paths are rebuilt after a death. `electronics=True` also counts the radios' electronics, which
    gives fewer, longer hops.
    """

    batched = True
    tags = ("centralised",)
    electronics: bool = False

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        radio = self.config.radio
        if not self.electronics:
            radio = radio._replace(electronics_j_per_bit=0.0)
        return _paths(nodes.x_m, nodes.y_m, nodes.sink_m, radio), np.arange(0)


@remembered
def _paths(x_m: Array, y_m: Array, sink_m: Array, radio: Radio) -> Array:
    return cheapest_paths(x_m, y_m, sink_m, radio, radio.rx_j, np.ones(len(x_m)))
