"""Whether a frame gets through: to one receiver, or to each of a broadcast's listeners."""

import math

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.streams import uniform
from wsn_gym.routing.radio.channel import (
    add_interference,
    apply_fading,
    find_receivers_in_range,
    jitter,
    may_interfere,
    mean_gain,
)
from wsn_gym.routing.radio.scheduler import draw
from wsn_gym.routing.radio.transceiver import CLEAN_SINR, frame_success
from wsn_gym.routing.state import RoutingNet

_LEAST_USEFUL_SINR = 0.3  # below it fewer than one frame in a million gets through
_NEVER_MW = 1e300


@kernel
def listening(net: RoutingNet, i: int) -> bool:
    """A radio does one thing in a slot."""
    return bool((net.occupied_slot[i] != net.slot) & (i == net.n_nodes or net.alive[i]))


@kernel
def interference_mw(net: RoutingNet, wanted: int, at: int) -> float:
    """From this slot's senders, other than the `wanted` one."""
    total_mw = 0.0
    for sender in net.senders[: net.n_senders]:
        if sender != wanted and may_interfere(net, sender, at, 0.0):
            total_mw += net.sending_mw[sender] * mean_gain(net, sender, at)
    return total_mw


@kernel
def _noise_mw(net: RoutingNet, at: int) -> float:
    """A measured delivery ratio already holds the effect of the noise floor."""
    return float(net.noise_mw[at] - 0.999999 * net.floor_mw * (net.n_traced > 0))


@kernel
def _best_chance(net: RoutingNet, a: int, b: int) -> float:
    return float(net.traced[a, b, 1]) if net.n_traced else 1.0


@kernel
def decodes(net: RoutingNet, a: int, b: int, signal_mw: float, other_mw: float, size: int) -> bool:
    sinr = signal_mw / (_noise_mw(net, b) + other_mw)
    chance = _best_chance(net, a, b) * frame_success(sinr, size)
    return chance >= 1.0 or draw(net) < chance


@kernel
def find_listeners(net: RoutingNet, i: int) -> int:
    """Keep those of the receivers in range that are listening, and count them."""
    count = 0
    for k in range(find_receivers_in_range(net, i)):
        hearer = net.receivers_in_range[k]
        net.receivers_in_range[count], net.receiver_gain[count] = hearer, net.receiver_gain[k]
        count += listening(net, hearer)
    return count


@kernel
def compute_signal_levels(net: RoutingNet, i: int, count: int) -> None:
    """Each listener's signal and interference, and the levels between which chance decides."""
    apply_fading(net, i, count)
    for k in range(count):
        net.noise_and_interference_mw[k] = _noise_mw(net, net.receivers_in_range[k])
        net.always_lost_below_mw[k] = (
            _LEAST_USEFUL_SINR * net.noise_and_interference_mw[k] * (net.n_traced == 0)
        )
    if net.n_senders > 1:
        spread_m = _locate_listeners(net, i, count)
        for sender in net.senders[: net.n_senders]:
            if sender != i and may_interfere(net, sender, i, spread_m):
                add_interference(net, sender, count)
    for k in range(count):
        flawless = _best_chance(net, i, net.receivers_in_range[k]) >= 1.0
        net.always_decoded_above_mw[k] = (
            CLEAN_SINR * net.noise_and_interference_mw[k] if flawless else _NEVER_MW
        )


@kernel
def _locate_listeners(net: RoutingNet, i: int, count: int) -> float:
    """Note their positions side by side, and return the distance to the farthest."""
    from_x_m, from_y_m, farthest_m2 = net.x_m[i], net.y_m[i], 0.0
    for k in range(count):
        x_m, y_m = net.x_m[net.receivers_in_range[k]], net.y_m[net.receivers_in_range[k]]
        net.receiver_xy_m[0, k], net.receiver_xy_m[1, k] = x_m, y_m
        farthest_m2 = max(farthest_m2, (x_m - from_x_m) ** 2 + (y_m - from_y_m) ** 2)
    return math.sqrt(farthest_m2)


@kernel
def draw_receptions(net: RoutingNet, i: int, first: int, count: int, size: int) -> int:
    """List in `net.decoders` the listeners from `first` on that decode a broadcast; count them.

    Each takes a draw for its jitter, and one more if it is in doubt; `draws_after` counts them
    so far. The passes are apart so that none has a branch to mispredict, and indices are
    unsigned so that none is checked for wrapping.
    """
    key, before, shares, luck = net.access_key, net.draws, net.coming_draws, net.coming_jitter
    for d in range(2 * (count - first)):
        shares[d] = uniform(key, before + 1 + d)
    for d in range(2 * (count - first)):
        luck[d] = jitter(net, shares[d])
    used, n_doubtful = np.uint64(0), 0
    for k in range(np.uint64(first), np.uint64(count)):
        net.heard_mw[k] = signal_mw = net.signal_mw[k] * luck[used]
        net.decoded[k] = certain = signal_mw >= net.always_decoded_above_mw[k]
        doubtful = (signal_mw >= net.always_lost_below_mw[k]) > certain
        used += np.uint64(1 + doubtful)
        net.draws_after[k], net.decoders[np.uint64(n_doubtful)] = before + np.int64(used), k
        n_doubtful += doubtful
    net.draws = before + int(np.int64(used))
    for k in net.decoders[:n_doubtful]:
        success = frame_success(net.heard_mw[k] / net.noise_and_interference_mw[k], size)
        share = shares[net.draws_after[k] - before - 1]
        net.decoded[k] = share < _best_chance(net, i, net.receivers_in_range[k]) * success
    n_decoders = 0
    for k in range(np.uint64(first), np.uint64(count)):
        net.decoders[n_decoders] = k
        n_decoders += net.decoded[k]
    return n_decoders
