"""EEUC."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from wsn_baselines.clustering.geometry import under_leaders
from wsn_baselines.clustering.protocol import HeadShare, Metres, Nodes, TreeBuilder, needs_of
from wsn_baselines.clustering.unequal import compete, leaders_among, rivals_of
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, geometric_steps
from wsn_gym.graphs import Points, point, some_points, to_point_m2


class Eeuc(TreeBuilder):
    """Clusters shrink towards the sink, which leaves heads there energy to relay (Li et al. 2005).

    Random tentative heads compete by energy, within a radius that falls from `radius_m` at the
    farthest node to (1 - `c`) times that at the nearest. Heads within `direct_m` of the sink send
    to it. Another looks at the heads that are nearer the sink, within the least multiple of its
    radius that holds one. Of the two with the least d²(it, relay) + d²(relay, sink), it takes the
    richer.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "forward")
    tuning_passes = 3
    radius_m: Metres = TUNED
    direct_m: Annotated[float, Field(ge=0)] = TUNED
    c: Annotated[float, Field(ge=0, lt=1)] = TUNED
    tentative: HeadShare = TUNED

    def searches(self) -> Mapping[str, Search]:
        radio, area = self.config.radio, self.config.area
        sinks_m = np.array(self.config.site.sinks_m)[:, :2]
        hops_m = geometric_steps(1e-3, 1, 200) * (far_m := self.locate_column("sink_distance_m")[1])
        best_hop_m = hops_m[((radio.tx_j(hops_m) + radio.rx_j) / hops_m).argmin()]
        near_m = min(math.dist(m, m.clip(area[:2], np.add(area[:2], area[2:]))) for m in sinks_m)
        direct_m = [float(f"{m:.3g}") for m in np.linspace(near_m, far_m, 17)]
        return {
            "radius_m": self.radius_search(16),
            "direct_m": Search(direct_m, 1.75 * best_hop_m, 16),
            "c": Search((0.0, 0.15, 0.3, 0.5, 0.7, 0.9), 0.5, 16),
            "tentative": Search((0.1, 0.2, 0.4, 0.7, 1.0), 0.4, 16),
        }

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        rivals, sink_m = rivals_of(nodes, self.tentative), nodes.sink_m
        nearness = (sink_m.max() - sink_m[rivals]) / (np.ptp(sink_m) or 1.0)
        radii_m = self.radius_m * (1 - self.c * nearness)
        won = compete(some_points(nodes.at_m, rivals), radii_m)
        heads = rivals[won]
        parent, head = under_leaders(leaders_among(nodes, heads))
        places = some_points(nodes.at_m, heads), sink_m[heads]
        onward = _choose_relays(*places, radii_m[won], float(self.direct_m))
        parent[heads] = np.where(onward < 0, -1, heads[onward])
        return parent, head


@compiled(fastmath={"nnan", "nsz"})  # lets minima vectorise
def _choose_relays(at_m: Points, sink_m: Array, radii_m: Array, direct_m: float) -> Array:
    """Each head's relay, or -1 for the sink. The heads come richest first."""
    onward, apart_m2 = np.full(len(sink_m), -1), np.empty(len(sink_m))
    for i in np.flatnonzero(sink_m >= direct_m):
        head_m, own_m = point(at_m, i), sink_m[i]
        for j in range(len(sink_m)):
            d2_m2 = to_point_m2(at_m, j, head_m)
            apart_m2[j] = d2_m2 if sink_m[j] < own_m else np.inf
        nearest_m = np.sqrt(apart_m2.min())
        if nearest_m == np.inf:
            continue
        reach_m2 = (radii_m[i] * (np.floor(nearest_m / radii_m[i]) + 1)) ** 2
        first, second, first_m2, second_m2 = len(sink_m), len(sink_m), np.inf, np.inf
        for j in range(len(sink_m)):
            if apart_m2[j] <= reach_m2:
                via_m2 = apart_m2[j] + sink_m[j] ** 2
                if via_m2 < first_m2:
                    first, first_m2, second, second_m2 = j, via_m2, first, first_m2
                elif via_m2 < second_m2:
                    second, second_m2 = j, via_m2
        onward[i] = min(first, second)
    return onward
