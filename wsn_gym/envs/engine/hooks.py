"""Users' own rewards, features and metrics."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wsn_gym.core.arrays import Exposed
from wsn_gym.core.features import LARGEST, Feature
from wsn_gym.core.task import Task
from wsn_gym.inputs.errors import InputError, unknown, whole_number
from wsn_gym.jit.kernels import compiled
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network
from wsn_gym.physics.streams import fold, uniform_rows


class View:
    """Read-only arrays of a batch of networks, by name, and its `config`."""

    _exposed: Mapping[str, Exposed]
    _state: Network

    def __init__(self, task: Task, config: Any, state: Network, for_reward: bool) -> None:
        known = task.exposed
        exposed = known if for_reward else {k: v for k, v in known.items() if not v.rewards_only}
        vars(self).update(_exposed=exposed, _state=state, config=config)

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._exposed:
            raise AttributeError(str(unknown("array", name, self._exposed)))
        values = self._exposed[name].read(self._state).copy()  # safe to keep
        values.flags.writeable = self._may_write(name)
        vars(self)[name] = values
        return values

    def _may_write(self, name: str) -> bool:
        return False

    def __dir__(self) -> list[str]:
        return ["config", *self._exposed]


class DrawingView(View):
    """A view that also gives random numbers."""

    _STREAM: int
    _n_draws = 0

    def uniform(self, size: int) -> Array:
        """(n_envs, size) fresh draws on [0, 1). They follow the seed, whatever the policy."""
        vars(self)["_n_draws"], records = self._n_draws + 1, self._state.records
        keys = _keys(records["key"].copy(), self._STREAM, records["step"].copy(), self._n_draws)
        return uniform_rows(keys, whole_number("size", size, 0))


@compiled
def _keys(episode_keys: Array, stream: int, steps: Array, number: int) -> Array:
    keys = np.empty_like(episode_keys)
    for e in range(len(keys)):
        keys[e] = fold(fold(fold(episode_keys[e], stream), steps[e]), number)
    return keys


def declare_features(names: Mapping[str, Any], built_in: tuple[Feature, ...]) -> list[Feature]:
    for feature in built_in:
        if feature.name in names:
            raise InputError(f"The feature {feature.name!r} is built in. Choose another name.")
    return [Feature(name, "the user's own", low=-LARGEST, high=LARGEST) for name in names]


def call_checked(
    what: str, shape: tuple[int, ...], needed: Array, hook: Callable[..., Any], *views: View
) -> Array:
    """Call a user's function, and refuse a result that would corrupt training in silence.

    The rows of networks that are not `needed`, because they did not play, become 0.
    """
    return checked(f"{what} returned", call(what, hook, *views), shape, needed)


def call(what: str, hook: Callable[..., Any], *views: View) -> Any:
    try:
        return hook(*views)
    except Exception as error:
        error.add_note(f"{what} raised this. If that was in a step, the step was undone.")
        raise


def checked(source: str, given: Any, shape: tuple[int, ...], needed: Array) -> Array:
    try:
        values = np.array(given, dtype=np.float64)
    except TypeError, ValueError:
        raise InputError(f"{source} {given!r:.60}, which is not an array of numbers.") from None
    if values.shape != shape:
        raise InputError(f"{source} shape {values.shape}, but the shape must be {shape}.")
    values[~needed] = 0.0
    if not np.abs(values).max(initial=0.0) <= LARGEST:
        raise InputError(f"{source} NaN or an infinite value.")
    return values


def measure_own(task: Task, config: Any, state: Network, played: Array) -> None:
    """Record the user's metrics in the networks that have just played."""
    view, whole = View(task, config, state, True), played & (state.records["first_death"] == 0)
    for k, (name, hook) in enumerate(config.metrics.items()):
        values = call_checked(f"The metric {name!r}", played.shape, played, hook, view)
        np.copyto(state.own_metrics[:, k], values, where=played)
        np.copyto(state.whole_own_metrics[:, k], values, where=whole)
