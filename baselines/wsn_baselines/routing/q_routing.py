"""Q-routing."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from wsn_baselines.routing.protocol import MARGIN_SEARCH, N_TUNING_SEEDS, MarginDb
from wsn_baselines.routing.table import TableProtocol, link_attempts, read, usable
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled
from wsn_gym.constants import HOP_COST, TABLE_SIZE

_ATTEMPTS, _FAILED, _DELAY_S, _OWN_RANK, _NODE, _RANK, _SNR_DB, _ETX = range(8)
_SECONDS_PER_RANK = 0.002  # a first guess: a hop is 4 in rank, and takes some 8 ms
_FAILURE_S = 0.05  # added when every attempt of a second failed
_FORGETTING = 0.02  # a second, towards the first guess; without it a bad route is never retried
_HYSTERESIS_S = 0.001


class QRouting(TableProtocol):
    """Each node learns the delivery time through each neighbour (Boyan and Littman 1994).

    After a second in which it sent, Q moves by `rate` towards its own delay, a penalty for
    failures, and the neighbour's least Q. Estimates start from, and drift back to, advertised
    ranks. Not modelled: updates packet by packet, and the bytes that the reply adds to an ACK.
    """

    rate: Annotated[float, Field(gt=0, le=1)] = TUNED
    margin_db: MarginDb = TUNED

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        entries = (f"entry_{name}_0" for name in ("node", "rank", "snr_db", "etx"))
        self._layout = self.layout("attempts", "failed", "delay_s", "rank", *entries)
        self._memory = np.zeros((0, 0, 0, 0))

    def searches(self) -> Mapping[str, Search]:
        return {"margin_db": MARGIN_SEARCH, "rate": Search((0.02, 0.1, 0.5), 0.1, N_TUNING_SEEDS)}

    def act(self, obs: Array) -> Array:
        rows = self.rows(obs)
        if len(self._memory) != len(rows):
            self._memory = np.zeros((len(rows), 4, self.config.n_nodes, TABLE_SIZE))
        self._memory[self.columns(obs).shared("time_s")[:, 0] == 0] = 0
        settings = self.rate, self.margin_db
        return _learn_and_choose(rows, self._layout, self._memory, self.tolls_s(obs), *settings)

    def tolls_s(self, obs: Array) -> Array:
        """(n_envs, N): what each node adds to the estimate that it reports."""
        return np.zeros((len(obs), self.config.n_nodes))


class EnergyQRouting(QRouting):
    """Q-routing in which a node reports a longer time the scarcer its energy is.

    It adds `toll_s` times (the least energy in the network / its own)^4. Not modelled: the frames
    that would tell it that least energy.
    """

    toll_s: Annotated[float, Field(ge=0)] = TUNED

    def searches(self) -> Mapping[str, Search]:
        tolls_s = (0.0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
        return {"toll_s": Search(tolls_s, 0.02, N_TUNING_SEEDS), **super().searches()}

    def tolls_s(self, obs: Array) -> Array:
        seen = self.columns(obs)
        energy_j = np.where(seen["alive"], seen["energy_j"], 1e300).clip(1e-15)
        return self.toll_s * np.square(np.square(energy_j.min(axis=1, keepdims=True) / energy_j))


@compiled
def _learn_and_choose(
    rows: Array, layout: Array, memory: Array, tolls_s: Array, rate: float, margin_db: float
) -> Array:
    """Q is kept as a correction to the first guess, for as long as an entry keeps its node."""
    n = rows.shape[1]
    actions = np.zeros((len(rows), n, 2), np.int64)
    for e in range(len(rows)):
        correction_s, held, q_s, last = memory[e, 0], memory[e, 1], memory[e, 2], memory[e, 3]
        for i in range(n):  # last[i] is its last choice, and the least Q it then had
            row, k = rows[e, i], int(last[i, 0])
            neighbour, failed = int(held[i, k]) - 1, read(row, layout, _FAILED, 0)
            if read(row, layout, _ATTEMPTS, 0) > 0.5 and neighbour >= 0:
                onward_s = last[neighbour, 1] + tolls_s[e, neighbour] if neighbour < n else 0.0
                sample_s = read(row, layout, _DELAY_S, 0) + failed * _FAILURE_S + onward_s
                correction_s[i, k] += rate * (max(sample_s, q_s[i, k] * (failed == 1)) - q_s[i, k])
        for i in range(n):
            row, best_s, current = rows[e, i], np.inf, int(last[i, 0])
            for k in range(TABLE_SIZE):
                node = np.rint(read(row, layout, _NODE, k)) + 1
                correction_s[i, k] *= (1 - _FORGETTING) * (node == held[i, k])
                attempts = link_attempts(
                    read(row, layout, _ETX, k), read(row, layout, _SNR_DB, k), margin_db
                )
                guess_s = _SECONDS_PER_RANK * (read(row, layout, _RANK, k) + HOP_COST + attempts)
                guess_s += tolls_s[e, int(node) - 1] if 0 < node <= n else 0.0
                held[i, k], q_s[i, k] = node, guess_s + correction_s[i, k]
                below = read(row, layout, _RANK, k) >= read(row, layout, _OWN_RANK, 0)
                cost_s = q_s[i, k] - _HYSTERESIS_S * (k == current) + below
                if usable(row, layout, _RANK, k) and cost_s < best_s:
                    actions[e, i, 0], best_s = k, cost_s
            last[i, 0], last[i, 1] = actions[e, i, 0], q_s[i, actions[e, i, 0]]
    return actions
