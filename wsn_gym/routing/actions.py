"""The action modes, each decoded into the same plan: link weights, handicaps and powers."""

import numpy as np

from wsn_gym.core.actions import ActionMode, clip
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.routing.config import RoutingConfig
from wsn_gym.routing.protocol.signalling import adopt
from wsn_gym.routing.protocol.tables import HOP_COST, cheapest_entry, handicap_of, price_entries
from wsn_gym.routing.radio.transceiver import POWER_DBM
from wsn_gym.routing.state import NO_RANK, TABLE_SIZE, RoutingNet

COSTS, NEXT_HOP = map(RoutingConfig.action_modes.index, ("costs", "next_hop"))
FULL_HANDICAP_DB = 15.0
# The level nearest to each whole dB below full power.
_LEVEL_BELOW = np.abs(np.arange(26)[:, None] + POWER_DBM).argmin(axis=1)


def _masks(state: RoutingNet) -> Array:
    """Entries with a route, or the first if there is none."""
    entries = state.entry_rank < NO_RANK
    entries[..., 0] |= ~entries.any(axis=-1)
    return entries


MODES = {
    "costs": ActionMode(per_node=("relay_cost", "power")),
    "next_hop": ActionMode((), ("entry", "power_level"), (TABLE_SIZE, len(POWER_DBM)), _masks),
    "weights": ActionMode(shared=("etx", "hop", "margin", "noise", "queue", "energy")),
}


@kernel
def clear_plan(net: RoutingNet) -> None:
    net.etx_weight, net.hop_cost = 1.0, HOP_COST
    net.power_level[:] = 0
    net.handicap[:] = handicap_of(0.0)
    net.obeys[:] = True


@kernel
def decode(net: RoutingNet, action: Array) -> None:
    """Turn an action into this step's plan. A per-node action may have further columns."""
    width = len(action) // net.n_nodes
    if net.action_mode == COSTS:
        last_db, last = 0.0, handicap_of(0.0)
        for i in range(net.n_nodes):
            extra_db = FULL_HANDICAP_DB * clip(action[width * i])
            if extra_db != last_db:
                last_db, last = extra_db, handicap_of(extra_db)
            net.handicap[i] = last
            net.power_level[i] = _LEVEL_BELOW[int(0.5 - 25 * min(clip(action[width * i + 1]), 0.0))]
    elif net.action_mode == NEXT_HOP:
        for i in range(net.n_nodes):
            net.power_level[i] = int(action[width * i + 1])
    else:
        _weigh_links(net, action)
    for i in range(net.n_nodes if net.n_alive < net.n_nodes else 0):
        if not net.alive[i]:  # its agent has left, so its part of the action means nothing
            net.power_level[i], net.handicap[i] = 0, handicap_of(0.0)


@kernel
def _weigh_links(net: RoutingNet, action: Array) -> None:
    """The last four weights set each node's handicap from its own state, as a policy could."""
    net.etx_weight, net.hop_cost = 1.0 + clip(action[0]), HOP_COST * (1.0 + clip(action[1]))
    margin = clip(action[2])
    noise = clip(action[3])
    queue = clip(action[4])
    energy = clip(action[5])
    last_db, last = 0.0, handicap_of(0.0)
    for i in range(net.n_nodes):
        fullness = net.queue_length[i] / net.queue_packets
        drain = 1.0 - net.energy_j[i] / net.initial_energy_j[i]
        extra_db = FULL_HANDICAP_DB * (margin + queue * fullness + energy * drain)
        extra_db += 2 * noise * net.noise_rise_db[i]
        extra_db = min(max(extra_db, -FULL_HANDICAP_DB), FULL_HANDICAP_DB)
        if extra_db != last_db:
            last_db, last = extra_db, handicap_of(extra_db)
        net.handicap[i] = last


@kernel
def choose_parents(net: RoutingNet, action: Array) -> None:
    """A node that is given a masked entry takes its cheapest, and is counted."""
    width = len(action) // net.n_nodes
    for i in range(net.n_nodes):
        if not net.alive[i]:
            continue
        price_entries(net, i)
        k = int(action[width * i]) if net.action_mode == NEXT_HOP and net.obeys[i] else -1
        if k < 0 or net.entry_cost[i, k] >= NO_RANK:
            cheapest = cheapest_entry(net, i)
            net.rerouted += k >= 0 and cheapest >= 0
            k = cheapest
        adopt(net, i, k)
