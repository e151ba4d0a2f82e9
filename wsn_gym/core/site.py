"""Where the nodes and sinks are: the field, its heights, and how they follow from a layout."""

import math
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array


class Area(NamedTuple):
    """The rectangle in which nodes lie and move."""

    left_m: float
    bottom_m: float
    width_m: float
    height_m: float


class Site(NamedTuple):
    """Points have three coordinates if anything lies higher than anything else, and else two."""

    area: Area
    floor_m: float  # the heights of the lowest node and of the highest
    top_m: float
    sinks_m: tuple[tuple[float, ...], ...]

    @property
    def has_heights(self) -> bool:
        return len(self.sinks_m[0]) == 3

    @property
    def side_m(self) -> float:
        """The longest side of the field."""
        return max(self.area.width_m, self.area.height_m, self.top_m - self.floor_m) or 1.0

    @property
    def sink_area(self) -> Area:
        """The least rectangle that holds the field and the sinks."""
        area = self.area
        points_m: Any = [area[:2], np.add(area[:2], area[2:]), *(sink[:2] for sink in self.sinks_m)]
        return Area(*np.min(points_m, axis=0).tolist(), *np.ptp(points_m, axis=0).tolist())

    def farthest_m(self, point_m: tuple[float, ...]) -> float:
        """From a point to the field's farthest corner."""
        lows_m, sizes_m = (
            (*self.area[:2], self.floor_m),
            (*self.area[2:], self.top_m - self.floor_m),
        )
        axes = zip(point_m, lows_m, sizes_m, strict=False)
        return math.hypot(*(abs(low + size / 2 - at) + size / 2 for at, low, size in axes))

    def to_sink_m(self, points_m: Array) -> Array:
        """From each point to its nearest sink."""
        return np.min([np.linalg.norm(points_m - sink, axis=1) for sink in self.sinks_m], axis=0)


def fit_site(layout: Any, field_m: Any, sink: Any) -> Site:
    """With no `field_m` the field fits the layout, and with no `sink` that is at its centre."""
    drawn = isinstance(layout, str)
    for name, points in ("layout", () if drawn else layout), ("sink", _as_points(sink)):
        if len({len(point) for point in points}) > 1:
            raise InputError(f"Some points of {name} have a height and some have none.")
    nodes_m = np.zeros((1, 3)) if drawn else padded(layout)
    low_m, high_m = nodes_m.min(axis=0), nodes_m.max(axis=0)
    if field_m is None:
        if 0 < (high_m - low_m).max() < 1e-3:
            raise InputError("layout spans less than a millimetre. Give it in metres.")
        area = Area(*low_m[:2].tolist(), *(high_m - low_m)[:2].tolist())
    else:
        area = Area(0.0, 0.0, *np.broadcast_to(field_m, 2).tolist())
        if low_m[:2].min() < 0 or (high_m[:2] > area[2:]).any():
            raise InputError(
                f"layout has points outside the field, 0 to field_m={field_m}. "
                "Leave field_m out, and the field fits the points."
            )
    floor_m, top_m = float(low_m[2]), float(high_m[2])
    centre_m = area.left_m + area.width_m / 2, area.bottom_m + area.height_m / 2
    sinks_m = _as_points(sink) or ((*centre_m, (floor_m + top_m) / 2),)
    if floor_m == top_m and all(at[2:] in ((), (floor_m,)) for at in sinks_m):
        return Site(area, 0.0, 0.0, tuple(at[:2] for at in sinks_m))
    # Heights above the sea would put the sink far under the ground.
    if len(sinks_m[0]) == 2 and max(floor_m, -top_m) > max(top_m - floor_m, 0.1 * max(area[2:])):
        raise InputError(
            f"The nodes' heights run from {floor_m:g} to {top_m:g} m, and the sink has none. "
            "Give it as sink=(x, y, z)."
        )
    return Site(area, floor_m, top_m, tuple(map(tuple, padded(sinks_m).tolist())))


def _as_points(sink: Any) -> tuple[tuple[float, ...], ...]:
    return () if sink is None else sink if isinstance(sink[0], tuple) else (sink,)


def padded(points_m: Any) -> Array:
    """(count, 3): points that have no height get 0."""
    given_m = np.asarray(points_m, float)
    return np.column_stack([given_m, np.zeros((len(given_m), 3 - given_m.shape[1]))])
