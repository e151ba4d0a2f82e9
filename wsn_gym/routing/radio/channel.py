"""How strongly one place hears another.

A link's shadowing and fading are drawn from its two ends' indices whenever they are needed,
so nothing is stored for each pair. A measured trace takes the place of all of this. A *gain* is
the power in mW that arrives from a sender at full power.
"""

import math

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.streams import CHANNEL, QUANTILE_MASK, episode_stream, fold, uniform
from wsn_gym.physics.topology import distance2_m2, find_within, square_m2
from wsn_gym.routing.state import MAX_CACHED_RECEIVERS, NEGLIGIBLE, NONE, RoutingNet

_SHADOWING, _FADING, _JITTER = range(3)
_INTERFERERS, _TRACE = range(2)


@kernel
def _path_gain(net: RoutingNet, d2_m2: float) -> float:
    d2_m2 = max(d2_m2, 1.0)
    if net.path_loss_exponent == 3.0:  # the default, which is far quicker than a power
        return net.gain_at_1m / (d2_m2 * math.sqrt(d2_m2))
    return float(net.gain_at_1m * maths.power(d2_m2, -0.5 * net.path_loss_exponent))


@kernel
def _link_key(net: RoutingNet, a: int, b: int) -> np.uint64:
    return fold(net.shadow_key, np.int64(min(a, b)) * net.n_places + np.int64(max(a, b)))


@kernel
def _spread(net: RoutingNet, kind: int, key: np.uint64) -> float:
    return float(net.spread_gains[kind, key & QUANTILE_MASK])


@kernel
def mean_gain(net: RoutingNet, a: int, b: int) -> float:
    """Path loss and shadowing from a to b."""
    if net.n_traced:
        return float(net.traced[a, b, 0])
    return _path_gain(net, distance2_m2(net, a, b)) * _spread(net, _SHADOWING, _link_key(net, a, b))


@kernel
def fading(net: RoutingNet, a: int, b: int, step: int) -> float:
    """A link's slow fading in a step. Links change theirs at different times."""
    if net.n_traced:
        return 1.0
    key = _link_key(net, a, b)
    period = int(step * net.fadings_per_s + float(np.int64(key >> np.uint64(40))) * 2.0**-24)
    return _spread(net, _FADING, fold(key, period))


@kernel
def frame_gain(net: RoutingNet, a: int, b: int, luck: np.uint64) -> float:
    """How strong one frame is at b, if a sends it at full power."""
    if net.n_traced:
        return float(net.traced[a, b, 0]) * (net.traced[a, b, 1] > 0)
    if distance2_m2(net, a, b) > net.interfering_m2:
        return 0.0
    return mean_gain(net, a, b) * fading(net, a, b, net.step) * _spread(net, _JITTER, luck)


@kernel
def noise_at_mw(net: RoutingNet, at: int) -> float:
    """A measured delivery ratio already holds the effect of the noise floor."""
    return float(net.noise_mw[at] - 0.999999 * net.floor_mw * (net.n_traced > 0))


@kernel
def best_chance(net: RoutingNet, a: int, b: int) -> float:
    """The chance that a frame arrives if nothing disturbs it."""
    return float(net.traced[a, b, 1]) if net.n_traced else 1.0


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
    reach_m2 = math.inf if net.n_traced else net.reach_m2
    near = find_within(net, net.x_m[i], net.y_m[i], net.z_m[i], reach_m2)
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
    """Set the noise of the coming second. Interferers take turns to move, on the ground."""
    changed = nodes_moved
    for k in range(net.n_interferers):
        changed |= _interferer_clock(net, k) % net.interferer_stay_s == 0
    if not changed:
        return
    net.noise_mw[:] = net.floor_mw
    span_m2 = maths.power(
        net.interferer_share * net.gain_at_1m / (NEGLIGIBLE * net.floor_mw),
        2 / net.path_loss_exponent,
    )
    for k in range(net.n_interferers):
        stay = _interferer_clock(net, k) // net.interferer_stay_s
        key = fold(fold(fold(episode_stream(net, CHANNEL), _INTERFERERS), k), stay)
        if not net.interferer_held[k]:
            net.interferer_m[k, 0] = net.left_m + net.width_m * uniform(key, 0)
            net.interferer_m[k, 1] = net.bottom_m + net.height_m * uniform(key, 1)
        x_m, y_m, z_m = net.interferer_m[k, 0], net.interferer_m[k, 1], net.floor_m
        near = find_within(net, x_m, y_m, z_m, span_m2)
        net.candidates[near] = net.n_nodes
        for i in net.candidates[: near + 1]:
            gain = _path_gain(net, square_m2(net.x_m[i] - x_m, net.y_m[i] - y_m, net.z_m[i] - z_m))
            net.noise_mw[i] += (
                net.interferer_share * gain * _spread(net, _SHADOWING, fold(key, 2 + i))
            )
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
