"""The options that every environment has, and how they are laid over a scenario."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from wsn_gym.inputs.errors import InputError, describe, unknown
from wsn_gym.inputs.options import names_file, overlay, plain, read_options
from wsn_gym.jit.rows import Array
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
Point = tuple[Coordinate, Coordinate]

MAX_STEPS = 8_000_000  # the most that a float32 observation can count exactly


class Area(NamedTuple):
    """The rectangle in which nodes lie and move."""

    left_m: float
    bottom_m: float
    width_m: float
    height_m: float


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
    path_options: ClassVar[dict[str, tuple[str, ...]]] = {"layout": LAYOUT_NAMES, "detectors": ()}

    scenario: str
    """A named set of options, or the path of a TOML file of them."""
    n_nodes: int = Field(100, ge=1, le=MAX_NODES)
    """Sensors, not counting the sink. A given layout sets it."""
    field_m: Length = 200.0
    """Side of the square field. With a given layout the field fits the points."""
    layout: str | tuple[Point, ...] = "uniform"
    """`uniform`, `clustered`, `grid`, `star`, `tree`, an (N, 2) array or a file, in metres."""
    sink: Point = (0.0, 0.0)
    """The sink's (x, y) in metres, or `"centre"`, which a given layout has by default."""
    initial_energy_j: Energy | tuple[Energy, ...] = 0.5
    """The battery: one number, or one per node."""
    battery_tiers: tuple[tuple[Energy, Share], ...] = ()
    """Pairs of (joules, share of nodes), dealt at random, in place of `initial_energy_j`."""
    speed_m_per_step: NonNegative | tuple[Positive, Positive] = 0.0
    """Random-waypoint speed, or its (lowest, highest). 0 keeps nodes still."""
    pause_steps: int = Field(0, ge=0, le=MAX_STEPS)
    """How long a node rests at each waypoint."""
    harvest_j_per_step: NonNegative = 0.0
    """Solar energy offered to each node at noon."""
    day_steps: int = Field(100, ge=2, le=MAX_STEPS)
    """Length of a day and its night. Episodes start at dawn."""
    action: str
    """The action mode."""
    reward: str | Callable[..., Any]
    """A built-in reward, or a function `f(before, after)`."""
    features: dict[str, Callable[..., Any]] = Field(default_factory=dict)
    """Extra observation columns: a function `f(view)` for each name."""
    detectors: tuple[Any, ...] = ()
    """Models whose predictions become columns: names, trained folders, or your own objects."""
    inference_j: NonNegative = 0.0
    """Energy that each node pays in each step for each detector."""
    render_mode: Literal["rgb_array", "human"] | None = None
    """`rgb_array` returns pictures, and `human` shows them in a window."""

    _given: dict[str, Any] = PrivateAttr()
    _area: Area = PrivateAttr()
    _asked_detectors: list[Any] = PrivateAttr()

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Lay `options` over their scenario, and check the result."""
        given = read_options(options, cls.scenarios, cls.model_fields, cls.path_options)
        if names_file(given.get("layout"), LAYOUT_NAMES):
            from wsn_gym.inputs.layout_file import read_layout  # it loads pandas

            given["layout"] = read_layout(Path(given["layout"]), MAX_NODES)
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
        area = config._fit_area(fit="field_m" not in given)
        fitted: dict[str, Any] = {"field_m": max(area.width_m, area.height_m) or 1.0}
        if "sink" not in values | derived:
            fitted["sink"] = (area.left_m + area.width_m / 2, area.bottom_m + area.height_m / 2)
        config = config.model_copy(update=fitted)
        config._given, config._area = given, area
        config._asked_detectors = given.get("detectors", [])
        config._check()
        return config

    @classmethod
    def _fill(cls, values: dict[str, Any], given: Mapping[str, Any]) -> None:
        """Add the values that follow from others, before any is validated."""

    def _derived(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that follow from other, validated, options."""
        return {}

    def _fit_area(self, fit: bool) -> Area:
        square = Area(0.0, 0.0, self.field_m, self.field_m)
        if isinstance(self.layout, str):
            return square
        if len(self.layout) != self.n_nodes:
            raise InputError(
                f"n_nodes is {self.n_nodes}, but layout has {len(self.layout)} points."
            )
        low_m, high_m = np.min(self.layout, axis=0), np.max(self.layout, axis=0)
        if fit:
            if 0 < (high_m - low_m).max() < 1e-3:
                raise InputError("layout spans less than a millimetre. Give it in metres.")
            return Area(*low_m.tolist(), *(high_m - low_m).tolist())
        if low_m.min() < 0 or high_m.max() > self.field_m:
            raise InputError(
                f"layout has points outside the field, 0 to field_m={self.field_m:g}. "
                "Leave field_m out, and the field fits the points."
            )
        return square

    def _check(self) -> None:
        """Refuse what is wrong only by name, or only in combination."""
        if isinstance(self.layout, str) and self.layout not in LAYOUT_NAMES:
            raise unknown("layout", self.layout, LAYOUT_NAMES)
        if self.action not in self.action_modes:
            raise unknown("action mode", self.action, self.action_modes)
        if isinstance(self.reward, str) and self.reward not in self.rewards:
            raise unknown("reward", self.reward, self.rewards)
        if isinstance(self.initial_energy_j, tuple) and len(self.initial_energy_j) != self.n_nodes:
            count = len(self.initial_energy_j)
            raise InputError(f"initial_energy_j has {count} values for {self.n_nodes} nodes.")
        if self.battery_tiers:
            if "initial_energy_j" in self._given:
                raise InputError("Give initial_energy_j or battery_tiers, not both.")
            if abs((total := sum(share for _, share in self.battery_tiers)) - 1) > 1e-6:
                raise InputError(f"The shares of battery_tiers add up to {total:g}, not 1.")
        if 0 < self.speed_range_m[0] < 1e-18:
            raise InputError("speed_m_per_step must be 0, or at least 1e-18.")
        if self.speed_range_m[0] > self.speed_range_m[1]:
            raise InputError("speed_m_per_step must be (lowest, highest), in that order.")

    def replace(self, **changes: Any) -> Self:
        """The same options, but for `changes`."""
        return self.from_options(overlay(self._given, changes))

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

    def identity(self) -> str:
        """Equal for two configs under which a policy sees and does the same."""
        named = [getattr(detector, "name", detector) for detector in self.detectors]
        unseen = {"scenario", "reward", "features", "detectors", "render_mode", "end"}
        return (
            f"{type(self).__name__}{self.model_dump_json(exclude=unseen)}{[*self.features]}{named}"
        )

    @property
    def area(self) -> Area:
        return self._area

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
        """(N, 2) starting points, or None if each episode draws its own."""
        if not isinstance(self.layout, str):
            return np.array(self.layout)
        if self.layout in PATTERNS:
            return PATTERNS[self.layout](self.n_nodes) * self.field_m
        return None

    def settings(self) -> dict[str, Any]:
        """Values for the fields of `Network` that options decide."""
        fixed_m = self.fixed_positions_m
        sink_m = np.zeros((2, self.n_nodes + 1))
        sink_m[:, -1] = self.sink
        return {
            "n_nodes": self.n_nodes,
            "n_places": self.n_nodes + 1,
            "action_mode": self.action_modes.index(self.action),
            "reward_mode": self.rewards.index(self.reward) if isinstance(self.reward, str) else 0,
            "placement": RANDOM_LAYOUTS[str(self.layout)] if fixed_m is None else FIXED,
            "fixed_xy_m": 0.0 if fixed_m is None else fixed_m,
            **self.area._asdict(),
            "x_m": sink_m[0],
            "y_m": sink_m[1],
            "batteries_j": self.batteries_j,
            "shuffles_batteries": bool(self.battery_tiers),
            "harvest_j_per_step": self.harvest_j_per_step,
            "day_steps": self.day_steps,
            "inference_j": self.inference_j * len(self.detectors),
            "min_speed_m": self.speed_range_m[0],
            "max_speed_m": self.speed_range_m[1],
            "pause_steps": self.pause_steps,
        }
