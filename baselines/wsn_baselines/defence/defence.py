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
    base: Any = None

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        self._protocol: Any = None
        super().__init__(env, seed, **params)
        self._protocol = wsn_gym.make_policy(
            self.base or DEFAULT_BASES[self.env_id], env, self.seed
        )

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        return wsn_gym.policy_needs(params.get("base") or DEFAULT_BASES[env_id], env_id)

    def suspects(self, obs: Array) -> Array:
        """(n_envs, N) bool: the nodes to put in quarantine."""
        raise NotImplementedError

    def act(self, obs: Array) -> Array:
        actions = self._protocol.predict(obs, deterministic=True)[0]
        return self.quarantine(actions, self.suspects(obs))

    def reseed(self, seed: int | Sequence[int]) -> None:
        super().reseed(seed)
        if isinstance(self._protocol, wsn_gym.Policy):
            self._protocol.reseed(seed)

    def tune_all(self, ladders: Mapping[str, Sequence[float]], n_seeds: int) -> None:
        """Tune each parameter that was not given, in turn, from the middle of its ladder."""
        unset = {name: values for name, values in ladders.items() if getattr(self, name) is None}
        self.params |= {name: values[len(values) // 2] for name, values in unset.items()}
        for name, values in unset.items():
            setattr(self, name, self.tune(name, values, self.params[name], n_seeds))
