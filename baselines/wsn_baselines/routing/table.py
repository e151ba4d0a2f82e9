"""For protocols that pick each node's entry in its neighbour table."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wsn_baselines.routing.protocol import TrickleProtocol, needs_of
from wsn_gym.compiling import Array, decode_column, kernel


class TableProtocol(TrickleProtocol):
    """Its kernels read the observation's rows in place, which is quicker than `columns`."""

    requires: ClassVar[Mapping[str, Any]] = needs_of("next_hop", "trickle")

    def layout(self, *names: str) -> Array:
        """(names, 3): each column's index, scale and offset, for `read`."""
        return np.array([self.locate_column(name) for name in names], float)

    def rows(self, obs: Array) -> Array:
        return obs.reshape(len(obs), self.config.n_nodes, -1)


@kernel
def read(row: Array, layout: Array, name: int, entry: int) -> float:
    """A column, or one entry of a table's columns, in physical units."""
    observed = row[int(layout[name, 0]) + entry]
    return float(decode_column(observed, layout[name, 1], layout[name, 2]))


@kernel
def usable(row: Array, layout: Array, rank: int, entry: int) -> bool:
    """An entry with no route shows the greatest rank."""
    return bool(row[int(layout[rank, 0]) + entry] < 1)


@kernel
def link_attempts(etx: float, snr_db: float, margin_db: float) -> float:
    """Measured attempts per packet, and more the further the signal is below its margin."""
    return etx + 0.5 * max(margin_db - snr_db, 0.0) ** 2
