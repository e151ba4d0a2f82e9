"""Observation columns: what one is, how it is decoded, and those that every environment has."""

import itertools
import math
from collections import namedtuple
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network
from wsn_gym.physics.topology import measure_to_sinks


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
        "Its distance to the nearest sink.",
        "x / (distance from the sink to the farthest corner)",
    ),
    "energy_j": ("The energy that it has left.", "x / largest battery"),
}
_ALIVE, _ENERGY = map([*PLACE_MEANINGS].index, ("alive", "energy_j"))
_X, _Y, _SINK_DISTANCE = map([*PLACE_MEANINGS].index, ("x_m", "y_m", "sink_distance_m"))


LARGEST = float(np.finfo(np.float32).max)
_HEIGHT = {"z_m": ("Its height.", "(x - lowest node) / (highest node - lowest node)")}
_SINK_PLACE = {
    "sink_x_m": ("The sink's position from left to right.", "(x - left edge) / field_m"),
    "sink_y_m": ("The sink's position from bottom to top.", "(x - bottom edge) / field_m"),
}


def place_units(config: Any) -> dict[str, dict[str, Any]]:
    """The keyword arguments of each of these `Feature`s.

    Events can take a value anywhere. They lift its limits, and leave its scale as agents know it.
    """
    site, area, roamed = config.site, config.area, config.site.sink_area
    reach_m = min(map(site.farthest_m, site.sinks_m))
    if config.steers:
        corners_m = itertools.product(
            *((low, low + size) for low, size in (roamed[::2], roamed[1::2]))
        )
        reach_m = max(site.farthest_m((*at_m, *config.sink[2:])) for at_m in corners_m)
    high = {"high": LARGEST} if config.has_events else {}
    free = {"low": -LARGEST, **high} if config.has_events else {}

    def like_nodes(edge_m: float, low_m: float, size_m: float) -> dict[str, float]:
        ends = (low_m - edge_m) / site.side_m, (low_m + size_m - edge_m) / site.side_m
        return {"scale": site.side_m, "offset": edge_m, "low": ends[0], "high": max(ends[1], 1.0)}

    return {
        "alive": {"kind": bool},
        "x_m": {"scale": site.side_m, "offset": area.left_m, **free},
        "y_m": {"scale": site.side_m, "offset": area.bottom_m, **free},
        "z_m": {"scale": site.top_m - site.floor_m or site.side_m, "offset": site.floor_m, **free},
        "sink_distance_m": {"scale": reach_m or 1.0, **high},
        "energy_j": {"scale": float(config.batteries_j.max()), **high},
        "sink_x_m": like_nodes(area.left_m, roamed.left_m, roamed.width_m) | free,
        "sink_y_m": like_nodes(area.bottom_m, roamed.bottom_m, roamed.height_m) | free,
    }


def appended_features(config: Any) -> tuple[Feature, ...]:
    """The columns that heights and a steered sink add, after those of the task."""
    meanings = (_HEIGHT if config.site.has_heights else {}) | (_SINK_PLACE if config.steers else {})
    return described(meanings, place_units(config))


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
    low, high = net.limits[column, 0], net.limits[column, 1]
    for i in range(net.n_nodes):
        out[i] = min(max((values[i] - offset) * per_unit, low), high)


@kernel
def write_position_columns(net: Network) -> None:
    """Fill the columns that change only when nodes move."""
    measure_to_sinks(net)
    for i in range(net.n_nodes):
        net.work[i] = math.sqrt(net.sink_m2[i])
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
def append_columns(net: Network, obs: Array) -> None:
    """Move the task's rows apart, from the last, and write the `appended_features` after each."""
    width, units, sink = len(obs) // net.n_nodes, net.appended_units, net.n_nodes
    own = width - net.n_appended
    for i in range(net.n_nodes - 1, -1, -1):
        for column in range(own - 1, -1, -1):
            obs[np.uint64(i * width + column)] = obs[np.uint64(i * own + column)]
        values_m = net.z_m[i], net.x_m[sink], net.y_m[sink]
        for k in range(net.n_appended):
            obs[i * width + own + k] = (values_m[k + 1 - net.has_heights] - units[k, 0]) / units[
                k, 1
            ]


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


def numbered(title: str, names: Collection[str]) -> Any:
    """Each name's place, as an attribute that a kernel can read."""
    return namedtuple(title, list(names))(*range(len(names)))
