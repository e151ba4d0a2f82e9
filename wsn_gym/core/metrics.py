"""The metrics that environments share: the ledger's totals, and those that options add.

Some describe the moment, and not the episode. When an episode ends, these keep their last value
before the first death, because a dead network would make all policies look alike.
"""

import math
from typing import Any

import numpy as np

from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import RUNNING, Network

MAY_NOT_COME = ("_death", "_failure")  # the endings of metrics that an episode can end without
KEPT = "at the end, its last value before the first death"
_COVERAGE = {
    "coverage": f"share of the field that living nodes sense; {KEPT}",
    "coverage_steps": "`coverage`, summed over the steps",
}
_EVENTS = {"energy_given_j": "energy that events gave", "energy_taken_j": "energy that events took"}


def looks_back(net: Network) -> bool:
    """Whether the metrics of the moment are those from before the first death."""
    return bool(net.first_death and net.status != RUNNING)


def spread(values: Array, counted: Array) -> Any:
    """The standard deviation along the last axis."""
    count = counted.sum(axis=-1)
    apart = values - ((values * counted).sum(axis=-1) / count)[..., None]
    return np.sqrt((apart * apart * counted).sum(axis=-1) / count)


class EnergyMetrics:
    """For a network that bills these causes, and its detectors' inference."""

    def __init__(self, causes: tuple[str, ...]) -> None:
        parts = {f"energy_{c}_j": f"the part spent on {c}" for c in (*causes, "inference")}
        self.by_cause = tuple(parts)
        self.meanings = {
            "energy_spent_j": "energy spent in all",
            **parts,
            "energy_harvested_j": "solar energy stored",
            "energy_spread_j": f"standard deviation of the energy left; {KEPT}",
        }

    def read(self, net: Network) -> dict[str, float]:
        parts_j = [*net.spent_by_cause_j.tolist(), float(net.inferred_j)]
        spread_j = spread(net.whole_energy_j if looks_back(net) else net.energy_j, net.honest)
        values_j = sum(parts_j), *parts_j, float(net.harvested_j), float(spread_j)
        return dict(zip(self.meanings, values_j, strict=True))


def added_meanings(config: Any) -> dict[str, str]:
    own = dict.fromkeys(config.metrics, f"your own metric; {KEPT}")
    return (
        (_COVERAGE if config.sensing_range_m else {}) | (_EVENTS if config.has_events else {}) | own
    )


def added_metrics(config: Any, net: Network) -> dict[str, float]:
    """A metric of the user's own is left out until a step has measured it."""
    found: dict[str, float] = {}
    if config.sensing_range_m:
        coverage = net.whole_coverage if looks_back(net) else net.coverage
        found |= {"coverage": float(coverage), "coverage_steps": float(net.coverage_steps)}
    if config.has_events:
        found |= {"energy_given_j": float(net.given_j), "energy_taken_j": float(net.taken_j)}
    if config.metrics:
        values = (net.whole_own_metrics if looks_back(net) else net.own_metrics).tolist()
        found |= {k: v for k, v in zip(config.metrics, values, strict=True) if not math.isnan(v)}
    return found


def deaths_so_far(net: Network) -> dict[str, int]:
    """The steps by which the first, half and the last of the honest nodes had died."""
    steps = net.death_step[net.honest]
    deaths = np.sort(steps[steps > 0])
    counts = {"first_death": 1, "half_death": -(-len(steps) // 2), "last_death": len(steps)}
    return {name: int(deaths[count - 1]) for name, count in counts.items() if count <= len(deaths)}
