"""The first-order radio model (Heinzelman et al. 2000, 2002)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wsn_gym.jit.kernels import kernel


@kernel
def tx_j_per_bit(radio: Any, d2_m2: Any) -> Any:
    """Energy to send one bit over a squared distance.

    The two slopes cross at d0, so the one in force is always the larger. `radio` may also be a
    network's state, which has the same fields.
    """
    electronics = radio.electronics_j_per_bit
    free_space, multipath = radio.free_space_j_per_bit_m2, radio.multipath_j_per_bit_m4
    return electronics + d2_m2 * np.maximum(free_space, multipath * d2_m2)


class Radio(NamedTuple):
    """What one packet costs. A clustering environment has one as `config.radio`.

    Args:
        packet_bits: The size of a packet.
        electronics_j_per_bit: The cost of the electronics, to send or to receive.
        aggregation_j_per_bit: The cost of fusing.
        free_space_j_per_bit_m2: The amplifier's cost below the crossover distance.
        multipath_j_per_bit_m4: Its cost above that distance.
        range_m: The longest link over which a packet arrives.

    Example:
        >>> radio = Radio(4000, 50e-9, 5e-9, 10e-12, 0.0013e-12)
        >>> round(float(radio.tx_j(50.0)), 9)
        0.0003
    """

    packet_bits: int
    electronics_j_per_bit: float
    aggregation_j_per_bit: float
    free_space_j_per_bit_m2: float
    multipath_j_per_bit_m4: float
    range_m: float = np.inf

    def tx_j(self, distance_m: ArrayLike) -> Any:
        """The cost of sending.

        Args:
            distance_m: A distance, or an array of them.

        Returns:
            The energy to send one packet over each.
        """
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
        """The cost of a member.

        Args:
            onward_j: What the head pays to send one packet.
            fusion_ratio: The share of a member's packet that is left after fusing.

        Returns:
            What one member adds to its head's bill.
        """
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

    Args:
        radio: The `Radio`, or a network's state, which has the same fields.
        received: How many packets it receives.
        fuses: Whether it fuses them.
        onward_j: What it pays to send one packet.
        fusion_ratio: The share of a packet that is left after fusing.

    Returns:
        The three energies.

    Example:
        >>> members_cost_j(Radio(1000, 0.002, 0.001, 0.0, 0.0), 3, True, 4.0, 0.5)
        (6.0, 3.0, 6.0)
    """
    bits = received * radio.packet_bits
    return (
        bits * radio.electronics_j_per_bit,
        bits * fuses * radio.aggregation_j_per_bit,
        packets_passed_on(received, fuses, fusion_ratio) * onward_j,
    )


@kernel
def packet_tx_j(radio: Any, d2_m2: Any) -> Any:
    """`Radio.tx_j` for compiled code.

    Args:
        radio: The `Radio`.
        d2_m2: The squared distance.

    Returns:
        The energy to send one packet.

    Example:
        >>> radio = Radio(4000, 50e-9, 5e-9, 10e-12, 0.0013e-12)
        >>> round(float(packet_tx_j(radio, 50.0**2)), 9)
        0.0003
    """
    return radio.packet_bits * tx_j_per_bit(radio, d2_m2)


@kernel
def in_range(radio: Any, d2_m2: Any) -> Any:
    """Whether a packet arrives over a squared distance."""
    return d2_m2 <= radio.range_m * radio.range_m


@kernel
def usable_tx_j(radio: Radio, d2_m2: float) -> float:
    """What a plan should count for a link: `packet_tx_j` in range, and infinity beyond it.

    Args:
        radio: The `Radio`.
        d2_m2: The squared distance.

    Returns:
        The energy to get one packet across.

    Example:
        >>> usable_tx_j(Radio(4000, 50e-9, 5e-9, 10e-12, 0.0013e-12, 40.0), 50.0**2)
        inf
    """
    tx_j = float(packet_tx_j(radio, d2_m2))
    return tx_j if in_range(radio, d2_m2) else np.inf
