"""A policy that adds something to the actions of another."""

from collections.abc import Mapping, Sequence
from typing import Any

import wsn_gym
from wsn_gym.compiling import Array
from wsn_gym.tasks import load_task


def _base_of(env_id: str, params: Mapping[str, Any]) -> Any:
    """By default, the tuned classic protocol."""
    return params.get("base") or load_task(env_id).reference_policy


class Wrapper(wsn_gym.Policy):
    """Its parameter `base` names the other policy."""

    wraps_base = True
    base: Any = None

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        self._protocol: Any = None
        super().__init__(env, seed, **params)
        self._protocol = wsn_gym.make_policy(
            _base_of(self.env_id, {"base": self.base}), env, self.seed
        )

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        base = wsn_gym.policy_needs(_base_of(env_id, params), env_id)
        own, its = (needs.get("detectors", ()) for needs in (cls.requires, base))
        own, its = ([names] if isinstance(names, str) else [*names] for names in (own, its))
        detectors = own + [detector for detector in its if detector not in own]
        return base | dict(cls.requires) | ({"detectors": detectors} if detectors else {})

    @classmethod
    def tuned_timers(cls, env_id: str, config: Any, params: Mapping[str, Any]) -> dict[str, Any]:
        """Those that its base has alone."""
        return wsn_gym.policy_timers(_base_of(env_id, params), env_id, config)

    def base_actions(self, obs: Array) -> Array:
        return self.delegate(self._protocol, obs)

    def connect(self, env: Any) -> None:
        super().connect(env)
        if isinstance(self._protocol, wsn_gym.Policy):
            self._protocol.connect(env)

    def reseed(self, seed: int | Sequence[int]) -> None:
        super().reseed(seed)
        if isinstance(self._protocol, wsn_gym.Policy):
            self._protocol.reseed(seed)
