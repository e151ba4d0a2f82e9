"""IEEE 802.15.4 at 2.4 GHz: its times, and its bit errors."""

import math

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel

SECOND_US = 1_000_000
BYTE_US, BIT_US, BACKOFF_US, CCA_US = 32, 4, 320, 128
TURNAROUND_US = 192  # between receiving and sending
ACK_WAIT_US = 864
ACK_BYTES, _PREAMBLE_BYTES = 5, 6
_SHORT_BYTES, _SHORT_GAP_US, _LONG_GAP_US = 18, 192, 640

LOCK_SINR = 0.31622776601683794  # a radio takes up a frame that starts above -5 dB
CLEAN_SINR = 3.0  # above it fewer than one frame in a billion is lost
_GRID = 512


def _log_bit_success() -> np.ndarray:
    """ln(1 - BER) of O-QPSK with its spreading, on a grid of linear SINR."""
    sinr, k = np.linspace(0, CLEAN_SINR, _GRID + 1)[:, None], np.arange(2, 17)
    weights = [(-1) ** n * math.comb(16, n) / 30 for n in k.tolist()]
    return maths.log(1 - (maths.exp(20 * sinr * (1 / k - 1)) * weights).sum(axis=1))


_LOG_BIT_SUCCESS = _log_bit_success()


@kernel
def airtime_us(n_bytes: int) -> int:
    return (n_bytes + _PREAMBLE_BYTES) * BYTE_US


@kernel
def airtime_s(n_bytes: int) -> float:
    return airtime_us(n_bytes) * (1 / SECOND_US)


@kernel
def gap_us(n_bytes: int) -> int:
    """The pause after a frame of this size, before its sender starts on the next."""
    return _SHORT_GAP_US if n_bytes <= _SHORT_BYTES else _LONG_GAP_US


@kernel
def log_success(sinr: float, duration_us: int) -> float:
    """The logarithm of the chance that no bit is wrong for so long, at a linear SINR."""
    if sinr >= CLEAN_SINR:
        return 0.0
    at = sinr * (_GRID / CLEAN_SINR)
    below = min(int(at), _GRID - 1)
    low, high = _LOG_BIT_SUCCESS[below], _LOG_BIT_SUCCESS[below + 1]
    return float(duration_us * (1 / BIT_US) * (low + (at - below) * (high - low)))
