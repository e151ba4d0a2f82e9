"""What the defences share."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import wsn_gym
from wsn_gym.compiling import Array
from wsn_gym.tasks import load_task


def _usual_base(env_id: str) -> str:
    """The tuned classic protocol of the environment without attacks."""
    return load_task(load_task(env_id).base_id).reference_policy


class Defence(wsn_gym.Policy):
    """A policy that adds a quarantine to another. Subclass it and write `suspects`.

    Args:
        env: An attack environment.
        seed: The seed of the policy's own draws.
        **params: Its parameters. `base` names the policy that it protects.

    Example:
        >>> class Strict(Defence):
        ...     def suspects(self, obs):
        ...         return self.columns(obs)["forwarding"] < 0.5
    """

    envs = ("WSNClusterAttack-v0", "WSNRoutingAttack-v0")
    # Whatever the attack at hand, and under none too, a defence has the same settings.
    tuning_options: ClassVar[Mapping[str, Any]] = {"attack": "mixed"}
    wraps_base = True
    base: Any = None

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        self._protocol: Any = None
        super().__init__(env, seed, **params)
        self._protocol = wsn_gym.make_policy(self.base or _usual_base(self.env_id), env, self.seed)

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        base = wsn_gym.policy_needs(params.get("base") or _usual_base(env_id), env_id)
        own = list(cls.requires.get("detectors", ()))
        detectors = own + [d for d in base.get("detectors", ()) if d not in own]
        return base | dict(cls.requires) | ({"detectors": detectors} if detectors else {})

    @classmethod
    def tuned_timers(cls, env_id: str, config: Any, params: Mapping[str, Any]) -> dict[str, Any]:
        """Those that its protocol has when it is undefended."""
        return wsn_gym.policy_timers(params.get("base") or _usual_base(env_id), env_id, config)

    def suspects(self, obs: Array) -> Array:
        """Choose the quarantine.

        Args:
            obs: (n_envs, N * features) observations.

        Returns:
            (n_envs, N) bool: the nodes to put in quarantine.
        """
        raise NotImplementedError

    def act(self, obs: Array) -> Array:
        return self.quarantine(self.delegate(self._protocol, obs), self.suspects(obs))

    def connect(self, env: Any) -> None:
        super().connect(env)
        if isinstance(self._protocol, wsn_gym.Policy):
            self._protocol.connect(env)

    def reseed(self, seed: int | Sequence[int]) -> None:
        super().reseed(seed)
        if isinstance(self._protocol, wsn_gym.Policy):
            self._protocol.reseed(seed)

    @property
    def clustered(self) -> bool:
        return self.env_id == "WSNClusterAttack-v0"

    def from_the_middle(
        self, ladders: Mapping[str, Sequence[float]], effort: float = 1
    ) -> dict[str, wsn_gym.Search]:
        """A search up each ladder. Routing's episodes are far longer, so it gets fewer."""
        n_seeds = round(effort * (24 if self.clustered else 6))
        return {name: wsn_gym.Search(v, v[len(v) // 2], n_seeds) for name, v in ladders.items()}
