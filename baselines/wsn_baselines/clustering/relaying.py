"""What the protocols that relay have in common."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import Delaunay, KDTree

from wsn_baselines.clustering.geometry import distance2_m2, remembered, under_leaders
from wsn_baselines.clustering.protocol import Nodes
from wsn_gym.compiling import Array, Radio, compiled, power
from wsn_gym.graphs import Points, cheapest_paths, near_together, some_points

_EMPTY_J, _LEAST_PRICE = 1e-15, 1e-9
_FEW_NODES = 64  # for so few, ordering them takes longer than it saves
_N_NEAREST, _N_LINKS = 12, 10_000


@compiled
def scarcity_prices(energy_j: Array, exponent: float) -> Array:
    """Each node's energy to the power -`exponent`, where the highest price is 1."""
    least_j, price = max(energy_j.min(), _EMPTY_J), np.empty(len(energy_j))
    for i in range(len(price)):
        price[i] = max(power(least_j / max(energy_j[i], _EMPTY_J), exponent), _LEAST_PRICE)
    return price


def next_hops(radio: Radio, at_m: Points, sink_m: Array, price: Array) -> Array:
    """Each node's next hop on its cheapest path. The sink is -1."""
    if len(price) <= _FEW_NODES:
        return cheapest_paths(radio, at_m, sink_m, price)[0]
    order, parent = near_together(at_m), np.empty(len(price), np.int64)
    onward = cheapest_paths(radio, some_points(at_m, order), sink_m[order], price[order])[0]
    parent[order] = np.where(onward < 0, -1, order[onward])
    return parent


def relay_between_heads(
    nodes: Nodes, leader: Array, radio: Radio, price: Array
) -> tuple[Array, Array]:
    """Parents and heads when leaders may reach the sink through other leaders."""
    parent, head = under_leaders(leader)
    heads = head.nonzero()[0]
    onward = next_hops(radio, some_points(nodes.at_m, heads), nodes.sink_m[heads], price[heads])
    parent[heads] = np.where(onward < 0, -1, heads[onward])
    return parent, head


class Links(NamedTuple):
    """Node i may send over those from `starts[i]` up to `starts[i + 1]`, the shortest first."""

    starts: Array
    receiver: Array  # N is the sink
    length_m2: Array


@remembered
def likely_links(at_m: Points, sink_m: Array) -> Links:
    """All links of up to 100 nodes. With more, those to the sink and between near nodes.

    Those of the Delaunay triangulation are among them, and so those of the shortest spanning tree.
    """
    n, rows_m = len(sink_m), np.column_stack([axis_m - axis_m[0] for axis_m in at_m])
    n_nearest = min(n, max(_N_NEAREST, _N_LINKS // n))
    near = KDTree(rows_m).query(rows_m, range(1, n_nearest + 1))[1]
    a, b = np.repeat(np.arange(n), n_nearest), near.ravel()
    if n_nearest < n and rows_m.any():
        corners = Delaunay(rows_m, qhull_options="QJ").simplices  # also for points on one line
        first, second = np.triu_indices(corners.shape[1], 1)
        a, b = np.r_[a, corners[:, first].ravel()], np.r_[b, corners[:, second].ravel()]
    a, b = a[a != b], b[a != b]
    ends = np.r_[a, b, np.arange(n)], np.r_[b, a, np.full(n, n)]
    table = coo_array((np.ones(len(ends[0]), bool), ends), (n, n + 1)).tocsr()
    sender, receiver = np.repeat(np.arange(n), np.diff(table.indptr)), table.indices
    apart_m2 = distance2_m2(at_m, sender, receiver % n)
    length_m2 = np.where(receiver == n, sink_m[sender] ** 2, apart_m2)
    order = np.lexsort((length_m2, sender))
    return Links(table.indptr.astype(np.int64), receiver[order].astype(np.int64), length_m2[order])
