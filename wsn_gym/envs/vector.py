"""The batch as a Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.front import RENDER_METADATA, Front
from wsn_gym.inputs.errors import InputError, unknown, whole_number
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import DUE, TERMINATED, TRUNCATED


class NetworkVectorEnv(Front, VectorEnv[Array, Any, Array]):
    """What `gym.make_vec` returns. A network restarts on the step after its episode ends.

    With `autoreset_mode="SameStep"` it restarts in the step that ends it. That step's info then has
    the last observation as `final_obs`, and the metrics in `final_info`.
    """

    metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _shown = slice(None)

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        threads: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        if name not in (modes := ("NextStep", "SameStep")):
            raise unknown("autoreset_mode", name, modes)
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode(name)}
        self.engine = engine = Engine.from_options(env_id, options, num_envs, threads)
        engine.limit_steps(max_episode_steps)
        self.num_envs = engine.n_envs
        self.single_observation_space = engine.observation_space
        self.single_action_space = engine.action_space
        self.observation_space = batch_space(engine.observation_space, self.num_envs)
        self.action_space = batch_space(engine.action_space, self.num_envs)
        self.render_mode = self.config.render_mode

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """A seed s stands for s, s + 1, and so on. The option `reset_mask` restarts only some."""
        options = dict(options or {})
        chosen = options.pop("reset_mask", None)
        self._refuse_options(options)
        if chosen is not None:
            return self._reset_some(np.asarray(chosen), seed), {}
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise InputError(f"There are {len(seed)} seeds for {self.num_envs} environments.")
            self.engine.seed(seed)
        elif seed is not None:
            first = whole_number("A seed", seed, 0)
            super().reset(seed=first)
            self.engine.seed(range(first, first + self.num_envs))
        obs = self._obs = self.engine.reset().reshape(self.num_envs, -1)
        if self.render_mode == "human":
            self._draw()
        return obs, {}

    def _reset_some(self, chosen: Array, seed: Any) -> Array:
        self.engine.require_started()
        if chosen.dtype != bool or chosen.shape != (self.num_envs,) or seed is not None:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, and takes no seed.")
        waiting = ~chosen & (self.engine.status == DUE)  # these restart in the next step
        self.engine.status[waiting] = TERMINATED
        self._obs = self.engine.reset(chosen, self._obs.copy())
        self.engine.status[waiting] = DUE
        return self._obs

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        engine = self.engine
        engine.require_started()
        obs, rewards, ended = engine.step(actions, (self.num_envs, *engine.action_shape))
        terminated, truncated = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        info = {}
        if ended:
            terminated, truncated = engine.status == TERMINATED, engine.status == TRUNCATED
            over = terminated | truncated
            info = {"metrics": self._gather_metrics(over), "_metrics": over}
            if self.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP:
                engine.status[over] = DUE
            else:
                last = np.full(self.num_envs, None, object)
                for e in over.nonzero()[0].tolist():
                    last[e] = obs.reshape(self.num_envs, -1)[e].copy()
                info = {"final_obs": last, "final_info": info}
                info |= {"_final_obs": over.copy(), "_final_info": over.copy()}
                engine.reset(over, obs)
        if self.render_mode == "human":
            self._draw()
        self._obs = obs.reshape(self.num_envs, -1)
        return self._obs, rewards, terminated, truncated, info

    def _gather_metrics(self, over: Array) -> dict[str, Array]:
        gathered: dict[str, Array] = {}
        for e in over.nonzero()[0].tolist():
            for name, value in self.engine.metrics(e).items():
                if name not in gathered:
                    gathered[name] = np.zeros(self.num_envs, type(value))
                    gathered["_" + name] = np.zeros(self.num_envs, bool)
                gathered[name][e], gathered["_" + name][e] = value, True
        return gathered

    def render(self) -> Any:
        """A picture of each network. The window of `human` mode shows the first."""
        if self.render_mode == "rgb_array":
            return tuple(map(self._draw, range(self.num_envs)))
        return self._draw()

    def close_extras(self, **kwargs: Any) -> None:
        self._close_viewer()
