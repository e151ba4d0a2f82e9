"""One network as a Gymnasium environment."""

import inspect
from typing import Any

import gymnasium
from gymnasium.wrappers import TimeLimit

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.front import RENDER_METADATA, Front
from wsn_gym.inputs.errors import NotRunningError
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import TERMINATED

NOT_RUNNING = "step() was called before reset() or after the episode ended: call reset()."


class NetworkEnv(Front, gymnasium.Env[Array, Any]):
    """What `gym.make` returns: one network, with Gymnasium's `reset`, `step` and `render`."""

    metadata = RENDER_METADATA

    def __init__(self, env_id: str, _config: Any = None, **options: Any) -> None:
        self.engine = Engine(env_id, _config) if _config else Engine.from_options(env_id, options)
        self.observation_space = self.engine.observation_space
        self.action_space = self.engine.action_space
        self.render_mode = self.config.render_mode
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        self._refuse_options(options or ())
        self.engine.seed([seed])
        self.engine.limit_steps(_wrappers_time_limit(self))
        super().reset(seed=None if seed is None else int(seed))
        obs = self.engine.reset()
        self._running = True
        if self.render_mode == "human":
            self._draw()
        return obs, {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise NotRunningError(NOT_RUNNING)
        engine = self.engine
        obs, rewards, ended = engine.step(action, engine.action_shape)
        if self.render_mode == "human":
            self._draw()
        if not ended:
            return obs, rewards.item(), False, False, {}
        self._running = False
        terminated = bool(engine.status[0] == TERMINATED)
        return obs, rewards.item(), terminated, not terminated, {"metrics": engine.metrics(0)}

    def set_wrapper_attr(self, name: str, value: Any, **kwargs: Any) -> bool:
        self._refuse_options({name} & vars(self.config).keys())
        return super().set_wrapper_attr(name, value, **kwargs)

    def render(self) -> Any:
        return self._draw()

    def close(self) -> None:
        self._close_viewer()


def _wrappers_time_limit(env: NetworkEnv) -> int | None:
    """The limit of the `TimeLimit` through which this environment is being reset, if any.

    The last step must carry the metrics, so the engine has to know of `max_episode_steps`.
    Gymnasium never tells an environment of it, and the call stack is the only way to the wrapper.
    """
    limits, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code is TimeLimit.reset.__code__ and frame.f_locals["self"].unwrapped is env:
            limits.append(frame.f_locals["self"]._max_episode_steps)
    return min(limits, default=None)
