"""The options that every environment has, and how they are laid over a scenario."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, ValidationError

from wsn_gym.core.metrics import MAY_NOT_COME
from wsn_gym.core.quantities import NonNegative
from wsn_gym.core.world import WorldOptions
from wsn_gym.inputs.errors import InputError, describe, unknown
from wsn_gym.inputs.options import listed, load_files, overlay, plain, read_options
from wsn_gym.physics.keys import MAX_NODES
from wsn_gym.physics.layouts import LAYOUT_NAMES

_WORST = -1e100


class NetworkConfig(WorldOptions):
    """Frozen, validated options. Subclass it to add options, and make one with `from_options`.

    A subclass sets `scenarios`, `action_modes` and `rewards`. It extends `settings` to give
    `max_steps`, and a value for each `setting` of its state.

    Args:
        **options: The fields below. A field's docstring is its line in `help(env)`.

    Example:
        >>> load_task("WSNCluster-v0").config.from_options({"n_nodes": 20}).n_nodes
        20
    """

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

    def _check(self) -> None:
        """Refuse what is wrong only by name, or only in combination."""
        super()._check()
        if self.action not in self.action_modes:
            raise unknown("action mode", self.action, self.action_modes)
        if isinstance(self.reward, str) and self.reward not in self.rewards:
            raise unknown("reward", self.reward, self.rewards)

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
        if all(detector in self.detectors for detector in listed(needed.get("detectors"))):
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
            own = listed(needed["detectors"])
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
    def steers(self) -> bool:
        """Whether the action ends with two entries that steer the sink."""
        return False

    @property
    def is_still(self) -> bool:
        """Whether nothing can move."""
        return not (self.speed_range_m[1] or self.steers or self.has_events)

    def settings(self) -> dict[str, Any]:
        """Values for the fields of `Network` that options decide."""
        return super().settings() | {
            "action_mode": self.action_modes.index(self.action),
            "reward_mode": self.rewards.index(self.reward) if isinstance(self.reward, str) else 0,
            "n_own_metrics": len(self.metrics),
            "inference_j": self.inference_j * len(self.detectors),
        }
