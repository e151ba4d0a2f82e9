"""The four attacks on clustering (Almomani et al. 2016), and WSN-DS's counters of a round.

An attacker acts in a round in which it leads or relays, with a chance of `attack_intensity`.
"""

import math
from collections import namedtuple
from typing import Any

from wsn_gym.attacks.attackers import note_act
from wsn_gym.attacks.state import BLACKHOLE, FLOODING, GRAYHOLE, GRAYHOLE_SHARE, HONEST
from wsn_gym.attacks.state import AttackedClusterNet as Net
from wsn_gym.attacks.telemetry import COMMON_TALLIES, accumulate, close_tallies, noticed
from wsn_gym.clustering import stages
from wsn_gym.clustering.actions import TREE
from wsn_gym.clustering.dynamics import bill_node
from wsn_gym.clustering.state import CONTROL, TX
from wsn_gym.jit.kernels import kernel, replaces
from wsn_gym.jit.rows import Array
from wsn_gym.physics.streams import CHANNEL, fold, stream, uniform
from wsn_gym.physics.topology import distance2_m2, find_nearest, nearest

SCHEDULING = 3
LURE = 0.5  # an attacking head seems this much as far away
FEWEST_FLOODED, MOST_FLOODED = 10, 50
_ACTS, _FLOOD, _DROP = range(3)

TALLIES = COMMON_TALLIES | {
    "adverts_heard": (20, "adverts that it heard in the last round"),
    "joins_sent": (1, "1 if it joined a head, and so heard a schedule and sent it data"),
    "schedules_sent": (1, "1 if it was overheard to send a schedule"),
    "slot": (4, "its TDMA slot, from 1"),
    "head_distance_m": (30, "how far its head was"),
    "member_distance_m": (30, "how far its members were, on average"),
    "repeats": (2, "packets that its members were overheard to send again"),
    "spent_rounds": (1, "the energy it reports to have spent, in typical rounds"),
    "total_led": (10, "rounds in which it led"),
    "total_repeats": (4, "`repeats`, since the start"),
    "adverts_per_lead": (1, "`total_adverts` over `total_led`"),
}
TALLY: Any = namedtuple("TALLY", list(TALLIES))(*range(len(TALLIES)))


@replaces(stages.further_columns, Net)
def _quarantine_column(net: Net) -> int:
    return 1


@replaces(stages.vet_heads, Net)
def _vet_heads(net: Net) -> None:
    for i in net.attackers:
        if net.barred[i] or uniform(fold(net.attack_key, _ACTS), i) >= net.attack_intensity:
            net.active_kind[i] = HONEST
        net.head[i] |= net.brazen and net.active_kind[i] != HONEST
    for i in range(net.n_nodes):
        net.head[i] &= ~net.barred[i]


@replaces(stages.vet_parents, Net)
def _vet_parents(net: Net) -> None:
    """Given parents stand unless they are barred. Members who choose their own can be lured."""
    sink, parent = net.n_nodes, net.parent
    if net.action_mode == TREE:
        for i in range(net.n_nodes):
            net.rerouted += net.barred[parent[i]]
            parent[i] = sink if net.barred[parent[i]] else parent[i]
        return
    count = 0
    for i in net.attackers:
        net.candidates[count] = i
        count += net.head[i] and net.active_kind[i] != HONEST
    if count:
        find_nearest(net, count, 1)
        for place in range(net.n_nodes):
            i, lurer = net.tile_order[place], nearest(net, place, 0)
            nearer = LURE**2 * distance2_m2(net, i, lurer) < distance2_m2(net, i, parent[i])
            parent[i] = lurer if nearer & (parent[i] != sink) else parent[i]


@replaces(stages.before_paying, Net)
def _bill_attacks(net: Net) -> None:
    """Victims pay for floods and collisions. An attacker pays as an average head would."""
    net.tallies[TALLY.adverts][:] = net.tallies[TALLY.repeats][:] = 0.0
    n_heads, flooded, collisions = 0, 0, False
    for i in range(net.n_nodes):
        n_heads += net.head[i]
    for i in net.attackers:
        if not (net.head[i] or net.n_children[i]):
            net.active_kind[i] = HONEST
        if net.active_kind[i] == HONEST:
            continue
        note_act(net, i)
        collisions |= net.active_kind[i] == SCHEDULING
        if net.action_mode != TREE:
            _bill_as_average(net, i, (net.n_alive - n_heads) / n_heads)
        if net.active_kind[i] == FLOODING:
            spread = MOST_FLOODED - FEWEST_FLOODED + 1
            extra = FEWEST_FLOODED - 1 + int(uniform(fold(net.attack_key, _FLOOD), i) * spread)
            flooded += extra
            for _ in range(extra):
                net.tallies[TALLY.adverts, i] += noticed(net, i)
    for i in range(net.n_nodes):
        net.tallies[TALLY.adverts_heard, i] = net.alive[i] * (n_heads - net.head[i] + flooded)
    hearing_j, n_victims = flooded * net.control_bits * net.electronics_j_per_bit, 0
    for i in range(net.n_nodes if flooded else 0):
        net.owed_j[CONTROL, i] += net.alive[i] * hearing_j
        n_victims += net.alive[i] & net.counted[i]
    net.wasted_j[FLOODING] += n_victims * hearing_j
    for i in range(net.n_nodes if collisions else 0):
        if _collides(net, i):
            net.tallies[TALLY.repeats, net.parent[i]] += noticed(net, i)
            net.wasted_j[SCHEDULING] += net.counted[i] * net.owed_j[TX, i]
            net.owed_j[TX, i] *= 2


@kernel
def _bill_as_average(net: Net, i: int, members: float) -> None:
    bill_node(net, i, members, True, net.direct_j[i])
    if net.owed_j[CONTROL, i] > 0:
        joins = members - net.n_children[i]
        net.owed_j[CONTROL, i] += joins * net.control_bits * net.electronics_j_per_bit


@kernel
def _collides(net: Net, i: int) -> bool:
    return bool(net.active_kind[net.parent[i]] == SCHEDULING and net.n_children[net.parent[i]] > 1)


@replaces(stages.lose_packets, Net)
def _lose_packets(net: Net, arrived: Array) -> bool:
    """Colliding members repeat in the same slot, where one of m gets through on average."""
    links, drops = stream(net, CHANNEL), fold(net.attack_key, _DROP)
    net.lost_by[:] = HONEST
    net.carried[:] = 0
    for i in range(net.n_nodes):
        arrived[i] &= uniform(links, i) >= net.link_loss
    for i in range(net.n_nodes):
        parent = net.parent[i]
        kind = net.active_kind[parent]
        if kind != HONEST and arrived[i]:
            chance = 1.0 if kind == BLACKHOLE else GRAYHOLE_SHARE if kind == GRAYHOLE else 0.0
            if uniform(drops, i) < (
                1.0 - 1.0 / net.n_children[parent] if kind == SCHEDULING else chance
            ):
                arrived[i], net.lost_by[i] = False, kind
        net.carried[parent] += arrived[i]
    return True


@kernel
def count_honest_deliveries(net: Net) -> None:
    """The sink discards the readings of barred nodes."""
    lost_by, count = net.lost_by, 0
    for i in range(net.n_nodes):
        net.arrived[i] &= ~net.barred[i]
        count += net.arrived[i] & net.counted[i]
    net.delivered_now = count
    net.delivered += count
    for k in range(net.n_relays - 1 if net.action_mode == TREE else -1, -1, -1):
        i = net.relays[k]
        if lost_by[i] == HONEST and net.alive[i]:
            lost_by[i] = lost_by[net.parent[i]]
    for i in range(net.n_nodes):
        if lost_by[i] != HONEST and net.counted[i]:
            net.lost_to[lost_by[i]] += 1
            net.wasted_j[lost_by[i]] += net.owed_j[TX, i] / (1 + _collides(net, i))


@kernel
def watch_round(net: Net) -> None:
    """Members report what they sent. What a head did with it must be overheard."""
    tallies, sink, slots, total_m = net.tallies, net.n_nodes, net.ready_slot, net.work
    slots[:] = total_m[:] = 0.0
    for i in range(net.n_nodes):
        tallies[TALLY.joins_sent, i] = net.parent[i] != sink
        tallies[TALLY.head_distance_m, i] = (net.parent[i] != sink) * math.sqrt(net.link_m2[i])
    for i in range(net.n_nodes):
        parent = net.parent[i]
        slots[parent] += net.active_kind[parent] != SCHEDULING or slots[parent] == 0
        total_m[parent] += tallies[TALLY.head_distance_m, i]
        tallies[TALLY.slot, i] = slots[parent] * (parent != sink)
    tallies[TALLY.forwarded][:] = tallies[TALLY.schedules_sent][:] = 0.0
    for i in net.relays[: net.n_relays]:
        if net.head[i] or net.n_children[i]:
            tallies[TALLY.total_led, i] += 1
            tallies[TALLY.adverts, i] += noticed(net, i)
            tallies[TALLY.schedules_sent, i] = net.n_children[i] > 0 and noticed(net, i)
            tallies[TALLY.forwarded, i] = net.carried[i] * (net.alive[i] and noticed(net, i))
    for i in range(net.n_nodes):
        tallies[TALLY.handed, i] = net.n_children[i]
        tallies[TALLY.member_distance_m, i] = total_m[i] / max(net.n_children[i], 1)
    for i in range(net.n_nodes):
        tallies[TALLY.spent_rounds, i] = net.spent_j[i] / net.typical_round_j
    close_tallies(net)
    accumulate(net, TALLY.total_repeats, TALLY.repeats)
    for i in range(net.n_nodes):
        led = max(tallies[TALLY.total_led, i], 1.0)
        tallies[TALLY.adverts_per_lead, i] = tallies[TALLY.total_adverts, i] / led
