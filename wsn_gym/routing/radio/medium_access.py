"""Unslotted CSMA-CA, with acknowledgements and retries.

A busy radio goes round three states. It is `BACKING_OFF` until it has assessed the channel,
`SENDING` until its frame ends, and then `AWAITING_ACK`, unless the frame was a broadcast.
"""

from wsn_gym.jit.kernels import kernel
from wsn_gym.routing import stages
from wsn_gym.routing.protocol import frames
from wsn_gym.routing.protocol.queues import excuse_first
from wsn_gym.routing.radio.reception import (
    END_US,
    LEVEL,
    channel_is_busy,
    field,
    find_hearers,
    receives,
    send_frame,
    signal_mw,
)
from wsn_gym.routing.radio.scheduler import RADIOS, back_off, cancel, schedule
from wsn_gym.routing.radio.transceiver import (
    ACK_BYTES,
    ACK_WAIT_US,
    TURNAROUND_US,
    airtime_s,
    gap_us,
)
from wsn_gym.routing.state import (
    AWAITING_ACK,
    BACKING_OFF,
    CONTROL,
    DATA,
    IDLE,
    NONE,
    RX,
    SENDING,
    TX,
    RoutingNet,
)

_MAX_BUSY_CCAS = 5  # the fifth busy channel fails the attempt


@kernel
def serve_radio(net: RoutingNet, i: int) -> None:
    """Do what a radio has waited for."""
    if net.radio_state[i] == SENDING and net.receiver[i] != NONE:
        _end_unicast(net, i)
        return
    acknowledged, on_air, from_us = False, net.radio_state[i] != BACKING_OFF, net.now_us
    if not on_air:
        if _try_to_send(net, i):
            return
    elif net.radio_state[i] == SENDING:
        _end_broadcast(net, i)
        from_us += gap_us(net.frame_sizes[net.serving[i]])
    elif net.frame_of[i] != NONE:
        acknowledged = _hears_ack(net, i)
        if not acknowledged:  # it cannot know that yet
            net.frame_of[i] = NONE
            schedule(net, RADIOS, i, net.ack_due_us[i])
            return
        from_us += gap_us(net.frame_sizes[net.serving[i]])
    if net.serving[i] != NONE:
        _finish_attempt(net, i, acknowledged, on_air)
    net.ready_us[i], net.busy_ccas[i] = max(net.ready_us[i], from_us), 0
    if net.serving[i] != NONE or frames.next_kind(net, i) != NONE:
        back_off(net, i, from_us)
    else:
        stop_radio(net, i)


@kernel
def stop_radio(net: RoutingNet, i: int) -> None:
    net.radio_state[i] = IDLE
    _release(net, i)
    cancel(net, RADIOS, i)


@kernel
def _release(net: RoutingNet, i: int) -> None:
    """Be done with the frame in service."""
    net.serving[i], net.taken[i] = NONE, False
    net.failures[i] = net.times_sent[i] = net.busy_ccas[i] = 0


@kernel
def _try_to_send(net: RoutingNet, i: int) -> bool:
    """False if the channel was busy too often, or there is nothing to send after all."""
    if net.serving[i] == NONE:
        net.serving[i] = frames.next_kind(net, i)
    kind = int(net.serving[i])
    if kind == NONE or not frames.address(net, i, kind):
        _release(net, i)
        return False
    if channel_is_busy(net, i):
        net.busy_ccas[i] += 1
        if net.busy_ccas[i] == _MAX_BUSY_CCAS:
            return False
        back_off(net, i, net.now_us)
        return True
    size, level = int(net.frame_sizes[kind]), net.power_level[i] * (kind == DATA)
    net.frame_of[i], net.radio_state[i] = send_frame(net, i, size, level), SENDING
    net.frames_sent[kind] += 1
    _bill(net, i, TX if kind == DATA else CONTROL, net.send_w[level], size)
    stages.on_air(net, i, kind)
    net.times_sent[i] += 1
    schedule(net, RADIOS, i, field(net, net.frame_of[i], END_US))
    return True


@kernel
def _bill(net: RoutingNet, i: int, cause: int, power_w: float, size: int) -> None:
    if i != net.n_nodes:  # the sink has mains power
        net.cost_j[cause, i] += power_w * airtime_s(size)
        net.radio_s[i] += airtime_s(size)


@kernel
def _is_up(net: RoutingNet, i: int) -> bool:
    return bool(i == net.n_nodes or net.alive[i])


@kernel
def _end_unicast(net: RoutingNet, i: int) -> None:
    """A receiver that got the frame acknowledges it at the same power."""
    frame, to, kind = int(net.frame_of[i]), int(net.receiver[i]), int(net.serving[i])
    sending, hearing = (TX, RX) if kind == DATA else (CONTROL, CONTROL)
    _bill(net, i, hearing, net.receive_w, ACK_BYTES)
    net.radio_state[i], net.frame_of[i] = AWAITING_ACK, NONE
    next_us = net.ack_due_us[i] = net.now_us + ACK_WAIT_US
    heard_mw, level = signal_mw(net, frame, to), field(net, frame, LEVEL)
    decoded = _is_up(net, to) and receives(net, frame, to, heard_mw)
    if decoded and not (kind == DATA and stages.is_jammed(net, frame, to, heard_mw)):
        net.frame_of[i] = send_frame(net, to, ACK_BYTES, level)
        next_us = field(net, net.frame_of[i], END_US)
        _bill(net, to, hearing, net.receive_w, net.frame_sizes[kind])
        _bill(net, to, sending, net.send_w[level], ACK_BYTES)
        net.ready_us[to] = max(net.ready_us[to], next_us + TURNAROUND_US)
        if net.radio_state[to] == BACKING_OFF:  # it starts again after the acknowledgement
            net.busy_ccas[to] = 0
            back_off(net, to, next_us)
        if not net.taken[i]:  # a repeat is acknowledged, but not taken twice
            net.taken[i] = True
            frames.take_unicast(net, to, i, kind, heard_mw / net.floor_mw)
    schedule(net, RADIOS, i, next_us)


@kernel
def _hears_ack(net: RoutingNet, i: int) -> bool:
    frame = int(net.frame_of[i])
    heard_mw = signal_mw(net, frame, i)
    if not receives(net, frame, i, heard_mw):
        return False
    full_mw = heard_mw / net.level_share[field(net, frame, LEVEL)]
    frames.hear_ack(net, i, full_mw / net.floor_mw)
    return True


@kernel
def _end_broadcast(net: RoutingNet, i: int) -> None:
    """The frames of a node in quarantine are ignored, at no cost."""
    frame, kind = int(net.frame_of[i]), int(net.serving[i])
    advert = frames.compose(net, i, kind)
    for k in range(0 if net.quarantined[i] else find_hearers(net, frame)):
        hearer, heard_mw = int(net.hearers[k]), net.hearer_mw[k]
        if _is_up(net, hearer) and receives(net, frame, hearer, heard_mw):
            _bill(net, hearer, CONTROL, net.receive_w, net.frame_sizes[kind])
            frames.take_signalling(net, hearer, i, kind, heard_mw / net.floor_mw, advert)


@kernel
def _finish_attempt(net: RoutingNet, i: int, acknowledged: bool, on_air: bool) -> None:
    if net.serving[i] == DATA:
        net.attempts[i] += 1
        net.acknowledged[i] += acknowledged
    net.failures[i] += not acknowledged
    if acknowledged or net.failures[i] > net.retries or net.receiver[i] == NONE:
        if net.serving[i] == DATA and not net.times_sent[i]:
            excuse_first(net, i)
        frames.finish(net, i, int(net.serving[i]), acknowledged, on_air)
        _release(net, i)
