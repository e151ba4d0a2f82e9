"""PEGASIS."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.geometry import distance2_m2, remembered
from wsn_baselines.clustering.protocol import Nodes, TreeBuilder, needs_of
from wsn_gym.compiling import Array, compiled


class Pegasis(TreeBuilder):
    """Readings are fused along a chain to a leader (Lindsey and Raghavendra 2002).

    The chain is greedy, starts farthest from the sink, and is rebuilt after a death. Living nodes
    lead in turn; none is barred for having a long link.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "fuse")

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        chain = _chain(nodes.x_m, nodes.y_m, int(nodes.sink_m.argmax()))
        at = int((chain == nodes.round % len(chain)).argmax())
        parent = np.full(len(chain), -1)
        parent[chain[:at]], parent[chain[at + 1 :]] = chain[1 : at + 1], chain[at:-1]
        return parent, chain


@remembered
@compiled
def _chain(x_m: Array, y_m: Array, first: int) -> Array:
    chain, used = np.full(len(x_m), first), np.zeros(len(x_m), np.bool_)
    for k in range(1, len(x_m)):
        used[chain[k - 1]], least_m2 = True, np.inf
        for i in range(len(x_m)):
            d2_m2 = distance2_m2(x_m, y_m, i, chain[k - 1])
            if d2_m2 < least_m2 and not used[i]:
                chain[k], least_m2 = i, d2_m2
    return chain
