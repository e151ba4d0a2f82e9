"""What the routing protocols share."""

from collections.abc import Mapping, Sequence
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

Seconds = Annotated[float, Field(ge=0)]
Whole = Annotated[int, Field(ge=0)]


def timer_search(values: Sequence[float], usual: float) -> Search:
    """A timer leaves its usual value only for a gain that is more than chance."""
    return Search(values, usual, N_TUNING_SEEDS, least_gain=0.005)


BREAK_SEARCH = timer_search((1, 2, 3, 6, 12), 6)


def needs_of(action: str, signalling: str) -> dict[str, Any]:
    return {"action": action, "signalling": signalling, "detectors": ()}


def relay_cost_for(margin_db: Any) -> Any:
    """The action that asks links for this margin over the noise floor."""
    return (margin_db - MARGIN_DB) / RELAY_COST_DB


class RoutingProtocol(Policy):
    envs = ("WSNRouting-v0",)


class TrickleProtocol(RoutingProtocol):
    """A protocol on our idealised RPL."""

    requires: ClassVar[Mapping[str, Any]] = needs_of("costs", "trickle")
    timers: ClassVar[Mapping[str, Search]] = {
        "trickle_doublings": timer_search((1, 2, 3, 4, 6, 8, 10), 6),
        "break_after_losses": BREAK_SEARCH,
    }
    trickle_doublings: Whole = TUNED
    break_after_losses: Whole = TUNED


class FixedMetric(RoutingProtocol):
    """A protocol that is a link metric. Its margin against weak links is tuned, unless given."""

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
