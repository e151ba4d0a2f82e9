"""The agent `attacker` of PettingZoo: what it sees, and what it sets."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.engine.validation import as_array, as_extremes
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array


class Adversary:
    """It sees the mean of its nodes' rows, and scales `attack_intensity` by (a + 1) / 2."""

    def __init__(self, engine: Engine) -> None:
        self.engine, row = engine, engine.row_space()
        self.observation_space, self.action_space = Box(row.low, row.high), Box(-1, 1, (1,))

    def observe(self, own_rows: Array) -> Array:
        return own_rows.mean(axis=0, dtype=float).astype(np.float32)

    def act(self, action: Any) -> None:
        state: Any = self.engine.state
        state.attack_intensity = self.engine.config.attack_intensity * self._shares(action).item()

    def _shares(self, action: Any) -> Array:
        """The action, from 0 to 1."""
        values, size = as_array(action), self.action_space.shape[0]
        if values.size != size or values.dtype.kind not in "fiub" or not np.isfinite(values).all():
            wanted = "one finite number" if size == 1 else f"{size} finite numbers"
            raise InputError(f"The attacker's action must be {wanted}.")
        return (as_extremes(values).astype(float).clip(-1, 1) + 1) / 2


class LeverAdversary(Adversary):
    """It sees its nodes' rows in turn, and sets the levers of each to (a + 1) / 2."""

    def __init__(self, engine: Engine) -> None:
        config, row = engine.config, engine.row_space()
        if config.was_given("attack"):
            raise InputError("adversary='levers' makes its own attack, so leave out `attack`.")
        self.engine, count = engine, config.n_attackers
        self.observation_space = Box(np.tile(row.low, count), np.tile(row.high, count))
        self.action_space = Box(-1, 1, (count * len(config.levers),))

    def observe(self, own_rows: Array) -> Array:
        return own_rows.ravel()

    def act(self, action: Any) -> None:
        net: Any = self.engine.state[0]
        net.levers[:-1][~net.honest] = self._shares(action).reshape(net.n_attackers, -1)


def make_adversary(engine: Engine, kind: bool | str) -> Adversary:
    if kind not in (True, "levers"):
        raise InputError(f"adversary must be False, True or 'levers', not {kind!r}.")
    if not getattr(engine.config, "n_attackers", 0):
        raise InputError(f"adversary={kind!r} needs an attack environment, with some attackers.")
    return LeverAdversary(engine) if kind == "levers" else Adversary(engine)
