"""A protocol in the style of TTDFP."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.geometry import remembered
from wsn_baselines.clustering.protocol import HeadShare, Metres, Nodes, TreeBuilder, needs_of
from wsn_baselines.clustering.relaying import relay_between_heads, scarcity_prices
from wsn_baselines.clustering.tiles import sum_within, tiles_of
from wsn_baselines.clustering.unequal import compete, leaders_among, rivals_of
from wsn_baselines.parameters import ScarcityPower
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, kernel
from wsn_gym.graphs import Points, some_points

N_PEAKS = 7  # three inputs of three levels each sum to 0..6
EVEN_PEAKS = tuple((k + 1) / N_PEAKS for k in range(N_PEAKS))


class Ttdfp(TreeBuilder):
    """Fuzzy unequal clusters with relaying heads, in the style of Sert et al. (2018).

    The rules are our reading, so do not compare it with the paper's numbers. Random tentative
    heads infer a radius that rises with energy and distance to the sink, and falls with
    connectivity; the richer of two rivals wins. `peaks` are the output sets' peaks, as shares of
    `radius_m`. Heads take the cheapest paths, with joules priced by energy^-`power`.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "forward")
    tuning_passes = 3
    tags = ("style",)
    radius_m: Metres = TUNED
    tentative: HeadShare = 0.3
    power: ScarcityPower = TUNED
    peaks: tuple[float, float, float, float, float, float, float] | None = None

    def searches(self) -> Mapping[str, Search]:
        return {
            "radius_m": self.radius_search(16),
            "power": Search((0, 0.5, 1, 2, 4, 8, 16), 1, 16),
        }

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        peaks_m, rivals = (
            self.radius_m * np.array(self.peaks or EVEN_PEAKS),
            rivals_of(nodes, self.tentative),
        )
        degree = _degrees(nodes.at_m, float(peaks_m[-1]))[rivals]
        traits = (
            nodes.energy_j[rivals] / nodes.initial_energy_j[rivals],
            nodes.sink_m[rivals] / (nodes.sink_m.max() + 1e-9),
            1 - degree / degree.max(),
        )
        heads = rivals[compete(some_points(nodes.at_m, rivals), _radii_m(*traits, peaks_m))]
        price = scarcity_prices(nodes.energy_j, float(self.power))
        return relay_between_heads(nodes, leaders_among(nodes, heads), self.radio, price)


@remembered
def _degrees(at_m: Points, reach_m: float) -> Array:
    return sum_within(tiles_of(at_m), reach_m * reach_m, at_m[0])[0]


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
def _radii_m(energy: Array, distance: Array, isolation: Array, peaks_m: Array) -> Array:
    radii_m = np.empty(len(energy))
    for k in range(len(energy)):
        radii_m[k] = infer_radius_m(energy[k], distance[k], isolation[k], peaks_m)
    return radii_m
