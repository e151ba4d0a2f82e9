"""For protocols that need the speed of Numba, as several of our baselines do.

`compiled` makes a cached function that Python can call, and `kernel` one that compiled code can
call. Inside either, `uniform(key, index)` draws from a key of `Policy.draw_keys`, `fold(key, n)`
makes a further key, `shuffle_into(order, key)` draws an order, and
`packet_tx_j(radio, squared_distance)` prices a link.
"""

from wsn_gym.core.jit import compiled, kernel
from wsn_gym.core.radio import Radio, packet_tx_j
from wsn_gym.core.rows import Array
from wsn_gym.core.streams import fold, shuffle_into, uniform

__all__ = ["Array", "Radio", "compiled", "fold", "kernel", "packet_tx_j", "shuffle_into", "uniform"]
