"""The ceiling for any detector."""

from typing import Any

from wsn_baselines.defence.defence import Defence
from wsn_gym.compiling import Array


class Oracle(Defence):
    """Quarantine exactly the attackers, from the step in which they may start."""

    tags = ("oracle",)

    def attach(self, engine: Any) -> None:
        self._state = engine.state

    def suspects(self, obs: Array) -> Array:
        return ~self._state.honest & (self._state.step >= self.config.attack_start)[:, None]
