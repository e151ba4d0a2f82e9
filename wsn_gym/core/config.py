"""The options that every environment has, and how they are laid over a scenario."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from wsn_gym.core.site import Area, Site, fit_site, padded
from wsn_gym.inputs.errors import InputError, describe, unknown
from wsn_gym.inputs.options import load_files, overlay, plain, read_options
from wsn_gym.jit.rows import Array
from wsn_gym.physics.coverage import count_cells
from wsn_gym.physics.layouts import LAYOUT_NAMES, PATTERNS, RANDOM_LAYOUTS
from wsn_gym.physics.network import FIXED
from wsn_gym.physics.topology import MAX_NODES


def _at_least(least: float) -> AfterValidator:
    def check(value: float) -> float:
        if value < least:
            raise ValueError(f"it must be at least {least:g}")
        return value

    return AfterValidator(check)


# The limits are far beyond any real network. They keep d⁴, sums and reciprocals finite.
Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
Energy = Annotated[float, Field(gt=0, le=1e12), _at_least(1e-12)]
NonNegative = Annotated[float, Field(ge=0, le=1e9)]
Positive = Annotated[float, Field(gt=0, le=1e9), _at_least(1e-18)]
Length = Annotated[float, Field(gt=0, le=1e9), _at_least(1e-3)]
Share = Annotated[float, Field(ge=0, le=1)]
Point = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3)]

MAX_STEPS = 8_000_000  # the most that a float32 observation can count exactly
MAY_NOT_COME = ("_death", "_failure")  # the endings of metrics that an episode can end without
_WORST = -1e100


class NetworkConfig(BaseModel):
    """Frozen, validated options. Subclass it to add options, and make one with `from_options`.

    A subclass sets `scenarios`, `action_modes` and `rewards`. It extends `settings` to give
    `max_steps`, and a value for each `setting` of its state.

    Args:
        **options: The fields below. A field's docstring is its line in `help(env)`.

    Example:
        >>> load_task("WSNCluster-v0").config.from_options({"n_nodes": 20}).n_nodes
        20
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    scenarios: ClassVar[dict[str, dict[str, Any]]]  # the first is the default
    action_modes: ClassVar[tuple[str, ...]]
    rewards: ClassVar[tuple[str, ...]]
    # What a policy may ask for. All else is the world, which is the same for every policy.
    protocol_options: ClassVar[tuple[str, ...]] = ("action", "detectors", "features")
    # The options that may name a file, each with the names that are not files.
    path_options: ClassVar[dict[str, tuple[str, ...]]] = {
        "layout": LAYOUT_NAMES,
        "detectors": (),
        "harvest_trace": (),
    }
    most_sinks: ClassVar[int] = 1

    scenario: str
    """A named set of options, or the path of a TOML file of them."""
    n_nodes: int = Field(100, ge=1, le=MAX_NODES)
    """Sensors, not counting the sink. A given layout sets it."""
    field_m: Length | tuple[Length, Length] = 200.0
    """Side of the square field, or its (width, height). With a given layout the field fits the
    points."""
    layout: str | tuple[Point, ...] = "uniform"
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
    action: str
    """The action mode."""
    reward: str | Callable[..., Any]
    """A built-in reward, or a function `f(before, after)`."""
    features: dict[str, Callable[..., Any]] = Field(default_factory=dict)
    """Extra observation columns: a function `f(view)` for each name."""
    events: Callable[..., Any] | None = None
    """A function `f(world)` that may change the world before each step."""
    metrics: dict[str, Callable[..., Any]] = Field(default_factory=dict)
    """Your own metrics: a function `f(view)` for each name."""
    rank_by: str = "score"
    """The metric by which tables rank, policies are tuned and checkpoints are chosen."""
    lower_is_better: bool = False
    """Whether less of `rank_by` is better."""
    detectors: tuple[Any, ...] = ()
    """Models whose predictions become columns: names, trained folders, or your own objects."""
    inference_j: NonNegative = 0.0
    """Energy that each node pays in each step for each detector."""
    render_mode: Literal["rgb_array", "human"] | None = None
    """`rgb_array` returns pictures, and `human` shows them in a window."""

    _given: dict[str, Any] = PrivateAttr()
    _site: Site = PrivateAttr()
    _asked_detectors: list[Any] = PrivateAttr()

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Lay `options` over their scenario, and check the result."""
        given = read_options(options, cls.scenarios, cls.model_fields, cls.path_options)
        load_files(given, LAYOUT_NAMES, MAX_NODES)
        values = overlay(cls.scenarios[given["scenario"]], given)
        cls._fill(values, given)
        if values.get("sink") in ("centre", "center"):
            del values["sink"]
        points = values.get("layout")
        if isinstance(points, list):
            values["n_nodes"] = given.get("n_nodes", len(points))
        try:
            config = cls(**values)
        except ValidationError as error:
            raise InputError(describe(error, "option")) from None

        derived = config._derived(given)
        config = config.model_copy(update=derived)
        config = config._on_site("field_m" in given, "sink" in values | derived)
        config._given = given
        config._asked_detectors = given.get("detectors", [])
        config._check()
        return config

    @classmethod
    def _fill(cls, values: dict[str, Any], given: Mapping[str, Any]) -> None:
        """Add the values that follow from others, before any is validated."""

    def _derived(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that follow from other, validated, options."""
        return {}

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
        """Refuse what is wrong only by name, or only in combination."""
        if isinstance(self.layout, str) and self.layout not in LAYOUT_NAMES:
            raise unknown("layout", self.layout, LAYOUT_NAMES)
        if self.action not in self.action_modes:
            raise unknown("action mode", self.action, self.action_modes)
        if isinstance(self.reward, str) and self.reward not in self.rewards:
            raise unknown("reward", self.reward, self.rewards)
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

    def replace(self, **changes: Any) -> Self:
        """The same options, but for `changes`."""
        return self.from_options(overlay(self._given, changes))

    def merit(self, metrics: Mapping[str, float], name: str) -> float:
        """One of an episode's metrics, with a sign under which more is better.

        A death that never came counts as the last step, and any other missing value as the worst.
        """
        value = metrics.get(name, math.nan)
        if math.isnan(value) and name.endswith(MAY_NOT_COME):
            value = metrics["steps"]
        return _WORST if math.isnan(value) else -value if self.lower_is_better else value

    def was_given(self, name: str) -> bool:
        """Whether an option was set, and not left to its default or the scenario."""
        return name in self._given

    def lacks(self, needed: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the `needed` options that are not set as asked."""
        for name in needed.keys() - vars(self).keys():
            raise unknown("option", name, vars(self))
        lacking = {k: v for k, v in needed.items() if plain(getattr(self, k)) != plain(v)}
        if all(detector in self.detectors for detector in plain(needed.get("detectors", []))):
            lacking.pop("detectors", None)  # more than it needs do no harm
        if dict(needed.get("features", {})).items() <= self.features.items():
            lacking.pop("features", None)
        return lacking

    def forbids(self, needed: Mapping[str, Any]) -> dict[str, Any]:
        """As `lacks`, but a protocol can run under a rule that allows more than it needs."""
        return self.lacks(needed)

    @classmethod
    def refuse_world_options(cls, asker: str, needed: Mapping[str, Any]) -> None:
        """A policy that chose its own batteries or load would not be comparable."""
        for name in needed.keys() - set(cls.protocol_options):
            if name not in cls.model_fields:
                raise unknown(f"option that {asker} requires,", name, cls.protocol_options)
            raise InputError(
                f"{asker} requires {name}, which is part of the world and is the same for every "
                f"policy. Give it as an option of the environment. A policy may require only: "
                f"{', '.join(cls.protocol_options)}."
            )

    def overruled_by(self, other: Self) -> dict[str, Any]:
        """Those of the user's own options that have another value in `other`, with that value."""
        given = {name: getattr(self, name) for name in self.protocol_options if name in self._given}
        return {name: getattr(other, name) for name in other.lacks(given)}

    def meeting(self, needed: Mapping[str, Any]) -> Self:
        """These options with the `needed` ones. A list of detectors displaces only the default."""
        # Also those that hold now, because one option's default may follow from another.
        changes = dict(needed)
        if "detectors" in needed:
            own = plain(needed["detectors"])
            asked = self._asked_detectors
            changes["detectors"] = own + [detector for detector in asked if detector not in own]
        if "features" in changes:
            changes["features"] = self.features | dict(changes["features"])
        config = self.replace(**changes)
        config._asked_detectors = self._asked_detectors
        return config

    def interface(self) -> dict[str, Any]:
        """The options that decide what an agent's inputs and outputs mean."""
        return {"action": self.action, "detectors": self.detectors}

    def idle_options(self) -> set[str]:
        """Those that say nothing about the simulated world, given the other options."""
        idle = {"scenario", "reward", "features", "metrics", "rank_by", "lower_is_better"}
        idle |= {"render_mode", *(set(self.protocol_options) - self._given.keys())}
        used = {
            "initial_energy_j": not self.battery_tiers,
            "pause_steps": self.speed_range_m[1],
            "harvest_j_per_step": self.harvests,
            "harvest_row_steps": self.harvest_trace,
            "day_steps": self.harvests and not self.harvest_trace,
            "inference_j": self.inference_j,
        }
        return idle | {name for name, is_used in used.items() if not is_used}

    def identity(self) -> str:
        """Equal for two configs under which a policy sees and does the same."""
        named = [getattr(detector, "name", detector) for detector in self.detectors]
        unseen = {"scenario", "reward", "features", "detectors", "render_mode", "end"}
        own = {"events", "metrics"} | ({"attack"} if self.own_attack is not None else set())
        values = self.model_dump_json(exclude=unseen | own)
        return f"{type(self).__name__}{values}{[*self.features]}{named}{self.events is None}"

    @property
    def has_events(self) -> bool:
        """Also if they are an object that counts as false, such as an empty queue."""
        return self.events is not None

    @property
    def functions(self) -> tuple[Any, ...]:
        """The user's own that can change what a policy achieves, or how that is measured."""
        given = (own for own in (self.events, self.own_attack) if own is not None)
        return *self.features.values(), *given, *self.metrics.values()

    @property
    def own_attack(self) -> Any:
        """The user's `Attack`, if there is one."""
        return None

    def refuse_what_if(self) -> None:
        """Raise if a step cannot be tried and taken back."""
        if self.has_events or self.own_attack is not None:
            what = "events" if self.has_events else "your own attack"
            raise InputError(f"what_if cannot undo {what}, which may hold state. Train with es.")

    @property
    def site(self) -> Site:
        return self._site

    @property
    def area(self) -> Area:
        return self._site.area

    @property
    def steers(self) -> bool:
        """Whether the action ends with two entries that steer the sink."""
        return False

    @property
    def is_still(self) -> bool:
        """Whether nothing can move."""
        return not (self.speed_range_m[1] or self.steers or self.has_events)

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
        """Values for the fields of `Network` that options decide."""
        fixed_m, site, range_m = self.fixed_positions_m, self.site, self.sensing_range_m
        nodes_m = np.zeros((self.n_nodes, 3)) if fixed_m is None else padded(fixed_m)
        points_m = np.vstack([nodes_m, padded(site.sinks_m)])
        return {
            "n_nodes": self.n_nodes,
            "n_places": self.n_nodes + 1,
            "action_mode": self.action_modes.index(self.action),
            "reward_mode": self.rewards.index(self.reward) if isinstance(self.reward, str) else 0,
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
            "n_own_metrics": len(self.metrics),
            "batteries_j": self.batteries_j,
            "shuffles_batteries": bool(self.battery_tiers),
            "harvests": self.harvests,
            "harvest_j": self.harvest_j_per_step,
            "sunlight_row_steps": self.harvest_row_steps,
            "day_steps": self.day_steps,
            "inference_j": self.inference_j * len(self.detectors),
            "min_speed_m": self.speed_range_m[0],
            "max_speed_m": self.speed_range_m[1],
            "pause_steps": self.pause_steps,
        }
