"""The exact floor of a tiny network, from a list of all its rounds.

The other floors relax the rules, most of all where a few nodes must do everything.
"""

import numpy as np
from scipy.optimize import linprog

from wsn_gym.clustering.bounds.costs import TOO_FAR, Costs, tree_loads
from wsn_gym.clustering.rules import is_relayed, may_send
from wsn_gym.jit.kernels import compiled, kernel
from wsn_gym.jit.rows import Array

MOST_NODES = 6  # they have 16,807 trees, and 7 have 262,144


def highest_floor(costs: Costs, relaying: int) -> float:
    """Find the best prices against some rounds, add the cheapest round at those, and repeat."""
    loads, n = _all_loads(costs, relaying), len(costs.direct)
    price, tried = np.ones(n), []
    while (cheapest := int((loads @ price).argmin())) not in tried:
        tried.append(cheapest)
        limits = np.column_stack([-loads[tried], np.ones(len(tried))])
        found = linprog(-np.eye(n + 1)[n], limits, [0] * len(tried), [[*costs.battery, 0]], [n])
        price = np.maximum(found.x[:n], 0) if found.success else price
    return float(loads[cheapest] @ price * n / (price @ costs.battery))


@compiled
def _all_loads(costs: Costs, relaying: int) -> Array:
    """What each node pays, with a row for each round that the rules and the range allow."""
    n, loads = len(costs.direct), []
    parent, fused, load = np.empty(n, np.int64), np.empty(n, np.bool_), np.empty(n)
    for digits in range((n + 1) ** n):
        for i in range(n):
            parent[i] = digits // (n + 1) ** i % (n + 1)
        for heads in range(2**n if _is_tree(parent) else 0):
            allowed = True
            for i in range(n):
                leads, to_head = heads >> i & 1 == 1, heads >> parent[i] & 1 == 1
                allowed &= parent[i] == n or may_send(relaying, leads, to_head)
                fused[i] = to_head and not is_relayed(relaying, leads)
            if allowed:
                tree_loads(costs, parent, fused, load)
                if load.max() < TOO_FAR:
                    loads.append(load.copy())
    table = np.empty((len(loads), n))
    for row, load in enumerate(loads):
        table[row] = load
    return table


@kernel
def _is_tree(parent: Array) -> bool:
    for i in range(len(parent)):
        for _ in range(len(parent)):
            i = parent[i] if i < len(parent) else i
        if i < len(parent):
            return False
    return True
