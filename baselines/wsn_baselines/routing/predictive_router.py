"""Rerouting and power control on predicted loss."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import wsn_gym
from wsn_baselines.routing.protocol import (
    N_TUNING_SEEDS,
    MarginDb,
    PowerDbm,
    TrickleProtocol,
    relay_cost_for,
)
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array
from wsn_gym.constants import POWER_DBM, POWER_SPAN_DB

_LEVELS_DBM = np.sort(POWER_DBM)
_RAISE_AT, _LOWER_AT = 0.5, 0.05
Weight = Annotated[float, Field(ge=0)]


class PredictiveRouter(TrickleProtocol):
    """RPL that steers around nodes predicted to lose packets (Shwetha et al. 2025).

    Links into a node need `margin_db`, plus `loss_db` times -ln(1 - p), plus `noise_gain` times
    its noise. Power rises a level when p reaches 0.5, and sinks back to `floor_dbm` when p is
    small. The paper gives no rule; `noise_gain=0` leaves the detector alone in charge.
    """

    tags = ("learned",)
    margin_db: MarginDb = 4.5
    noise_gain: Weight = 0.6
    loss_db: Weight = TUNED
    floor_dbm: PowerDbm = 0.0
    detector: Any = "loss"

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        self._column = f"{wsn_gym.load_detector(self.detector).name}:lost"

    def searches(self) -> Mapping[str, Search]:
        return {"loss_db": Search((1.0, 3.0, 9.0), 3, N_TUNING_SEEDS)}

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        return super().needs(env_id, params) | {
            "detectors": (params.get("detector", cls.detector),)
        }

    def act(self, obs: Array) -> Array:
        seen = self.columns(obs)
        lost = seen[self._column].clip(0, 0.999)
        margin_db = (
            self.margin_db + self.noise_gain * seen["noise_db"] - self.loss_db * np.log1p(-lost)
        )
        level = (
            np.searchsorted(_LEVELS_DBM, seen["power_dbm"] - self.config.profile.full_dbm - 0.1)
            + (lost >= _RAISE_AT)
            - (lost < _LOWER_AT)
        )
        power_dbm = np.maximum(_LEVELS_DBM.take(level, mode="clip"), self.floor_dbm)
        return np.stack(
            [np.minimum(relay_cost_for(margin_db), 1), power_dbm / POWER_SPAN_DB], axis=-1
        )
