"""What the defences share."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

import wsn_gym
from wsn_baselines.wrapper import Wrapper
from wsn_gym.compiling import Array
from wsn_gym.constants import USUAL_DOSE


class Defence(Wrapper):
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
    # A defence cannot know the attack or its dose, so it has the same settings under all.
    tuning_options: ClassVar[Mapping[str, Any]] = {"attack": "mixed", **USUAL_DOSE}

    def suspects(self, obs: Array) -> Array:
        """Choose the quarantine.

        Args:
            obs: (n_envs, N * features) observations.

        Returns:
            (n_envs, N) bool: the nodes to put in quarantine.
        """
        raise NotImplementedError

    def act(self, obs: Array) -> Array:
        suspects = self.suspects(obs)
        if self.clustered and self.config.action in ("heads", "relays"):
            obs = self._as_dead(obs, suspects)
        return self.quarantine(self.base_actions(obs), suspects)

    def _as_dead(self, obs: Array, suspects: Array) -> Array:
        """A barred node spends little. A base that elects rich nodes would elect it for ever."""
        rows = obs.reshape(len(obs), self.config.n_nodes, -1).copy()
        for name in "alive", "energy_j":
            rows[..., self.locate_column(name)[0]] *= ~np.asarray(suspects, bool)
        return rows.reshape(obs.shape)

    @property
    def clustered(self) -> bool:
        return self.env_id == "WSNClusterAttack-v0"

    def from_the_middle(
        self, ladders: Mapping[str, Sequence[float]], effort: float = 1
    ) -> dict[str, wsn_gym.Search]:
        """A search up each ladder. Routing's episodes are far longer, so it gets fewer."""
        n_seeds = round(effort * (24 if self.clustered else 6))
        return {name: wsn_gym.Search(v, v[len(v) // 2], n_seeds) for name, v in ladders.items()}
