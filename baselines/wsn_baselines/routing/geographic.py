"""Greedy geographic forwarding."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_baselines.routing.protocol import MARGIN_SEARCH, MarginDb
from wsn_baselines.routing.table import TableProtocol, link_attempts, read, usable
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled
from wsn_gym.constants import TABLE_SIZE

_OWN_M, _ENTRY_M, _RANK, _SNR_DB, _ETX = range(5)


class Geographic(TableProtocol):
    """Each node sends to the neighbour with the most progress per attempt (Seada et al. 2004).

    Positions come in adverts, so it pays for Trickle and knows ten neighbours. Not modelled:
    GPSR's walk around a void; there a node takes the neighbour of least rank.
    """

    batched = True
    margin_db: MarginDb = TUNED

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        entries = (f"entry_{name}_0" for name in ("sink_m", "rank", "snr_db", "etx"))
        self._layout = self.layout("sink_distance_m", *entries)

    def searches(self) -> Mapping[str, Search]:
        return {"margin_db": MARGIN_SEARCH}

    def act(self, obs: Array) -> Array:
        return _forward(self.rows(obs), self._layout, self.margin_db)


@compiled
def _forward(rows: Array, layout: Array, margin_db: float) -> Array:
    actions = np.zeros((*rows.shape[:2], 2), np.int64)
    for e in range(len(rows)):
        for i in range(rows.shape[1]):
            row, best = rows[e, i], -np.inf
            for k in range(TABLE_SIZE):
                progress_m = read(row, layout, _OWN_M, 0) - read(row, layout, _ENTRY_M, k)
                attempts = link_attempts(
                    read(row, layout, _ETX, k), read(row, layout, _SNR_DB, k), margin_db
                )
                merit = (
                    progress_m / attempts
                    if progress_m > 0
                    else -read(row, layout, _RANK, k) - attempts
                )
                if usable(row, layout, _RANK, k) and merit > best:
                    actions[e, i, 0], best = k, merit
    return actions
