"""What is due in which slot, so that idle slots and idle nodes cost nothing."""

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.streams import uniform
from wsn_gym.routing.radio.transceiver import SLOT_S
from wsn_gym.routing.state import RING_SLOTS, RoutingNet

_MAX_DOUBLINGS = 4


@kernel
def schedule(first: Array, following: Array, at: int, i: int) -> None:
    """Add a place to the list of a slot."""
    following[i], first[at] = first[at], i


@kernel
def draw(net: RoutingNet) -> float:
    """The step's next draw for medium access."""
    net.draws += 1
    return uniform(net.access_key, net.draws)


@kernel
def now_s(net: RoutingNet) -> float:
    return net.slot * SLOT_S


@kernel
def start_backoff(net: RoutingNet, i: int, earliest: int, doublings: int) -> None:
    """Let a radio try to send after a random backoff, unless it is waiting to already."""
    if not net.in_backoff[i]:
        net.in_backoff[i] = True
        window = net.backoff_slots << min(doublings, _MAX_DOUBLINGS)
        schedule(
            net.first_radio, net.next_radio, (earliest + int(draw(net) * window)) % RING_SLOTS, i
        )
