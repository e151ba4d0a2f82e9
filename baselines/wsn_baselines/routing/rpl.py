"""RPL (RFC 6550).

Not modelled: downward routes and their DAO messages, Trickle's suppression (Contiki-NG also
leaves it off), probes, version numbers that wrap, and 6LoWPAN fragments.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.routing.protocol import (
    MARGINS_DB,
    N_TUNING_SEEDS,
    FixedMetric,
    MarginDb,
    PowerDbm,
    RoutingProtocol,
    relay_cost_for,
)
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array
from wsn_gym.constants import POWER_SPAN_DB


class RplOf0(FixedMetric):
    """RPL with Objective Function Zero: the fewest hops (RFC 6552).

    Not modelled: DAOs, suppression, probes, and rank stretch. Weak links cost extra, where a
    real node would leave them out of its table.
    """

    batched = True


class RplMrhof(FixedMetric):
    """RPL with MRHOF: the least summed ETX, with hysteresis (RFC 6719).

    Not modelled: DAOs, suppression and probes; the signal's strength stands in for probing.
    """

    batched = True
    ETX_AND_HOP: ClassVar[tuple[float, float]] = (0, -1)


class TunedRpl(RoutingProtocol):
    """RPL under the constant action that is best on training seeds.

    Links cost their ETX plus 3 a hop. Not modelled: DAOs, suppression and probes.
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
