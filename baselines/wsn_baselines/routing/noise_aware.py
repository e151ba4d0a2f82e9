"""A plain rule on measured noise."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from wsn_baselines.routing.protocol import (
    MARGINS_DB,
    N_TUNING_SEEDS,
    MarginDb,
    TrickleProtocol,
    relay_cost_for,
)
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array


class NoiseAware(TrickleProtocol):
    """RPL in which a node asks links into it for more margin as its noise rises.

    It asks `gain` dB for each dB of noise. Not modelled: the frames that would carry this to its
    neighbours, who learn it at once, as they do any `relay_cost`.
    """

    batched = True
    margin_db: MarginDb = TUNED
    gain: Annotated[float, Field(gt=0)] = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {
            "margin_db": Search(MARGINS_DB, 4.5, 2 * N_TUNING_SEEDS),
            "gain": Search((0.3, 0.45, 0.6, 0.8, 1.0), 0.6, 2 * N_TUNING_SEEDS),
        }

    def act(self, obs: Array) -> Array:
        actions = np.zeros((len(obs), self.config.n_nodes, 2), np.float32)
        margin_db = self.margin_db + self.gain * self.columns(obs)["noise_db"]
        actions[..., 0] = np.minimum(relay_cost_for(margin_db), 1)
        return actions
