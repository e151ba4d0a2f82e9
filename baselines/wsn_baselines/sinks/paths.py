"""Sinks that follow a path, whatever happens to the nodes."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from wsn_baselines.sinks.steering import N_TUNING_SEEDS, Steering, length_m
from wsn_gym import TUNED, InputError, Search
from wsn_gym.compiling import Array

_ARRIVED = 0.1  # of a step's way; whole-number actions cannot steer more finely


class SinkCircle(Steering):
    """The sink drives in a circle around the field's centre, while `base` clusters the nodes.

    Its `radius` is a share of half the field's shorter side.
    """

    radius: Annotated[float, Field(gt=0, le=1)] = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {"radius": Search((0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0), 0.5, N_TUNING_SEEDS)}

    def goal_m(self, seen: Any, sink_m: Array) -> Array:
        radius_m = self.radius * self._half_m.min()
        out_m = sink_m - self._centre_m
        out_m[:, :1] += length_m(out_m) == 0
        out = out_m / length_m(out_m)
        # The point of the circle that lies one step's chord ahead, anticlockwise.
        cosine = max(1 - (self.config.sink_speed_m_per_step / (radius_m or 1.0)) ** 2 / 2, 0.0)
        ahead = cosine * out + np.sqrt(1 - cosine**2) * out[:, ::-1] * [-1, 1]
        return self._centre_m + radius_m * ahead


class SinkWaypoints(Steering):
    """The sink drives to one random point of the field after another, while `base` clusters.

    With `points`, a list of (x, y), it visits those in turn and then starts again.
    """

    points: Annotated[tuple[tuple[float, float], ...], Field(min_length=1)] | None = None

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        area = self.config.site.sink_area
        self._goal_m, self._visits = np.zeros((0, 2)), np.zeros(0, int)
        for at_m in self.points or ():
            if not (area[:2] <= np.array(at_m)).all() or (at_m > np.add(area[:2], area[2:])).any():
                raise InputError(f"The sink cannot leave the field, so it cannot reach {at_m}.")

    def route_m(self) -> Array | None:
        """(points, 2), or None for random ones."""
        return np.array(self.points) if self.points else None

    def goal_m(self, seen: Any, sink_m: Array) -> Array:
        begins = seen.shared("round")[:, 0] == 0
        if len(self._goal_m) != len(sink_m):
            self._goal_m, self._visits = sink_m.copy(), np.zeros(len(sink_m), int)
        self._visits[begins] = 0
        near_m = _ARRIVED * self.config.sink_speed_m_per_step
        due = begins | (length_m(self._goal_m - sink_m)[:, 0] <= near_m)
        if (route_m := self.route_m()) is None:
            next_m = self._centre_m + self._half_m * (2 * self.uniform(len(sink_m), 2) - 1)
        else:
            next_m = route_m[self._visits % len(route_m)]
        self._goal_m[due] = next_m[due]
        self._visits += due
        return self._goal_m


class SinkEdge(SinkWaypoints):
    """The sink drives along the edge of the field, while `base` clusters the nodes."""

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        self.refuse_unused(["points"], "along the edge")

    def route_m(self) -> Array:
        return self._centre_m + self._half_m * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
