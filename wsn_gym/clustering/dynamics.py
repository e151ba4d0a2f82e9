"""One round of a clustered network, whoever planned it."""

import numpy as np

from wsn_gym.clustering import stages
from wsn_gym.clustering.rules import is_relayed
from wsn_gym.clustering.state import AGGREGATION, CONTROL, RX, TX, ClusterNet
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.ledger import drain_batteries
from wsn_gym.physics.radio import (
    in_range,
    members_cost_j,
    packet_tx_j,
    packets_passed_on,
    tx_j_per_bit,
)
from wsn_gym.physics.topology import distance2_m2, square_m2


@kernel
def play_round(net: ClusterNet) -> None:
    """Carry one reading from every living node to the sink."""
    _route_packets(net)
    _bill_readings(net)
    if net.control_bits:
        _bill_set_up(net)
    _count_heads(net)
    stages.before_paying(net)
    deaths = drain_batteries(net)
    _count_deliveries(net, deaths)
    if not net.first_death:
        net.whole_n_heads = net.n_heads


@kernel
def clear_totals(net: ClusterNet) -> None:
    """Forget the last episode."""
    net.head[:] = False
    net.parent[:] = net.n_nodes
    net.announced_head[:] = False
    net.announced_parent[:] = net.n_nodes
    net.last_head_round[:] = 0
    net.arrived[:] = False
    net.arrived[net.n_nodes] = True
    net.delivered_now = net.delivered = net.head_rounds = net.rerouted = net.multi_hop_rounds = 0
    net.out_of_range = net.first_out_of_range = net.n_heads = net.whole_n_heads = 0
    net.delay_slots = 0.0


@kernel
def _route_packets(net: ClusterNet) -> None:
    """Count what each place receives, and the slot in which the sink has it all.

    A receiver waits until all its senders are ready, and then hears one packet a slot.
    """
    sink, parent, children, ready = net.n_nodes, net.parent, net.n_children, net.ready_slot
    packets, relayed = net.packets_in, net.packets_relayed
    children[:] = 0
    for i in range(net.n_nodes):
        children[parent[i]] += net.alive[i]
        net.link_m2[i] = distance2_m2(net, i, parent[i])
    for i in range(net.n_nodes if net.n_sinks > 1 else 0):
        net.link_m2[i] = net.sink_m2[i] if parent[i] == sink else net.link_m2[i]
    for i in range(net.n_places):
        packets[i], relayed[i], ready[i] = children[i], 0.0, 0.0
    for i in range(net.n_nodes if net.range_m < np.inf else 0):
        packets[parent[i]] -= net.alive[i] and not in_range(net, net.link_m2[i])
    multi_hop = False
    for i in net.relays[: net.n_relays]:
        multi_hop |= (children[i] > 0) & ((parent[i] != sink) | ~net.head[i])
        if not in_range(net, net.link_m2[i]):
            continue
        passed_on = packets_passed_on(packets[i], net.head[i], net.fusion_ratio)
        if is_relayed(net.relaying, net.head[i]):
            packets[parent[i]] -= 1.0
            relayed[parent[i]] += 1.0 + passed_on + relayed[i]
            multi_hop |= parent[i] != sink
        else:
            packets[parent[i]] += passed_on
        ready[parent[i]] = max(ready[parent[i]], ready[i] + packets[i] + relayed[i])
    net.multi_hop_rounds += multi_hop
    net.delay_slots += ready[sink] + packets[sink] + relayed[sink]


@kernel
def _bill_readings(net: ClusterNet) -> None:
    packet_j = net.work
    for i in range(net.n_nodes):
        packet_j[i] = packet_tx_j(net, net.link_m2[i])
    for i in range(net.n_nodes):
        _bill_node(net, i, net.packets_in[i], net.head[i], packet_j[i])


@kernel
def _bill_node(net: ClusterNet, i: int, received: float, fuses: bool, packet_j: float) -> None:
    """Write a node's bill for its own packet, and for those that it received."""
    rx_j, fusion_j, onward_j = members_cost_j(net, received, fuses, packet_j, net.fusion_ratio)
    relay_rx_j, _, relay_tx_j = members_cost_j(net, net.packets_relayed[i], False, packet_j, 1.0)
    net.cost_j[TX, i] = net.alive[i] * packet_j + onward_j + relay_tx_j
    net.cost_j[RX, i], net.cost_j[AGGREGATION, i] = rx_j + relay_rx_j, fusion_j


@kernel
def _bill_set_up(net: ClusterNet) -> None:
    """Charge advertisements, joins and schedules, if any living node's role or parent changed.

    Every head or relay advertises across the whole field, and every other living node hears it.
    Each child sends its parent a join, and hears one schedule sent as far as the farthest child.
    """
    sink, parent, cost_j = net.n_nodes, net.parent, net.cost_j[CONTROL]
    changed, adverts = False, 0
    for i in range(net.n_nodes):
        differs = (net.head[i] != net.announced_head[i]) | (parent[i] != net.announced_parent[i])
        changed |= net.alive[i] & differs
        adverts += net.head[i] | (net.n_children[i] > 0)
    if not changed:
        cost_j[:] = 0.0
        return
    farthest_child_m2 = net.work
    farthest_child_m2[:] = 0.0
    for i in range(net.n_nodes):
        net.announced_head[i], net.announced_parent[i] = net.head[i], parent[i]
        farthest_child_m2[parent[i]] = max(farthest_child_m2[parent[i]], net.link_m2[i])
    for i in range(net.n_nodes):
        joins, schedules = parent[i] != sink, net.n_children[i] > 0
        advertises = net.head[i] | schedules
        sent_j = (
            advertises * tx_j_per_bit(net, _farthest_corner_m2(net, i))
            + joins * tx_j_per_bit(net, net.link_m2[i])
            + schedules * tx_j_per_bit(net, farthest_child_m2[i])
        )
        heard = adverts - advertises + net.n_children[i] + joins
        cost_j[i] = net.alive[i] * net.control_bits * (sent_j + heard * net.electronics_j_per_bit)


@kernel
def _farthest_corner_m2(net: ClusterNet, i: int) -> float:
    x_m, y_m = net.x_m[i] - net.left_m, net.y_m[i] - net.bottom_m
    dx_m, dy_m = max(x_m, net.width_m - x_m), max(y_m, net.height_m - y_m)
    return square_m2(dx_m, dy_m, max(net.z_m[i] - net.floor_m, net.top_m - net.z_m[i]))


@kernel
def _count_heads(net: ClusterNet) -> None:
    last, now, count = net.last_head_round, net.step, 0
    for i in range(net.n_nodes):
        last[i] = max(last[i], now * net.head[i])
        count += net.head[i]
    net.n_heads, net.head_rounds = count, net.head_rounds + count


@kernel
def _count_deliveries(net: ClusterNet, deaths: int) -> None:
    """A reading arrives if every link on its path is in range, and every node on it has paid."""
    arrived = net.arrived
    too_far = net.range_m < np.inf and _count_out_of_range(net)
    for i in range(net.n_nodes):
        arrived[i] = net.alive[i]
    for i in range(net.n_nodes if too_far else 0):
        arrived[i] &= in_range(net, net.link_m2[i])
    count = net.n_alive
    if stages.lose_packets(net, arrived) or deaths or too_far:
        _lose_behind(net, arrived)
        count = 0
        for i in range(net.n_nodes):
            count += arrived[i]
    net.delivered_now = count


@kernel
def _count_out_of_range(net: ClusterNet) -> bool:
    """Count the honest readings whose path has too long a link, and say if any link is."""
    reaches, too_far = net.arrived, False
    for i in range(net.n_nodes):
        sent = net.alive[i] or net.death_step[i] == net.step
        reaches[i] = not sent or in_range(net, net.link_m2[i])
        too_far |= not reaches[i]
    if too_far:
        _lose_behind(net, reaches)
        for i in range(net.n_nodes):
            net.out_of_range += net.honest[i] and not reaches[i]
        if net.out_of_range and not net.first_out_of_range:
            net.first_out_of_range = net.step
    return too_far


@kernel
def _lose_behind(net: ClusterNet, arrived: Array) -> None:
    """Where a node's packet does not arrive, neither do those that it carries."""
    for k in range(net.n_relays - 1, -1, -1):
        arrived[net.relays[k]] &= arrived[net.parent[net.relays[k]]]
    for i in range(net.n_nodes):
        arrived[i] &= arrived[net.parent[i]]


@kernel
def is_whole(net: ClusterNet, n_alive: int, n_counted: int) -> bool:
    """Whether the score still runs: none of the counted nodes has died, or been out of range."""
    return n_alive == n_counted and not net.first_out_of_range


@kernel
def is_over(net: ClusterNet, n_alive: int, n_counted: int) -> bool:
    return not is_whole(net, n_alive, n_counted) if net.ends_at_first_death else n_alive == 0
