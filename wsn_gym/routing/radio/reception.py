"""The frames on the air, and which radio receives which.

An idle radio locks on to a frame that starts above -5 dB, and hears no other until that ends.
Following every radio would be slow. So frames are only logged, and when it matters what a radio
is doing, it catches up on the last few.
"""

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import inlined, kernel
from wsn_gym.physics.streams import fold
from wsn_gym.routing.radio.channel import (
    best_chance,
    find_receivers_in_range,
    frame_gain,
    noise_at_mw,
)
from wsn_gym.routing.radio.transceiver import (
    CCA_US,
    CLEAN_SINR,
    LOCK_SINR,
    TURNAROUND_US,
    airtime_us,
    log_success,
)
from wsn_gym.routing.state import NONE, RoutingNet

# A frame's fields. By `_QUIET_US`, it and all before it have ended, and their senders can hear.
SENDER, START_US, END_US, LEVEL, _QUIET_US, _KEY = range(6)
_MEMORY_US = 10_000  # a radio is taken to have been idle this long ago


@kernel
def clear_air(net: RoutingNet) -> None:
    net.n_frames = net.oldest_frame = net.quiet_us = 0
    net.followed[:] = net.idle_us[:] = 0
    net.locked_on[:] = NONE


@kernel
def field(net: RoutingNet, frame: int, name: int) -> int:
    return int(net.frames[np.uint64(frame & (net.frame_slots - 1)), name])


@kernel
def send_frame(net: RoutingNet, i: int, n_bytes: int, level: int) -> int:
    """Log a frame that starts once the radio has turned around, and return its number."""
    if net.quiet_us <= net.now_us - CCA_US:  # the earlier ones no longer matter
        net.n_frames += -net.n_frames & (net.frame_slots - 1)  # to the front, which is in the cache
        net.oldest_frame = net.n_frames
    net.oldest_frame = max(net.oldest_frame, net.n_frames + 1 - net.frame_slots)
    frame, start_us = net.n_frames, net.now_us + TURNAROUND_US
    end_us, logged = start_us + airtime_us(n_bytes), net.frames[frame & (net.frame_slots - 1)]
    net.n_frames, net.quiet_us = frame + 1, max(net.quiet_us, end_us + TURNAROUND_US)
    logged[SENDER], logged[START_US], logged[END_US], logged[LEVEL] = i, start_us, end_us, level
    logged[_QUIET_US], logged[_KEY] = net.quiet_us, np.int64(frame_key(net, i, start_us))
    return frame


@kernel
def frame_key(net: RoutingNet, sender: int, start_us: int) -> np.uint64:
    return fold(net.air_key, start_us * net.n_places + sender)


@kernel
def _luck(net: RoutingNet, frame: int, at: int) -> np.uint64:
    """Its low bits give the frame's jitter at a place, and its high bits decide bit errors."""
    return fold(np.int64(field(net, frame, _KEY)).view(np.uint64), at)


@inlined
def signal_mw(net: RoutingNet, frame: int, at: int) -> float:
    gain = frame_gain(net, field(net, frame, SENDER), at, _luck(net, frame, at))
    return float(net.level_share[field(net, frame, LEVEL)] * gain)


@kernel
def is_audible(net: RoutingNet, at: int, heard_mw: float) -> bool:
    return heard_mw > LOCK_SINR * noise_at_mw(net, at)


@kernel
def find_hearers(net: RoutingNet, frame: int) -> int:
    """Put those at whom a frame is audible in `hearers`, its power in `hearer_mw`, and count them.

    The loop takes no decision, so the processor works on several places at once.
    """
    count = 0
    for k in range(find_receivers_in_range(net, field(net, frame, SENDER))):
        at = int(net.receivers_in_range[k])
        net.hearers[count], net.hearer_mw[count] = at, signal_mw(net, frame, at)
        count += is_audible(net, at, net.hearer_mw[count])
    return count


@kernel
def _first_after(net: RoutingNet, frame: int, after_us: int) -> int:
    """Going back from a frame, the first before which all was quiet by the given time."""
    while frame > net.oldest_frame and field(net, frame - 1, _QUIET_US) > after_us:
        frame -= 1
    return frame


@kernel
def _others_reach(
    net: RoutingNet, at: int, before: int, from_us: int, to_us: int, level_mw: float
) -> bool:
    """Whether the frames before a given one that touch a stretch of time add up to a level."""
    frame = before - 1
    while level_mw > 0 and frame >= net.oldest_frame and field(net, frame, _QUIET_US) > from_us:
        on_air = (field(net, frame, START_US) <= to_us) & (field(net, frame, END_US) > from_us)
        if on_air & (field(net, frame, SENDER) != at):
            level_mw -= signal_mw(net, frame, at)
        frame -= 1
    return level_mw <= 0


@kernel
def _follow(net: RoutingNet, at: int, now_us: int) -> None:
    """Bring a radio's `locked_on` and `idle_us` up to date with the frames that have started."""
    started, least_mw = net.n_frames, LOCK_SINR * noise_at_mw(net, at)
    while started > net.oldest_frame and field(net, started - 1, START_US) >= now_us:
        started -= 1
    # Going back, a frame matters if it is audible and lasts until a later one that matters starts.
    frame, count, from_us = started - 1, 0, now_us - 1
    while frame >= max(net.oldest_frame, net.followed[at]):
        if field(net, frame, _QUIET_US) <= max(from_us, now_us - _MEMORY_US):
            break
        if field(net, frame, SENDER) == at:  # sending ended whatever it was hearing before
            net.locked_on[at] = NONE
            net.idle_us[at] = field(net, frame, END_US) + TURNAROUND_US
            break
        if field(net, frame, END_US) > from_us:
            spare_mw = signal_mw(net, frame, at) - least_mw
            if spare_mw > 0:
                net.overlaps[count], net.overlap_mw[count] = frame, spare_mw
                count, from_us = count + 1, field(net, frame, START_US)
        frame -= 1
    net.followed[at] = started
    for k in range(count - 1, -1, -1):
        frame = net.overlaps[k]
        start_us, end_us = field(net, frame, START_US), field(net, frame, END_US)
        if start_us >= net.idle_us[at]:
            drowning_mw = net.overlap_mw[k] * (1 / LOCK_SINR)
            if not _others_reach(net, at, frame, start_us, start_us, drowning_mw):
                net.locked_on[at], net.idle_us[at] = frame, end_us


@kernel
def channel_is_busy(net: RoutingNet, i: int) -> bool:
    """The result of the assessment that ends now."""
    spare_mw, from_us = net.carrier_sense_mw - net.noise_mw[i], net.now_us - CCA_US
    if net.idle_us[i] > net.now_us or _others_reach(
        net, i, net.n_frames, from_us, net.now_us, spare_mw
    ):
        return True
    if net.quiet_us > from_us:
        _follow(net, i, net.now_us)
    return bool(net.idle_us[i] > net.now_us)


@kernel
def receives(net: RoutingNet, frame: int, at: int, heard_mw: float) -> bool:
    """Whether a radio decodes a frame that has just ended. `heard_mw` is its `signal_mw` there."""
    start_us, end_us = field(net, frame, START_US), field(net, frame, END_US)
    noise_mw, first = noise_at_mw(net, at), _first_after(net, frame, start_us)
    if not is_audible(net, at, heard_mw):
        return False
    if first < frame:
        _follow(net, at, end_us)
        if net.locked_on[at] != frame:
            return False
    count, total_mw = 0, noise_mw
    for other in range(first, net.n_frames):
        overlaps = field(net, other, START_US) < end_us and field(net, other, END_US) > start_us
        if overlaps and other != frame:
            if field(net, other, SENDER) == at:  # it had already begun to turn around
                return False
            other_mw = signal_mw(net, other, at)
            net.overlaps[count], net.overlap_mw[count] = other, other_mw
            count, total_mw = count + 1, total_mw + other_mw
    chance = best_chance(net, field(net, frame, SENDER), at)
    if heard_mw < CLEAN_SINR * total_mw:
        chance *= maths.exp(_log_survival(net, heard_mw, noise_mw, count, start_us, end_us))
    return (
        chance >= 1.0 or int(np.int64(_luck(net, frame, at) >> np.uint64(11))) * 2.0**-53 < chance
    )


@kernel
def _log_survival(
    net: RoutingNet, heard_mw: float, noise_mw: float, count: int, from_us: int, end_us: int
) -> float:
    """Each of the `overlaps` interferes with the part of the frame that it covers."""
    total = 0.0
    while from_us < end_us:
        to_us, against_mw = end_us, noise_mw
        for k in range(count):
            starts_us, ends_us = (
                field(net, net.overlaps[k], START_US),
                field(net, net.overlaps[k], END_US),
            )
            if starts_us > from_us:
                to_us = min(to_us, starts_us)
            elif ends_us > from_us:
                to_us, against_mw = min(to_us, ends_us), against_mw + net.overlap_mw[k]
        total, from_us = total + log_success(heard_mw / against_mw, to_us - from_us), to_us
    return total
