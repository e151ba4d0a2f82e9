"""Packets, from their reading to their end: delivered, or dropped for a reason."""

import math

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.streams import TRAFFIC, episode_stream, fold, uniform
from wsn_gym.routing import stages
from wsn_gym.routing.protocol import trickle
from wsn_gym.routing.radio.scheduler import is_set, now_s, set_timer, wake
from wsn_gym.routing.radio.transceiver import SECOND_US
from wsn_gym.routing.state import (
    ATTACK,
    DATA,
    DEAD_NODE,
    HOP_LIMIT,
    N_LATENCY_BINS,
    NO_ROUTE,
    NONE,
    ON_DEMAND,
    QUARANTINE,
    QUEUE,
    READING_TIMER,
    REQUEST_TIMER,
    RoutingNet,
)

ORIGIN, BORN_US, HOPS, QUEUED_US, RANK_ERRORS = range(5)
FIRST_BIN_S, BINS_PER_DOUBLING = 1e-3, 32  # latency is counted within 2.2%
HALF_LATE_S = 0.1  # a packet this late is worth half, to the latency reward
_ROUTE_WAIT_US = 30 * SECOND_US
_MOST_DRAWN = 1000


@kernel
def start_traffic(net: RoutingNet) -> None:
    net.readings_made[:] = 0
    net.reading_s[:] = 0.0
    for i in range(net.n_nodes):
        _plan_reading(net, i)
        set_timer(net, i, READING_TIMER, net.reading_s[i])


@kernel
def _plan_reading(net: RoutingNet, i: int) -> None:
    """Draws are keyed on the node and its count, so every policy meets the same traffic."""
    share = uniform(fold(episode_stream(net, TRAFFIC), i), net.readings_made[i])
    if not net.periodic_traffic:
        gaps = -maths.log(1.0 - share)
    else:
        gaps = 1.0 if net.readings_made[i] else share
    net.reading_s[i] += gaps / max(net.packets_per_s[i], 1e-200)
    net.readings_made[i] += 1


@kernel
def make_reading(net: RoutingNet, i: int) -> None:
    """A dead node's readings stay due, and are lost."""
    net.generated += net.honest[i]
    if net.alive[i]:
        _enqueue(net, i, i, net.now_us, 0, 0)
    else:
        net.due_from_dead += net.honest[i]
        drop(net, i, i, DEAD_NODE)
    _plan_reading(net, i)
    set_timer(net, i, READING_TIMER, net.reading_s[i])


@kernel
def lose_remaining_readings(net: RoutingNet) -> None:
    """When the last node dies, the rest of the episode's readings are still due.

    Each node's next thousand are drawn. Any after those are counted at the mean rate.
    """
    for i in range(net.n_nodes):
        count = 0
        while net.reading_s[i] < net.max_steps and count < _MOST_DRAWN:
            count += 1
            _plan_reading(net, i)
        left_s = max(net.max_steps - net.reading_s[i], 0.0)
        lost = (count + math.ceil(left_s * net.packets_per_s[i])) * net.honest[i]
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


@kernel
def _enqueue(net: RoutingNet, i: int, origin: int, born_us: int, hops: int, errors: int) -> None:
    """Only a node that looks for routes on demand holds packets while it has none."""
    routed, full = net.parent[i] != NONE, net.queue_length[i] == net.queue_packets
    if full or not (routed or net.signalling == ON_DEMAND):
        drop(net, i, origin, QUEUE if routed else NO_ROUTE)
        return
    place = net.queue_start[i] + net.queue_length[i]
    packet = net.queue[i, place - net.queue_packets * (place >= net.queue_packets)]
    packet[ORIGIN], packet[BORN_US], packet[HOPS] = origin, born_us, hops
    packet[QUEUED_US], packet[RANK_ERRORS] = net.now_us, errors
    net.queue_length[i] += 1
    if routed:
        wake(net, i)
    elif not is_set(net, i, REQUEST_TIMER):
        set_timer(net, i, REQUEST_TIMER, now_s(net))


@kernel
def hand_over(net: RoutingNet, sender: int, receiver: int, rank_error: bool) -> None:
    """The sender's first packet has arrived. RPL drops one at its second rank error."""
    packet = net.queue[sender, net.queue_start[sender]]
    origin, hops, errors = int(packet[ORIGIN]), packet[HOPS] + 1, packet[RANK_ERRORS] + rank_error
    net.handed_over[sender] = True
    if receiver == net.n_nodes:
        _deliver(net, origin, (net.now_us - packet[BORN_US]) * (1 / SECOND_US), hops)
        return
    net.received[receiver] += 1
    if stages.drops_on_purpose(net, receiver):
        drop(net, receiver, origin, ATTACK)
    elif hops >= net.hop_limit or errors > 1:
        drop(net, receiver, origin, HOP_LIMIT)
        if net.parent[receiver] != NONE:
            stages.excuse(net, receiver)
        if errors > 1:
            trickle.start_over(net, receiver)
    else:
        _enqueue(net, receiver, origin, int(packet[BORN_US]), hops, errors)


@kernel
def _deliver(net: RoutingNet, origin: int, latency_s: float, hops: int) -> None:
    if net.quarantined[origin]:
        drop(net, origin, origin, QUARANTINE)
    elif net.honest[origin]:
        net.delivered += 1
        net.delivered_now += 1
        net.hops_made += hops
        net.total_latency_s += latency_s
        net.lateness_now += latency_s / (latency_s + HALF_LATE_S)
        bins = math.ceil(maths.log(latency_s / FIRST_BIN_S) * (BINS_PER_DOUBLING / maths.LN_2))
        net.latency_counts[min(max(bins, 0), N_LATENCY_BINS - 1)] += 1


@kernel
def release_first(net: RoutingNet, i: int, reason: int) -> None:
    """Take the first packet off a queue. Unless it was handed over, it is lost for `reason`."""
    packet = net.queue[i, net.queue_start[i]]
    if not net.handed_over[i]:
        drop(net, i, int(packet[ORIGIN]), reason)
    net.served[i] += 1
    net.held_us[i] += net.now_us - packet[QUEUED_US]
    net.queue_length[i] -= 1
    # An empty queue starts again at its front, which keeps the rest out of the processor's cache.
    moves_on = (net.queue_start[i] + 1 < net.queue_packets) & (net.queue_length[i] > 0)
    net.queue_start[i], net.handed_over[i] = (net.queue_start[i] + 1) * moves_on, False


@kernel
def first_is_relayed(net: RoutingNet, i: int) -> bool:
    """Also if it is the node's own packet, which has come back round a loop."""
    return bool(net.queue[i, net.queue_start[i], HOPS] > 0)


@kernel
def excuse_first(net: RoutingNet, i: int) -> None:
    if first_is_relayed(net, i):
        stages.excuse(net, i)


@kernel
def drop_unroutable(net: RoutingNet, i: int) -> None:
    """Drop what a node with no route has held for long enough, or all that a dead node holds."""
    patience_us = _ROUTE_WAIT_US if net.signalling == ON_DEMAND and net.alive[i] else -1
    while net.queue_length[i] and net.serving[i] != DATA:  # the radio still has the first
        if net.now_us - net.queue[i, net.queue_start[i], QUEUED_US] < patience_us:
            return
        excuse_first(net, i)
        release_first(net, i, NO_ROUTE if net.alive[i] else DEAD_NODE)
