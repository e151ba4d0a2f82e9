"""Random-waypoint movement."""

import math

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.network import Network
from wsn_gym.physics.streams import MOBILITY, fold, stream, uniform


@kernel
def start_waypoints(net: Network) -> None:
    """Give each node its first leg."""
    if net.max_speed_m == 0.0:
        return
    key = stream(net, MOBILITY)
    for i in range(net.n_nodes):
        _choose_leg(net, i, fold(key, i))
        # Slow legs last longer. Starting from that mix keeps the mean speed from decaying.
        ratio = net.max_speed_m / net.min_speed_m
        net.speed_m[i] = net.min_speed_m * maths.power(ratio, uniform(fold(key, i), 3))
        net.resting_steps[i] = 0


@kernel
def move_nodes(net: Network) -> bool:
    """Move every node by one step, and say whether this network moves at all.

    The dead are carried on too, so that every policy meets the same positions.
    """
    if net.max_speed_m == 0.0:
        return False
    key = stream(net, MOBILITY)
    for i in range(net.n_nodes):
        if net.resting_steps[i] > 0:
            net.resting_steps[i] -= 1
            continue
        dx_m, dy_m = net.waypoint_m[i, 0] - net.x_m[i], net.waypoint_m[i, 1] - net.y_m[i]
        left_m = math.sqrt(dx_m * dx_m + dy_m * dy_m)
        if left_m > net.speed_m[i]:
            net.x_m[i] += dx_m * net.speed_m[i] / left_m
            net.y_m[i] += dy_m * net.speed_m[i] / left_m
        else:
            net.x_m[i], net.y_m[i] = net.waypoint_m[i, 0], net.waypoint_m[i, 1]
            net.resting_steps[i] = net.pause_steps
            _choose_leg(net, i, fold(key, i))
    return True


@kernel
def _choose_leg(net: Network, i: int, key: np.uint64) -> None:
    net.waypoint_m[i, 0] = net.left_m + net.width_m * uniform(key, 0)
    net.waypoint_m[i, 1] = net.bottom_m + net.height_m * uniform(key, 1)
    net.speed_m[i] = net.min_speed_m + (net.max_speed_m - net.min_speed_m) * uniform(key, 2)
