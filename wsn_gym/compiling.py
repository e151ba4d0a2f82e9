"""For protocols that need the speed of Numba, as several of our baselines do.

`compiled` makes a function that Python can call, and `kernel` one that compiled code can call.
Inside either, `uniform(key, index)` draws from a key of `Policy.draw_keys`, `fold(key, n)` makes
a further key, and `shuffle_into(order, key)` draws an order. `packet_tx_j`, `usable_tx_j` and
`members_cost_j` price packets. `exp`, `log`, `power`, `to_db` and `total` give the same bits on
every processor, which NumPy's functions do not. `compiled(**TIGHT_LOOPS)` is quicker for a function
that makes no array and no NaN.
"""

from wsn_gym.core.features import decode_column
from wsn_gym.jit.kernels import TIGHT_LOOPS, compiled, kernel
from wsn_gym.jit.maths import exp, geometric_steps, log, power, to_db, total
from wsn_gym.jit.rows import Array
from wsn_gym.physics.radio import Radio, members_cost_j, packet_tx_j, usable_tx_j
from wsn_gym.physics.streams import fold, shuffle_into, uniform

__all__ = [
    "TIGHT_LOOPS",
    "Array",
    "Radio",
    "compiled",
    "decode_column",
    "exp",
    "fold",
    "geometric_steps",
    "kernel",
    "log",
    "members_cost_j",
    "packet_tx_j",
    "power",
    "shuffle_into",
    "to_db",
    "total",
    "uniform",
    "usable_tx_j",
]
