"""Packets, from their reading to their end: delivered, or dropped for a reason."""

import math

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.streams import TRAFFIC, episode_stream, fold, uniform
from wsn_gym.routing import stages
from wsn_gym.routing.radio.scheduler import schedule, start_backoff
from wsn_gym.routing.radio.transceiver import SLOT_S, SLOTS_PER_STEP
from wsn_gym.routing.state import (
    ATTACK,
    DEAD_NODE,
    HOP_LIMIT,
    N_LATENCY_BINS,
    NO_ROUTE,
    NONE,
    ON_DEMAND,
    QUARANTINE,
    QUEUE,
    RoutingNet,
)

ORIGIN, BORN_SLOT, HOPS, QUEUED_SLOT = range(4)
EXACT_BINS, BINS_PER_DOUBLING = 256, 32  # latency is counted by the slot, then within 2.2%
HALF_LATE_S = 0.1  # a packet this late is worth half, to the latency reward
_ROUTE_WAIT_SLOTS = 30 * SLOTS_PER_STEP
_MOST_DRAWN = 1000


@kernel
def start_traffic(net: RoutingNet) -> None:
    net.readings_made[:] = 0
    net.reading_slot[:] = 0.0
    for i in range(net.n_nodes):
        _plan_reading(net, i)


@kernel
def _plan_reading(net: RoutingNet, i: int) -> None:
    """Draws are keyed on the node and its count, so every policy meets the same traffic."""
    share = uniform(fold(episode_stream(net, TRAFFIC), i), net.readings_made[i])
    if not net.periodic_traffic:
        gaps = -maths.log(1.0 - share)
    else:
        gaps = 1.0 if net.readings_made[i] else share
    net.reading_slot[i] += gaps * SLOTS_PER_STEP / max(net.packets_per_s, 1e-200)
    net.readings_made[i] += 1


@kernel
def schedule_readings(net: RoutingNet) -> None:
    """Schedule the first reading of each node in this step."""
    net.first_reading[:] = NONE
    for i in range(net.n_nodes):
        _schedule_reading(net, i)


@kernel
def _schedule_reading(net: RoutingNet, i: int) -> None:
    if net.reading_slot[i] < net.step * SLOTS_PER_STEP:
        schedule(net.first_reading, net.next_reading, int(net.reading_slot[i]) % SLOTS_PER_STEP, i)


@kernel
def make_readings(net: RoutingNet, at: int) -> None:
    """Queue the readings of this slot. A dead node's stay due, and are lost."""
    while net.first_reading[at] != NONE:
        i = int(net.first_reading[at])
        net.first_reading[at] = net.next_reading[i]
        net.generated += net.honest[i]
        if net.alive[i]:
            _enqueue(net, i, i, net.slot, 0, net.slot)
        else:
            net.due_from_dead += net.honest[i]
            drop(net, i, i, DEAD_NODE)
        _plan_reading(net, i)
        _schedule_reading(net, i)


@kernel
def lose_remaining_readings(net: RoutingNet) -> None:
    """When the last node dies, the rest of the episode's readings are still due.

    Each node's next thousand are drawn. Any after those are counted at the mean rate.
    """
    end_slot = net.max_steps * SLOTS_PER_STEP
    for i in range(net.n_nodes):
        count = 0
        while net.reading_slot[i] < end_slot and count < _MOST_DRAWN:
            count += 1
            _plan_reading(net, i)
        left_s = max(end_slot - net.reading_slot[i], 0.0) * SLOT_S
        lost = (count + math.ceil(left_s * net.packets_per_s)) * net.honest[i]
        net.blamed[i] += count
        net.generated += lost
        net.due_from_dead += lost
        net.dropped[DEAD_NODE] += lost
        net.lost_now += lost


@kernel
def drop(net: RoutingNet, at: int, origin: int, reason: int) -> None:
    net.blamed[at] += 1
    if net.honest[origin]:
        net.dropped[reason] += 1
        net.lost_now += 1
        stages.on_loss(net, at, reason)


@kernel
def _enqueue(net: RoutingNet, i: int, origin: int, born_slot: int, hops: int, slot: int) -> None:
    """Only a node that looks for routes on demand holds packets while it has none."""
    routed, full = net.parent[i] != NONE, net.queue_length[i] == net.queue_packets
    if full or not (routed or net.signalling == ON_DEMAND):
        drop(net, i, origin, QUEUE if routed else NO_ROUTE)
        return
    place = net.queue_start[i] + net.queue_length[i]
    packet = net.queue[i, place - net.queue_packets * (place >= net.queue_packets)]
    packet[ORIGIN] = origin
    packet[BORN_SLOT] = born_slot
    packet[HOPS] = hops
    packet[QUEUED_SLOT] = slot
    net.queue_length[i] += 1
    if routed:
        start_backoff(net, i, slot, 0)


@kernel
def hand_over(net: RoutingNet, sender: int, receiver: int) -> None:
    """The sender's first packet has arrived. From here on it is the receiver's."""
    packet = net.queue[sender, net.queue_start[sender]]
    origin, hops = int(packet[ORIGIN]), packet[HOPS] + 1
    net.handed_over[sender] = True
    if receiver == net.n_nodes:
        _deliver(net, origin, net.slot + 1 - packet[BORN_SLOT], hops)
        return
    net.received[receiver] += 1
    if stages.drops_on_purpose(net, receiver):
        drop(net, receiver, origin, ATTACK)
    elif hops >= net.hop_limit:
        drop(net, receiver, origin, HOP_LIMIT)
    else:
        _enqueue(net, receiver, origin, int(packet[BORN_SLOT]), hops, net.slot + 1)


@kernel
def _deliver(net: RoutingNet, origin: int, slots: int, hops: int) -> None:
    if net.quarantined[origin]:
        drop(net, origin, origin, QUARANTINE)
    elif net.honest[origin]:
        net.delivered += 1
        net.hops_made += hops
        net.latency_slots += slots
        net.lateness_now += slots / (slots + HALF_LATE_S / SLOT_S)
        if slots > EXACT_BINS:
            doublings = maths.log(slots / EXACT_BINS) / maths.LN_2
            slots = EXACT_BINS + math.ceil(BINS_PER_DOUBLING * doublings - 1e-9)
        net.latency_counts[min(slots, N_LATENCY_BINS - 1)] += 1


@kernel
def release_first(net: RoutingNet, i: int, reason: int) -> None:
    """Take the first packet off a queue. Unless it was handed over, it is lost for `reason`."""
    packet = net.queue[i, net.queue_start[i]]
    if not net.handed_over[i]:
        drop(net, i, int(packet[ORIGIN]), reason)
    net.served[i] += 1
    net.held_slots[i] += net.slot + 1 - packet[QUEUED_SLOT]
    net.queue_start[i] = (net.queue_start[i] + 1) * (net.queue_start[i] + 1 < net.queue_packets)
    net.queue_length[i] -= 1
    net.handed_over[i], net.failures[i], net.busy_ccas[i] = False, 0, 0


@kernel
def drop_unroutable(net: RoutingNet, i: int) -> None:
    """Drop what a node with no route has held for long enough, or all that a dead node holds."""
    patience_slots = _ROUTE_WAIT_SLOTS if net.signalling == ON_DEMAND and net.alive[i] else -1
    while net.queue_length[i]:
        if net.slot - net.queue[i, net.queue_start[i], QUEUED_SLOT] < patience_slots:
            return
        release_first(net, i, NO_ROUTE if net.alive[i] else DEAD_NODE)
