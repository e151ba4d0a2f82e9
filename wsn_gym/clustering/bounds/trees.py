"""The floor of the track `fuse`: the cheapest spanning tree (Kalpakis et al. 2002).

A link costs what its sender pays, and what its receiver pays to fuse the packet or to forward it,
whichever is less. With a `fusion_ratio`, a share of each packet also travels on. That is priced at
the least it could cost, and m nodes together send at least as many packets as a chain of m does.
"""

from typing import NamedTuple

import numpy as np

from wsn_gym.clustering.bounds.ascent import climb
from wsn_gym.clustering.bounds.costs import TOO_FAR, Costs, path_costs, tree_loads
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import compiled, kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.arborescence import cheapest_tree

_N_NEAREST, _N_CHECKS = 6, 50
_QUICK_SWEEPS, _MOST_SWEEPS = 3, 300


class _Links(NamedTuple):
    starts: Array
    receiver: Array
    send: Array


def highest_floor(costs: Costs, n_steps: int) -> float:
    """Most steps look at a few links for each node, and their floors do not count.

    Now and then a step looks at all links. Those that its tree uses join the few.
    """
    n, send = len(costs.direct), np.column_stack([costs.link, costs.direct])
    order = send.argsort(axis=1, kind="stable")
    useful = (send <= costs.direct[:, None]) & (send < TOO_FAR)
    tried = useful & ((order.argsort(axis=1) < _N_NEAREST) | (np.arange(n + 1) == n))

    def listed(chosen: Array) -> _Links:
        senders, ranks = np.nonzero(np.take_along_axis(chosen, order, 1))
        receiver = order[senders, ranks]
        return _Links(np.searchsorted(senders, np.arange(n + 1)), receiver, send[senders, receiver])

    every, few, onward = listed(useful), listed(tried), np.zeros(n + 1)

    def floor_at(price: Array, step: int, rate: float) -> tuple[float, Array]:
        nonlocal few
        if step and (n_steps - 1 - step) % (n_steps // _N_CHECKS):
            return 0.0, _floor(costs, few, price, onward, _QUICK_SWEEPS)[1]
        onward[:n] = path_costs(costs, price)[1]
        floor, load, parent = _floor(costs, every, price, onward, _MOST_SWEEPS)
        tried[np.arange(n), parent] = True
        few = listed(tried)
        return floor, load

    return climb(floor_at, np.ones(n), costs.battery, n_steps)


@compiled(error_model="numpy")
def _floor(
    costs: Costs, links: _Links, price: Array, onward: Array, n_sweeps: int
) -> tuple[float, Array, Array]:
    """The floor, and the loads and parents of its tree.

    `onward` is what it costs each node at least to send one more packet, and is improved here.
    """
    n, taking, extra = len(price), np.zeros(len(onward)), np.empty(len(links.send))
    for _ in range(n_sweeps):
        _price_taking(costs, price, onward, taking)
        moved = 0.0
        for i in range(n):
            least = np.inf
            for k in range(links.starts[i], links.starts[i + 1]):
                least = min(least, price[i] * links.send[k] + taking[links.receiver[k]])
            moved, onward[i] = moved + abs(onward[i] - least), least
        if moved < 1e-9:
            break
    _price_taking(costs, price, onward, taking)
    for i in range(n):
        for k in range(links.starts[i], links.starts[i + 1]):
            extra[k] = price[i] * links.send[k] + taking[links.receiver[k]] - onward[i]
    chosen, paid, sizes = cheapest_tree(links.starts, links.receiver, extra)
    fewest_packets = np.ones(n + 1)
    for size in range(2, n + 1):
        fewest_packets[size] = 1 + costs.fusion_ratio * fewest_packets[size - 1]
    # A node sends at most N packets. Its payment is below 0 only if `onward` has not settled.
    floor = maths.total(onward) + maths.total(paid * np.where(paid < 0, n, fewest_packets[sizes]))
    parent, load = links.receiver[chosen], np.empty(n)
    fuses = taking[:n] < price * costs.receive + onward[:n]
    tree_loads(costs, parent, fuses[np.minimum(parent, n - 1)], load)
    return floor, load, parent


@kernel
def _price_taking(costs: Costs, price: Array, onward: Array, taking: Array) -> None:
    """What one more packet costs from the moment that a node receives it."""
    for j in range(len(price)):
        fused = price[j] * costs.fuse + costs.fusion_ratio * onward[j]
        taking[j] = price[j] * costs.receive + min(fused, onward[j])
