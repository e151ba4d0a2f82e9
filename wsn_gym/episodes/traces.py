"""Following quantities through a batch of episodes."""

import numpy as np

from wsn_gym.core.task import Task
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.jit.rows import Array

_MAX_SAMPLES = 256


def traced_names(task: Task, every_step: bool) -> list[str]:
    """The columns of a trace. `task` is as it is `under` the episodes' options."""
    return list(
        dict.fromkeys(["step", *task.traces, *(task.metric_meanings if every_step else ())])
    )


class Tracer:
    """A watcher for `play`. It keeps either every step of every metric, or the task's `traces` in
    samples that thin out as it goes."""

    def __init__(self, every_step: bool) -> None:
        self._every_step = every_step
        self._samples: list[Array] = []
        self._stride, self._calls = 1, 0

    def __call__(self, engine: Engine, obs: Array) -> None:
        if not self._calls:
            self._engine, self._task = engine, engine.task.under(engine.config)
            self._metrics = traced_names(self._task, self._every_step)[1 + len(self._task.traces) :]
        if self._calls % self._stride == 0:
            self._samples.append(self._sample())
            if len(self._samples) > _MAX_SAMPLES and not self._every_step:
                self._samples, self._stride = self._samples[::2], 2 * self._stride
        self._calls += 1

    def _sample(self) -> Array:
        engine, state = self._engine, self._engine.state
        sample = np.array([state.step, *(t.read(state) for t in self._task.traces.values())])
        if not self._metrics:
            return sample
        values = np.full((engine.n_envs, len(self._metrics)), np.nan)
        moved = sample[0] > (self._samples[-1][0] if self._samples else -1)
        for e in moved.nonzero()[0].tolist():
            found = engine.metrics(e)
            values[e] = [found.get(name, np.nan) for name in self._metrics]
        return np.vstack([sample, values.T])

    def traces(self) -> list[Array]:
        """For each network, a row of the `traced_names` for each sample, up to its last step."""
        samples = np.array([*self._samples, self._sample()], float).transpose(2, 0, 1)
        return [rows[np.unique(rows[:, 0], return_index=True)[1]] for rows in samples]
