"""The options of the physical world: its site, batteries, motion and sunlight."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from wsn_gym.core.quantities import MAX_STEPS, Energy, Length, NonNegative, Point, Positive, Share
from wsn_gym.core.site import Area, Site, fit_site, padded
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.jit.rows import Array
from wsn_gym.physics.coverage import count_cells
from wsn_gym.physics.keys import MAX_NODES
from wsn_gym.physics.layouts import LAYOUT_NAMES, PATTERNS, RANDOM_LAYOUTS
from wsn_gym.physics.network import FIXED


class WorldOptions(BaseModel):
    """The part of `NetworkConfig` that no policy may choose."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    most_sinks: ClassVar[int] = 1

    scenario: str
    """A named set of options, or the path of a TOML file of them."""
    n_nodes: int = Field(100, ge=1, le=MAX_NODES)
    """Sensors, not counting the sink. A given layout sets it."""
    field_m: Length | tuple[Length, Length] = 200.0
    """Side of the square field, or its (width, height). With a given layout the field fits the
    points."""
    layout: str | Annotated[tuple[Point, ...], Field(min_length=1)] = "uniform"
    """`uniform`, `clustered`, `grid`, `star`, `tree`, an (N, 2) or (N, 3) array, or a file."""
    sink: Point | Annotated[tuple[Point, ...], Field(min_length=1)] = (0.0, 0.0)
    """The sink's (x, y) or (x, y, z) in metres, or `"centre"`, which a given layout has by default.
    Clustering also takes a list of sinks."""
    sensing_range_m: Length | None = None
    """How far a node senses. It adds the metrics `coverage` and `coverage_steps`."""
    initial_energy_j: Energy | tuple[Energy, ...] = 0.5
    """The battery: one number, or one per node."""
    battery_tiers: tuple[tuple[Energy, Share], ...] = ()
    """Pairs of (joules, share of nodes), dealt at random, in place of `initial_energy_j`."""
    speed_m_per_step: NonNegative | tuple[Positive, Positive] = 0.0
    """Random-waypoint speed, or its (lowest, highest). 0 keeps nodes still."""
    pause_steps: int = Field(0, ge=0, le=MAX_STEPS)
    """How long a node rests at each waypoint."""
    harvest_j_per_step: NonNegative | tuple[NonNegative, ...] = 0.0
    """Solar energy offered to a node in the brightest step: one number, or one per node."""
    harvest_trace: Annotated[tuple[NonNegative, ...], Field(min_length=1)] | None = None
    """Measured sunlight in any unit, as a CSV file or an array. It repeats after its last row."""
    harvest_row_steps: int = Field(1, ge=1, le=MAX_STEPS)
    """How many steps each row of `harvest_trace` lasts."""
    day_steps: int = Field(100, ge=2, le=MAX_STEPS)
    """Length of a day and its night. Episodes start at dawn."""

    _given: dict[str, Any] = PrivateAttr()
    _site: Site = PrivateAttr()

    def _on_site(self, has_field: bool, has_sink: bool) -> Self:
        """With the field and the sink that follow from the layout."""
        drawn = isinstance(self.layout, str)
        if not drawn and len(self.layout) != self.n_nodes:
            raise InputError(
                f"n_nodes is {self.n_nodes}, but layout has {len(self.layout)} points."
            )
        field_m = self.field_m if drawn or has_field else None
        site = fit_site(self.layout, field_m, self.sink if has_sink else None)
        sink = site.sinks_m if len(site.sinks_m) > 1 else site.sinks_m[0]
        config = self.model_copy(update={"field_m": field_m or site.side_m, "sink": sink})
        config._site = site
        return config

    def _check(self) -> None:
        if isinstance(self.layout, str) and self.layout not in LAYOUT_NAMES:
            raise unknown("layout", self.layout, LAYOUT_NAMES)
        if (count := len(self.site.sinks_m)) > self.most_sinks:
            raise InputError(f"There are {count} sinks, but the limit here is {self.most_sinks}.")
        self._check_per_node("initial_energy_j", "harvest_j_per_step")
        self._check_sunlight()
        if self.battery_tiers:
            if "initial_energy_j" in self._given:
                raise InputError("Give initial_energy_j or battery_tiers, not both.")
            if abs((total := sum(share for _, share in self.battery_tiers)) - 1) > 1e-6:
                raise InputError(f"The shares of battery_tiers add up to {total:g}, not 1.")
        if 0 < self.speed_range_m[0] < 1e-18:
            raise InputError("speed_m_per_step must be 0, or at least 1e-18.")
        if self.speed_range_m[0] > self.speed_range_m[1]:
            raise InputError("speed_m_per_step must be (lowest, highest), in that order.")

    def _check_per_node(self, *names: str) -> None:
        for name in names:
            if isinstance(values := getattr(self, name), tuple) and len(values) != self.n_nodes:
                raise InputError(f"{name} has {len(values)} values for {self.n_nodes} nodes.")

    def _check_sunlight(self) -> None:
        if self.harvest_trace is None:
            if "harvest_row_steps" in self._given:
                raise InputError("harvest_row_steps has no effect without harvest_trace.")
        elif "harvest_j_per_step" not in self._given:
            raise InputError(
                "harvest_trace gives only the course of the sunlight. Also give "
                "harvest_j_per_step, the energy that a node gets in its brightest step. If the "
                f"trace is in joules a step, that is {max(self.harvest_trace):g}."
            )
        elif "day_steps" in self._given:
            raise InputError("day_steps has no effect with harvest_trace. Use harvest_row_steps.")

    @property
    def site(self) -> Site:
        return self._site

    @property
    def area(self) -> Area:
        return self._site.area

    @property
    def harvests(self) -> bool:
        return bool(np.any(self.harvest_j_per_step))

    @property
    def sunlight(self) -> Array:
        """The rows of `harvest_trace`, as shares of the brightest."""
        trace = np.array(self.harvest_trace or ())
        return trace / (trace.max(initial=0.0) or 1.0)

    @property
    def speed_range_m(self) -> tuple[float, float]:
        speed = self.speed_m_per_step
        return speed if isinstance(speed, tuple) else (speed, speed)

    @property
    def batteries_j(self) -> Array:
        """(N,) batteries, before tiers are dealt to nodes."""
        if not self.battery_tiers:
            return np.broadcast_to(np.asarray(self.initial_energy_j), self.n_nodes)
        energies_j, shares = zip(*self.battery_tiers, strict=True)
        ends = np.rint(np.cumsum(shares) / sum(shares) * self.n_nodes).astype(int)
        return np.repeat(energies_j, np.diff(ends, prepend=0))

    @property
    def fixed_positions_m(self) -> Array | None:
        """(N, 2) starting points, with heights (N, 3), or None if each episode draws its own."""
        if isinstance(self.layout, str):
            return self.spread_out(self.layout, self.n_nodes) if self.layout in PATTERNS else None
        return padded(self.layout)[:, : 2 + self.site.has_heights]

    def spread_out(self, pattern: str, count: int) -> Array:
        """Points in one of the fixed patterns, over the whole field."""
        return padded(PATTERNS[pattern](count) * self.field_m)[:, : 2 + self.site.has_heights]

    def settings(self) -> dict[str, Any]:
        """Values for the fields of `Network` that these options decide."""
        fixed_m, site, range_m = self.fixed_positions_m, self.site, self.sensing_range_m
        nodes_m = np.zeros((self.n_nodes, 3)) if fixed_m is None else padded(fixed_m)
        points_m = np.vstack([nodes_m, padded(site.sinks_m)])
        return {
            "n_nodes": self.n_nodes,
            "n_places": self.n_nodes + 1,
            "placement": RANDOM_LAYOUTS[str(self.layout)] if fixed_m is None else FIXED,
            "fixed_m": points_m,
            **dict(zip(("x_m", "y_m", "z_m"), points_m.T, strict=True)),
            **site.area._asdict(),
            "floor_m": site.floor_m,
            "top_m": site.top_m,
            "has_heights": site.has_heights,
            "n_sinks": len(site.sinks_m),
            "n_points": len(points_m),
            "sensing_range_m": range_m or 0.0,
            "n_cells": count_cells(site.side_m, range_m) if range_m else 0,
            "batteries_j": self.batteries_j,
            "shuffles_batteries": bool(self.battery_tiers),
            "harvests": self.harvests,
            "harvest_j": self.harvest_j_per_step,
            "sunlight_row_steps": self.harvest_row_steps,
            "day_steps": self.day_steps,
            "min_speed_m": self.speed_range_m[0],
            "max_speed_m": self.speed_range_m[1],
            "pause_steps": self.pause_steps,
        }
