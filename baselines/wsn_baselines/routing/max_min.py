"""Routing by the most energy at the weakest node."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from wsn_baselines.routing.protocol import MARGIN_SEARCH, N_TUNING_SEEDS, MarginDb
from wsn_baselines.routing.table import TableProtocol, link_attempts, read, usable
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled
from wsn_gym.constants import HOP_COST, TABLE_SIZE

_ENERGY_J, _OWN_RANK, _NODE, _RANK, _SNR_DB, _ETX = range(6)
_SINK_J = 1e300


class MaxMin(TableProtocol):
    """Each node takes the path whose poorest relay has the most energy left (Singh et al. 1998).

    It chooses among the neighbours of lower rank whose path costs at most `slack` more than the
    cheapest. Not modelled: the frames that would carry the energies, which travel a hop a second.
    """

    slack: Annotated[float, Field(ge=0)] = TUNED
    margin_db: MarginDb = TUNED

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        entries = (f"entry_{name}_0" for name in ("node", "rank", "snr_db", "etx"))
        self._layout = self.layout("energy_j", "rank", *entries)
        self._poorest_j = np.zeros((0, 0))

    def searches(self) -> Mapping[str, Search]:
        slacks = (0.5, 1.0, 2.0, 4.0, 8.0)
        return {"slack": Search(slacks, 2, N_TUNING_SEEDS), "margin_db": MARGIN_SEARCH}

    def act(self, obs: Array) -> Array:
        if len(self._poorest_j) != len(obs):
            self._poorest_j = np.zeros((len(obs), self.config.n_nodes + 1))
        self._poorest_j[self.columns(obs).shared("time_s")[:, 0] == 0] = _SINK_J
        return _choose(self.rows(obs), self._layout, self._poorest_j, self.slack, self.margin_db)


@compiled
def _choose(rows: Array, layout: Array, poorest_j: Array, slack: float, margin_db: float) -> Array:
    """`poorest_j` is the least energy on each node's path, its own included."""
    actions, cost = np.zeros((*rows.shape[:2], 2), np.int64), np.empty(TABLE_SIZE)
    for e in range(len(rows)):
        heard_j = poorest_j[e].copy()
        for i in range(rows.shape[1]):
            row = rows[e, i]
            for k in range(TABLE_SIZE):
                etx, snr_db = read(row, layout, _ETX, k), read(row, layout, _SNR_DB, k)
                cost[k] = (
                    read(row, layout, _RANK, k) + HOP_COST + link_attempts(etx, snr_db, margin_db)
                )
                if not usable(row, layout, _RANK, k):
                    cost[k] = np.inf
            best = cheapest = int(cost.argmin())
            most_j = heard_j[int(np.rint(read(row, layout, _NODE, best)))]
            for k in range(TABLE_SIZE):
                path_j = heard_j[int(np.rint(read(row, layout, _NODE, k)))]
                above = (
                    read(row, layout, _RANK, k) < read(row, layout, _OWN_RANK, 0) - 0.5 * HOP_COST
                )
                if above and cost[k] <= cost[cheapest] + slack and path_j > most_j:
                    best, most_j = k, path_j
            actions[e, i, 0], poorest_j[e, i] = best, min(most_j, read(row, layout, _ENERGY_J, 0))
    return actions
