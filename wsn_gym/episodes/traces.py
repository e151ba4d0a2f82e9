"""Following a few quantities through a batch of episodes."""

import numpy as np

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.jit.rows import Array

_MAX_SAMPLES = 256


class Tracer:
    """A watcher for `play`. Unless it keeps every step, its samples thin out as it goes."""

    def __init__(self, every_step: bool) -> None:
        self._every_step = every_step
        self._samples: list[Array] = []
        self._stride, self._calls = 1, 0

    def __call__(self, engine: Engine, obs: Array) -> None:
        self._engine = engine
        if self._calls % self._stride == 0:
            self._samples.append(self._sample())
            if len(self._samples) > _MAX_SAMPLES and not self._every_step:
                self._samples, self._stride = self._samples[::2], 2 * self._stride
        self._calls += 1

    def _sample(self) -> Array:
        state = self._engine.state
        return np.array([state.step, *(t.read(state) for t in self._engine.task.traces.values())])

    def traces(self) -> list[Array]:
        """For each network, rows of its step and then the task's traces, up to its last step."""
        samples = np.array([*self._samples, self._sample()], float).transpose(2, 0, 1)
        return [rows[np.unique(rows[:, 0], return_index=True)[1]] for rows in samples]
