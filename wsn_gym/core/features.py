"""Observation columns: what one is, how it is decoded, and those that every environment has."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network
from wsn_gym.physics.topology import distance2_m2


class Feature(NamedTuple):
    """An observation column. Its physical value is `offset + scale * observed`.

    Args:
        name: The column's name, with its unit.
        meaning: What it is, in words.
        scale: See above.
        offset: See above.
        kind: `float`, `int` or `bool`: the type in which `Policy.columns` gives it.
        low: The least observed value.
        high: The greatest observed value.
        saturates: Whether it has no upper limit. A value x is then observed as x / (x + scale).
        formula: The observed value as a formula, for the manual.

    Example:
        >>> queue = Feature("queue", "Packets queued.", scale=8, kind=int, formula="x / 8")
    """

    name: str
    meaning: str
    scale: float = 1.0
    offset: float = 0.0
    kind: type = float
    low: float = 0.0
    high: float = 1.0
    saturates: bool = False
    formula: str = "x"


@kernel
def decode_column(observed: Any, scale: Any, offset: Any, saturates: Any = None) -> Any:
    """An observed value in physical units, for compiled code that reads rows by itself.

    Args:
        observed: A number or an array from an observation.
        scale: The column's scale, as `Policy.locate_column` gives it.
        offset: The column's offset.
        saturates: True for a counter of an attack environment, which has no upper limit.

    Returns:
        The physical value.

    Example:
        >>> decode_column(0.5, 50.0, -5.0)
        20.0
    """
    if saturates is not None:
        observed = observed / np.maximum(1 - observed * saturates, 1e-7)
    return observed * scale + offset


Meanings = Mapping[str, tuple[str, str]]  # a column's name -> its meaning, and its formula
PLACE_MEANINGS = {
    "alive": ("1 while the node lives.", "x"),
    "x_m": ("The node's position from left to right.", "(x - left edge) / field_m"),
    "y_m": ("Its position from bottom to top.", "(x - bottom edge) / field_m"),
    "sink_distance_m": (
        "Its distance to the sink.",
        "x / (distance from the sink to the farthest corner)",
    ),
    "energy_j": ("The energy that it has left.", "x / largest battery"),
}
_ALIVE, _ENERGY = map([*PLACE_MEANINGS].index, ("alive", "energy_j"))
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


def described(meanings: Meanings, units: Mapping[str, Mapping[str, Any]]) -> tuple[Feature, ...]:
    return tuple(
        Feature(name, meaning, formula=formula, **units.get(name, {}))
        for name, (meaning, formula) in meanings.items()
    )


def place_features(config: Any) -> tuple[Feature, ...]:
    """The five columns with which every environment's rows begin.

    Args:
        config: The environment's options.

    Returns:
        The features `alive`, `x_m`, `y_m`, `sink_distance_m` and `energy_j`.

    Example:
        >>> place_features(load_task("WSNCluster-v0").config.from_options({}))[1].scale
        200.0
    """
    return described(PLACE_MEANINGS, place_units(config))


@kernel
def scale_into(net: Network, column: int, values: Array, offset: float) -> None:
    """Fill a column from physical values. Those beyond its range read as the nearest end."""
    out, per_unit = net.columns[column], net.per_unit[column]
    for i in range(net.n_nodes):
        out[i] = min(max((values[i] - offset) * per_unit, 0.0), 1.0)


@kernel
def write_position_columns(net: Network) -> None:
    """Fill the columns that change only when nodes move."""
    for i in range(net.n_nodes):
        net.work[i] = math.sqrt(distance2_m2(net, i, net.n_nodes))
    scale_into(net, _SINK_DISTANCE, net.work, 0.0)
    scale_into(net, _X, net.x_m, net.left_m)
    scale_into(net, _Y, net.y_m, net.bottom_m)


@kernel
def interleave(net: Network, obs: Array, width: int) -> None:
    """Columns into rows. With a constant `width` the compiler unrolls it."""
    columns = net.columns
    for i in range(net.n_nodes):
        for column in range(width):
            obs[np.uint64(i * width + column)] = columns[column, i]


@kernel
def write_observation(net: Network, obs: Array) -> None:
    """A kernel that fills the `place_features`, and then writes all of `net.columns` as rows.

    Args:
        net: The network. Its further columns must already be in `net.columns`.
        obs: The flat observation to write.

    Example:
        >>> observe = kernel(lambda net, obs: write_observation(net, obs))
    """
    write_position_columns(net)
    scale_into(net, _ALIVE, net.alive, 0.0)
    scale_into(net, _ENERGY, net.energy_j, 0.0)
    interleave(net, obs, net.n_columns)
