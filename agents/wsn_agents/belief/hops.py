"""Choosing among candidate hops, in either environment."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from wsn_gym.compiling import Array


class Hops(NamedTuple):
    """Each array has a row for each sender and a column for each of its candidates."""

    inputs: Array  # (..., 4) in [0, 1]
    allowed: Array
    target: Array  # the candidate's row, or the number of rows for the sink
    link_cost: Array  # for training labels alone

    def least_costs(self) -> Array:
        """The cost of the best whole path through each candidate; infinite where there is none."""
        n, senders = len(self.target), self.allowed.nonzero()[0]
        edges = csr_array(
            (self.link_cost[self.allowed], (self.target[self.allowed], senders)), (n + 1, n + 1)
        )
        return np.where(
            self.allowed, self.link_cost + dijkstra(edges, indices=n)[self.target], np.inf
        )


Chooser = Callable[[Hops, Array], Array]
"""From the hops and the network's costs to each sender's candidate. Training has its own."""


def choose(network: Any, hops: Hops, chooser: Chooser | None, favour: Any = 0.0) -> Array:
    costs = np.full(hops.allowed.shape, np.inf)
    costs[hops.allowed] = network.costs(hops.inputs[hops.allowed])
    costs -= favour
    return chooser(hops, costs) if chooser else costs.argmin(axis=1)
