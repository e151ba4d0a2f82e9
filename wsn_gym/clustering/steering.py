"""A sink that the policy steers."""

import math

from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.clustering.state import ClusterNet
from wsn_gym.core.actions import STEERING, STILL, clip
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array

_TREE, _DISCRETE = map(ClusterConfig.action_modes.index, ("tree", "discrete"))
_N_STEERING = len(STEERING)


@kernel
def count_steering(net: ClusterNet) -> int:
    return _N_STEERING * (net.sink_speed_m > 0)


@kernel
def steer_sink(net: ClusterNet, action: Array) -> None:
    """Move the sink by the action's last two entries."""
    if net.sink_speed_m == 0.0:
        return
    across, up = float(action[len(action) - 2]), float(action[len(action) - 1])
    if net.action_mode == _TREE or net.action_mode == _DISCRETE:
        across, up = (across - STILL) / STILL, (up - STILL) / STILL
    across, up = clip(across), clip(up)
    sink, area_m = net.n_nodes, net.sink_area_m
    step_m = net.sink_speed_m / max(math.sqrt(across * across + up * up), 1.0)
    net.x_m[sink] = _moved_m(net.x_m[sink], across * step_m, area_m[0], area_m[2])
    net.y_m[sink] = _moved_m(net.y_m[sink], up * step_m, area_m[1], area_m[3])


@kernel
def _moved_m(at_m: float, by_m: float, low_m: float, size_m: float) -> float:
    """It stops at the edge. If events put it outside, it can only come back."""
    return min(max(at_m + by_m, min(low_m, at_m)), max(low_m + size_m, at_m))
