"""One network as a Gymnasium environment."""

from typing import Any

import gymnasium

from wsn_gym.envs.engine import Engine
from wsn_gym.envs.front import RENDER_METADATA, Front
from wsn_gym.inputs.errors import NotRunningError
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import TERMINATED

NOT_RUNNING = "step() was called before reset() or after the episode ended: call reset()."


class NetworkEnv(Front, gymnasium.Env[Array, Any]):
    """What `gym.make` returns: a batch of one. docs/ has a page for each environment."""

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
        self.engine.seed([seed])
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
        self._running = not ended
        if self.render_mode == "human":
            self._draw()
        if not ended:
            return obs, rewards.item(), False, False, {}
        terminated = bool(engine.status[0] == TERMINATED)
        return obs, rewards.item(), terminated, not terminated, {"metrics": engine.metrics(0)}

    def render(self) -> Any:
        return self._draw()

    def close(self) -> None:
        self._close_viewer()
