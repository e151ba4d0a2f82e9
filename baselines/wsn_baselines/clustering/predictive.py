"""Head election on forecast energy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import wsn_gym
from wsn_baselines.clustering.protocol import SHARES, ClusterProtocol, HeadShare
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array

_ENERGY_WEIGHT, _FIRST_REST = 0.7, 20


class Predictive(ClusterProtocol):
    """A node leads by its forecast energy and its time since it led (Juneja and Dahiya).

    The chance is p times the living nodes times (0.7 E / sum E + 0.3 R / sum R). `printed=True`
    is the paper's formula, 0.7 E / sum E + 0.3 / R, which favours recent heads against its prose.
    """

    tags = ("learned",)
    p: HeadShare = TUNED
    printed: bool = False
    detector: Any = "energy"

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        if self.printed:
            self.refuse_unused(["p"], "with printed=True")
        self._column = f"{wsn_gym.load_detector(self.detector).name}:energy_j"

    def searches(self) -> Mapping[str, Search]:
        return {} if self.printed else {"p": self.share_search(4, SHARES[1::2])}

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        return {**cls.requires, "detectors": (params.get("detector", cls.detector),)}

    def act(self, obs: Array) -> Array:
        seen = self.columns(obs)
        alive, rest = seen["alive"], seen["rounds_since_head"]
        rest = rest + np.where(rest == seen.shared("round"), _FIRST_REST, 1)

        def shares(values: Array) -> Array:
            return alive * values / ((alive * values).sum(axis=1, keepdims=True) + 1e-300)

        energy = _ENERGY_WEIGHT * shares(seen[self._column])
        if self.printed:
            return 2 * (energy + (1 - _ENERGY_WEIGHT) / rest) - 1
        chance = (
            self.p
            * alive.sum(axis=1, keepdims=True)
            * (energy + (1 - _ENERGY_WEIGHT) * shares(rest))
        )
        return np.minimum(2 * chance - 1, 1)
