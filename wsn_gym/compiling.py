"""For protocols that need the speed of Numba, as several of our baselines do.

`compiled` makes a function that Python can call, and `kernel` one that compiled code can call.
Inside either, `uniform(key, index)` draws from a key of `Policy.draw_keys`, `fold(key, n)` makes
a further key, `shuffle_into(order, key)` draws an order, and
`packet_tx_j(radio, squared_distance)` prices a link. `exp`, `log`, `power` and `total` give the
same bits on every processor, which NumPy's functions do not.
"""

from wsn_gym.core.features import decode_column
from wsn_gym.jit.kernels import compiled, kernel
from wsn_gym.jit.maths import exp, geometric_steps, log, power, total
from wsn_gym.jit.rows import Array
from wsn_gym.physics.radio import Radio, packet_tx_j
from wsn_gym.physics.streams import fold, shuffle_into, uniform

__all__ = [
    "Array",
    "Radio",
    "compiled",
    "decode_column",
    "exp",
    "fold",
    "geometric_steps",
    "kernel",
    "log",
    "packet_tx_j",
    "power",
    "shuffle_into",
    "total",
    "uniform",
]
