"""A protocol in the style of TTDFP."""

from collections.abc import Mapping

import numpy as np

from wsn_baselines.clustering.geometry import distance2_m2, nearest_of, relay_between_heads
from wsn_baselines.clustering.protocol import HeadShare, Metres, Nodes, TreeBuilder
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, kernel, uniform

N_PEAKS = 7  # three inputs of three levels each sum to 0..6
EVEN_PEAKS = tuple((k + 1) / N_PEAKS for k in range(N_PEAKS))


class Ttdfp(TreeBuilder):
    """Fuzzy unequal clusters with relaying heads, in the style of Sert et al. (2018).

    The rules are our reading, so do not compare it with the paper's numbers. Random tentative
    heads infer a radius that rises with energy and distance to the sink, and falls with
    connectivity; the richer of two rivals wins. `peaks` are the output sets' peaks, as shares of
    `radius_m`. A relay's link costs more as its battery drains.
    """

    batched = True
    tags = ("style",)
    radius_m: Metres = TUNED
    tentative: HeadShare = 0.3
    peaks: tuple[float, float, float, float, float, float, float] | None = None

    def searches(self) -> Mapping[str, Search]:
        return {"radius_m": self.radius_search()}

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        x_m, y_m, charge = nodes.x_m, nodes.y_m, nodes.energy_j / nodes.initial_energy_j
        peaks_m = self.radius_m * np.array(self.peaks or EVEN_PEAKS)
        order = np.argsort(-nodes.energy_j, kind="stable")
        heads = _compete(x_m, y_m, nodes.sink_m, order, charge, peaks_m, self.tentative, nodes.key)
        leader = heads[nearest_of(x_m, y_m, x_m[heads], y_m[heads])]
        leader[heads] = heads
        scarcity = nodes.energy_j.mean() / np.maximum(nodes.energy_j, 1e-12)
        return relay_between_heads(nodes, leader, self.config.radio, scarcity)


@kernel
def infer_radius_m(energy: float, distance: float, isolation: float, peaks_m: Array) -> float:
    """Mamdani rules over three triangular sets per input, defuzzified by the peaks' mean."""
    total_m = strength = 0.0
    for a in range(3):
        for b in range(3):
            for c in range(3):
                miss = max(abs(2 * energy - a), abs(2 * distance - b), abs(2 * isolation - c))
                total_m += max(1.0 - miss, 0.0) * peaks_m[a + b + c]
                strength += max(1.0 - miss, 0.0)
    return total_m / strength


@compiled
def _compete(
    x_m: Array,
    y_m: Array,
    sink_m: Array,
    richest_first: Array,
    charge: Array,
    peaks_m: Array,
    tentative: float,
    key: np.uint64,
) -> Array:
    n = len(x_m)
    rivals = np.array([i for i in richest_first if uniform(key, i) < tentative])
    if not len(rivals):
        return richest_first[:1]
    degree = np.zeros(len(rivals))
    for k, rival in enumerate(rivals):
        for i in range(n):
            degree[k] += distance2_m2(x_m, y_m, i, rival) <= peaks_m[-1] ** 2
    farthest_m, most = sink_m.max() + 1e-9, degree.max()
    heads, radii_m, count = np.empty_like(rivals), np.empty(len(rivals)), 0
    for k, i in enumerate(rivals):
        radius_m = infer_radius_m(charge[i], sink_m[i] / farthest_m, 1 - degree[k] / most, peaks_m)
        beaten = False
        for h in range(count):
            beaten |= distance2_m2(x_m, y_m, i, heads[h]) < max(radius_m, radii_m[h]) ** 2
        if not beaten:
            heads[count], radii_m[count] = i, radius_m
            count += 1
    return heads[:count]
