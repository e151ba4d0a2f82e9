"""The three rules of `relaying`. Each allows all that the one before it does."""

from wsn_gym.jit.kernels import kernel

RELAYING = {
    "none": "Members send to a head, and heads to the sink.",
    "forward": "Members send to a head, which fuses them once. Heads may relay through other "
    "heads, who pay to receive and resend each fused packet.",
    "fuse": "Any tree, and every head on the way fuses again.",
}
NONE, FORWARD, FUSE = range(len(RELAYING))


@kernel
def may_send(relaying: int, from_head: bool, to_head: bool) -> bool:
    """Whether one living node may send to another."""
    return relaying == FUSE or (to_head and (relaying == FORWARD or not from_head))


@kernel
def is_relayed(relaying: int, from_head: bool) -> bool:
    """Whether a head passes on unfused what this sender gives it."""
    return relaying == FORWARD and from_head
