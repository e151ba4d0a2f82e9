"""The points at which attacks and their telemetry enter the routing kernels."""

from wsn_gym.jit.kernels import stage
from wsn_gym.jit.rows import Array
from wsn_gym.routing.state import RoutingNet


@stage
def after_decoding(net: RoutingNet, action: Array) -> None:
    """The plan is made, and parents are about to be chosen."""


@stage
def before_paying(net: RoutingNet) -> None:
    """The second is over, and its bills are written."""


@stage
def claim(net: RoutingNet, i: int, rank: float, hops: int, version: int) -> tuple[float, int, int]:
    """What a node advertises, given the truth."""
    return rank, hops, version


@stage
def drops_on_purpose(net: RoutingNet, i: int) -> bool:
    """Whether a relay drops, on purpose, a packet that it has just acknowledged."""
    return False


@stage
def on_air(net: RoutingNet, i: int, kind: int) -> None:
    """A node has sent a frame."""


@stage
def is_jammed(net: RoutingNet, frame: int, at: int, heard_mw: float) -> bool:
    """Whether a data frame that would otherwise have been decoded is lost."""
    return False


@stage
def excuse(net: RoutingNet, i: int) -> None:
    """A packet that a relay took has run out of hops, lost its route, or found no free channel."""
