"""IEEE 802.15.4 at 2.4 GHz, on a CC2420 at 3 V."""

import math

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel

SLOTS_PER_STEP = 200
SLOT_S = 1 / SLOTS_PER_STEP
ACK_BYTES = 5
_BYTE_S, _PREAMBLE_BYTES, _VOLTS = 32e-6, 6, 3.0

POWER_DBM = np.array([0.0, -1, -3, -5, -7, -10, -15, -25])
POWER_MW = maths.from_db(POWER_DBM)
SEND_W = _VOLTS * 1e-3 * np.array([17.4, 16.5, 15.2, 13.9, 12.5, 11.2, 9.9, 8.5])
RECEIVE_W, SLEEP_W = _VOLTS * 18.8e-3, _VOLTS * 0.02e-3

CLEAN_SINR = 3.0  # above it fewer than one frame in a billion is lost
_GRID = 512


def _log_bit_success() -> np.ndarray:
    """ln(1 - BER) of O-QPSK with its spreading, on a grid of linear SINR."""
    sinr, k = np.linspace(0, CLEAN_SINR, _GRID + 1)[:, None], np.arange(2, 17)
    weights = [(-1) ** n * math.comb(16, n) / 30 for n in k.tolist()]
    return maths.log(1 - (maths.exp(20 * sinr * (1 / k - 1)) * weights).sum(axis=1))


_LOG_BIT_SUCCESS = _log_bit_success()


@kernel
def airtime_s(n_bytes: int) -> float:
    return (n_bytes + _PREAMBLE_BYTES) * _BYTE_S


@kernel
def frame_success(sinr: float, n_bytes: int) -> float:
    """The chance that a frame has no bit error, at a linear SINR."""
    if sinr >= CLEAN_SINR:
        return 1.0
    at = sinr * (_GRID / CLEAN_SINR)
    below = min(int(at), _GRID - 1)
    low, high = _LOG_BIT_SUCCESS[below], _LOG_BIT_SUCCESS[below + 1]
    return maths.exp(8 * n_bytes * (low + (at - below) * (high - low)))
