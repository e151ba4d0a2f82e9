"""Rewards, and the scarcity of energy on which the shaped one rests."""

import numpy as np

from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.clustering.state import ClusterNet
from wsn_gym.core.jit import kernel
from wsn_gym.core.rows import Array

LIFETIME, DELIVERY = map(ClusterConfig.rewards.index, ("lifetime", "delivery"))
SCARCITY_POWER = 10
_EMPTY_J = 1e-15  # a living node can hold exactly nothing
_NEVER_LEAST_J = 1e300


@kernel
def weigh_scarcity(net: ClusterNet) -> None:
    """Weigh each living node by energy⁻¹⁰, and take the power mean as a soft minimum."""
    energy_j, alive, scarcity = net.energy_j, net.alive, net.scarcity
    least_j, total = _NEVER_LEAST_J, 0.0
    for i in range(net.n_nodes):
        least_j = np.fmin(least_j, energy_j[i] + _NEVER_LEAST_J * ~alive[i])
    least_j = max(least_j, _EMPTY_J)
    for i in range(net.n_nodes):
        scarcity[i] = (alive[i] * least_j / max(energy_j[i], _EMPTY_J)) ** SCARCITY_POWER
        total += scarcity[i]
    whole = net.n_alive == net.n_nodes
    net.soft_min_j = least_j * (total / net.n_nodes) ** (-1 / SCARCITY_POWER) if whole else 0.0


@kernel
def team_reward(net: ClusterNet, n_counted: int, achieved: int, soft_min_before_j: float) -> float:
    """The reward of the round just played. The shaped one pays for each of the `achieved`."""
    if net.reward_mode == LIFETIME:
        return 1.0
    if net.reward_mode == DELIVERY:
        return net.delivered_now / n_counted
    # A potential that ends at 0: the return is the lifetime less a constant of the network.
    drain = (soft_min_before_j - net.soft_min_j) / net.typical_round_j
    return achieved / n_counted - drain


def own_rewards(net: ClusterNet) -> Array:
    """(N,) each node's own counterpart of the team's reward."""
    if net.reward_mode == LIFETIME:
        return np.ones(net.n_nodes)
    if net.reward_mode == DELIVERY:
        return net.arrived[:-1].astype(float)
    return net.alive - net.spent_j / net.typical_round_j
