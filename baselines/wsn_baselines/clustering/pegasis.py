"""PEGASIS."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.geometry import remembered
from wsn_baselines.clustering.protocol import Nodes, TreeBuilder, needs_of
from wsn_baselines.clustering.tiles import Tiles, gap_m2, tiles_of
from wsn_gym.compiling import Array, compiled
from wsn_gym.graphs import Points, point, to_point_m2


class Pegasis(TreeBuilder):
    """Readings are fused along a chain to a leader (Lindsey and Raghavendra 2002).

    The chain is greedy, starts farthest from the sink, and is rebuilt after a death. Living nodes
    lead in turn; none is barred for having a long link.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "fuse")

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        chain = _chain(nodes.at_m, int(nodes.sink_m.argmax()))
        at = int((chain == nodes.round % len(chain)).argmax())
        parent = np.full(len(chain), -1)
        parent[chain[:at]], parent[chain[at + 1 :]] = chain[1 : at + 1], chain[at:-1]
        return parent, chain


@remembered
def _chain(at_m: Points, first: int) -> Array:
    return _link_up(tiles_of(at_m), first)


@compiled
def _link_up(tiles: Tiles, first: int) -> Array:
    n, size, order, n_tiles = len(tiles.order), tiles.size, tiles.order, len(tiles.edges_m)
    chain, used, at_m = np.full(n, first), np.zeros(n, np.bool_), tiles.at_m
    for k in range(1, n):
        tail = tiles.place_of[chain[k - 1]]
        used[tail], tail_m, least_m2 = True, point(at_m, tail), np.inf
        for turn in range(n_tiles):  # its own tile first
            tile = (tail // size + turn) % n_tiles
            if gap_m2(tiles, tile, tail_m) > least_m2:
                continue
            for place in range(tile * size, min((tile + 1) * size, n)):
                d2_m2 = to_point_m2(at_m, place, tail_m)
                if not used[place] and (d2_m2, order[place]) < (least_m2, chain[k]):
                    chain[k], least_m2 = order[place], d2_m2
    return chain
