"""What is due when, so that idle time and idle nodes cost nothing.

There are two heaps, each with at most one event for a place. One holds what each busy radio does
next, and is small. The other holds each place's earliest timer. An event is its time in
microseconds, followed by the bits of its place.
"""

from typing import Any

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.keys import INDEX_BITS, INDEX_MASK, NO_KEY
from wsn_gym.physics.streams import uniform
from wsn_gym.routing.radio.transceiver import BACKOFF_US, CCA_US, SECOND_US
from wsn_gym.routing.state import BACKING_OFF, IDLE, N_TIMERS, NONE, WAKE_TIMER, RoutingNet

RADIOS, TIMERS = range(2)
NEVER_US = 2**45
_JITTER_S = 0.08


@kernel
def clear_schedule(net: RoutingNet) -> None:
    for heap in (RADIOS, TIMERS):
        net.n_events[heap] = 0
        net.events[heap][:] = NO_KEY
        net.event_of[heap][:] = NONE
    for i in range(net.n_places):
        net.timer_us[i][:] = NEVER_US


@kernel
def schedule(net: RoutingNet, heap: int, i: int, at_us: int) -> None:
    """Give a place an event, or move the one that it has."""
    at = int(net.event_of[heap, i])
    if at == NONE:
        at = net.n_events[heap]
        net.n_events[heap] += 1
    _sift(net, heap, at, (at_us << INDEX_BITS) | np.int64(i))


@kernel
def cancel(net: RoutingNet, heap: int, i: int) -> None:
    at, last = int(net.event_of[heap, i]), net.n_events[heap] - 1
    if at != NONE:
        moved, net.events[heap, last] = net.events[heap, last], NO_KEY
        net.n_events[heap], net.event_of[heap, i] = last, NONE
        if at != last:
            _sift(net, heap, at, moved)


@kernel
def _sift(net: RoutingNet, heap: int, at: int, event: Any) -> None:
    """Put an event where it belongs, starting from a free position."""
    events, event_of, count = net.events[heap], net.event_of[heap], net.n_events[heap]
    while True:
        other = (at - 1) >> 1
        if at == 0 or events[other] < event:
            other = 2 * at + 1
            if other >= count:
                break
            other += events[other + 1] < events[other]
            if event < events[other]:
                break
        events[at], event_of[events[other] & INDEX_MASK] = events[other], at
        events[other], at = event, other
    events[at], event_of[event & INDEX_MASK] = event, at


@kernel
def set_timer(net: RoutingNet, i: int, timer: int, at_s: float) -> None:
    """A time that has passed means now."""
    net.timer_us[i, timer] = max(int(min(at_s * SECOND_US, NEVER_US)), net.now_us)
    schedule_timers(net, i)


@kernel
def schedule_timers(net: RoutingNet, i: int) -> None:
    earliest_us = NEVER_US
    for timer in range(N_TIMERS):
        earliest_us = min(earliest_us, net.timer_us[i, timer])
    schedule(net, TIMERS, i, earliest_us)


@kernel
def is_set(net: RoutingNet, i: int, timer: int) -> bool:
    return bool(net.timer_us[i, timer] < NEVER_US)


@kernel
def draw(net: RoutingNet) -> float:
    """The step's next draw for medium access and timers."""
    net.draws += 1
    return uniform(net.access_key, net.draws)


@kernel
def now_s(net: RoutingNet) -> float:
    return net.now_us * (1 / SECOND_US)


@kernel
def back_off(net: RoutingNet, i: int, from_us: int) -> None:
    """Wait a random time, and then assess the channel."""
    exponent = min(net.min_backoff_exponent + net.busy_ccas[i], net.max_backoff_exponent)
    wait_us = int(draw(net) * (1 << exponent)) * BACKOFF_US
    net.radio_state[i] = BACKING_OFF
    schedule(net, RADIOS, i, max(from_us, net.ready_us[i]) + wait_us + CCA_US)


@kernel
def wake(net: RoutingNet, i: int) -> None:
    """A place has something to send."""
    if net.radio_state[i] == IDLE:
        back_off(net, i, net.now_us)


@kernel
def wake_soon(net: RoutingNet, i: int) -> None:
    """Neighbours that answer the same frame must not all answer together."""
    if not is_set(net, i, WAKE_TIMER):
        set_timer(net, i, WAKE_TIMER, now_s(net) + _JITTER_S * draw(net))
