"""What the levers do in clustering, and the counters of WSN-DS (Almomani et al. 2016).

An attacker acts in a round in which it leads or relays, with a chance of `attack_intensity`.
"""

import math

from wsn_gym.attacks.attackers import lever, record_attack
from wsn_gym.attacks.levers import CLUSTER_LEVERS
from wsn_gym.attacks.state import AttackedClusterNet as Net
from wsn_gym.attacks.telemetry import COMMON_COUNTERS, accumulate, overheard, update_totals
from wsn_gym.clustering import stages
from wsn_gym.clustering.actions import TREE
from wsn_gym.clustering.state import CONTROL, TX
from wsn_gym.core.features import numbered
from wsn_gym.jit.kernels import kernel, replaces
from wsn_gym.jit.rows import Array
from wsn_gym.physics.nearest import nearest, sort_into_tiles
from wsn_gym.physics.neighbours import rank_nearest
from wsn_gym.physics.radio import in_range
from wsn_gym.physics.streams import CHANNEL, QUANTILE_MASK, fold, stream, uniform
from wsn_gym.physics.topology import distance2_m2

DROP, LURE, FLOOD, COLLIDE = range(len(CLUSTER_LEVERS))
MOST_LURE = 0.5  # a head can seem nearer by this share of its distance
HEADS_HEARD = 8  # a member weighs only its nearest heads, so that time grows in step with N
FEWEST_FLOODED, MOST_FLOODED = 10, 50
_ACTS, _FLOOD, _DROP, _ROUNDING, _COLLIDE = range(5)
_SHADOWING, _ACCIDENTS = 2**40, 2**40 + 1  # beyond the channel's draws for each node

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
COUNTER = numbered("COUNTER", COUNTERS)
CLUES = {
    "total_detour": "Its detours, summed since the start. A member that joins a head at distance "
    "d, and not the nearest at d₀, adds 1 - (d₀ / d)² to the one and takes that from the other.",
    "most_detour": "The largest sum of its detours in one round.",
    "total_silent": "Rounds in which it had members and was overheard to pass nothing on.",
    "silent_detour": "`most_detour`, over those rounds alone.",
    "total_missing": "Packets that it did not pass on, in the rounds without repeats in which it "
    "was overheard to pass some on.",
    "most_missing": "The most such packets in one round.",
    "total_collisions": "Rounds with `repeats`.",
    "collision_detour": "`most_detour`, over those rounds alone.",
}
CLUE = numbered("CLUE", CLUES)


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
    """A given parent stands unless it is in quarantine. A member that chooses goes by signal."""
    sink, parent = net.n_nodes, net.parent
    net.detour[:] = 0.0
    if net.action_mode == TREE:
        for i in range(net.n_nodes):
            net.rerouted += net.quarantined[parent[i]]
            parent[i] = sink if net.quarantined[parent[i]] else parent[i]
        return
    if net.n_relays > 1:
        _join_strongest_head(net)


@kernel
def _join_strongest_head(net: Net) -> None:
    """Of its nearest heads in range, a member joins the one that seems nearest."""
    n_heads, key = net.n_relays, fold(stream(net, CHANNEL), _SHADOWING)
    for k in range(n_heads):
        head = net.candidates[k] = net.relays[k]
        net.work[head] = (1.0 - MOST_LURE * lever(net, head, LURE)) ** 2
    sort_into_tiles(net, n_heads)
    ranks = min(n_heads, HEADS_HEARD)
    rank_nearest(net, ranks)
    for place in range(net.n_nodes):
        i, least_m2 = net.tile_order[place], math.inf
        chosen, own_key = int(net.parent[i]), fold(key, i)
        for rank in range(ranks if net.alive[i] and not net.head[i] else 0):
            head = nearest(net, place, rank)
            d2_m2 = distance2_m2(net, i, head)
            shadowing = net.shadowed_m2[fold(own_key, head) & QUANTILE_MASK]
            seeming_m2 = d2_m2 * net.work[head] * shadowing if in_range(net, d2_m2) else math.inf
            chosen, least_m2 = head if seeming_m2 < least_m2 else chosen, min(seeming_m2, least_m2)
        net.parent[i] = chosen
        if least_m2 < math.inf:
            _note_detour(net, i, nearest(net, place, 0))


@kernel
def _note_detour(net: Net, i: int, nearest_head: int) -> None:
    nearest_m2, chosen_m2 = distance2_m2(net, i, nearest_head), distance2_m2(net, i, net.parent[i])
    if chosen_m2 > nearest_m2:
        net.detour[net.parent[i]] += 1.0 - nearest_m2 / chosen_m2
        net.detour[nearest_head] -= 1.0 - nearest_m2 / chosen_m2


@replaces(stages.before_paying, Net)
def _bill_attacks(net: Net) -> None:
    """Victims pay for floods and collisions. An attacker pays as an honest head would.

    Honest clusters collide too, now and then. Otherwise one collision would name its head.
    """
    net.counters[COUNTER.adverts][:] = net.counters[COUNTER.repeats][:] = 0.0
    n_heads, flooded, collisions = 0, 0, False
    accidents = fold(stream(net, CHANNEL), _ACCIDENTS)
    for i in range(net.n_nodes):
        n_heads += net.head[i]
        net.colliding[i] = net.n_children[i] > 0 and uniform(accidents, i) < net.link_loss
        collisions |= net.colliding[i]
    for i in net.attackers:
        net.attacking[i] &= net.head[i] or net.n_children[i] > 0
        if net.attacking[i]:
            net.colliding[i] |= uniform(fold(net.attack_key, _COLLIDE), i) < lever(net, i, COLLIDE)
            collisions |= net.colliding[i]
            flooded += _flood(net, i)
            record_attack(net, i)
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


@replaces(stages.lose_packets, Net)
def _lose_packets(net: Net, arrived: Array) -> bool:
    """Colliding members repeat in the same slot, where one of m gets through on average."""
    links, drops = stream(net, CHANNEL), fold(net.attack_key, _DROP)
    net.carried[:] = 0
    for i in range(net.n_nodes):
        arrived[i] &= uniform(links, i) >= net.link_loss
    for i in range(net.n_nodes):
        parent = net.parent[i]
        if (net.attacking[parent] or net.colliding[parent]) and arrived[i]:
            passes = 1.0 - lever(net, parent, DROP)
            passes /= net.n_children[parent] if net.colliding[parent] else 1
            arrived[i] = uniform(drops, i) >= 1.0 - passes
            net.dropped_attack += net.attacking[parent] and net.honest[i] and not arrived[i]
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
            _note_clues(net, i)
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


@kernel
def _note_clues(net: Net, i: int) -> None:
    clues, detour, forwarded = net.clues, net.detour[i], net.counters[COUNTER.forwarded, i]
    clues[CLUE.total_detour, i] += detour
    clues[CLUE.most_detour, i] = max(clues[CLUE.most_detour, i], detour)
    if net.counters[COUNTER.repeats, i]:
        clues[CLUE.total_collisions, i] += 1
        clues[CLUE.collision_detour, i] = max(clues[CLUE.collision_detour, i], detour)
    elif forwarded:
        missing = net.n_children[i] - forwarded
        clues[CLUE.total_missing, i] += missing
        clues[CLUE.most_missing, i] = max(clues[CLUE.most_missing, i], missing)
    elif net.n_children[i]:
        clues[CLUE.total_silent, i] += 1
        clues[CLUE.silent_detour, i] = max(clues[CLUE.silent_detour, i], detour)
