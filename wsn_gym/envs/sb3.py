"""The batch as a Stable-Baselines3 `VecEnv`."""

import secrets
import time
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.front import Front
from wsn_gym.inputs.errors import InputError, whole_number
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import RUNNING, TRUNCATED

# With seeds s + i, runs seeded 0 and 1 would share all their networks but one.
SEED_STRIDE = 2**32
_PER_NETWORK = ("positions", "sink", "energy_j", "attackers", "metrics", "action_masks")


def make_sb3_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    threads: int = 1,
    max_episode_steps: int | None = None,
    **options: Any,
) -> NetworkVecEnv:
    """A batch of networks for Stable-Baselines3, which one compiled call steps.

    Args:
        env_id: The environment's id.
        n_envs: The number of networks.
        seed: Network i plays the episodes of `seed + i * 2**32`.
        threads: How many threads share the batch.
        max_episode_steps: The most steps of an episode.
        **options: Options of the environment.

    Returns:
        A `VecEnv` that also keeps the episode statistics of `Monitor`.

    Example:
        >>> len(make_sb3_vec_env("WSNCluster-v0", n_envs=4, seed=0).reset())
        4
    """
    engine = Engine.from_options(env_id, options, n_envs, threads)
    engine.limit_steps(max_episode_steps)
    env = NetworkVecEnv(engine)
    if seed is not None:
        env.seed(seed)
    return env


class NetworkVecEnv(Front, VecEnv):
    """Restarts a network in the step that ends it, and keeps `Monitor`'s episode statistics."""

    _shown = slice(None)

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.render_mode = engine.config.render_mode
        super().__init__(engine.n_envs, engine.observation_space, engine.action_space)
        self._returns = np.zeros(self.num_envs)
        self._started_s = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        first = secrets.randbits(62) if seed is None else whole_number("A seed", seed, 0)
        self._seeds = [first + i * SEED_STRIDE for i in range(self.num_envs)]
        return self._seeds

    def reset(self) -> Array:
        self.engine.seed(self._seeds)
        self._reset_seeds()
        self._returns[:] = 0.0
        return self.engine.reset().reshape(self.num_envs, -1)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        engine = self.engine
        engine.require_started()
        flat, rewards, ended = engine.step(self._actions, (self.num_envs, *engine.action_shape))
        obs, over = flat.reshape(self.num_envs, -1), engine.status > RUNNING
        self._returns += rewards
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        if ended:
            for e in over.nonzero()[0].tolist():
                infos[e] = self._last_info(e, obs[e].copy())
            self._returns[over] = 0.0
            engine.reset(over, flat)
        if self.render_mode == "human":
            self._draw()
        return obs, rewards.astype(np.float32), over, infos

    def _last_info(self, e: int, obs: Array) -> dict[str, Any]:
        return {
            "terminal_observation": obs,
            "TimeLimit.truncated": bool(self.engine.status[e] == TRUNCATED),
            "metrics": self.engine.metrics(e),
            "episode": {
                "r": float(self._returns[e]),
                "l": int(self.engine.state.records["step"][e]),
                "t": round(time.time() - self._started_s, 6),
            },
        }

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self, attr_name)
        return self._per_network(attr_name, value, indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Attach a value of your own to all the networks. Options cannot be set."""
        self._require_all(indices, f"set_attr({attr_name!r})")
        if isinstance(getattr(type(self), attr_name, None), property):
            raise InputError(f"{attr_name} can be read, but not set.")
        setattr(self, attr_name, value)

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        each = options if isinstance(options, list) else [options]
        self._refuse_options(name for own in each for name in own or ())

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "render":
            return [self._draw(e, *args, **kwargs) for e in self._get_indices(indices)]
        if method_name == "get_wrapper_attr":
            return self.get_attr(*args, *kwargs.values(), indices=indices)  # type: ignore[misc]
        if method_name in ("reset", "step", "seed"):
            raise InputError(f"The networks {method_name} together: call {method_name}() instead.")
        if method_name not in _PER_NETWORK:
            self._require_all(indices, f"env_method({method_name!r})")
        return self._per_network(method_name, getattr(self, method_name)(*args, **kwargs), indices)

    def _get_indices(self, indices: VecEnvIndices) -> list[int]:
        chosen = [int(indices)] if isinstance(indices, Integral) else super()._get_indices(indices)
        chosen = list(chosen)
        for e in chosen:
            if not -self.num_envs <= e < self.num_envs:
                raise InputError(f"There is no network {e} in a batch of {self.num_envs}.")
        return [e % self.num_envs for e in chosen]

    def _require_all(self, indices: VecEnvIndices, call: str) -> None:
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise InputError(f"{call} acts on all the networks of a batch, so leave out indices.")

    def _per_network(self, name: str, value: Any, indices: VecEnvIndices) -> list[Any]:
        split = name in _PER_NETWORK and not callable(value)
        return [value[e] if split else value for e in self._get_indices(indices)]

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self.env_method("render")

    def close(self) -> None:
        self._close_viewer()
