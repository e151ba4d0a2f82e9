"""A sink that goes where energy is scarce."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_baselines.parameters import ScarcityPower
from wsn_baselines.sinks.steering import N_TUNING_SEEDS, Steering
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, power


class SinkScarcity(Steering):
    """The sink drives towards the nodes with most to lose, while `base` clusters the nodes.

    Its goal is the living nodes' mean position, in which each counts for energy^-`power`.
    """

    power: ScarcityPower = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {"power": Search((1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0), 8, N_TUNING_SEEDS)}

    def goal_m(self, seen: Any, sink_m: Array) -> Array:
        alive = seen["alive"]
        energy_j = np.where(alive, seen["energy_j"], 1e15).clip(1e-15)
        share = np.maximum(energy_j.min(axis=1, keepdims=True) / energy_j, 1e-3)
        weight = power(share, self.power) * alive + 1e-305
        sums_m = [(weight * seen[name]).sum(axis=1) for name in ("x_m", "y_m")]
        return np.column_stack(sums_m) / weight.sum(axis=1, keepdims=True)
