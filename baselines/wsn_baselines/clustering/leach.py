"""LEACH."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.clustering.protocol import (
    SHARES,
    ClusterProtocol,
    HeadShare,
    by_least_energy,
    needs_of,
)
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled

_GOLDEN = 0.6180339887498949


@compiled(error_model="numpy")
def rotate(played: Array, rounds_since_head: Array, share: Array) -> Array:
    """The action under which each node leads exactly once in each of its epochs.

    A node's epoch k starts in round floor(k / share + phase). Where 1 / share is whole, these
    are LEACH's epochs. Otherwise their lengths alternate around it, so that the share is kept.
    Each node has its own phase, so that not all have a short epoch at the same time.
    """
    actions = np.empty(rounds_since_head.shape, np.float32)
    for e in range(len(actions)):
        for i in range(len(actions[e])):
            phase = 0.01 + 0.98 * (i * _GOLDEN - np.floor(i * _GOLDEN))
            own = min(max(share[e, i], 1e-9), 1.0)
            k, length = np.floor((played[e, 0] + 1 - phase) * own), 1 / own
            start, end = np.floor(k * length + phase), np.floor((k + 1) * length + phase)
            eligible = rounds_since_head[e, i] >= played[e, 0] - start
            actions[e, i] = np.float32(2 / max(end - played[e, 0], 1.0)) * eligible - np.float32(1)
    return actions


class Leach(ClusterProtocol):
    """Heads rotate at random, each node leading once in 1/p rounds (Heinzelman et al. 2000).

    The threshold is 1 / (rounds left in the epoch), which is the paper's where 1/p is whole.
    Where it is not, epochs of the two nearest lengths alternate, so the mean share of heads is
    still p. With no head, all send direct.
    """

    batched = True
    p: HeadShare = 0.05

    def shares(self, columns: Mapping[str, Array]) -> Array:
        """(n_envs, N): the share of rounds in which each node leads."""
        return np.full(columns["alive"].shape, self.p)

    def act(self, obs: Array) -> Array:
        columns = self.columns(obs)
        return rotate(columns.shared("round"), columns["rounds_since_head"], self.shares(columns))


class TunedLeach(Leach):
    """LEACH with the share of heads that is best on training seeds."""

    batched = True
    p: HeadShare = TUNED

    def searches(self) -> Mapping[str, Search]:
        return {"p": self.share_search(64, SHARES)}


class MultihopLeach(TunedLeach):
    """Tuned LEACH, whose heads reach the sink through other heads by the path of least energy."""

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("relays", "forward")

    def act(self, obs: Array) -> Array:
        return by_least_energy(super().act(obs))
