"""The columns with which every environment's observation begins."""

import math
from typing import Any

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network
from wsn_gym.physics.topology import distance2_m2

PLACE_MEANINGS = {
    "alive": "1 while the node lives",
    "x_m": "position, over the field's side, from its left edge",
    "y_m": "position, over the field's side, from its bottom edge",
    "sink_distance_m": "over the distance from the sink to the field's farthest corner",
    "energy_j": "energy left, over the largest battery",
}
_X, _Y, _SINK_DISTANCE = map([*PLACE_MEANINGS].index, ("x_m", "y_m", "sink_distance_m"))


def place_units(config: Any) -> dict[str, dict[str, Any]]:
    """The keyword arguments of each of these `Feature`s."""
    area, (sink_x_m, sink_y_m) = config.area, config.sink
    reach_m = math.hypot(
        abs(area.left_m + area.width_m / 2 - sink_x_m) + area.width_m / 2,
        abs(area.bottom_m + area.height_m / 2 - sink_y_m) + area.height_m / 2,
    )
    return {
        "alive": {"kind": bool},
        "x_m": {"scale": config.field_m, "offset": area.left_m},
        "y_m": {"scale": config.field_m, "offset": area.bottom_m},
        "sink_distance_m": {"scale": reach_m or 1.0},
        "energy_j": {"scale": float(config.batteries_j.max())},
    }


@kernel
def scale_into(net: Network, column: int, values: Array, offset: float) -> None:
    """Fill a column from physical values. Those beyond its range read as the nearest end."""
    out, per_unit = net.columns[column], net.per_unit[column]
    for i in range(net.n_nodes):
        out[i] = min(max((values[i] - offset) * per_unit, 0.0), 1.0)


@kernel
def note_places(net: Network) -> None:
    """Fill the columns that change only when nodes move."""
    for i in range(net.n_nodes):
        net.work[i] = math.sqrt(distance2_m2(net, i, net.n_nodes))
    scale_into(net, _SINK_DISTANCE, net.work, 0.0)
    scale_into(net, _X, net.x_m, net.left_m)
    scale_into(net, _Y, net.y_m, net.bottom_m)
