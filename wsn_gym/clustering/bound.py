"""An upper bound on the lifetime that any head election can reach.

The linear programme asks how often each node should lead, and send to each head, so that the
batteries last longest. Its duals are a *price* for each node's energy and a *worth* for each
node's reading. Any prices and worths give a valid bound, and the number returned is always
computed from them, so it does not rest on a solver having converged.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, linprog, minimize
from scipy.sparse import csr_array, vstack
from scipy.spatial.distance import cdist

from wsn_gym.jit.kernels import compiled
from wsn_gym.jit.rows import Array
from wsn_gym.physics.radio import Radio

_EXACT_LINKS = 15_000  # HiGHS takes seconds here, and a minute at five times as many


class _Costs(NamedTuple):
    """In units that keep the solvers' numbers near 1."""

    link: Array  # (N, N), symmetric
    direct: Array
    per_member: Array
    battery: Array


def network_bound(config: Any, net: Any) -> float:
    """The bound of one network's state."""
    places_m = np.column_stack([net.x_m, net.y_m]).tobytes()
    return _bound(config.radio, config.fusion_ratio, places_m, net.initial_energy_j.tobytes())


@functools.lru_cache(maxsize=256)
def _bound(radio: Radio, fusion_ratio: float, places_m: bytes, batteries_j: bytes) -> float:
    xy_m, battery_j = np.frombuffer(places_m).reshape(-1, 2), np.frombuffer(batteries_j)
    send_j = radio.tx_j(cdist(xy_m, xy_m))
    direct_j, unit_j = send_j[-1, :-1], 3 * radio.rx_j
    member_j = radio.member_j(direct_j, fusion_ratio)
    costs = _Costs(
        send_j[:-1, :-1] / unit_j,
        direct_j / unit_j,
        member_j / unit_j,
        battery_j / battery_j.mean(),
    )
    return float(battery_j.sum() / unit_j / _least_round_cost(costs) * (1 + 1e-12))


def _least_round_cost(costs: _Costs) -> float:
    """A floor under the priced cost of any round, for prices that value the batteries at N."""
    useful = (costs.link < costs.direct[:, None]) & ~np.eye(len(costs.direct), dtype=bool)
    duals = _solve(costs, useful) if useful.sum() <= _EXACT_LINKS else None
    return _climb(costs) if duals is None else _relax(duals, 1.0, *costs)[2]


def _solve(costs: _Costs, links: Array) -> Array | None:
    """The programme's exact prices and worths, over the links that beat sending direct.

    Columns: the share of a battery used per round; each node's share of rounds as head; each
    link's share of rounds.
    """
    n, (member, head) = len(costs.direct), np.nonzero(links)
    nodes, pairs = np.arange(n), np.arange(len(member))
    leads, sends, width = 1 + nodes, 1 + n + pairs, 1 + n + len(pairs)

    def matrix(height: int, *terms: tuple[Any, Array, Any]) -> csr_array:
        values, rows, columns = np.hstack([np.broadcast_arrays(*term) for term in terms])
        return csr_array((values, (rows.astype(int), columns.astype(int))), (height, width))

    one_reading = matrix(n, (1, nodes, leads), (1, member, sends))
    head_exists = matrix(len(pairs), (1, pairs, sends), (-1, pairs, leads[head]))
    within_battery = matrix(
        n,
        (-costs.battery, nodes, 0),
        (costs.direct, nodes, leads),
        (costs.link[member, head], member, sends),
        (costs.per_member[head], head, sends),
    )
    limits, objective = vstack([within_battery, head_exists]), n * np.eye(1, width)[0]
    found = linprog(
        objective, limits, np.zeros(width - 1), one_reading, np.ones(n), method="highs-ipm"
    )
    if not found.success:
        return None
    return np.r_[np.maximum(-found.ineqlin.marginals[:n], 0), found.eqlin.marginals]


def _climb(costs: _Costs) -> float:
    """Climb an ever less smoothed floor, for networks too large to solve exactly.

    Prices end up orders of magnitude apart, so the search restarts often, each time in
    coordinates fitted to where it stands: a worth is measured from its node's present ratio of
    worth to price. Of the two scalings, one suits large fields and the other dense ones.
    """
    n, best = len(costs.direct), -np.inf
    nearby = np.sort(costs.link, axis=1)[:, :9].mean(axis=1)
    price, worth = np.ones(n), nearby

    def descend(at: Array, width: float, steps: Array, ratio: Array) -> tuple[float, Array]:
        nonlocal best, price, worth
        price = at[:n] * steps[:n]
        worth = at[n:] * steps[n:] + ratio * price
        smooth, slope, floor = _relax(np.concatenate((price, worth)), width, *costs)
        best = max(best, floor)
        slope[:n] += ratio * slope[n:]
        return -smooth, -slope * steps

    limits = Bounds(np.repeat([1e-12, -np.inf], n))
    for turn, width in enumerate(np.repeat(np.geomspace(3 * costs.direct.mean(), 1e-3, 11), 12)):
        price = price / np.mean(price * costs.battery)
        ratio = np.maximum(worth, 0) / (price + 0.01)
        if turn % 2:
            steps = np.r_[(price + 0.1) / np.sqrt(costs.direct * nearby), np.ones(n)]
        else:
            steps = np.r_[0.1 * np.sqrt(price + 0.01), np.full(n, np.sqrt(width))]
        start, args = np.r_[price, worth - ratio * price] / steps, (width, steps, ratio)
        options = {"maxiter": 100, "ftol": 1e-13}
        end = minimize(descend, start, args, "L-BFGS-B", True, bounds=limits, options=options).x
        descend(end, *args)
    return best


@compiled(error_model="numpy", fastmath={"reassoc", "contract", "nsz"})  # no episode rests on it
def _relax(
    duals: Array, width: float, link: Array, direct: Array, per_member: Array, battery: Array
) -> tuple[float, Array, float]:
    """The Lagrangian floor: smoothed over `width`, the slope of that, and exact.

    Every reading is paid its worth, and each node leads if serving its willing members profits.
    """
    n = len(direct)
    value = np.sum(duals[:n] * battery) / n
    price, worth = duals[:n] / value, duals[n:]
    by_price, by_worth, joins = np.zeros(n), np.ones(n), np.empty(n)
    smooth = exact = worth.sum()
    for j in range(n):
        profit = soft_profit = worth[j] - price[j] * direct[j]
        fee, to_j, members = price[j] * per_member[j], link[j], 0.0
        for i in range(n):
            gain = worth[i] - price[i] * to_j[i] - fee if i != j else -width
            share = min(max(gain / width + 0.5, 0.0), 1.0)
            profit += max(gain, 0.0)
            soft_profit += share * (gain - 0.5 * width * (share - 1.0))
            joins[i], members = share, members + share
        leads = min(max(soft_profit / width, 0.0), 1.0)
        exact -= max(profit, 0.0)
        smooth -= leads * (soft_profit - 0.5 * width * leads)
        by_worth[j] -= leads
        by_price[j] += leads * (direct[j] + members * per_member[j])
        for i in range(n if leads > 0 else 0):
            by_worth[i] -= leads * joins[i]
            by_price[i] += leads * joins[i] * to_j[i]
    by_price = (by_price - battery * np.sum(by_price * price) / n) / value
    return smooth, np.concatenate((by_price, by_worth)), exact
