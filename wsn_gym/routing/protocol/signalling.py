"""What goes over the air to fill the tables: Trickle, periodic updates, or search on demand.

An advert carries its sender's rank, hops, version, parent and position. A request asks for
adverts. Nothing about a route reaches a node in any other way.

The two frames stand for those of three protocols. An advert is RPL's DIO, DSDV's update and AODV's
RREP. A request is RPL's DIS and AODV's RREQ.
"""

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.streams import TIMERS, fold, stream, uniform
from wsn_gym.routing.protocol.tables import (
    cheapest_entry,
    clear_table,
    find_entry,
    price_entries,
    record_advert,
)
from wsn_gym.routing.radio.scheduler import now_s, schedule, start_backoff
from wsn_gym.routing.radio.transceiver import SLOTS_PER_STEP
from wsn_gym.routing.state import (
    ADVERT,
    FILLER,
    NO_RANK,
    NONE,
    ON_DEMAND,
    PERIODIC,
    REQUEST,
    TRICKLE,
    RoutingNet,
)

NEVER_S = 1e18
# Bytes of a data frame (set apart), an advert, a request and a filler, for each signalling.
FRAME_BYTES = ((0, 96, 26, 0), (0, 119, 26, 119), (0, 37, 41, 0))
_ROUTES_PER_FRAME = 9
_SOLICIT_EVERY_S = 10.0
_RANK_JUMP_HOPS = 4
_RING_TTLS, _FLOOD_TTL, _FLOOD_WAIT_S, _FLOOD_DOUBLINGS = 4, 35, 2.8, 2
_ASKED_FOR_S = 3
_JITTER_DOUBLINGS = 3  # neighbours that answer the same frame must not answer together


@kernel
def start_signalling(net: RoutingNet) -> None:
    sink = net.n_nodes
    net.rank[:] = net.advertised_rank[:] = NO_RANK
    net.parent[:] = net.parent_entry[:] = NONE
    net.advert_at_s[:] = net.request_at_s[:] = net.interval_end_s[:] = net.interval_s[:] = NEVER_S
    net.hops[:] = net.version[:] = net.advertised_version[:] = net.requests_made[:] = 0
    net.advertised_step[:] = net.asked_step[:] = net.used_step[:] = -_ASKED_FOR_S - 1
    net.rank[sink] = 0.0
    for i in range(net.n_nodes):
        clear_table(net, i)
    for i in range(net.n_places):
        if net.signalling == PERIODIC:
            net.advert_at_s[i] = (i != sink) * net.update_period_s * _timer_draw(net, i)
        elif net.signalling == TRICKLE and i != sink:
            net.request_at_s[i] = _SOLICIT_EVERY_S * (0.5 + _timer_draw(net, i))
    if net.signalling == TRICKLE:
        trigger_advert(net, sink)


@kernel
def _timer_draw(net: RoutingNet, i: int) -> float:
    return uniform(fold(stream(net, TIMERS), net.slot), i)


@kernel
def _begin_interval(net: RoutingNet, i: int, start_s: float, length_s: float) -> None:
    net.interval_s[i], net.interval_end_s[i] = length_s, start_s + length_s
    net.advert_at_s[i] = start_s + length_s * (0.5 + 0.5 * _timer_draw(net, i))


@kernel
def _send(net: RoutingNet, i: int, kind: int) -> None:
    net.frames_due[i, kind] = max(net.frames_due[i, kind], 1)
    start_backoff(net, i, net.slot + 1, _JITTER_DOUBLINGS)


@kernel
def trigger_advert(net: RoutingNet, i: int) -> None:
    """A node has news. Trickle starts over, and the others advertise now, once a second at most."""
    if net.signalling == TRICKLE:
        if net.interval_s[i] > net.trickle_min_s:
            _begin_interval(net, i, now_s(net), net.trickle_min_s)
    elif net.advertised_step[i] < net.step or (net.rank[i] < NO_RANK) != (
        net.advertised_rank[i] < NO_RANK
    ):
        _send(net, i, ADVERT)


@kernel
def schedule_timers(net: RoutingNet) -> None:
    """Schedule this step's timers. One set during a step runs from the next."""
    net.first_timer[:] = NONE
    for i in range(net.n_places):
        if net.interval_end_s[i] < net.step and net.advert_at_s[i] == NEVER_S:
            _begin_interval(
                net, i, net.interval_end_s[i], min(2 * net.interval_s[i], net.trickle_max_s)
            )
        due_s = min(net.advert_at_s[i], net.request_at_s[i])
        if due_s < net.step and (i == net.n_nodes or net.alive[i]):
            at = int(max(due_s - (net.step - 1), 0.0) * SLOTS_PER_STEP)
            schedule(net.first_timer, net.next_timer, at, i)


@kernel
def fire_timers(net: RoutingNet, at: int) -> None:
    i, until_s = int(net.first_timer[at]), (net.slot + 1.001) / SLOTS_PER_STEP
    while i != NONE:
        if net.advert_at_s[i] <= until_s:
            _advertise_on_time(net, i)
        if net.request_at_s[i] <= until_s:
            _request_on_time(net, i)
        i = int(net.next_timer[i])


@kernel
def _advertise_on_time(net: RoutingNet, i: int) -> None:
    net.advert_at_s[i] = NEVER_S
    if net.signalling == PERIODIC:
        net.advert_at_s[i] = now_s(net) + net.update_period_s * (0.95 + 0.1 * _timer_draw(net, i))
        net.version[i] += i == net.n_nodes
        # A full update lists every destination, though only the sink's entry is ever used.
        net.frames_due[i, FILLER] = net.n_nodes // _ROUTES_PER_FRAME * (net.rank[i] < NO_RANK)
    _send(net, i, ADVERT)


@kernel
def _request_on_time(net: RoutingNet, i: int) -> None:
    net.request_at_s[i], made = NEVER_S, net.requests_made[i]
    if net.parent[i] != NONE:
        return
    if net.signalling == TRICKLE:
        net.request_at_s[i] = now_s(net) + _SOLICIT_EVERY_S * (0.5 + _timer_draw(net, i))
    elif net.queue_length[i]:
        # Rings of 1, 3, 5 and 7 hops, and then floods.
        floods = min(max(made - _RING_TTLS, -1), _FLOOD_DOUBLINGS)
        net.request_ttl[i] = max(_FLOOD_TTL, net.hop_limit) if floods >= 0 else 1 + 2 * made
        net.request_at_s[i] = now_s(net) + (_FLOOD_WAIT_S * 2**floods if floods >= 0 else 0.5)
        net.requests_made[i], net.asked_step[i] = made + 1, net.step
    else:
        return
    _send(net, i, REQUEST)


@kernel
def maintain_on_demand_routes(net: RoutingNet) -> None:
    """Unused routes lapse, and a node that holds packets with no route starts to search."""
    for i in range(net.n_nodes):
        if net.parent[i] == NONE:
            if net.queue_length[i] and net.request_at_s[i] == NEVER_S:
                net.request_at_s[i] = now_s(net) + 0.25 * _timer_draw(net, i)
        elif net.step - net.used_step[i] > net.route_timeout_s:
            clear_table(net, i)


@kernel
def set_parent(net: RoutingNet, i: int, k: int) -> None:
    """Make an entry the node's parent, or with NONE leave it without, and pass on any news."""
    had_route, hops_before = net.parent[i] != NONE, net.hops[i]
    net.parent_entry[i] = k
    if k == NONE:
        net.parent[i], net.rank[i], net.hops[i] = NONE, NO_RANK, 0
        if had_route:
            _lose_route(net, i)
        return
    if net.parent[i] != net.entry_node[i, k]:
        net.parent[i], net.losses_in_a_row[i] = net.entry_node[i, k], 0
    net.rank[i], net.hops[i] = net.entry_cost[i, k], net.entry_hops[i, k] + 1
    net.version[i] = net.entry_version[i, k]
    if not had_route:
        net.requests_made[i], net.used_step[i] = 0, net.step
        if net.queue_length[i]:
            start_backoff(net, i, net.slot + 1, 0)
    jump = _RANK_JUMP_HOPS * max(net.hop_cost + net.etx_weight, 1.0)
    if net.signalling == TRICKLE:
        news = abs(net.rank[i] - net.advertised_rank[i]) > jump
    else:
        news = net.signalling == PERIODIC and net.hops[i] > hops_before
    if news or not had_route:
        trigger_advert(net, i)


@kernel
def _lose_route(net: RoutingNet, i: int) -> None:
    trigger_advert(net, i)
    if net.signalling != PERIODIC:  # after a pause, in which those below hear of the loss
        net.request_at_s[i] = now_s(net) + 1.0 + _timer_draw(net, i)


@kernel
def reselect_parent(net: RoutingNet, i: int) -> None:
    price_entries(net, i)
    set_parent(net, i, cheapest_entry(net, i))


@kernel
def lose_parent(net: RoutingNet, i: int) -> None:
    """The parent is no longer of use. A route found on demand has no spare."""
    if net.signalling == ON_DEMAND:
        clear_table(net, i)
    reselect_parent(net, i)


@kernel
def hear_advert(
    net: RoutingNet, i: int, sender: int, snr: float, rank: float, hops: int, version: int
) -> None:
    if (
        net.signalling == TRICKLE
        and version != net.version[i]
        and not _meet_version(net, i, version)
    ):
        return
    if i == net.n_nodes:
        return
    if rank >= NO_RANK or hops >= net.hop_limit or net.parent[sender] == i:
        _invalidate_entry(net, i, sender)
    elif net.signalling != ON_DEMAND or net.parent[i] != NONE or _has_asked(net, i):
        k = record_advert(net, i, sender, snr, rank, hops, version)
        if k != NONE and net.parent[i] == NONE:
            reselect_parent(net, i)
        elif k != NONE and k == net.parent_entry[i]:
            price_entries(net, i)
            set_parent(net, i, k)


@kernel
def _has_asked(net: RoutingNet, i: int) -> bool:
    return bool(net.step - net.asked_step[i] <= _ASKED_FOR_S)


@kernel
def _meet_version(net: RoutingNet, i: int, version: int) -> bool:
    """A newer version is a global repair. The sink answers one it did not issue with its own."""
    newer = version > net.version[i]
    if newer:
        net.version[i] = version + (i == net.n_nodes)
        if i != net.n_nodes:
            net.advertised_version[i], net.advertised_rank[i] = version, NO_RANK
            net.entry_rank[i][:] = NO_RANK
            reselect_parent(net, i)
    trigger_advert(net, i)
    return bool(newer)


@kernel
def _invalidate_entry(net: RoutingNet, i: int, neighbour: int) -> None:
    """A neighbour has no route, or has one through this node."""
    k = find_entry(net, i, neighbour)
    if k != NONE:
        net.entry_rank[i, k] = NO_RANK
        if k == net.parent_entry[i]:
            lose_parent(net, i)


@kernel
def hear_request(net: RoutingNet, i: int, sender: int) -> None:
    """All requests seek the one sink, so a node relays one a second, whoever asked."""
    if net.signalling == ON_DEMAND and i != net.n_nodes:
        _invalidate_entry(net, i, sender)
    if net.rank[i] < NO_RANK:
        trigger_advert(net, i)
    elif (
        net.signalling == ON_DEMAND and net.request_ttl[sender] > 1 and net.asked_step[i] < net.step
    ):
        net.asked_step[i], net.request_ttl[i] = net.step, net.request_ttl[sender] - 1
        _send(net, i, REQUEST)


@kernel
def hear_data(net: RoutingNet, i: int, sender: int) -> None:
    """A packet carries its sender's rank. One that is not going down in rank betrays stale news."""
    net.used_step[sender] = net.step
    if net.parent[i] == sender:
        _invalidate_entry(net, i, sender)
    if net.rank[i] >= net.rank[sender]:
        trigger_advert(net, i)
