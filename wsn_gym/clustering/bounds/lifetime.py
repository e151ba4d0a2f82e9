"""From a network and its track to its bound."""

import functools
from typing import Any

import numpy as np

from wsn_gym.clustering.bounds import clusters, listing, trees
from wsn_gym.clustering.bounds.costs import TOO_FAR, Costs, costs_of, path_costs
from wsn_gym.clustering.rules import FORWARD, FUSE, NONE
from wsn_gym.physics.radio import Radio

_N_STEPS = 10_000


def network_bound(config: Any, net: Any) -> float:
    """The bound of one network's state."""
    places_m = np.column_stack([net.x_m, net.y_m, net.z_m]).tobytes()
    rules = config.radio, config.fusion_ratio, int(net.relaying)
    return _bound(*rules, places_m, net.initial_energy_j.tobytes())


@functools.lru_cache(maxsize=256)
def _bound(
    radio: Radio, fusion_ratio: float, relaying: int, places_m: bytes, batteries_j: bytes
) -> float:
    battery_j = np.frombuffer(batteries_j)
    costs = costs_of(radio, fusion_ratio, np.frombuffer(places_m).reshape(-1, 3), battery_j)
    if not _all_in_range(costs, relaying):
        return 0.0
    if len(battery_j) <= listing.MOST_NODES:
        floor = listing.highest_floor(costs, relaying)
    elif relaying == FUSE:
        floor = trees.highest_floor(costs, _N_STEPS)
    else:
        floor = clusters.highest_floor(costs, relaying == FORWARD, _N_STEPS)
    return float(battery_j.sum() / costs.unit_j / floor * (1 + 1e-12))


def _all_in_range(costs: Costs, relaying: int) -> bool:
    """Whether any round brings every reading to the sink."""
    if relaying != NONE:
        return bool(np.isfinite(path_costs(costs, np.ones(len(costs.direct)))[1]).all())
    near = costs.direct < TOO_FAR
    return bool((near | (costs.link[:, near] < TOO_FAR).any(axis=1)).all())
