"""The Trickle timer (RFC 6206): adverts come ever more seldom, until there is news."""

from wsn_gym.jit.kernels import kernel
from wsn_gym.routing.radio.scheduler import draw, now_s, set_timer
from wsn_gym.routing.state import ADVERT_TIMER, INTERVAL_TIMER, RoutingNet


@kernel
def _begin_interval(net: RoutingNet, i: int, length_s: float) -> None:
    net.interval_s[i], net.n_consistent[i] = length_s, 0
    set_timer(net, i, ADVERT_TIMER, now_s(net) + length_s * (0.5 + 0.5 * draw(net)))
    set_timer(net, i, INTERVAL_TIMER, now_s(net) + length_s)


@kernel
def double_interval(net: RoutingNet, i: int) -> None:
    _begin_interval(net, i, min(2 * net.interval_s[i], net.trickle_max_s))


@kernel
def start_over(net: RoutingNet, i: int) -> None:
    if net.interval_s[i] > net.trickle_min_s:
        _begin_interval(net, i, net.trickle_min_s)
