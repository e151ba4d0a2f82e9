"""How strongly one place hears another.

A link's shadowing and fading are drawn from its two ends' indices whenever they are needed,
so nothing is stored for each pair. A measured trace takes the place of all of this.
"""

import math

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.streams import CHANNEL, episode_stream, fold, uniform
from wsn_gym.physics.topology import distance2_m2, find_within
from wsn_gym.routing.state import MAX_CACHED_RECEIVERS, N_QUANTILES, NONE, RoutingNet

_SHADOWING, _FADING, _JITTER = range(3)
_INTERFERERS, _TRACE = range(2)
_QUANTILE_MASK = np.uint64(N_QUANTILES - 1)
_NEGLIGIBLE = 1 / 64  # of the noise floor: interference this weak before shadowing is left out


@kernel
def _cube_law_gain(net: RoutingNet, d2_m2: float) -> float:
    """The default exponent, far quicker than a power."""
    d2_m2 = max(d2_m2, 1.0)
    return net.gain_at_1m / (d2_m2 * math.sqrt(d2_m2))


@kernel
def _path_gain(net: RoutingNet, d2_m2: float) -> float:
    if net.path_loss_exponent == 3.0:
        return _cube_law_gain(net, d2_m2)
    return float(net.gain_at_1m * maths.power(max(d2_m2, 1.0), -0.5 * net.path_loss_exponent))


@kernel
def _link_key(net: RoutingNet, a: int, b: int) -> np.uint64:
    return fold(net.shadow_key, np.int64(min(a, b)) * net.n_places + np.int64(max(a, b)))


@kernel
def _spread(net: RoutingNet, kind: int, key: np.uint64) -> float:
    return float(net.spread_gains[kind, key & _QUANTILE_MASK])


@kernel
def mean_gain(net: RoutingNet, a: int, b: int) -> float:
    """Path loss and shadowing from a to b."""
    if net.n_traced:
        return float(net.traced[a, b, 0])
    return _path_gain(net, distance2_m2(net, a, b)) * _spread(net, _SHADOWING, _link_key(net, a, b))


@kernel
def _interfering_m(net: RoutingNet) -> float:
    return math.sqrt(2 * net.reach_m2)


@kernel
def may_interfere(net: RoutingNet, a: int, b: int, within_m: float) -> bool:
    """Whether a's frames matter anywhere within this distance of b."""
    reach_m = _interfering_m(net) + within_m
    return bool((net.n_traced > 0) | (distance2_m2(net, a, b) <= reach_m * reach_m))


@kernel
def _fading_key(net: RoutingNet, a: int, b: int, periods: float) -> np.uint64:
    """Links change their fading at different times."""
    key = _link_key(net, a, b)
    return fold(key, int(periods + float(np.int64(key >> np.uint64(40))) * 2.0**-24))


@kernel
def _fade(net: RoutingNet, key: np.uint64) -> float:
    return 1.0 if net.n_traced else _spread(net, _FADING, key)


@kernel
def fading(net: RoutingNet, a: int, b: int) -> float:
    """A link's slow fading."""
    return _fade(net, _fading_key(net, a, b, net.step / net.fading_s))


@kernel
def apply_fading(net: RoutingNet, i: int, count: int) -> None:
    """Set `signal_mw` of a broadcast. Keys are made apart from look-ups, so that they vectorise."""
    periods = net.step / net.fading_s
    for k in range(count):
        net.link_keys[k] = _fading_key(net, i, net.receivers_in_range[k], periods)
    for k in range(count):
        net.signal_mw[k] = net.receiver_gain[k] * _fade(net, net.link_keys[k])


@kernel
def add_interference(net: RoutingNet, sender: int, count: int) -> None:
    """Add another sender's frame to the interference at each receiver of a broadcast."""
    sent_mw, x_m, y_m = net.sending_mw[sender], net.x_m[sender], net.y_m[sender]
    if net.n_traced or net.path_loss_exponent != 3.0:  # neither vectorises
        for k in range(count):
            if may_interfere(net, sender, net.receivers_in_range[k], 0.0):
                net.noise_and_interference_mw[k] += sent_mw * mean_gain(
                    net, sender, net.receivers_in_range[k]
                )
        return
    for k in range(count):
        d2_m2 = (net.receiver_xy_m[0, k] - x_m) ** 2 + (net.receiver_xy_m[1, k] - y_m) ** 2
        net.link_gain[k] = _cube_law_gain(net, d2_m2) * (d2_m2 <= _interfering_m(net) ** 2)
    for k in range(count):
        net.link_keys[k] = _link_key(net, sender, net.receivers_in_range[k])
    for k in range(count):
        net.noise_and_interference_mw[k] += (
            sent_mw * net.link_gain[k] * _spread(net, _SHADOWING, net.link_keys[k])
        )


@kernel
def jitter(net: RoutingNet, share: float) -> float:
    """One frame's luck, from a uniform draw."""
    return 1.0 if net.n_traced else float(net.spread_gains[_JITTER, np.uint32(share * N_QUANTILES)])


@kernel
def clear_receiver_cache(net: RoutingNet) -> None:
    net.n_cached_receivers[:] = NONE


@kernel
def find_receivers_in_range(net: RoutingNet, i: int) -> int:
    """Put those that may hear i at the front of `net.receivers_in_range`, and count them."""
    count = int(net.n_cached_receivers[i])
    if count != NONE:
        for k in range(count):
            net.receivers_in_range[k], net.receiver_gain[k] = (
                net.cached_receivers[i, k],
                net.cached_gain[i, k],
            )
        return count
    near = find_within(net, net.x_m[i], net.y_m[i], math.inf if net.n_traced else net.reach_m2)
    net.candidates[near], count = net.n_nodes, 0
    for other in net.candidates[: near + 1]:
        gain = mean_gain(net, i, int(other))
        net.receivers_in_range[count], net.receiver_gain[count] = other, gain
        count += (gain >= net.faintest_gain) & (other != i)
    if count <= MAX_CACHED_RECEIVERS:
        net.n_cached_receivers[i] = count
        for k in range(count):
            net.cached_receivers[i, k], net.cached_gain[i, k] = (
                net.receivers_in_range[k],
                net.receiver_gain[k],
            )
    return count


@kernel
def update_noise(net: RoutingNet, nodes_moved: bool) -> None:
    """Set the noise of the coming second. Interferers take turns to move."""
    changed = nodes_moved
    for k in range(net.n_interferers):
        changed |= _interferer_clock(net, k) % net.interferer_stay_s == 0
    if not changed:
        return
    net.noise_mw[:] = net.floor_mw
    span_m2 = maths.power(
        net.interferer_mw * net.gain_at_1m / (_NEGLIGIBLE * net.floor_mw),
        2 / net.path_loss_exponent,
    )
    for k in range(net.n_interferers):
        stay = _interferer_clock(net, k) // net.interferer_stay_s
        key = fold(fold(fold(episode_stream(net, CHANNEL), _INTERFERERS), k), stay)
        x_m = net.interferer_m[k, 0] = net.left_m + net.width_m * uniform(key, 0)
        y_m = net.interferer_m[k, 1] = net.bottom_m + net.height_m * uniform(key, 1)
        near = find_within(net, x_m, y_m, span_m2)
        net.candidates[near] = net.n_nodes
        for i in net.candidates[: near + 1]:
            gain = _path_gain(net, (net.x_m[i] - x_m) ** 2 + (net.y_m[i] - y_m) ** 2)
            net.noise_mw[i] += net.interferer_mw * gain * _spread(net, _SHADOWING, fold(key, 2 + i))
    for i in range(net.n_places):
        net.noise_rise_db[i] = maths.to_db(net.noise_mw[i] / net.floor_mw)


@kernel
def _interferer_clock(net: RoutingNet, k: int) -> int:
    return net.step + k * net.interferer_stay_s // net.n_interferers


@kernel
def start_trace(net: RoutingNet) -> None:
    """Pick where in the trace the episode begins. Until it is first reported, a link is as then."""
    if not net.n_traced:
        return
    net.traced[:] = 0.0
    for report in range(net.n_reports - 1, -1, -1):
        _apply(net, report)
    spare_s = max(net.report_time_s[net.n_reports - 1] - net.max_steps, 0.0)
    net.trace_start_s, net.next_report = spare_s * uniform(episode_stream(net, CHANNEL), _TRACE), 0
    replay_trace(net)


@kernel
def replay_trace(net: RoutingNet) -> None:
    """Take in the reports up to the coming second."""
    first, until_s = net.next_report, net.trace_start_s + net.step
    while net.next_report < net.n_reports and net.report_time_s[net.next_report] <= until_s:
        _apply(net, net.next_report)
        net.next_report += 1
    if net.next_report > first:
        clear_receiver_cache(net)


@kernel
def _apply(net: RoutingNet, report: int) -> None:
    for k in range(2):
        net.traced[net.report_link[report, 0], net.report_link[report, 1], k] = net.report_value[
            report, k
        ]
