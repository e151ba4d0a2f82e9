"""Rewards. Most count losses, not deliveries, whose number follows the traffic's luck."""

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.routing.config import RoutingConfig
from wsn_gym.routing.protocol.queues import HALF_LATE_S
from wsn_gym.routing.radio.transceiver import SECOND_US
from wsn_gym.routing.state import RoutingNet

LATENCY, ENERGY, LIFETIME = map(RoutingConfig.rewards.index, ("latency", "energy", "lifetime"))
MEANINGS = {
    "delivery": "1 - d / m. Here d is the packets dropped in the step, and m is the readings that "
    "a step makes on average.",
    "latency": "The same, but a packet that is delivered after t also adds t / (t + 0.1 s) to d.",
    "energy": "The same as `delivery`, but each 5 mJ that is spent also adds 1 to d.",
    "lifetime": "(r - 2·d) / m, where r is the readings delivered in the step. With "
    "`end=first_death`, the return is the score divided by the mean `packets_per_s`.",
}
LOSS_WEIGHT = 2  # on deliveries alone, a network would gain by silencing its farthest nodes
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
    usual = n_honest * (net.mean_packets_per_s if net.mean_packets_per_s else 1.0)
    if net.reward_mode == LIFETIME:
        return (net.delivered_now - LOSS_WEIGHT * losses) / usual
    return 1.0 - losses / usual


def own_rewards(net: RoutingNet) -> Array:
    """(N,) the same from each node's own losses: those at it, and on links into it."""
    losses = net.blamed[:-1].astype(float)
    if net.reward_mode == LATENCY:
        losses += net.held_us[:-1] / (2 * HALF_LATE_S * SECOND_US)
    elif net.reward_mode == ENERGY:
        losses += net.spent_j / PACKET_WORTH_J
    elif net.reward_mode == LIFETIME:
        losses *= 1 + LOSS_WEIGHT  # a lost reading is also one that is not delivered
    return 1.0 - losses / (net.mean_packets_per_s or 1.0)
