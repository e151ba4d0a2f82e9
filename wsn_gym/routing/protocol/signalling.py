"""What goes over the air to fill the tables: Trickle, periodic updates, or search on demand.

An advert carries its sender's rank, hops, version, parent and position. A request asks for
adverts. Nothing about a route reaches a node in any other way.

The two frames stand for those of three protocols. An advert is RPL's DIO, DSDV's update and AODV's
RREP. A request is RPL's DIS and AODV's RREQ. The stricter rules of `signalling="rpl"` are in `rpl`.
"""

from wsn_gym.jit.kernels import kernel
from wsn_gym.routing.protocol import rpl, trickle
from wsn_gym.routing.protocol.tables import (
    cheapest_entry,
    clear_table,
    find_entry,
    price_entries,
    record_advert,
    take_parent,
)
from wsn_gym.routing.radio.scheduler import draw, now_s, set_timer, wake, wake_soon
from wsn_gym.routing.state import (
    ADVERT,
    ADVERT_TIMER,
    FILLER,
    NO_RANK,
    NO_SIGNALLING,
    NONE,
    ON_DEMAND,
    PERIODIC,
    REQUEST,
    REQUEST_TIMER,
    RPL,
    TRICKLE,
    RoutingNet,
)

_NEVER_S = 1e18
_ROUTES_PER_FRAME = 9
_SOLICIT_EVERY_S = 10.0
_RANK_JUMP_HOPS = 4
_RING_TTLS, _FLOOD_TTL, _FLOOD_WAIT_S, _FLOOD_DOUBLINGS = 4, 35, 2.8, 2
_ASKED_FOR_S = 3


@kernel
def uses_trickle(net: RoutingNet) -> bool:
    return net.signalling == TRICKLE or net.signalling == RPL


@kernel
def start_signalling(net: RoutingNet) -> None:
    sink = net.n_nodes
    net.rank[:] = net.advertised_rank[:] = NO_RANK
    net.parent[:] = net.parent_entry[:] = net.last_parent[:] = NONE
    net.interval_s[:], net.advertised_penalty[:] = _NEVER_S, 0.0
    net.hops[:] = net.version[:] = net.advertised_version[:] = net.requests_made[:] = 0
    net.refresh[:] = net.n_consistent[:] = 0
    net.advertised_step[:] = net.asked_step[:] = net.used_step[:] = -_ASKED_FOR_S - 1
    net.rank[sink] = 0.0
    for i in range(net.n_places):
        net.addressee[i][:], net.frames_due[i][:] = NONE, 0
        if net.signalling == PERIODIC:
            set_timer(net, i, ADVERT_TIMER, (i != sink) * net.update_period_s * draw(net))
    for i in range(net.n_nodes):
        clear_table(net, i)
        if net.signalling == TRICKLE:
            set_timer(net, i, REQUEST_TIMER, _SOLICIT_EVERY_S * (0.5 + draw(net)))
        elif net.signalling == RPL:
            set_timer(net, i, REQUEST_TIMER, 0.5 * rpl.DIS_EVERY_S * draw(net))
            rpl.start_probing(net, i)
    if uses_trickle(net):
        trickle.start_over(net, sink)


@kernel
def _make_due(net: RoutingNet, i: int, kind: int) -> None:
    net.frames_due[i, kind] = max(net.frames_due[i, kind], 1)


@kernel
def trigger_advert(net: RoutingNet, i: int) -> None:
    """A node has news. Trickle starts over, and the others advertise now, once a second at most."""
    if uses_trickle(net):
        trickle.start_over(net, i)
    elif net.signalling != NO_SIGNALLING and (
        net.advertised_step[i] < net.step
        or (net.rank[i] < NO_RANK) != (net.advertised_rank[i] < NO_RANK)
    ):
        _make_due(net, i, ADVERT)
        wake_soon(net, i)


@kernel
def advertise_on_time(net: RoutingNet, i: int) -> None:
    if net.signalling == PERIODIC:
        set_timer(net, i, ADVERT_TIMER, now_s(net) + net.update_period_s * (0.95 + 0.1 * draw(net)))
        net.version[i] += i == net.n_nodes
        # A full update lists every destination, though only the sink's entry is ever used.
        net.frames_due[i, FILLER] = net.n_nodes // _ROUTES_PER_FRAME * (net.rank[i] < NO_RANK)
    if net.n_consistent[i] < rpl.REDUNDANCY:  # they are counted only under `rpl`
        _make_due(net, i, ADVERT)
        wake(net, i)


@kernel
def request_on_time(net: RoutingNet, i: int) -> None:
    made = net.requests_made[i]
    if net.parent[i] != NONE or not (uses_trickle(net) or net.queue_length[i]):
        return
    if net.signalling == RPL:
        wait_s = rpl.DIS_EVERY_S
    elif net.signalling == TRICKLE:
        wait_s = _SOLICIT_EVERY_S * (0.5 + draw(net))
    else:
        # Rings of 1, 3, 5 and 7 hops, and then floods.
        floods = min(max(made - _RING_TTLS, -1), _FLOOD_DOUBLINGS)
        net.request_ttl[i] = max(_FLOOD_TTL, net.hop_limit) if floods >= 0 else 1 + 2 * made
        wait_s = _FLOOD_WAIT_S * 2**floods if floods >= 0 else 0.08 * (net.request_ttl[i] + 2)
        net.requests_made[i], net.asked_step[i] = made + 1, net.step
    set_timer(net, i, REQUEST_TIMER, now_s(net) + wait_s)
    _make_due(net, i, REQUEST)
    wake(net, i)


@kernel
def lapse_unused_routes(net: RoutingNet) -> None:
    for i in range(net.n_nodes):
        if net.parent[i] != NONE and net.step - net.used_step[i] > net.route_timeout_s:
            clear_table(net, i)


@kernel
def set_parent(net: RoutingNet, i: int, k: int) -> None:
    """Make an entry the node's parent, or with NONE leave it without, and pass on any news."""
    had_route, hops_before = net.parent[i] != NONE, net.hops[i]
    take_parent(net, i, k)
    if k == NONE:
        if had_route:
            _lose_route(net, i)
        return
    if not had_route:
        net.requests_made[i], net.used_step[i] = 0, net.step
    if net.signalling == TRICKLE:
        moved = (
            net.rank[i] - net.advertised_rank[i] + net.rank_penalty[i] - net.advertised_penalty[i]
        )
        news = abs(moved) > _RANK_JUMP_HOPS * max(net.hop_cost + net.etx_weight, 1.0)
    else:
        news = net.signalling == PERIODIC and net.hops[i] > hops_before
    if news or not had_route:
        trigger_advert(net, i)


@kernel
def _lose_route(net: RoutingNet, i: int) -> None:
    trigger_advert(net, i)
    if net.signalling != PERIODIC:  # after a pause, in which those below hear of the loss
        set_timer(net, i, REQUEST_TIMER, now_s(net) + 1.0 + draw(net))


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
        _make_due(net, i, REQUEST)
        wake_soon(net, i)


@kernel
def hear_data(net: RoutingNet, i: int, sender: int) -> None:
    """A packet carries its sender's rank. One that is not going down in rank betrays stale news."""
    net.used_step[sender] = net.step
    if net.parent[i] == sender:
        _invalidate_entry(net, i, sender)
    if net.rank[i] + net.rank_penalty[i] >= net.rank[sender]:
        trigger_advert(net, i)
