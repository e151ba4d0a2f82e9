"""The floor of the tracks `none` and `forward`.

It is the dual of a linear programme, which chooses how often each node leads and sends to each
head, and how many fused packets cross each link. Beside its price, each node has a *worth*. Every
reading is paid its worth, and a node leads if it profits by serving the members that are willing.
The worths less all those profits are a floor, whatever the worths.
"""

import numpy as np

from wsn_gym.clustering.bounds.ascent import climb
from wsn_gym.clustering.bounds.costs import TOO_FAR, Costs, path_costs
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import TIGHT_LOOPS, compiled
from wsn_gym.jit.rows import Array

_BLUR = 5.0  # choices within this many steps of a tie count in part, which steadies the slope


def highest_floor(costs: Costs, relays: bool, n_steps: int) -> float:
    def floor_at(duals: Array, step: int, rate: float) -> tuple[float, Array]:
        return _floor(costs, relays, duals, _BLUR * rate)

    nearby = np.minimum(np.sort(costs.link, axis=1)[:, 0], costs.direct)
    start = np.r_[np.ones(len(nearby)), nearby + costs.receive]
    return climb(floor_at, start, costs.battery, n_steps)


@compiled(error_model="numpy")
def _floor(costs: Costs, relays: bool, duals: Array, blur: float) -> tuple[float, Array]:
    """The floor, and its slope: each node's load, and then how far its reading goes unserved."""
    n = len(costs.direct)
    price, worth = duals[:n], duals[n:]
    onward, lead = path_costs(costs, price) if relays else (np.full(n, -1), price * costs.direct)
    slope, sent, work = np.zeros(2 * n), np.zeros(n), np.empty(n)
    profits = _serve(costs, price, worth, np.minimum(lead, TOO_FAR), blur, slope, sent, work)
    for head in np.flatnonzero(sent):
        i = head
        while onward[i] >= 0:
            slope[i] += sent[head] * costs.link[i, onward[i]]
            i = onward[i]
            slope[i] += sent[head] * costs.receive
        slope[i] += sent[head] * costs.direct[i]
    return maths.total(worth) - profits, slope


@compiled(**TIGHT_LOOPS)
def _serve(
    costs: Costs,
    price: Array,
    worth: Array,
    lead: Array,
    blur: float,
    slope: Array,
    sent: Array,
    work: Array,
) -> float:
    """The heads' profits. It writes the packets that each sends, and all else that is paid."""
    n, per_member, profits = len(price), costs.receive + costs.fuse, 0.0
    load, unserved = slope[:n], slope[n:]
    unserved[:] = 1.0
    for j in range(n):
        fee, link = price[j] * per_member + costs.fusion_ratio * lead[j], costs.link[j]
        for i in range(n):
            work[i] = max(worth[i] - price[i] * link[i] - fee, 0.0)
        profit = worth[j] - lead[j] + maths.total(work)
        if profit <= 0:
            continue
        profits, leads = profits + profit, min(profit / (blur * lead[j]), 1.0)
        for i in range(n):
            gain = (worth[i] - price[i] * link[i] - fee) / (blur * worth[i])
            work[i] = leads * min(max(gain + 0.5, 0.0), 1.0)
        for i in range(n):
            unserved[i] -= work[i]
            load[i] += work[i] * link[i]
        members = maths.total(work)
        unserved[j] -= leads
        load[j] += members * per_member
        sent[j] = leads + costs.fusion_ratio * members
    return profits
