"""The energy ledger: the only code that changes a battery.

A step writes each node's costs into `cost_j`, by cause, and then calls `drain_batteries`.
"""

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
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
    net.harvested_j = net.inferred_j = net.given_j = net.taken_j = 0.0
    net.first_death = net.latest_death = 0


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
    for i in range(0 if net.first_death else net.n_nodes):
        net.whole_energy_j[i] = net.energy_j[i]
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
            if net.honest[i]:
                net.first_death, net.latest_death = net.first_death or net.step, net.step


@kernel
def harvest(net: Network) -> None:
    """Store this step's sunlight, up to a full battery. Unless it was measured, it is half a sine
    by day and none by night."""
    if not net.harvests:
        return
    if net.n_sunlight_rows:
        sun = net.sunlight[(net.step - 1) // net.sunlight_row_steps % net.n_sunlight_rows]
    else:
        sun = max(maths.sin_turns((net.step - 0.5) / net.day_steps), 0.0)
    energy_j, stored_j = net.energy_j, net.work[: net.n_nodes]
    for i in range(net.n_nodes):
        full_j = max(net.initial_energy_j[i], energy_j[i])  # events may have given it more
        charged_j = min(energy_j[i] + net.harvest_j[i] * sun * net.alive[i], full_j)
        stored_j[i] = charged_j - energy_j[i]
        energy_j[i] = charged_j
    net.harvested_j += maths.total(stored_j)


def set_batteries(batch: Network, energy_j: Array, chosen: Array) -> None:
    """For the user's events, in the `chosen` networks of a batch. The dead take nothing."""
    held_j = batch.energy_j
    energy_j = np.where(batch.alive & chosen[:, None], energy_j, held_j)
    gain_j = energy_j - held_j
    batch.given_j += np.maximum(gain_j, 0.0).sum(axis=1)
    batch.taken_j -= np.minimum(gain_j, 0.0).sum(axis=1)
    held_j[:] = energy_j
