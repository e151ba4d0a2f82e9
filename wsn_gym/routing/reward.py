"""Rewards. Each counts losses, not deliveries, whose number follows the traffic's luck."""

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.routing.config import RoutingConfig
from wsn_gym.routing.protocol.queues import HALF_LATE_S
from wsn_gym.routing.radio.transceiver import SLOT_S
from wsn_gym.routing.state import RoutingNet

LATENCY, ENERGY = map(RoutingConfig.rewards.index, ("latency", "energy"))
MEANINGS = {
    "delivery": "1 - d / m. Here d is the packets dropped in the step, and m is the readings that "
    "a step makes on average.",
    "latency": "The same, but a packet that is delivered after t also adds t / (t + 0.1 s) to d.",
    "energy": "The same as `delivery`, but each 5 mJ that is spent also adds 1 to d.",
}
PACKET_WORTH_J = 5e-3  # to the energy reward, spending this much is as bad as losing a packet


@kernel
def team_reward(net: RoutingNet) -> float:
    """1 less the step's losses, over the readings that a step makes on average."""
    losses = float(net.lost_now)
    if net.reward_mode == LATENCY:
        losses += net.lateness_now
    elif net.reward_mode == ENERGY:
        for i in range(net.n_nodes):
            losses += net.spent_j[i] / PACKET_WORTH_J
    n_honest = 0
    for i in range(net.n_nodes):
        n_honest += net.honest[i]
    return 1.0 - losses / (n_honest * (net.packets_per_s if net.packets_per_s else 1.0))


def own_rewards(net: RoutingNet) -> Array:
    """(N,) the same from each node's own losses: those at it, and on links into it."""
    losses = net.blamed[:-1].astype(float)
    if net.reward_mode == LATENCY:
        losses += net.held_slots[:-1] * (SLOT_S / (2 * HALF_LATE_S))
    elif net.reward_mode == ENERGY:
        losses += net.spent_j / PACKET_WORTH_J
    return 1.0 - losses / (net.packets_per_s or 1.0)
