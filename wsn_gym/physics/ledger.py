"""The energy ledger: the only code that changes a battery.

A step writes each node's costs into `cost_j`, by cause, and then calls `drain_batteries`.
"""

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.network import Network
from wsn_gym.physics.streams import BATTERY, shuffle_into, stream


@kernel
def charge_batteries(net: Network) -> None:
    """Fill the batteries, and clear the totals of the last episode."""
    dealt = net.candidates[: net.n_nodes]
    if net.shuffles_batteries:
        shuffle_into(dealt, stream(net, BATTERY))
    for i in range(net.n_nodes):
        battery = np.int64(dealt[i]) if net.shuffles_batteries else i
        net.energy_j[i] = net.initial_energy_j[i] = net.batteries_j[battery]
    net.alive[:] = net.honest[:] = True
    net.quarantined[:] = False
    net.death_step[:] = 0
    net.spent_j[:] = 0.0
    net.cost_j[:] = 0.0
    net.spent_by_cause_j[:] = 0.0
    net.n_alive = net.n_nodes
    net.harvested_j = net.inferred_j = 0.0


@kernel
def drain_batteries(net: Network) -> int:
    """Take each node's bill from its battery, and return how many could not pay and died."""
    energy_j, spent_j = net.energy_j, net.spent_j
    spent_j[:] = 0.0
    for cause in range(net.n_causes):
        cost_j = net.cost_j[cause]
        for i in range(net.n_nodes):
            spent_j[i] += cost_j[i]
        net.spent_by_cause_j[cause] += maths.total(cost_j)
    if net.inference_j:
        for i in range(net.n_nodes):
            spent_j[i] += net.alive[i] * net.inference_j
        net.inferred_j += net.n_alive * net.inference_j
    deaths = 0
    for i in range(net.n_nodes):
        deaths += spent_j[i] > energy_j[i]
    if deaths:
        _mark_deaths(net)
    for i in range(net.n_nodes):
        energy_j[i] -= spent_j[i]
    return deaths


@kernel
def _mark_deaths(net: Network) -> None:
    """A node that cannot pay spends what it has, shared among the causes as its bill was."""
    for i in range(net.n_nodes):
        if net.spent_j[i] > net.energy_j[i]:
            unpaid_share = 1.0 - net.energy_j[i] / net.spent_j[i]
            for cause in range(net.n_causes):
                net.spent_by_cause_j[cause] -= unpaid_share * net.cost_j[cause, i]
            net.inferred_j -= unpaid_share * net.inference_j
            net.spent_j[i] = net.energy_j[i]
            net.alive[i] = False
            net.death_step[i] = net.step
            net.n_alive -= 1


@kernel
def harvest(net: Network) -> None:
    """Store this step's sunlight: half a sine by day, none by night, up to a full battery."""
    if net.harvest_j_per_step == 0.0:
        return
    sun = maths.sin_turns((net.step - 0.5) / net.day_steps)
    offered_j = net.harvest_j_per_step * max(sun, 0.0)
    energy_j, stored_j = net.energy_j, net.work[: net.n_nodes]
    for i in range(net.n_nodes):
        charged_j = min(energy_j[i] + offered_j * net.alive[i], net.initial_energy_j[i])
        stored_j[i] = charged_j - energy_j[i]
        energy_j[i] = charged_j
    net.harvested_j += maths.total(stored_j)
