"""RPL (RFC 6550): as Contiki-NG has it, and idealised."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from wsn_baselines.parameters import ScarcityPower
from wsn_baselines.routing.protocol import (
    MARGINS_DB,
    N_TUNING_SEEDS,
    FixedMetric,
    MarginDb,
    PowerDbm,
    Seconds,
    TrickleProtocol,
    Whole,
    needs_of,
    relay_cost_for,
    timer_search,
)
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, power
from wsn_gym.constants import MARGIN_DB, POWER_SPAN_DB, RANK_PENALTY, RELAY_COST_DB


class RplMrhof(FixedMetric):
    """RPL with MRHOF (RFC 6719), as in Contiki-NG's RPL-classic: the least summed ETX.

    It has that stack's ETX, hysteresis, probes and DAOs. Its timers start from that stack's, 4.096
    s and 8 doublings. It has no term for signal strength, unless you give `margin_db`.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("weights", "rpl") | {
        "objective_function": "mrhof"
    }
    timers: ClassVar[Mapping[str, Search]] = {
        "trickle_min_s": timer_search((1.024, 2.048, 4.096, 8.192, 16.384), 4.096),
        "trickle_doublings": timer_search((1, 2, 4, 8), 8),
    }
    ETX_AND_HOP: ClassVar[tuple[float, float]] = (0, -1)
    trickle_min_s: Seconds = TUNED
    trickle_doublings: Whole = TUNED
    margin_db: MarginDb = MARGIN_DB - RELAY_COST_DB  # so low that it never counts

    def searches(self) -> Mapping[str, Search]:
        return {}


class RplOf0(RplMrhof):
    """`rpl-mrhof` with Objective Function Zero (RFC 6552).

    As in Contiki-NG, a hop costs 3·ETX - 2, rounded down, and there is no hysteresis.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = {**RplMrhof.requires, "objective_function": "of0"}


class TunedRpl(TrickleProtocol):
    """Our idealised RPL, under the constant action that is best on training seeds.

    No real stack is this good. A link costs its ETX plus 3 and a term for weak signals, and there
    are no DAOs or probes. `power_dbm` counts from full power.
    """

    batched = True
    margin_db: MarginDb = TUNED
    power_dbm: PowerDbm = TUNED

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        row = np.array([relay_cost_for(self.margin_db), self.power_dbm / POWER_SPAN_DB], np.float32)
        self._action = np.tile(row, (1, self.config.n_nodes))

    def searches(self) -> Mapping[str, Search]:
        return {
            "margin_db": Search(MARGINS_DB, 6, 2 * N_TUNING_SEEDS),
            "power_dbm": Search((-7.0, -3.0, -1.0, 0.0), 0, 2 * N_TUNING_SEEDS),
        }

    def act(self, obs: Array) -> Array:
        return self._action.repeat(len(obs), axis=0)


class EnergyRpl(TrickleProtocol):
    """Our idealised RPL, in which a node with scarce energy raises its rank.

    Its penalty is `penalty` times (the least energy that it has heard of / its own)^`power`.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("ranks", "trickle")
    tuning_passes = 2
    penalty: Annotated[float, Field(ge=0, le=RANK_PENALTY)] = TUNED
    power: ScarcityPower = TUNED
    margin_db: MarginDb = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {
            "penalty": Search((0.0, 3.0, 6.0, 9.0, 12.0, 16.0, 20.0), 12, N_TUNING_SEEDS),
            "power": Search((1.0, 2.0, 4.0, 8.0, 16.0), 4, N_TUNING_SEEDS),
            "margin_db": Search(MARGINS_DB, 6, N_TUNING_SEEDS),
        }

    def act(self, obs: Array) -> Array:
        actions = np.zeros((len(obs), self.config.n_nodes, 3), np.float32)
        scarcity = power(self.columns(obs)["scarcity"], self.power)
        actions[..., 0] = self.penalty / RANK_PENALTY * scarcity
        actions[..., 1] = relay_cost_for(self.margin_db)
        return actions
