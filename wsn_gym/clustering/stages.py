"""The points at which attacks and their telemetry enter the clustering kernels."""

from wsn_gym.clustering.state import ClusterNet
from wsn_gym.jit.kernels import stage
from wsn_gym.jit.rows import Array


@stage
def further_columns(net: ClusterNet) -> int:
    """How many entries each node has in the action, beyond its mode's own."""
    return 0


@stage
def adjust_heads(net: ClusterNet) -> None:
    """Heads are chosen, and nobody has joined one yet."""


@stage
def adjust_parents(net: ClusterNet) -> None:
    """Every node has its parent. One may be changed to a head, or to the sink."""


@stage
def before_paying(net: ClusterNet) -> None:
    """The round's bills are written."""


@stage
def lose_packets(net: ClusterNet, arrived: Array) -> bool:
    """Clear `arrived` for each node whose parent does not pass its packet on; say if any."""
    return False
