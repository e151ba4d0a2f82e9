"""The user's `events`: changes to the world before a step."""

from collections.abc import Mapping
from typing import Any

from wsn_gym.core.task import Task
from wsn_gym.envs.engine.hooks import DrawingView, call, checked
from wsn_gym.inputs.errors import InputError, naming
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network
from wsn_gym.physics.streams import EVENTS


class World(DrawingView):
    """A view in which some arrays may be changed in place, or replaced."""

    _STREAM = EVENTS

    def _may_write(self, name: str) -> bool:
        return name in self._exposed and self._exposed[name].write is not None

    def __setattr__(self, name: str, values: Any) -> None:
        if not self._may_write(name):
            allowed = ", ".join(filter(self._may_write, self._exposed))
            raise InputError(f"events cannot set {name!r}. They may write: {allowed}.")
        vars(self)[name] = values


def play_events(task: Task, config: Any, state: Network, running: Array) -> None:
    """If this raises, the state may be half changed."""
    world = World(task, config, state, True)
    if isinstance(call("events", config.events, world), Mapping):
        raise InputError("events returned a dict, which has no effect. Write into `world` instead.")
    for name, array in task.exposed.items():
        if array.write and name in vars(world):
            held = array.read(state)
            values = checked(f"events gave {name}", vars(world)[name], held.shape, running)
            changed = running & (values != held).reshape(len(held), -1).any(axis=1)
            if changed.any():
                with naming(f"events wrote a bad {name}"):
                    array.write(state, values, changed)
