"""The attacker's side of an attack environment, against a fixed defence."""

from collections.abc import Mapping
from typing import Any

import gymnasium

import wsn_gym
from wsn_gym.compiling import Array
from wsn_gym.tasks import load_task


def options_against(defence: Any, env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The user's options, with those that `evaluate` would give the defence, timers included."""
    options = wsn_gym.policy_needs(defence, env_id) | dict(options)
    schema = load_task(env_id).config  # a front end's own arguments are no options of it
    config = schema.from_options({k: v for k, v in options.items() if k in schema.model_fields})
    return wsn_gym.policy_timers(defence, env_id, config) | options


class AttackerEnv(gymnasium.Env[Array, Array]):
    """The `attacker` agent of `parallel_env`, for any single-agent learner.

    Args:
        env_id: An attack environment's id.
        defence: The policy that it plays against, as `make_policy` takes it.
        adversary: With True it sets one intensity, and with "levers" each node's levers.
        **options: Options of the environment.

    Example:
        >>> AttackerEnv("WSNClusterAttack-v0", defence="leach").action_space
        Box(-1.0, 1.0, (1,), float32)
    """

    def __init__(
        self, env_id: str, defence: Any = "watchdog", adversary: bool | str = True, **options: Any
    ) -> None:
        if not adversary:
            raise wsn_gym.InputError("An AttackerEnv needs adversary=True or 'levers'.")
        options = options_against(defence, env_id, options)
        self.network = wsn_gym.parallel_env(env_id, adversary=adversary, **options)
        self.observation_space = self.network.observation_space("attacker")
        self.action_space = self.network.action_space("attacker")
        self._defence = wsn_gym.make_policy(defence, self.network, 0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if options:
            raise wsn_gym.InputError("Options are fixed when an AttackerEnv is made.")
        super().reset(seed=seed)
        self._memory = None
        if seed is not None:
            self._defence.reseed(seed)
        return self.network.reset(seed)[0]["attacker"], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        defended, self._memory = self._defence.predict(self.network.state(), self._memory)
        others = self.network.split(defended)
        results = self.network.step(others | {"attacker": action})
        obs, reward, terminated, truncated, info = (part["attacker"] for part in results)
        return obs, reward, terminated, truncated, info
