"""What adverts tell of energy, under the action `ranks`.

An advert carries its sender's energy, and the least energy that its sender has heard of.
"""

from wsn_gym.jit.kernels import kernel
from wsn_gym.routing.protocol.tables import find_entry
from wsn_gym.routing.state import NONE, TABLE_SIZE, RoutingNet

_STALE_S = (
    600  # after this a node no longer believes a least energy, which sunlight may have raised
)


@kernel
def note_own_energy(net: RoutingNet) -> None:
    for i in range(net.n_nodes):
        stale = net.step == 0 or net.step - net.least_step[i] > _STALE_S
        if stale or net.energy_j[i] <= net.least_j[i]:
            net.least_j[i], net.least_step[i] = net.energy_j[i], net.step


@kernel
def hear_energy(net: RoutingNet, i: int, sender: int) -> None:
    if i == net.n_nodes or sender == net.n_nodes:
        return
    k = find_entry(net, i, sender)
    if k != NONE:
        net.entry_energy_j[i, k] = net.energy_j[sender]
    if net.least_j[sender] < net.least_j[i]:
        net.least_j[i], net.least_step[i] = net.least_j[sender], net.least_step[sender]


@kernel
def neighbours_energy_j(net: RoutingNet, i: int) -> float:
    """The mean of what its table's nodes last told it, or with none its own."""
    total_j, count = 0.0, 0
    for k in range(TABLE_SIZE):
        known = (net.entry_node[i, k] != NONE) & (net.entry_node[i, k] != net.n_nodes)
        total_j, count = total_j + known * net.entry_energy_j[i, k], count + known
    return total_j / count if count else float(net.energy_j[i])
