"""Rewards, and the scarcity of energy on which the shaped one rests."""

import numpy as np

from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.clustering.dynamics import is_whole
from wsn_gym.clustering.state import ClusterNet
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array

LIFETIME, DELIVERY, SURVIVAL, THRIFT = map(
    ClusterConfig.rewards.index, ("lifetime", "delivery", "survival", "thrift")
)
MEANINGS = {
    "shaped": "The share of nodes alive, less the fall in a soft minimum of their energies divided "
    "by `config.typical_round_j`. The soft minimum is the power mean of order -10, and is 0 from "
    "the end of the score. So the return is the lifetime less a constant of the network.",
    "lifetime": "1 in every round.",
    "delivery": "The share of the round's readings that reached the sink.",
    "survival": "As `shaped`, but for `end=last_death`. It pays for readings delivered. The soft "
    "minimum is that of the living nodes. It falls to 0 in a round with a death, and starts again "
    "from the survivors, so a death never pays.",
    "thrift": "As `survival`, and it also charges 1.5 times the fall in the harmonic mean of the "
    "survivors' energies. The soft minimum alone does not see a rich relay that spends much of its "
    "battery in one round.",
}
SCARCITY_POWER = 10
_THRIFT_WEIGHT = 1.5
_EMPTY_J = 1e-15  # a living node can hold exactly nothing
_NEVER_LEAST_J = 1e300


@kernel
def update_scarcity(net: ClusterNet) -> None:
    """Weigh each living node by energy⁻¹⁰, and bring the soft minimum up to date."""
    energy_j, alive, scarcity = net.energy_j, net.alive, net.scarcity
    least_j = _NEVER_LEAST_J
    for i in range(net.n_nodes):
        least_j = np.fmin(least_j, energy_j[i] + _NEVER_LEAST_J * ~alive[i])
    net.least_energy_j = least_j = max(least_j, _EMPTY_J)
    for i in range(net.n_nodes):
        scarcity[i] = (alive[i] * least_j / max(energy_j[i], _EMPTY_J)) ** SCARCITY_POWER
    net.mean_scarcity = maths.total(scarcity) / max(net.n_alive, 1)
    take_soft_minimum(net, net.mean_scarcity, is_whole(net, net.n_alive, net.n_nodes))


@kernel
def take_soft_minimum(net: ClusterNet, mean_scarcity: float, whole: bool) -> None:
    """The power mean of some nodes' energies, from their mean scarcity, while the score runs."""
    ratio = maths.power(max(mean_scarcity, 1e-300), -1 / SCARCITY_POWER)
    net.soft_min_j = net.least_energy_j * ratio if whole or _goes_on(net) else 0.0


@kernel
def _goes_on(net: ClusterNet) -> bool:
    return bool((net.reward_mode == SURVIVAL) | (net.reward_mode == THRIFT))


@kernel
def _harmonic_fall_j(net: ClusterNet) -> float:
    """What this round's spending took from the harmonic mean of the honest survivors' energies."""
    before, after, count = 0.0, 0.0, 0
    for i in range(net.n_nodes):
        counts, energy_j = net.alive[i] & net.honest[i], net.energy_j[i] + _EMPTY_J
        before += counts / (energy_j + net.spent_j[i])
        after += counts / energy_j
        count += counts
    return count / before - count / after if count else 0.0


@kernel
def team_reward(net: ClusterNet, n_honest: int, achieved: int, soft_min_before_j: float) -> float:
    """The reward of the round just played. The shaped one pays for each of the `achieved`."""
    if net.reward_mode == LIFETIME:
        return 1.0
    if net.reward_mode == DELIVERY:
        return net.delivered_now / n_honest
    if _goes_on(net):
        fall_j = soft_min_before_j - (0.0 if net.latest_death == net.step else net.soft_min_j)
        if net.reward_mode == THRIFT:
            fall_j += _THRIFT_WEIGHT * _harmonic_fall_j(net)
        return net.delivered_now / n_honest - fall_j / net.typical_round_j
    # A potential that ends at 0: the return is the lifetime less a constant of the network.
    drain = (soft_min_before_j - net.soft_min_j) / net.typical_round_j
    return achieved / n_honest - drain


def own_rewards(net: ClusterNet) -> Array:
    """(N,) each node's own counterpart of the team's reward."""
    if net.reward_mode == LIFETIME:
        return np.ones(net.n_nodes)
    if net.reward_mode == DELIVERY:
        return net.arrived[:-1].astype(float)
    return net.alive - net.spent_j / net.typical_round_j
