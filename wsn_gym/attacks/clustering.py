"""What the levers do in clustering, and the counters of WSN-DS (Almomani et al. 2016).

An attacker acts in a round in which it leads or relays, with a chance of `attack_intensity`.
"""

import math
from collections import namedtuple
from typing import Any

from wsn_gym.attacks.attackers import lever, record_attack
from wsn_gym.attacks.levers import CLUSTER_LEVERS
from wsn_gym.attacks.state import AttackedClusterNet as Net
from wsn_gym.attacks.telemetry import COMMON_COUNTERS, accumulate, overheard, update_totals
from wsn_gym.clustering import stages
from wsn_gym.clustering.actions import TREE
from wsn_gym.clustering.dynamics import bill_node
from wsn_gym.clustering.state import CONTROL, TX
from wsn_gym.jit.kernels import kernel, replaces
from wsn_gym.jit.rows import Array
from wsn_gym.physics.nearest import find_nearest, nearest
from wsn_gym.physics.radio import in_range, packet_tx_j
from wsn_gym.physics.streams import CHANNEL, fold, stream, uniform
from wsn_gym.physics.topology import distance2_m2

DROP, LURE, FLOOD, COLLIDE = range(len(CLUSTER_LEVERS))
MOST_LURE = 0.5  # a head can seem nearer by this share of its distance
FEWEST_FLOODED, MOST_FLOODED = 10, 50
_ACTS, _FLOOD, _DROP, _ROUNDING, _COLLIDE = range(5)

COUNTERS = COMMON_COUNTERS | {
    "adverts_heard": (20, "Adverts that it heard in the last round."),
    "joins_sent": (1, "1 if it joined a head, and so heard a schedule and sent it data."),
    "schedules_sent": (1, "1 if it was overheard to send a schedule."),
    "slot": (4, "Its TDMA slot, counted from 1."),
    "head_distance_m": (30, "Its distance to its head."),
    "member_distance_m": (30, "The mean distance to its members."),
    "repeats": (2, "Packets that its members were overheard to send again."),
    "spent_rounds": (1, "The energy that it reports to have spent, divided by `typical_round_j`."),
    "total_led": (10, "Rounds in which it was a head."),
    "total_repeats": (4, "`repeats`, summed since the start."),
    "adverts_per_lead": (1, "`total_adverts` / max(`total_led`, 1)."),
}
COUNTER: Any = namedtuple("COUNTER", list(COUNTERS))(*range(len(COUNTERS)))


@replaces(stages.further_columns, Net)
def _quarantine_column(net: Net) -> int:
    return 1


@replaces(stages.adjust_heads, Net)
def _adjust_heads(net: Net) -> None:
    for i in net.attackers:
        acts = uniform(fold(net.attack_key, _ACTS), i) < net.attack_intensity
        net.attacking[i] &= acts and not net.quarantined[i]
        net.head[i] |= net.brazen and net.attacking[i]
    for i in range(net.n_nodes):
        net.head[i] &= ~net.quarantined[i]


@replaces(stages.adjust_parents, Net)
def _adjust_parents(net: Net) -> None:
    """A given parent stands unless it is in quarantine. A member that chooses can be lured."""
    sink, parent = net.n_nodes, net.parent
    if net.action_mode == TREE:
        for i in range(net.n_nodes):
            net.rerouted += net.quarantined[parent[i]]
            parent[i] = sink if net.quarantined[parent[i]] else parent[i]
        return
    count = 0
    for i in net.attackers:
        net.candidates[count] = i
        count += net.head[i] and lever(net, i, LURE) > 0
    if count:
        find_nearest(net, count)
        for place in range(net.n_nodes):
            i, lurer = net.tile_order[place], nearest(net, place, 0)
            lurer_m2 = distance2_m2(net, i, lurer)
            seeming = 1.0 - MOST_LURE * lever(net, lurer, LURE)
            nearer = seeming**2 * lurer_m2 < distance2_m2(net, i, parent[i])
            joins = (parent[i] != sink) & ~net.head[i] & in_range(net, lurer_m2)
            parent[i] = lurer if nearer & joins else parent[i]


@replaces(stages.before_paying, Net)
def _bill_attacks(net: Net) -> None:
    """Victims pay for floods and collisions. An attacker pays as an average head would."""
    net.counters[COUNTER.adverts][:] = net.counters[COUNTER.repeats][:] = 0.0
    n_heads, flooded, collisions = 0, 0, False
    for i in range(net.n_nodes):
        n_heads += net.head[i]
    for i in net.attackers:
        net.attacking[i] &= net.head[i] or net.n_children[i] > 0
        net.colliding[i] = uniform(fold(net.attack_key, _COLLIDE), i) < lever(net, i, COLLIDE)
        if not net.attacking[i]:
            continue
        record_attack(net, i)
        collisions |= net.colliding[i]
        if net.action_mode != TREE:
            _bill_as_average(net, i, (net.n_alive - n_heads) / n_heads)
        flooded += _flood(net, i)
    for i in range(net.n_nodes):
        net.counters[COUNTER.adverts_heard, i] = net.alive[i] * (n_heads - net.head[i] + flooded)
    hearing_j = flooded * net.control_bits * net.electronics_j_per_bit
    for i in range(net.n_nodes if flooded else 0):
        net.cost_j[CONTROL, i] += net.alive[i] * hearing_j
    for i in range(net.n_nodes if collisions else 0):
        if net.colliding[net.parent[i]] and net.n_children[net.parent[i]] > 1:
            net.counters[COUNTER.repeats, net.parent[i]] += overheard(net, i)
            net.cost_j[TX, i] *= 2


@kernel
def _flood(net: Net, i: int) -> int:
    """Send the adverts beyond its own one, and count them."""
    spread = MOST_FLOODED - FEWEST_FLOODED + 1
    most = FEWEST_FLOODED - 1 + int(uniform(fold(net.attack_key, _FLOOD), i) * spread)
    extra = int(lever(net, i, FLOOD) * most + uniform(fold(net.attack_key, _ROUNDING), i))
    for _ in range(extra):
        net.counters[COUNTER.adverts, i] += overheard(net, i)
    return extra


@kernel
def _bill_as_average(net: Net, i: int, members: float) -> None:
    bill_node(net, i, members, True, packet_tx_j(net, net.link_m2[i]))
    if net.cost_j[CONTROL, i] > 0:
        joins = members - net.n_children[i]
        net.cost_j[CONTROL, i] += joins * net.control_bits * net.electronics_j_per_bit


@replaces(stages.lose_packets, Net)
def _lose_packets(net: Net, arrived: Array) -> bool:
    """Colliding members repeat in the same slot, where one of m gets through on average."""
    links, drops = stream(net, CHANNEL), fold(net.attack_key, _DROP)
    net.carried[:] = 0
    for i in range(net.n_nodes):
        arrived[i] &= uniform(links, i) >= net.link_loss
    for i in range(net.n_nodes):
        parent = net.parent[i]
        if net.attacking[parent] and arrived[i]:
            passes = 1.0 - lever(net, parent, DROP)
            passes /= net.n_children[parent] if net.colliding[parent] else 1
            arrived[i] = uniform(drops, i) >= 1.0 - passes
            net.dropped_attack += net.honest[i] and not arrived[i]
        net.carried[parent] += arrived[i]
    return True


@kernel
def count_honest_deliveries(net: Net) -> None:
    """The sink discards the readings of nodes in quarantine."""
    count = 0
    for i in range(net.n_nodes):
        net.arrived[i] &= ~net.quarantined[i]
        count += net.arrived[i] & net.honest[i]
    net.delivered_now = count
    net.delivered += count


@kernel
def watch_round(net: Net) -> None:
    """Members report what they sent. What a head did with it must be overheard."""
    counters, sink, slots, total_m = net.counters, net.n_nodes, net.ready_slot, net.work
    slots[:] = total_m[:] = 0.0
    for i in range(net.n_nodes):
        counters[COUNTER.joins_sent, i] = net.parent[i] != sink
        counters[COUNTER.head_distance_m, i] = (net.parent[i] != sink) * math.sqrt(net.link_m2[i])
    for i in range(net.n_nodes):
        parent = net.parent[i]
        slots[parent] += not net.colliding[parent] or slots[parent] == 0
        total_m[parent] += counters[COUNTER.head_distance_m, i]
        counters[COUNTER.slot, i] = slots[parent] * (parent != sink)
    counters[COUNTER.forwarded][:] = counters[COUNTER.schedules_sent][:] = 0.0
    for i in net.relays[: net.n_relays]:
        if net.head[i] or net.n_children[i]:
            counters[COUNTER.total_led, i] += 1
            counters[COUNTER.adverts, i] += overheard(net, i)
            counters[COUNTER.schedules_sent, i] = net.n_children[i] > 0 and overheard(net, i)
            counters[COUNTER.forwarded, i] = net.carried[i] * (net.alive[i] and overheard(net, i))
    for i in range(net.n_nodes):
        counters[COUNTER.handed, i] = net.n_children[i]
        counters[COUNTER.member_distance_m, i] = total_m[i] / max(net.n_children[i], 1)
    for i in range(net.n_nodes):
        counters[COUNTER.spent_rounds, i] = net.spent_j[i] / net.typical_round_j
    update_totals(net)
    accumulate(net, COUNTER.total_repeats, COUNTER.repeats)
    for i in range(net.n_nodes):
        led = max(counters[COUNTER.total_led, i], 1.0)
        counters[COUNTER.adverts_per_lead, i] = counters[COUNTER.total_adverts, i] / led
