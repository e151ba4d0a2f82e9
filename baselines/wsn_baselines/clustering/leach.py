"""LEACH."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_baselines.clustering.protocol import SHARES, ClusterProtocol, HeadShare
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array


def epoch_of(share: Any) -> Any:
    """The whole number of rounds nearest to 1 / share, and at least 1."""
    return np.maximum(1 / share + 0.500001, 1).astype(np.int64)


def rotate(played: Array, rounds_since_head: Array, epoch: Any) -> Array:
    """The action under which each node leads exactly once in each of its epochs."""
    into_epoch = played % epoch
    doubled_chance = (2 / (epoch - into_epoch)).astype(np.float32)
    return np.asarray(doubled_chance * (rounds_since_head >= into_epoch) - np.float32(1))


class Leach(ClusterProtocol):
    """Heads rotate at random, each node leading once in 1/p rounds (Heinzelman et al. 2000).

    The threshold is 1 / (rounds left in the epoch). That is the paper's where 1/p is whole, and
    stays a probability where it is not. With no head, all send direct.
    """

    batched = True
    p: HeadShare = 0.05

    def act(self, obs: Array) -> Array:
        columns = self.columns(obs)
        return rotate(columns.shared("round"), columns["rounds_since_head"], epoch_of(self.p))


class TunedLeach(Leach):
    """LEACH with the share of heads that is best on training seeds."""

    batched = True
    p: HeadShare = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {"p": self.share_search(64, SHARES)}
