"""The action modes, each decoded into the same plan: link weights, margins and powers."""

import numpy as np

from wsn_gym.core.actions import ANY_PLACE, ActionMode, clip
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.routing.config import RoutingConfig
from wsn_gym.routing.protocol import rpl
from wsn_gym.routing.protocol.signalling import set_parent
from wsn_gym.routing.protocol.tables import (
    HOP_COST,
    cheapest_entry,
    forget,
    margin_factor_of,
    open_entry,
    price_entries,
    take_parent,
)
from wsn_gym.routing.radio.profiles import POWER_DBM, POWER_SPAN_DB
from wsn_gym.routing.state import NO_RANK, NONE, RPL, TABLE_SIZE, RoutingNet

COSTS, NEXT_HOP, WEIGHTS, RANKS, PARENTS = range(len(RoutingConfig.action_modes))
RANK_PENALTY = 20.0
RELAY_COST_DB = 15.0
# The level nearest to each whole dB below full power.
_LEVEL_BELOW = np.abs(np.arange(POWER_SPAN_DB + 1)[:, None] + POWER_DBM).argmin(axis=1)


def _masks(state: RoutingNet) -> Array:
    """Entries with a route, or the first if there is none."""
    entries = state.entry_rank < NO_RANK
    entries[..., 0] |= ~entries.any(axis=-1)
    return entries


MODES = {
    "costs": ActionMode(
        per_node=("relay_cost", "power"),
        meaning="`relay_cost` adds 15·a dB to the margin of the links into that node. `power` is "
        "25·a dB below full power, and full from 0 up. The action of all zeros gives a working "
        "network.",
    ),
    "next_hop": ActionMode(
        per_node=("entry", "power_level"),
        choices=(TABLE_SIZE, len(POWER_DBM)),
        masks=_masks,
        meaning="An entry of the node's neighbour table, and a power level, where 0 is full power. "
        "`action_masks()` marks the entries that have a route. A node that is given a masked entry "
        "takes its cheapest one, and counts in `rerouted`. A node that loses its parent within a "
        "second also takes its cheapest.",
    ),
    "weights": ActionMode(
        shared=("etx", "hop", "margin", "noise", "queue", "energy"),
        meaning="A link's ETX counts 1 + a, and a hop 3·(1 + a). The other entries set each node's "
        "`relay_cost`. They add a constant, 2·a dB for each dB of its noise, a times the fullness "
        "of its queue, and a times the share of its battery that is spent.",
    ),
    "ranks": ActionMode(
        per_node=("rank_penalty", "relay_cost", "power"),
        meaning="A node adds its penalty, 20·a from 0 up, to the rank that it advertises, and so "
        "to the cost of every route through it. The other two are as in `costs`. Adverts also "
        "tell of energy, which makes them 8 bytes longer and adds two columns.",
    ),
    "parents": ActionMode(
        per_node=("parent", "power_level"),
        choices=(ANY_PLACE, len(POWER_DBM)),
        meaning="Central control. Each node gets any parent, where N is the sink, and a power "
        "level. Nothing is signalled, so a table holds the parent alone, and ranks and hops are "
        "unknown. A node that is given itself has no route.",
    ),
}


@kernel
def clear_plan(net: RoutingNet) -> None:
    net.etx_weight, net.hop_cost = 1.0, HOP_COST
    net.power_level[:], net.rank_penalty[:] = 0, 0.0
    net.margin_factor[:] = margin_factor_of(0.0)
    net.follows_action[:] = True


@kernel
def decode(net: RoutingNet, action: Array) -> None:
    """Turn an action into this step's plan. A per-node action may have further columns."""
    width = len(action) // net.n_nodes
    if net.action_mode == COSTS or net.action_mode == RANKS:
        last_db, last, first = 0.0, margin_factor_of(0.0), int(net.action_mode == RANKS)
        for i in range(net.n_nodes):
            extra_db = RELAY_COST_DB * clip(action[width * i + first])
            if extra_db != last_db:
                last_db, last = extra_db, margin_factor_of(extra_db)
            net.margin_factor[i] = last
            below_db = -POWER_SPAN_DB * min(clip(action[width * i + first + 1]), 0.0)
            net.power_level[i] = _LEVEL_BELOW[int(0.5 + below_db)]
        for i in range(net.n_nodes * first):
            net.rank_penalty[i] = RANK_PENALTY * max(clip(action[width * i]), 0.0)
    elif net.action_mode != WEIGHTS:
        for i in range(net.n_nodes):
            net.power_level[i] = int(action[width * i + 1])
    else:
        _weigh_links(net, action)
    for i in range(net.n_nodes if net.n_alive < net.n_nodes else 0):
        if not net.alive[i]:  # its agent has left, so its part of the action means nothing
            ignore_action(net, i)


@kernel
def ignore_action(net: RoutingNet, i: int) -> None:
    net.power_level[i], net.margin_factor[i], net.rank_penalty[i] = 0, margin_factor_of(0.0), 0.0


@kernel
def _weigh_links(net: RoutingNet, action: Array) -> None:
    """The last four weights set each node's margin from its own state, as a policy could."""
    net.etx_weight, net.hop_cost = 1.0 + clip(action[0]), HOP_COST * (1.0 + clip(action[1]))
    margin = clip(action[2])
    noise = clip(action[3])
    queue = clip(action[4])
    energy = clip(action[5])
    if net.signalling == RPL:  # so that it can do without any term for signal strength
        net.margin_factor[net.n_nodes] = margin_factor_of(RELAY_COST_DB * margin)
    last_db, last = 0.0, margin_factor_of(0.0)
    for i in range(net.n_nodes):
        fullness = net.queue_length[i] / net.queue_packets
        drain = 1.0 - net.energy_j[i] / net.initial_energy_j[i]
        extra_db = RELAY_COST_DB * (margin + queue * fullness + energy * drain)
        extra_db += 2 * noise * net.noise_rise_db[i]
        extra_db = min(max(extra_db, -RELAY_COST_DB), RELAY_COST_DB)
        if extra_db != last_db:
            last_db, last = extra_db, margin_factor_of(extra_db)
        net.margin_factor[i] = last


@kernel
def choose_parents(net: RoutingNet, action: Array) -> None:
    """A node that is given a masked entry takes its cheapest, and is counted."""
    width, by_rpl = len(action) // net.n_nodes, net.signalling == RPL
    for i in range(net.n_nodes):
        if not net.alive[i]:
            continue
        if net.action_mode == PARENTS:
            _pin_parent(net, i, int(action[width * i]))
            continue
        if by_rpl:
            rpl.price_entries(net, i)
        else:
            price_entries(net, i)
        k = int(action[width * i]) if net.names_entries and net.follows_action[i] else NONE
        if k == NONE or net.entry_cost[i, k] >= NO_RANK:
            cheapest = rpl.best_entry(net, i) if by_rpl else cheapest_entry(net, i)
            net.rerouted += k != NONE and cheapest != NONE
            k = cheapest
        if by_rpl:
            rpl.set_parent(net, i, k)
        else:
            set_parent(net, i, k)


@kernel
def _pin_parent(net: RoutingNet, i: int, parent: int) -> None:
    """The parent is the first entry of the table, where its link is measured as usual."""
    if parent == i or net.quarantined[parent]:
        forget(net, i, 0)
        take_parent(net, i, NONE)
    elif parent != net.parent[i]:
        forget(net, i, 0)
        open_entry(net, i, 0, parent, 1.0, 1.0)
        net.entry_cost[i, 0], net.entry_hops[i, 0], net.entry_version[i, 0] = NO_RANK, -1, 0
        take_parent(net, i, 0)
