"""What the defences share."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import wsn_gym
from wsn_gym.compiling import Array

DEFAULT_BASES = {"WSNClusterAttack-v0": "leach-tuned", "WSNRoutingAttack-v0": "rpl-tuned"}


class Defence(wsn_gym.Policy):
    """Subclass it and write `suspects`."""

    envs = tuple(DEFAULT_BASES)
    # Whatever the attack at hand, and under none too, a defence has the same settings.
    tuning_options: ClassVar[Mapping[str, Any]] = {"attack": "mixed"}
    wraps_base = True
    base: Any = None

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        self._protocol: Any = None
        super().__init__(env, seed, **params)
        self._protocol = wsn_gym.make_policy(
            self.base or DEFAULT_BASES[self.env_id], env, self.seed
        )

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        base = wsn_gym.policy_needs(params.get("base") or DEFAULT_BASES[env_id], env_id)
        own = list(cls.requires.get("detectors", ()))
        detectors = own + [d for d in base.get("detectors", ()) if d not in own]
        return base | dict(cls.requires) | ({"detectors": detectors} if detectors else {})

    def suspects(self, obs: Array) -> Array:
        """(n_envs, N) bool: the nodes to put in quarantine."""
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
