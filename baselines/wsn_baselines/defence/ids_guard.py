"""Quarantine on a detector's word."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import wsn_gym
from wsn_baselines.defence.defence import Defence
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array

_DETECTORS = {"WSNClusterAttack-v0": "leach-ids", "WSNRoutingAttack-v0": "rpl-ids"}
_LADDER = {"threshold": (0.8, 0.9, 0.97)}


class IdsGuard(Defence):
    """Quarantine a node whose chance of being an attacker passes `threshold`.

    That chance is the sum of the detector's outputs other than the harmless class. A node stays
    in quarantine until it falls below `release` times the threshold, so that it does not flicker.
    """

    tags = ("learned",)
    threshold: Annotated[float, Field(gt=0, le=1)] = TUNED
    release: Annotated[float, Field(ge=0, le=1)] = 0.3
    detector: Any = None

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        detector = wsn_gym.load_detector(self.detector or _DETECTORS[self.env_id])
        self._columns = [f"{detector.name}:{name}" for name in wsn_gym.attack_outputs(detector)]

    def searches(self) -> Mapping[str, Search]:
        return self.from_the_middle(_LADDER, 0.6)

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        needs, own = super().needs(env_id, params), params.get("detector") or _DETECTORS[env_id]
        return needs | {"detectors": (*(d for d in needs.get("detectors", ()) if d != own), own)}

    def suspects(self, obs: Array) -> Array:
        seen = self.columns(obs)
        chance = sum(seen[name] for name in self._columns)
        return chance > self.threshold * np.where(seen["quarantined"] > 0.5, self.release, 1)
