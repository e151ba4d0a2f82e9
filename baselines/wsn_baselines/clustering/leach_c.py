"""LEACH-C."""

from collections.abc import Mapping

import numpy as np

from wsn_baselines.clustering.geometry import distance2_m2
from wsn_baselines.clustering.protocol import Count, HeadElection, HeadShare, Nodes
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, exp, fold, kernel, log, total, uniform
from wsn_gym.graphs import Points, point, to_point_m2

_FIRST_TEMPERATURE_M2, _COOLING_STEPS = 1000.0, 20.0


class LeachC(HeadElection):
    """The sink places heads by annealing, among the richer nodes (Heinzelman et al. 2002).

    Candidates have at least the living nodes' mean energy, and the heads minimise the sum of
    squared distances. A step swaps one head for another candidate; the authors' step, a 10 m
    shift of every head, stalls in large fields. Reports to the sink cost nothing here.
    """

    batched = True
    tags = ("centralised",)
    p: HeadShare = TUNED
    steps: Count = 1000

    def searches(self) -> Mapping[str, Search]:
        return {"p": self.share_search(4)}

    def elect(self, nodes: Nodes) -> Array:
        candidates = (nodes.energy_j >= nodes.energy_j.mean() * (1 - 1e-6)).nonzero()[0]
        count = min(nodes.how_many(self.p), len(candidates))
        return _anneal(nodes.at_m, candidates, count, self.steps, nodes.key)


@compiled(fastmath={"nnan", "nsz"})  # lets minima vectorise
def _anneal(at_m: Points, pool: Array, count: int, steps: int, key: np.uint64) -> Array:
    """The heads are the first `count` of `pool`."""
    n = len(at_m[0])
    for k in range(count):
        other = k + int(uniform(fold(key, 0), k) * (len(pool) - k))
        pool[k], pool[other] = pool[other], pool[k]
    # Each node's two nearest heads price a swap in one pass.
    two, two_m2 = np.zeros((2, n), np.int64), np.empty((2, n))
    for i in range(n):
        _find_two(at_m, i, pool[:count], two, two_m2)
    cost_m2 = best_m2 = total(two_m2[0])
    best, each_m2 = pool[:count].copy(), np.empty(n)
    cooling = exp(-1 / _COOLING_STEPS)
    temperature_m2 = _FIRST_TEMPERATURE_M2 / cooling
    for step in range(steps if count < len(pool) else 0):
        draws = fold(key, step + 1)
        out = int(uniform(draws, 0) * count)
        into = count + int(uniform(draws, 1) * (len(pool) - count))
        old, new = pool[out], pool[into]
        new_m = point(at_m, new)
        for i in range(n):
            nearest_m2, second_m2 = two_m2[0, i], two_m2[1, i]
            kept_m2 = second_m2 if two[0, i] == old else nearest_m2
            each_m2[i] = min(kept_m2, to_point_m2(at_m, i, new_m))
        trial_m2 = total(each_m2)
        temperature_m2 *= cooling
        if trial_m2 - cost_m2 < -temperature_m2 * log(1.0 - uniform(draws, 2)):
            pool[out], pool[into], cost_m2 = new, old, trial_m2
            for i in range(n):
                lost = two[0, i] == old or two[1, i] == old
                if lost or distance2_m2(at_m, i, new) < two_m2[1, i]:
                    _find_two(at_m, i, pool[:count], two, two_m2)
            if cost_m2 < best_m2:
                best, best_m2 = pool[:count].copy(), cost_m2
    return best


@kernel
def _find_two(at_m: Points, i: int, heads: Array, two: Array, two_m2: Array) -> None:
    first = second = -1
    first_m2 = second_m2 = np.inf
    for head in heads:
        d2_m2 = distance2_m2(at_m, i, head)
        if d2_m2 < first_m2:
            first, first_m2, second, second_m2 = head, d2_m2, first, first_m2
        elif d2_m2 < second_m2:
            second, second_m2 = head, d2_m2
    two[0, i], two[1, i], two_m2[0, i], two_m2[1, i] = first, second, first_m2, second_m2
