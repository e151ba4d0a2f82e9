"""One second of a routed network: its radios and its timers, each when it is due."""

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.keys import INDEX_BITS, INDEX_MASK
from wsn_gym.physics.streams import ACCESS, stream
from wsn_gym.routing.protocol import rpl, signalling, trickle
from wsn_gym.routing.protocol.queues import make_reading
from wsn_gym.routing.radio.medium_access import serve_radio
from wsn_gym.routing.radio.scheduler import (
    NEVER_US,
    RADIOS,
    TIMERS,
    schedule_timers,
    wake,
)
from wsn_gym.routing.radio.transceiver import SECOND_US
from wsn_gym.routing.state import (
    ADVERT_TIMER,
    DAO_TIMER,
    INTERVAL_TIMER,
    LISTENING,
    N_TIMERS,
    PROBE_TIMER,
    READING_TIMER,
    REQUEST_TIMER,
    RoutingNet,
)


@kernel
def open_step(net: RoutingNet) -> None:
    """Clear what is counted step by step."""
    net.access_key, net.draws = stream(net, ACCESS), 0
    net.lost_now, net.delivered_now, net.lateness_now = 0, 0, 0.0
    net.attempts[:] = net.acknowledged[:] = net.received[:] = net.blamed[:] = net.served[:] = 0
    net.held_us[:] = net.unacknowledged[:] = 0
    net.radio_s[:] = 0.0
    for cause in range(net.n_causes):
        net.cost_j[cause][:] = 0.0


@kernel
def play_second(net: RoutingNet) -> None:
    end_us = net.step * SECOND_US
    while True:
        radio, timer = net.events[RADIOS, 0], net.events[TIMERS, 0]
        net.now_us = min(min(radio, timer) >> INDEX_BITS, end_us)
        if net.now_us == end_us:
            break
        if radio <= timer:
            serve_radio(net, radio & INDEX_MASK)
        else:
            _fire_timer(net, timer & INDEX_MASK)
    idle_w = net.listening_share * net.receive_w + (1 - net.listening_share) * net.sleep_w
    for i in range(net.n_nodes):
        net.cost_j[LISTENING, i] = net.alive[i] * idle_w * max(1.0 - net.radio_s[i], 0.0)


@kernel
def _fire_timer(net: RoutingNet, i: int) -> None:
    """Fire a place's earliest timer. Those of a dead node lapse, but its readings stay due."""
    timer = 0
    for other in range(1, N_TIMERS):
        timer = other if net.timer_us[i, other] < net.timer_us[i, timer] else timer
    net.timer_us[i, timer] = NEVER_US
    if timer == READING_TIMER:
        make_reading(net, i)  # it sets the timer again
        return
    schedule_timers(net, i)
    if i != net.n_nodes and not net.alive[i]:
        return
    if timer == ADVERT_TIMER:
        signalling.advertise_on_time(net, i)
    elif timer == INTERVAL_TIMER:
        trickle.double_interval(net, i)
    elif timer == REQUEST_TIMER:
        signalling.request_on_time(net, i)
    elif timer == DAO_TIMER:
        rpl.register_on_time(net, i)
    elif timer == PROBE_TIMER:
        rpl.probe_on_time(net, i)
    else:
        wake(net, i)
