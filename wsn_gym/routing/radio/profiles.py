"""What a radio chip can send, and what it draws."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from wsn_gym.jit import maths
from wsn_gym.jit.rows import Array

# The eight power levels, in dB from full power. They are those of the CC2420.
POWER_DBM = np.array([0.0, -1, -3, -5, -7, -10, -15, -25])
POWER_SPAN_DB = -int(POWER_DBM.min())

_Level = Annotated[float, Field(ge=-150, le=50)]
_Current = Annotated[float, Field(ge=0, le=1e6)]


class RadioProfile(BaseModel):
    """Each of the eight power levels takes the row of the chip's table that is nearest to it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    power_dbm: tuple[_Level, ...] = Field(min_length=1)
    send_ma: tuple[_Current, ...]
    receive_ma: _Current
    sleep_ma: _Current
    sensitivity_dbm: _Level
    volts: Annotated[float, Field(gt=0, le=1000)] = 3.0

    @field_validator("send_ma")
    @classmethod
    def _check(cls, send_ma: tuple[float, ...], info: ValidationInfo) -> tuple[float, ...]:
        power_dbm = info.data.get("power_dbm", ())
        if not len(send_ma) == len(power_dbm) == len(set(power_dbm)):
            raise ValueError("it must have one current for each of the different power_dbm")
        return send_ma

    @property
    def full_dbm(self) -> float:
        return max(self.power_dbm)

    def levels(self) -> tuple[Array, Array]:
        """Each level's dB from full power, and its watts. Of two rows as near, the higher wins."""
        rows = np.array(sorted(zip(self.power_dbm, self.send_ma, strict=True), reverse=True))
        below_db = rows[:, 0] - self.full_dbm
        nearest = np.abs(POWER_DBM[:, None] - below_db).argmin(axis=1)
        return below_db[nearest], self.volts * 1e-3 * rows[nearest, 1]

    def settings(self) -> dict[str, Any]:
        below_db, send_w = self.levels()
        return {
            "level_share": maths.from_db(below_db),
            "level_factor": maths.from_db(-3 * below_db),
            "level_shown": np.maximum(1 + below_db / POWER_SPAN_DB, 0),
            "send_w": send_w,
            "receive_w": self.volts * 1e-3 * self.receive_ma,
            "sleep_w": self.volts * 1e-3 * self.sleep_ma,
        }


PROFILES = {
    "cc2420": RadioProfile(
        power_dbm=tuple(POWER_DBM),
        send_ma=(17.4, 16.5, 15.2, 13.9, 12.5, 11.2, 9.9, 8.5),
        receive_ma=18.8,
        sleep_ma=0.02,
        sensitivity_dbm=-95,
    ),
    # Its datasheet gives the current at 7 and 0 dBm alone, so lower powers draw that of 0 dBm.
    "cc2538": RadioProfile(
        power_dbm=(7, 0, -3, -9, -15),
        send_ma=(34, 24, 24, 24, 24),
        receive_ma=20,
        sleep_ma=0.0013,
        sensitivity_dbm=-97,
    ),
    "nrf52840": RadioProfile(
        power_dbm=(8, 4, 0, -4, -8, -12, -16, -20),
        send_ma=(14.8, 9.6, 4.8, 3.7, 3.3, 3.0, 2.8, 2.7),
        receive_ma=4.6,
        sleep_ma=0.003,
        sensitivity_dbm=-100,
    ),
}
