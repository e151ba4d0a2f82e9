"""The action modes, each decoded into the same plan: heads, parents and an order of relays."""

import math

import numpy as np

from wsn_gym.clustering import stages
from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.clustering.rules import may_send
from wsn_gym.clustering.state import N_NEIGHBOURS, ClusterNet
from wsn_gym.core.actions import ANY_PLACE, ActionMode, clip
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics import paths
from wsn_gym.physics.keys import INDEX_MASK
from wsn_gym.physics.nearest import find_nearest, nearest
from wsn_gym.physics.streams import ACTION, stream, uniform

HEADS, TREE, WEIGHTS, RELAYS = map(
    ClusterConfig.action_modes.index, ("heads", "tree", "weights", "relays")
)

# `relays`: a node's joules cost from about a thousandth of the usual price to a thousand times it.
RELAY_COST_GAIN = 7.0

# `weights`: the head share runs geometrically from a third of the typical one to three times it.
SHARE_SPAN = 3.0
# A weight of 1 multiplies a node's chance by e per standard deviation; for energy, by e³.
ENERGY_GAIN = 3.0
# `discrete`: choice 0 keeps the heads, and the others re-elect at these times the typical share.
DISCRETE_SHARES = (0.25, 0.5, 1.0, 1.5, 2.0)
DISCRETE_ENERGY_WEIGHT = 0.3

MODES = {
    "heads": ActionMode(
        per_node=("head",),
        meaning="A node becomes a head with probability (a + 1) / 2, and the environment makes the "
        "draw. True and False mean 1 and -1. The others join the nearest head. If there is no "
        "head, all send to the sink.",
    ),
    "tree": ActionMode(
        per_node=("parent", "head"),
        choices=(ANY_PLACE, 2),
        meaning="Each node gets a parent, where N is the sink, and a head flag. A head fuses what "
        "it receives, and any other node forwards every packet. A node whose parent is dead or "
        "breaks the rule of `relaying`, or whose path loops, sends to the sink. It counts in "
        "`rerouted`.",
    ),
    "weights": ActionMode(
        shared=("head_share", "energy", "sink_distance", "rounds_since_head"),
        meaning="The settings of a built-in election. The share of heads is "
        "`config.typical_head_share` times 3 to the power a. The other entries weigh a node's "
        "energy beside its neighbours', its distance to the sink, and the rounds since it was a "
        "head. Use this mode with `MlpPolicy`, which cannot learn 100 outputs.",
    ),
    "discrete": ActionMode(
        shared=("election",),
        choices=(1 + len(DISCRETE_SHARES),),
        meaning="0 keeps the heads. 1 to 5 elect new ones at 0.25, 0.5, 1, 1.5 or 2 times the "
        "typical share, and favour nodes with more energy.",
    ),
    "relays": ActionMode(
        per_node=("head", "relay_cost"),
        meaning="Heads are drawn as in `heads`, and the others join the nearest. Each head then "
        "takes the cheapest path through heads to the sink, over links in range. A node's joules "
        "cost exp(7 · `relay_cost`), so 0 for all routes by least energy.",
    ),
}


@kernel
def decode(net: ClusterNet, action: Array) -> None:
    """Turn an action into this round's plan."""
    if net.action_mode == TREE:
        _follow_tree(net, action)
        stages.adjust_parents(net)
        return
    if net.action_mode == HEADS:
        _read_chances(net, action, 1 + stages.further_columns(net))
    elif net.action_mode == RELAYS:
        _read_chances(net, action, 2 + stages.further_columns(net))
    elif net.action_mode == WEIGHTS:
        share = net.typical_head_share * maths.power(SHARE_SPAN, clip(action[0]))
        _weigh_chances(net, share, clip(action[1]), clip(action[2]), clip(action[3]))
    elif action[0] > 0:
        share = net.typical_head_share * DISCRETE_SHARES[int(action[0]) - 1]
        _weigh_chances(net, share, DISCRETE_ENERGY_WEIGHT, 0.0, 0.0)
    else:
        for i in range(net.n_nodes):
            net.work[i] = net.head[i]
    _draw_heads(net, net.work)
    stages.adjust_heads(net)
    _join_nearest_head(net)
    if net.action_mode == RELAYS:
        _route_heads(net, action)
    stages.adjust_parents(net)


@kernel
def _read_chances(net: ClusterNet, action: Array, width: int) -> None:
    for i in range(net.n_nodes):
        net.work[i] = 0.5 * (action[i * width] + 1.0)


@kernel
def _draw_heads(net: ClusterNet, chance: Array) -> None:
    key, head, alive = stream(net, ACTION), net.head, net.alive
    for i in range(net.n_nodes):
        head[i] = alive[i] & (uniform(key, i) < chance[i])


@kernel
def _weigh_chances(
    net: ClusterNet, share: float, energy: float, distance: float, rest: float
) -> None:
    """The built-in election: a softmax over standardised traits, scaled to `share`."""
    merit, trait = net.work, net.link_m2
    merit[:] = 0.0
    # Against its neighbours: the richest nodes overall lie together, and would crowd the heads.
    for i in range(net.n_nodes):
        around_j = net.energy_j[i]
        for k in range(N_NEIGHBOURS):
            around_j += net.energy_j[net.neighbours[i, k]]
        trait[i] = net.energy_j[i] * (N_NEIGHBOURS + 1) / (around_j + 1e-300)
    _add_standardised(net, merit, trait, ENERGY_GAIN * energy)
    for i in range(net.n_nodes):
        trait[i] = math.sqrt(net.sink_m2[i])
    _add_standardised(net, merit, trait, distance)
    for i in range(net.n_nodes):
        trait[i] = net.step - net.last_head_round[i]
    _add_standardised(net, merit, trait, rest)
    for i in range(net.n_nodes):
        merit[i] = maths.exp(merit[i]) * net.alive[i]
    # What a certain head cannot use goes to the others, so that the share is kept.
    wanted, scale, certain = min(share, 1.0) * net.n_alive, 0.0, -1
    while True:
        now_certain, uncapped = 0, trait
        for i in range(net.n_nodes):
            capped = scale * merit[i] >= 1.0
            now_certain += capped
            uncapped[i] = 0.0 if capped else merit[i]
        total = maths.total(uncapped)
        if now_certain <= certain or total == 0.0:
            break
        certain, scale = now_certain, max(scale, (wanted - now_certain) / total)
    for i in range(net.n_nodes):
        merit[i] *= scale


@kernel
def _add_standardised(net: ClusterNet, merit: Array, trait: Array, weight: float) -> None:
    alive, terms = net.alive, net.heard[0]
    for i in range(net.n_nodes):
        terms[i] = trait[i] * alive[i]
    mean = maths.total(terms) / net.n_alive
    for i in range(net.n_nodes):
        terms[i] = (trait[i] - mean) ** 2 * alive[i]
    spread = math.sqrt(maths.total(terms) / net.n_alive)
    if spread > 1e-9 * mean:  # equal values differ by rounding alone
        for i in range(net.n_nodes):
            merit[i] += weight * min(max((trait[i] - mean) * (1.0 / spread), -3.0), 3.0)


@kernel
def _join_nearest_head(net: ClusterNet) -> None:
    sink, parent, heads, n_heads = net.n_nodes, net.parent, net.relays, 0
    for i in range(net.n_nodes):
        heads[np.uint64(n_heads)] = i
        n_heads += net.head[i]
    net.n_relays = n_heads
    if n_heads == 0:
        parent[:] = sink
        return
    for k in range(n_heads):
        net.candidates[k] = heads[k]
    find_nearest(net, n_heads)
    for place in range(net.n_nodes):
        parent[net.tile_order[place]] = nearest(net, place, 0)
    for i in range(net.n_nodes):
        # The mask does what that of `keys.lesser` does.
        parent[i] = max(parent[i], np.uint32(sink * (net.head[i] | ~net.alive[i]))) & INDEX_MASK


@kernel
def _route_heads(net: ClusterNet, action: Array) -> None:
    """Give each head the next hop of its cheapest path."""
    sink, heads, count, width = net.n_nodes, net.candidates, 0, 2 + stages.further_columns(net)
    for i in net.tile_order:  # near heads come together, which makes the search quick
        heads[np.uint64(count)] = i
        count += net.head[i]
    for slot, i in enumerate(heads[:count]):
        price = maths.exp(RELAY_COST_GAIN * clip(action[width * i + 1]))
        at_m = net.x_m[i], net.y_m[i], net.z_m[i]
        paths.place_node(net, net.path_nodes, slot, at_m, net.sink_m2[i], price)
    paths.find_paths(net, net.path_nodes, net.path_blocks, net.relays[:count])
    for k in range(count):
        slot = net.relays[k]
        onward = int(net.path_nodes[paths.NEXT, slot])
        net.relays[k], net.parent[heads[slot]] = heads[slot], sink if onward < 0 else heads[onward]


@kernel
def _follow_tree(net: ClusterNet, action: Array) -> None:
    """Take the given parents. A node with a forbidden one, or a looping path, sends direct."""
    sink, parent, width = net.n_nodes, net.parent, 2 + stages.further_columns(net)
    for i in range(net.n_nodes):
        net.head[i] = net.alive[i] and action[width * i + 1] > 0
    stages.adjust_heads(net)
    for i in range(net.n_nodes):
        parent[i] = to = int(action[width * i]) if net.alive[i] else sink
        if to != sink and not (net.alive[to] and may_send(net.relaying, net.head[i], net.head[to])):
            parent[i] = sink
            net.rerouted += 1
    _order_children_first(net)
    if net.n_relays < net.n_nodes:
        reaches_sink = net.arrived
        reaches_sink[:sink] = False
        for k in range(net.n_relays - 1, -1, -1):
            reaches_sink[net.relays[k]] = reaches_sink[parent[net.relays[k]]]
        for i in range(net.n_nodes):
            if not reaches_sink[i]:
                parent[i] = sink
                net.rerouted += 1
        _order_children_first(net)


@kernel
def _order_children_first(net: ClusterNet) -> None:
    """Kahn's ordering. It leaves out exactly the nodes that lie on a loop."""
    waiting, order, count = net.n_children, net.relays, 0
    waiting[:] = 0
    for i in range(net.n_nodes):
        waiting[net.parent[i]] += 1
    waiting[net.n_nodes] = -1  # the sink is never due
    for i in range(net.n_nodes):
        order[count] = i
        count += waiting[i] == 0
    done = 0
    while done < count:
        parent = net.parent[order[done]]
        waiting[parent] -= 1
        order[count] = parent
        count += waiting[parent] == 0
        done += 1
    net.n_relays = count
