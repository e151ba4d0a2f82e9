"""Users' own rewards and features."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wsn_gym.core.features import Feature
from wsn_gym.core.task import Task
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network

LARGEST = float(np.finfo(np.float32).max)


class View:
    """Read-only arrays of a batch of networks, by name, and its `config`."""

    def __init__(self, task: Task, config: Any, state: Network, for_reward: bool) -> None:
        self._exposed = {k: v for k, v in task.exposed.items() if for_reward or not v.rewards_only}
        self._state = state
        self.config = config

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._exposed:
            raise AttributeError(str(unknown("array", name, self._exposed)))
        values = self._exposed[name].read(self._state).copy()  # safe to keep
        values.flags.writeable = False
        setattr(self, name, values)
        return values

    def __dir__(self) -> list[str]:
        return ["config", *self._exposed]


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
    values = np.array(hook(*views), dtype=np.float64)
    if values.shape != shape:
        raise InputError(f"{what} returned shape {values.shape}, but must return {shape}.")
    values[~needed] = 0.0
    if not (np.abs(values) <= LARGEST).all():
        raise InputError(f"{what} returned NaN or an infinite value.")
    return values
