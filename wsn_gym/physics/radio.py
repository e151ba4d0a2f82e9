"""The first-order radio model (Heinzelman et al. 2000, 2002)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wsn_gym.jit.kernels import kernel


@kernel
def tx_j_per_bit(electronics: float, free_space: float, multipath: float, d2_m2: Any) -> Any:
    """Energy to send one bit over a squared distance.

    The two slopes cross at d0, so the one in force is always the larger.
    """
    return electronics + d2_m2 * np.maximum(free_space, multipath * d2_m2)


class Radio(NamedTuple):
    """What one packet costs."""

    packet_bits: int
    electronics_j_per_bit: float
    aggregation_j_per_bit: float
    free_space_j_per_bit_m2: float
    multipath_j_per_bit_m4: float

    def tx_j(self, distance_m: ArrayLike) -> Any:
        """Energy to send a packet over a distance, or over each of an array of them."""
        return packet_tx_j(self, np.square(distance_m, dtype=np.float64))

    @property
    def rx_j(self) -> float:
        """Energy to receive a packet."""
        return self.packet_bits * self.electronics_j_per_bit

    @property
    def aggregate_j(self) -> float:
        """Energy to fuse a received packet."""
        return self.packet_bits * self.aggregation_j_per_bit

    def member_j(self, onward_j: Any, fusion_ratio: float) -> Any:
        """What one member adds to the bill of a head that pays `onward_j` to send a packet."""
        rx_j, fusion_j, tx_j = members_cost_j(self, 1.0, True, onward_j, fusion_ratio)
        return rx_j + fusion_j + tx_j


@kernel
def packets_passed_on(received: Any, fuses: Any, fusion_ratio: float) -> Any:
    """How many packets a node sends beside its own."""
    return received * (fusion_ratio if fuses else 1.0)


@kernel
def members_cost_j(
    radio: Any, received: Any, fuses: Any, onward_j: Any, fusion_ratio: float
) -> tuple[Any, Any, Any]:
    """What a node pays to receive others' packets, to fuse them, and to send on what is left.

    `radio` is a `Radio`, or a network's state, which has the same fields.
    """
    bits = received * radio.packet_bits
    return (
        bits * radio.electronics_j_per_bit,
        bits * fuses * radio.aggregation_j_per_bit,
        packets_passed_on(received, fuses, fusion_ratio) * onward_j,
    )


@kernel
def packet_tx_j(radio: Radio, d2_m2: Any) -> Any:
    """`Radio.tx_j` over a squared distance, for compiled code."""
    return radio.packet_bits * tx_j_per_bit(
        radio.electronics_j_per_bit,
        radio.free_space_j_per_bit_m2,
        radio.multipath_j_per_bit_m4,
        d2_m2,
    )
