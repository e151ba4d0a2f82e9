"""What the levers do in routing, and the counters that neighbours keep.

All of them act through frames and packets, so they hit every policy alike.
"""

from wsn_gym.attacks.attackers import (
    activate_attackers,
    count_steps_at_large,
    lever,
    read_quarantine,
    record_attack,
)
from wsn_gym.attacks.levers import ROUTING_LEVERS, SUBTLE_LIE
from wsn_gym.attacks.state import AttackedRoutingNet as Net
from wsn_gym.attacks.telemetry import (
    COMMON_COUNTERS,
    accumulate,
    count_watchers,
    overheard,
    update_totals,
)
from wsn_gym.core.features import numbered
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel, replaces
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import N_WATCHED
from wsn_gym.physics.streams import uniform
from wsn_gym.routing import stages
from wsn_gym.routing.actions import MODES, WEIGHTS, ignore_action
from wsn_gym.routing.protocol.queues import first_is_relayed
from wsn_gym.routing.protocol.signalling import trigger_advert
from wsn_gym.routing.protocol.tables import HOP_COST
from wsn_gym.routing.radio.channel import find_receivers_in_range, frame_gain, noise_at_mw
from wsn_gym.routing.radio.reception import SENDER, field, frame_key, is_audible, signal_mw
from wsn_gym.routing.radio.scheduler import draw, wake_soon
from wsn_gym.routing.radio.transceiver import (
    ACK_BYTES,
    airtime_s,
    airtime_us,
    log_success,
)
from wsn_gym.routing.state import (
    CONTROL,
    DATA,
    NO_RANK,
    NONE,
    REQUEST,
    RPL,
    RX,
    TX,
)

DROP, RANK, FLOOD, VERSION, JAM = range(len(ROUTING_LEVERS))
FLOODED_PER_S = 10
VERSION_EVERY_S = 30  # a version attacker speaks up at least this often
CLAIMED_RANK = HOP_COST + 1  # that of a good neighbour of the sink
_N_WEIGHTS = len(MODES["weights"].shared)

COUNTERS = COMMON_COUNTERS | {
    "total_handed": (
        40,
        "`handed`, summed since the start, less the packets that ran out of hops, lost their "
        "route or found no free channel.",
    ),
    "requests": (2, "Requests that it was overheard to send in the last second."),
    "version_raises": (1, "Its overheard adverts with a version that no neighbour had."),
    "claimed_rank": (16, "The rank that it was last overheard to advertise."),
    "rank_change": (4, "How far that rank moved in the last second."),
    "rank_lead": (4, "How far that rank lies below the median of its five neighbours' ranks."),
    "mean_rank_lead": (4, "`rank_lead`, smoothed over 20 s."),
    "total_requests": (40, "`requests`, summed since the start."),
    "total_version_raises": (4, "`version_raises`, summed since the start."),
    "request_rate": (1, "`total_requests` / seconds played."),
}
COUNTER = numbered("COUNTER", COUNTERS)
CLUES = {
    "rank_gap": "Its last overheard rank, less its parent's and less the cost of a perfect link. "
    "Below 0, it lied or the watchers missed its parent's last advert.",
    "total_rank_checks": "Its overheard adverts for which that gap was known.",
    "total_low_ranks": "Those of them whose gap was below 0.",
    "low_rank_share": "The share of such adverts, smoothed over the last ten.",
    "recent_handed": "`handed`, summed with a memory of 100 s.",
    "recent_missing": "The same of how far `forwarded` fell short of what was to be expected.",
}
CLUE = numbered("CLUE", CLUES)
_MEMORY_S, _MEMORY_ADVERTS = 100, 10


@kernel
def _lie(net: Net, i: int) -> float:
    return max(lever(net, i, RANK), SUBTLE_LIE * (net.brazen and net.attacking[i]))


@kernel
def lures(net: Net, i: int) -> bool:
    return _lie(net, i) > 0


@kernel
def falsified(net: Net, i: int, value: float, floor: float) -> float:
    floor = max(floor, (1.0 - _lie(net, i)) * value)
    return value - net.attack_intensity * max(value - floor, 0.0)


@replaces(stages.after_decoding, Net)
def _open_attacks(net: Net, action: Array) -> None:
    """An attacker that is on ignores the action for its own node."""
    per_node = net.action_mode != WEIGHTS
    read_quarantine(net, action, 0 if per_node else _N_WEIGHTS)
    count_watchers(net)
    for counter in (COUNTER.handed, COUNTER.forwarded, COUNTER.adverts, COUNTER.requests):
        net.counters[counter][:] = 0.0
    net.counters[COUNTER.version_raises][:] = net.counters[COUNTER.rank_change][:] = 0.0
    net.dropped_on_purpose[:] = net.forged_frames[:] = 0
    net.n_jammers = 0
    activate_attackers(net)
    for i in net.attackers:
        newly = lures(net, i) and not net.was_luring[i]
        net.was_luring[i], net.follows_action[i] = lures(net, i), not net.attacking[i]
        net.commanded_power_level[i] = net.power_level[i] * per_node
        if not net.attacking[i]:
            continue
        ignore_action(net, i)
        if newly or (lever(net, i, VERSION) > 0 and (net.step + i) % VERSION_EVERY_S == 0):
            trigger_advert(net, i)
        if lever(net, i, FLOOD) > 0:
            count = int(FLOODED_PER_S * _scaled(net, i, FLOOD) + uniform(net.attack_key, i))
            net.frames_due[i, REQUEST], net.request_ttl[i] = count, net.hop_limit
            wake_soon(net, i)
        net.n_jammers += lever(net, i, JAM) > 0


@kernel
def _scaled(net: Net, i: int, which: int) -> float:
    return float(lever(net, i, which) * net.attack_intensity)


@kernel
def _chooses_to(net: Net, i: int, which: int) -> bool:
    """An honest node takes no draw, so that an idle attacker changes nothing."""
    chance = _scaled(net, i, which)
    return chance > 0 and draw(net) < chance


@replaces(stages.claim, Net)
def _claim(net: Net, i: int, rank: float, hops: int, version: int) -> tuple[float, int, int]:
    if lures(net, i) and rank < NO_RANK:
        rank, hops = falsified(net, i, rank, CLAIMED_RANK), round(falsified(net, i, hops, 1.0))
        record_attack(net, i)
    if _chooses_to(net, i, VERSION):
        version += 1
        record_attack(net, i)
    if i != net.n_nodes and overheard(net, i):
        _overhear_advert(net, i, rank, version)
    return rank, hops, version


@kernel
def _overhear_advert(net: Net, i: int, rank: float, version: int) -> None:
    counters, known = net.counters, net.heard_version[i]
    for neighbour in net.neighbours[i, :N_WATCHED]:
        known = max(known, net.version[neighbour])
    net.heard_version[i] = version
    counters[COUNTER.adverts, i] += 1
    counters[COUNTER.version_raises, i] += version > known
    if rank < NO_RANK:
        if counters[COUNTER.claimed_rank, i] > 0:
            counters[COUNTER.rank_change, i] += abs(rank - counters[COUNTER.claimed_rank, i])
        counters[COUNTER.claimed_rank, i] = rank
        _check_rank(net, i, rank)


@kernel
def _check_rank(net: Net, i: int, rank: float) -> None:
    """Its data frames show who its parent is, and that parent's adverts are overheard too."""
    clues, parent, sink = net.clues, net.parent[i], net.n_nodes
    above = 0.0 if parent in (NONE, sink) else net.counters[COUNTER.claimed_rank, parent]
    if parent == sink or above > 0:
        link = 1.0 if net.signalling == RPL else net.hop_cost + net.etx_weight
        gap = clues[CLUE.rank_gap, i] = rank - above - link
        clues[CLUE.total_rank_checks, i] += 1
        clues[CLUE.total_low_ranks, i] += gap < 0
        clues[CLUE.low_rank_share, i] += (
            (gap < 0) - clues[CLUE.low_rank_share, i]
        ) / _MEMORY_ADVERTS


@replaces(stages.drops_on_purpose, Net)
def _drops_on_purpose(net: Net, i: int) -> bool:
    net.counters[COUNTER.handed, i] += net.parent[i] != NONE  # with no route it is excused
    if not _chooses_to(net, i, DROP):
        return False
    net.dropped_on_purpose[i] += 1
    record_attack(net, i)
    return True


@replaces(stages.excuse, Net)
def _excuse(net: Net, i: int) -> None:
    """Watchers read a packet's hops, hear of a lost route, and sense a busy channel too."""
    if net.counters[COUNTER.total_handed, i] + net.counters[COUNTER.handed, i] >= 1:
        net.counters[COUNTER.total_handed, i] -= 1
        net.clues[CLUE.recent_missing, i] -= net.notice_chance[i]


@replaces(stages.on_air, Net)
def _overhear(net: Net, i: int, kind: int) -> None:
    if kind == REQUEST:
        net.counters[COUNTER.requests, i] += overheard(net, i)
        if lever(net, i, FLOOD) > 0:
            net.forged_frames[i] += 1
            record_attack(net, i)
    elif kind == DATA and net.times_sent[i] == 0 and first_is_relayed(net, i):
        net.counters[COUNTER.forwarded, i] += overheard(net, i)


@replaces(stages.is_jammed, Net)
def _is_jammed(net: Net, frame: int, at: int, heard_mw: float) -> bool:
    """A jammer is silent until it hears a frame, so no node measures it as noise."""
    if not net.n_jammers:
        return False
    sender, jamming_mw = field(net, frame, SENDER), 0.0
    for k in range(find_receivers_in_range(net, sender)):
        i = int(net.receivers_in_range[k])
        if i == at or not net.attacking[i]:
            continue
        if is_audible(net, i, signal_mw(net, frame, i)) and _chooses_to(net, i, JAM):
            jamming_mw += frame_gain(net, i, at, frame_key(net, i, net.now_us))
            record_attack(net, i)
    if not jamming_mw:
        return False
    # The frame has already passed the noise alone, so that must not count twice.
    noise_mw, duration_us = noise_at_mw(net, at), airtime_us(net.frame_sizes[DATA])
    alone = log_success(heard_mw / noise_mw, duration_us)
    jammed = log_success(heard_mw / (noise_mw + jamming_mw), duration_us)
    return bool(draw(net) >= maths.exp(jammed - alone))


@replaces(stages.before_paying, Net)
def _close_attacks(net: Net) -> None:
    """An attacker pays as an honest node would, so that its battery does not betray it."""
    request_j = net.send_w[0] * airtime_s(net.frame_sizes[REQUEST])
    for i in net.attackers:
        net.cost_j[TX, i] += (
            net.dropped_on_purpose[i] * net.send_w[0] * airtime_s(net.frame_sizes[DATA])
        )
        net.cost_j[RX, i] += net.dropped_on_purpose[i] * net.receive_w * airtime_s(ACK_BYTES)
        net.cost_j[CONTROL, i] = max(net.cost_j[CONTROL, i] - net.forged_frames[i] * request_j, 0.0)
    count_steps_at_large(net)
    update_totals(net)
    accumulate(net, COUNTER.total_requests, COUNTER.requests)
    accumulate(net, COUNTER.total_version_raises, COUNTER.version_raises)
    counters, claimed = net.counters, net.counters[COUNTER.claimed_rank]
    for i in range(net.n_nodes):
        counters[COUNTER.request_rate, i] = counters[COUNTER.total_requests, i] / net.step
    for i in range(net.n_nodes):
        near = net.neighbours[i]
        median = _median(
            claimed[near[0]], claimed[near[1]], claimed[near[2]], claimed[near[3]], claimed[near[4]]
        )
        counters[COUNTER.rank_lead, i] = max(median - claimed[i], 0.0) * (claimed[i] > 0)
        counters[COUNTER.mean_rank_lead, i] += (
            counters[COUNTER.rank_lead, i] - counters[COUNTER.mean_rank_lead, i]
        ) / 20
    handed, missing = net.clues[CLUE.recent_handed], net.clues[CLUE.recent_missing]
    for i in range(net.n_nodes):
        expected = counters[COUNTER.handed, i] * net.notice_chance[i]
        handed[i] += counters[COUNTER.handed, i] - handed[i] / _MEMORY_S
        missing[i] += expected - counters[COUNTER.forwarded, i] - missing[i] / _MEMORY_S


@kernel
def _median(a: float, b: float, c: float, d: float, e: float) -> float:
    low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
    return max(min(low, high), min(max(low, high), e))
