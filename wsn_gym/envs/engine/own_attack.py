"""The user's `Attack`, which sets the levers before a step."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_gym.core.task import Task
from wsn_gym.envs.engine.hooks import DrawingView, call, checked
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.jit.rows import Array
from wsn_gym.physics.streams import OWN_ATTACK


class AttackView(DrawingView):
    _STREAM = OWN_ATTACK


def pull_levers(task: Task, config: Any, state: Any, running: Array) -> None:
    """If this raises, the state may be half changed."""
    source, names = f"The attack {config.own_attack!r}", [*config.levers]
    pulls = call(source, config.own_attack.act, AttackView(task, config, state, True))
    if not isinstance(pulls, Mapping):
        raise InputError(f"{source} returned {pulls!r:.60}, and not a dict of levers.")
    levers, counted = state.levers[:, :-1], ~state.honest & running[:, None]
    levers[:] = 0.0
    for name, given in pulls.items():
        if name not in names:
            raise unknown("lever", name, names)
        whole = np.full(counted.shape, given) if np.isscalar(given) else given
        values = checked(f"{source} gave {name}", whole, counted.shape, counted)
        if values.min() < 0 or values.max() > 1:
            wrong = values.min() if values.min() < 0 else values.max()
            raise InputError(f"{source} gave {name}={wrong:g}. A lever runs from 0 to 1.")
        levers[..., names.index(name)] = values
