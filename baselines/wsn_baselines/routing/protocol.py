"""What the routing protocols share."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from wsn_gym import TUNED, Policy, Search
from wsn_gym.compiling import Array
from wsn_gym.constants import MARGIN_DB, POWER_SPAN_DB, RELAY_COST_DB

MarginDb = Annotated[float, Field(ge=MARGIN_DB - RELAY_COST_DB, le=MARGIN_DB + RELAY_COST_DB)]
PowerDbm = Annotated[float, Field(ge=-POWER_SPAN_DB, le=0)]
MARGINS_DB = (0.0, 1.5, 3.0, 4.5, 6.0, 7.5, 9.0, 12.0)
N_TUNING_SEEDS = 6
MARGIN_SEARCH = Search(MARGINS_DB[::2], 6, N_TUNING_SEEDS)


def relay_cost_for(margin_db: Any) -> Any:
    """The action that asks links for this margin over the noise floor."""
    return (margin_db - MARGIN_DB) / RELAY_COST_DB


class RoutingProtocol(Policy):
    envs = ("WSNRouting-v0",)
    requires: ClassVar[Mapping[str, Any]] = {
        "action": "costs",
        "signalling": "trickle",
        "detectors": (),
    }


class FixedMetric(RoutingProtocol):
    """A protocol that is a link metric. Its margin against weak links is tuned, unless given."""

    requires: ClassVar[Mapping[str, Any]] = {
        "action": "weights",
        "signalling": "trickle",
        "detectors": (),
    }
    ETX_AND_HOP: ClassVar[tuple[float, float]] = (-1, 0)  # as actions: hops count, and ETX does not
    margin_db: MarginDb = TUNED

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        self._action = np.array(
            [[*self.ETX_AND_HOP, relay_cost_for(self.margin_db), 0, 0, 0]], np.float32
        )

    def searches(self) -> Mapping[str, Search]:
        return {"margin_db": MARGIN_SEARCH}

    def act(self, obs: Array) -> Array:
        return self._action.repeat(len(obs), axis=0)
