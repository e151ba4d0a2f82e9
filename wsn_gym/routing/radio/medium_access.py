"""One second of the shared medium: who sends in each slot, and who hears it."""

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.streams import ACCESS, stream
from wsn_gym.routing import stages
from wsn_gym.routing.protocol.queues import (
    hand_over,
    make_readings,
    release_first,
    schedule_readings,
)
from wsn_gym.routing.protocol.signalling import (
    FRAME_BYTES,
    fire_timers,
    hear_advert,
    hear_data,
    hear_request,
    lose_parent,
    schedule_timers,
)
from wsn_gym.routing.protocol.tables import SNR_SMOOTHING, update_etx, update_snr
from wsn_gym.routing.radio.channel import fading, jitter, mean_gain
from wsn_gym.routing.radio.reception import (
    compute_signal_levels,
    decodes,
    draw_receptions,
    find_listeners,
    interference_mw,
    listening,
)
from wsn_gym.routing.radio.scheduler import draw, start_backoff
from wsn_gym.routing.radio.transceiver import (
    ACK_BYTES,
    POWER_MW,
    RECEIVE_W,
    SEND_W,
    SLEEP_W,
    SLOTS_PER_STEP,
    airtime_s,
)
from wsn_gym.routing.state import (
    ADVERT,
    CONTROL,
    DATA,
    FILLER,
    LISTENING,
    NONE,
    REQUEST,
    RETRIES,
    RING_SLOTS,
    RX,
    TX,
    RoutingNet,
)

_MAX_BUSY_CCAS = 5  # the fifth busy channel fails the frame


@kernel
def open_step(net: RoutingNet) -> None:
    """Set the clock, and clear what is counted step by step."""
    net.slot = (net.step - 1) * SLOTS_PER_STEP
    net.access_key, net.draws = stream(net, ACCESS), 0
    net.lost_now, net.lateness_now = 0, 0.0
    net.attempts[:] = net.acknowledged[:] = net.received[:] = net.blamed[:] = net.served[:] = 0
    net.held_slots[:] = net.unacknowledged[:] = 0
    net.radio_s[:] = 0.0
    for cause in range(net.n_causes):
        net.cost_j[cause][:] = 0.0


@kernel
def play_second(net: RoutingNet) -> None:
    schedule_readings(net)
    schedule_timers(net)
    for at in range(SLOTS_PER_STEP):
        if net.first_reading[at] != NONE:
            make_readings(net, at)
        if net.first_timer[at] != NONE:
            fire_timers(net, at)
        if net.first_radio[net.slot % RING_SLOTS] != NONE:
            _assess_channel(net)
            _transmit(net)
        net.slot += 1
    idle_w = net.listening_share * RECEIVE_W + (1 - net.listening_share) * SLEEP_W
    for i in range(net.n_nodes):
        net.cost_j[LISTENING, i] = net.alive[i] * idle_w * max(1.0 - net.radio_s[i], 0.0)


@kernel
def _next_frame(net: RoutingNet, i: int) -> int:
    """Signalling goes before data, but for the filler of long updates."""
    if i != net.n_nodes and not net.alive[i]:
        return NONE
    if net.frames_due[i, ADVERT]:
        return ADVERT
    if net.frames_due[i, REQUEST]:
        return REQUEST
    if net.queue_length[i] and (net.parent[i] != NONE or net.handed_over[i]):
        return DATA
    return FILLER if net.frames_due[i, FILLER] else NONE


@kernel
def _assess_channel(net: RoutingNet) -> None:
    """Each radio that is due makes a CCA, and sends unless it hears those that went before it."""
    ring = net.slot % RING_SLOTS
    following, net.first_radio[ring], net.n_senders = int(net.first_radio[ring]), NONE, 0
    while following != NONE:
        i, following = following, int(net.next_radio[following])
        kind = _next_frame(net, i)
        if kind == NONE:
            net.in_backoff[i] = False
            continue
        if kind == DATA and not net.handed_over[i]:
            net.receiver[i] = net.parent[i]
        if net.noise_mw[i] + interference_mw(net, NONE, i) < net.carrier_sense_mw:
            net.senders[net.n_senders], net.sending[i] = i, kind
            net.sending_mw[i] = POWER_MW[net.power_level[i]] if kind == DATA else POWER_MW[0]
            net.n_senders += 1
            net.occupied_slot[i], net.busy_ccas[i] = net.slot, 0
        else:
            _defer(net, i, kind)


@kernel
def _defer(net: RoutingNet, i: int, kind: int) -> None:
    net.busy_ccas[i] += 1
    if net.busy_ccas[i] == _MAX_BUSY_CCAS:
        net.busy_ccas[i] = 0
        if kind == DATA:
            net.attempts[i] += 1
            _finish_attempt(net, i, False)
        else:
            net.frames_due[i, kind] -= 1
    _back_off(net, i)


@kernel
def _back_off(net: RoutingNet, i: int) -> None:
    net.in_backoff[i] = False
    if _next_frame(net, i) != NONE:
        start_backoff(net, i, net.slot + 1, net.failures[i] + net.busy_ccas[i])


@kernel
def _transmit(net: RoutingNet) -> None:
    for sender in net.senders[: net.n_senders]:
        i, kind = int(sender), int(net.sending[sender])
        net.frames_sent[kind] += 1
        stages.on_air(net, i, kind)
        if kind == DATA:
            _unicast(net, i, int(net.receiver[i]))
        else:
            net.frames_due[i, kind] -= 1
            _broadcast(net, i, kind)
        _back_off(net, i)


@kernel
def _bill(net: RoutingNet, i: int, cause: int, power_w: float, size: int) -> None:
    if i != net.n_nodes:  # the sink has mains power
        net.cost_j[cause, i] += power_w * airtime_s(size)
        net.radio_s[i] += airtime_s(size)


@kernel
def _unicast(net: RoutingNet, i: int, to: int) -> None:
    """A data frame, and its acknowledgement at the same power."""
    send_w, faded_mw = SEND_W[net.power_level[i]], net.sending_mw[i] * fading(net, i, to)
    _bill(net, i, TX, send_w, net.frame_bytes)
    _bill(net, i, RX, RECEIVE_W, ACK_BYTES)
    net.attempts[i] += 1
    gain, acknowledged = mean_gain(net, i, to), False
    signal_mw = faded_mw * gain * jitter(net, draw(net))
    if listening(net, to) and decodes(
        net, i, to, signal_mw, interference_mw(net, i, to), net.frame_bytes
    ):
        net.occupied_slot[to] = net.slot
        _bill(net, to, RX, RECEIVE_W, net.frame_bytes)
        _bill(net, to, TX, send_w, ACK_BYTES)
        if not net.handed_over[i]:  # a repeat is acknowledged, but not taken twice
            hear_data(net, to, i)
            hand_over(net, i, to)
        signal_mw = (
            faded_mw * (mean_gain(net, to, i) if net.n_traced else gain) * jitter(net, draw(net))
        )
        acknowledged = decodes(net, to, i, signal_mw, 0.0, ACK_BYTES)
        if acknowledged and to == net.parent[i]:
            snr = signal_mw / (net.sending_mw[i] * net.floor_mw)
            update_snr(net, i, int(net.parent_entry[i]), snr, SNR_SMOOTHING / 3)
    _finish_attempt(net, i, acknowledged)


@kernel
def _finish_attempt(net: RoutingNet, i: int, acknowledged: bool) -> None:
    net.acknowledged[i] += acknowledged
    net.failures[i] += not acknowledged
    if acknowledged or net.failures[i] > net.retries:
        net.blamed[net.receiver[i]] += not net.handed_over[i]
        net.unacknowledged[i] += not acknowledged
        broken = update_etx(net, i, acknowledged)
        release_first(net, i, RETRIES)
        if broken:
            lose_parent(net, i)


@kernel
def _broadcast(net: RoutingNet, i: int, kind: int) -> None:
    """Signalling goes out at full power. That of a node in quarantine is ignored, at no cost."""
    size = FRAME_BYTES[net.signalling][kind]
    _bill(net, i, CONTROL, SEND_W[0], size)
    rank, hops, version = float(net.rank[i]), int(net.hops[i]), int(net.version[i])
    if kind == ADVERT:
        net.advertised_rank[i], net.advertised_version[i] = rank, version
        net.advertised_step[i] = net.step
        rank, hops, version = stages.claim(net, i, rank, hops, version)
    count = 0 if net.quarantined[i] else find_listeners(net, i)
    if kind == FILLER:  # nothing in it is used, so whether it survives is of no account
        for k in range(count):
            if net.receiver_gain[k] > net.noise_mw[net.receivers_in_range[k]]:
                _bill(net, net.receivers_in_range[k], CONTROL, RECEIVE_W, size)
        return
    compute_signal_levels(net, i, count)
    first = 0
    while first < count:
        n_decoders = draw_receptions(net, i, first, count, size)
        first, draws = count, net.draws
        for k in net.decoders[:n_decoders]:
            hearer, net.draws = int(net.receivers_in_range[k]), net.draws_after[k]
            net.occupied_slot[hearer] = net.slot
            _bill(net, hearer, CONTROL, RECEIVE_W, size)
            stages.on_hearing(net, hearer, i, kind, version)
            if kind == ADVERT:
                hear_advert(net, hearer, i, net.heard_mw[k] / net.floor_mw, rank, hops, version)
            else:
                hear_request(net, hearer, i)
            if net.draws != net.draws_after[k]:  # it drew a backoff, so the rest draw anew
                first, draws = k + 1, net.draws
                break
        net.draws = draws
