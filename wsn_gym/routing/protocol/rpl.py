"""RPL in storing mode, by the rules of Contiki-NG's RPL-classic.

An advert is a DIO, a probe is a unicast DIO, and a request is a DIS. DAOs are sent and paid for,
but nothing travels down the routes that they register. A rank is counted in ETX.
"""

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.routing.protocol import trickle
from wsn_gym.routing.protocol.tables import (
    find_entry,
    margin_penalty,
    note_advert,
    open_entry,
    take_parent,
)
from wsn_gym.routing.radio.scheduler import draw, is_set, now_s, set_timer, wake
from wsn_gym.routing.radio.transceiver import SECOND_US
from wsn_gym.routing.state import (
    DAO,
    DAO_TIMER,
    NO_PATH,
    NO_RANK,
    NONE,
    PROBE,
    PROBE_TIMER,
    REQUEST_TIMER,
    TABLE_SIZE,
    RoutingNet,
)

REDUNDANCY, DIS_EVERY_S = 10, 60.0
_HYSTERESIS, _MOST_ETX, _MOST_OF0_STEP, _MOST_RISE_HOPS = 0.75, 8.0, 9.0, 7.0
_SMOOTHING, _STALE_SMOOTHING, _LOST_PACKET_ATTEMPTS = 0.1, 0.25, 12
_FRESH_FRAMES, _MOST_FRAMES, _FRESH_FOR_S, _HALF_LIFE_S = 4, 16, 600, 900
_STRONG_DBM, _WEAK_DBM = -60.0, -90.0
_PROBE_EVERY_S, _URGENT_PROBE_S, _DAO_DELAY_S, _DAO_LIFETIME_S = 120.0, 4.0, 4.0, 1800.0


@kernel
def _is_fresh(net: RoutingNet, i: int, k: int) -> bool:
    recent = net.step - net.entry_sent_s[i, k] < _FRESH_FOR_S
    return bool(recent & (net.entry_samples[i, k] >= _FRESH_FRAMES))


@kernel
def age_links(net: RoutingNet) -> None:
    for i in range(net.n_nodes if net.step % _HALF_LIFE_S == 0 else 0):
        for k in range(TABLE_SIZE):
            net.entry_samples[i, k] = np.floor(net.entry_samples[i, k] / 2)


@kernel
def update_etx(net: RoutingNet, i: int, acknowledged: bool) -> None:
    """Only frames that were sent count, so a busy channel is not held against a link."""
    k = find_entry(net, i, int(net.receiver[i])) if i != net.n_nodes else NONE
    if k != NONE:
        net.entry_sent_s[i, k] = net.step
        net.entry_samples[i, k] = min(net.entry_samples[i, k] + net.times_sent[i], _MOST_FRAMES)
        attempts = net.times_sent[i] + _LOST_PACKET_ATTEMPTS * (not acknowledged)
        weight = _SMOOTHING if _is_fresh(net, i, k) else _STALE_SMOOTHING
        net.entry_etx[i, k] += weight * (attempts - net.entry_etx[i, k])


@kernel
def _link_cost(net: RoutingNet, etx: float) -> float:
    """Under the objective function, or NO_RANK if it does not accept the link."""
    if net.uses_of0:
        step = max(np.floor(3 * etx) - 2, 1.0)
        return float(step) if step <= _MOST_OF0_STEP else NO_RANK
    return max(net.hop_cost + net.etx_weight * etx, 1.0) if etx <= _MOST_ETX else NO_RANK


@kernel
def price_entries(net: RoutingNet, i: int) -> None:
    for k in range(TABLE_SIZE):
        link = _link_cost(net, net.entry_etx[i, k]) + margin_penalty(net, i, k)
        barred = net.quarantined[max(net.entry_node[i, k], 0)]
        net.entry_cost[i, k] = NO_RANK if barred else net.entry_rank[i, k] + link


@kernel
def best_entry(net: RoutingNet, i: int) -> int:
    """The cheapest link whose ETX is fresh. A cheaper one that is not gets a probe."""
    best = fresh = NONE
    best_cost = fresh_cost = NO_RANK / 2
    for k in range(TABLE_SIZE):
        favour = (1e-3 if net.uses_of0 else _HYSTERESIS) * (k == net.parent_entry[i])
        cost = net.entry_cost[i, k] - favour
        if cost < best_cost:
            best, best_cost = k, cost
        if cost < fresh_cost and _is_fresh(net, i, k):
            fresh, fresh_cost = k, cost
    net.urgent_entry[i] = NONE if best == fresh else best
    if best != fresh and net.timer_us[i, PROBE_TIMER] > net.now_us + _URGENT_PROBE_S * SECOND_US:
        set_timer(net, i, PROBE_TIMER, now_s(net) + _URGENT_PROBE_S * draw(net))
    return best if fresh == NONE else fresh


@kernel
def set_parent(net: RoutingNet, i: int, k: int) -> None:
    """A node gives up a route whose rank has risen too far. Any change of parent is announced."""
    left = int(net.parent[i])
    if k != NONE:
        rank = float(net.entry_cost[i, k])
        net.least_rank[i] = rank if left == NONE else min(net.least_rank[i], rank)
        if rank > net.least_rank[i] + _MOST_RISE_HOPS * _link_cost(net, 1.0):
            k = NONE
    take_parent(net, i, k)
    if net.parent[i] == left:
        return
    net.refresh[i] += 1
    trickle.start_over(net, i)
    if left != NONE:
        _send_to(net, i, NO_PATH, left)
    if k != NONE:
        _register_soon(net, i)
    elif not is_set(net, i, REQUEST_TIMER):
        set_timer(net, i, REQUEST_TIMER, now_s(net) + 1.0)


@kernel
def _reselect_parent(net: RoutingNet, i: int) -> None:
    price_entries(net, i)
    if (
        net.names_entries and net.follows_action[i] and net.parent[i] != NONE
    ):  # the action has named it
        k = int(net.parent_entry[i])
        set_parent(net, i, k if net.entry_cost[i, k] < NO_RANK else best_entry(net, i))
    else:
        set_parent(net, i, best_entry(net, i))


@kernel
def _send_to(net: RoutingNet, i: int, kind: int, to: int) -> None:
    net.frames_due[i, kind], net.addressee[i, kind] = 1, to
    wake(net, i)


@kernel
def hear_dio(
    net: RoutingNet, i: int, sender: int, snr: float, rank: float, hops: int, version: int
) -> None:
    """A newer version is a global repair. The sink answers one it did not issue with its own."""
    if version != net.version[i]:
        newer = version > net.version[i]
        if newer:
            net.version[i] = version + (i == net.n_nodes)
        if newer and i != net.n_nodes:
            net.entry_rank[i][:] = NO_RANK
            take_parent(net, i, NONE)
        if i == net.n_nodes or not newer:
            trickle.start_over(net, i)
            return
    if i == net.n_nodes:
        net.n_consistent[i] += rank < NO_RANK
        return
    k = find_entry(net, i, sender)
    if k != NONE:
        net.n_consistent[i] += net.entry_rank[i, k] == np.float32(rank)
    elif rank < NO_RANK:
        k = _admit(net, i, sender, snr, rank)
    if k == NONE:
        return
    note_advert(net, i, k, snr, min(rank, NO_RANK), hops, version)
    asked, net.entry_refresh[i, k] = (
        net.refresh[sender] > net.entry_refresh[i, k],
        net.refresh[sender],
    )
    _reselect_parent(net, i)
    if asked and k == net.parent_entry[i]:  # its parent wants the routes registered again
        net.refresh[i] += 1
        _register_soon(net, i)


@kernel
def _admit(net: RoutingNet, i: int, sender: int, snr: float, rank: float) -> int:
    """A new link's ETX is guessed from its signal, at 2 to 3. It may replace a worse entry."""
    weakness = (_STRONG_DBM - maths.to_db(snr * net.floor_mw)) / (_STRONG_DBM - _WEAK_DBM)
    etx = 2.0 + min(max(weakness, 0.0), 1.0)
    worst, worst_cost = NONE, rank + etx + _HYSTERESIS
    for k in range(TABLE_SIZE):
        cost = net.entry_rank[i, k] + net.entry_etx[i, k]
        if cost > worst_cost and k != net.parent_entry[i]:
            worst, worst_cost = k, cost
    if worst != NONE:
        open_entry(net, i, worst, sender, snr, etx)
        net.entry_sent_s[i, worst], net.entry_refresh[i, worst] = 0, net.refresh[sender]
    return worst


@kernel
def hear_data(net: RoutingNet, i: int, sender: int) -> bool:
    """A packet carries its sender's rank. Say if that shows a loop, and tell the sender."""
    if i == net.n_nodes:
        return False
    k = find_entry(net, i, sender)
    if k != NONE:
        net.entry_rank[i, k] = min(net.rank[sender] + net.rank_penalty[sender], NO_RANK)
        _reselect_parent(net, i)
    if net.rank[sender] >= net.rank[i]:
        return False
    _send_to(net, i, PROBE, sender)
    return True


@kernel
def _register_soon(net: RoutingNet, i: int) -> None:
    if net.timer_us[i, DAO_TIMER] > net.now_us + 1.5 * _DAO_DELAY_S * SECOND_US:
        set_timer(net, i, DAO_TIMER, now_s(net) + _DAO_DELAY_S * (0.5 + draw(net)))


@kernel
def register_on_time(net: RoutingNet, i: int) -> None:
    set_timer(net, i, DAO_TIMER, now_s(net) + _DAO_LIFETIME_S * (0.5 + 0.25 * draw(net)))
    _pass_dao_up(net, i)


@kernel
def hear_dao(net: RoutingNet, i: int, sender: int) -> None:
    """One that does not come from below would go round a loop."""
    if i != net.n_nodes and net.rank[i] < net.rank[sender]:
        _pass_dao_up(net, i)


@kernel
def _pass_dao_up(net: RoutingNet, i: int) -> None:
    if net.parent[i] != NONE and net.frames_due[i, DAO] < net.queue_packets:
        net.frames_due[i, DAO] += 1
        wake(net, i)


@kernel
def probe_on_time(net: RoutingNet, i: int) -> None:
    """Probe the urgent link, a stale parent, the best stale link or the longest unused one."""
    set_timer(net, i, PROBE_TIMER, now_s(net) + _PROBE_EVERY_S * (0.5 + draw(net)))
    k, parent = int(net.urgent_entry[i]), int(net.parent_entry[i])
    if k == NONE and parent != NONE and not _is_fresh(net, i, parent):
        k = parent
    if k == NONE:
        by_cost, least = draw(net) < 0.5, np.inf
        for other in range(TABLE_SIZE):
            order = float(net.entry_sent_s[i, other])
            if by_cost and not _is_fresh(net, i, other):
                order = net.entry_cost[i, other] - 4 * NO_RANK
            if net.entry_node[i, other] != NONE and order < least:
                k, least = other, order
    if k != NONE and net.entry_node[i, k] != NONE:
        _send_to(net, i, PROBE, int(net.entry_node[i, k]))


@kernel
def start_probing(net: RoutingNet, i: int) -> None:
    net.urgent_entry[i] = NONE
    set_timer(net, i, PROBE_TIMER, _PROBE_EVERY_S * (0.5 + draw(net)))
