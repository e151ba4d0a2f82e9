"""The deep belief network as a packet router."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_agents.belief.hops import Chooser, Hops, choose
from wsn_gym import InputError, Policy
from wsn_gym.compiling import Array

_HYSTERESIS = 0.05  # in the network's units, the logarithm of a path's cost
_HOP_COST, _MARGIN_DB, _NOISE_GAIN = 2.0, 5.0, 0.6


class DbnRouter(Policy):
    """Each node takes the table entry that the network scores cheapest.

    The paper's four inputs become those that a table has: advertised rank for distance, signal for
    link length, ETX for degree, and the neighbour's noise for its energy.
    """

    envs = ("WSNRouting-v0",)
    network: Any = None
    chooser: Chooser | None = None
    _picked: Any = 0

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        return dict(params["network"].observation_space.requires)

    def act(self, obs: Array) -> Array:
        if len(obs) > 1:
            raise InputError("The DBN router follows one network. Make one for each.")
        seen, n = self.columns(obs[0]), self.config.n_nodes
        rank, snr_db, etx = (seen.table(f"entry_{name}") for name in ("rank", "snr_db", "etx"))
        target, unranked = seen.table("entry_node").clip(0), self.locate_column("rank")[1]
        noise_db = np.append(seen["noise_db"], 0)[target]
        allowed = (rank < 0.999 * unranked) & (rank < seen["rank"][:, None] + 2)
        inputs = np.stack(
            [rank / (rank + 16), (snr_db + 5) / 30, 1 - 1 / etx.clip(1), noise_db / 20], -1
        )
        weakness = 10 ** (0.3 * (_MARGIN_DB + _NOISE_GAIN * noise_db - snr_db))
        hops = Hops(inputs, allowed, target, _HOP_COST + etx + weakness.clip(max=50))
        favour = _HYSTERESIS * (np.arange(rank.shape[1]) == np.reshape(self._picked, (-1, 1)))
        self.senders = np.arange(n)
        self._picked = choose(self.network, hops, self.chooser, favour * (seen["time_s"][0] > 0))
        return np.column_stack([self._picked, np.zeros(n, int)])
