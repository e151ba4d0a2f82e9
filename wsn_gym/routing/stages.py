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
def on_loss(net: RoutingNet, i: int, reason: int) -> None:
    """An honest node's packet is lost at a node."""


@stage
def on_hearing(net: RoutingNet, i: int, sender: int, kind: int, version: int) -> None:
    """A node has decoded an advert or a request, and is about to act on it."""
