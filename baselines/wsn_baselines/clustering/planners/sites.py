"""A large network in fewer pieces, so that the search for heads stays linear in its size."""

import math
from typing import NamedTuple

import numpy as np

from wsn_baselines.clustering.geometry import remembered
from wsn_gym.compiling import Array, Radio, compiled, kernel, usable_tx_j
from wsn_gym.graphs import Points, near_together, point, some_points, to_point_m2


class Places(NamedTuple):
    at_m: Points
    sink_m: Array
    price: Array


class Sites(NamedTuple):
    """Groups of near nodes. Only the cheapest node of a group may lead, and it stands for all."""

    leader: Array
    places: Places  # the leaders'
    total_price: Array
    size: Array


def group_nodes(at_m: Points, alone: bool = False) -> tuple[Array, int]:
    """An order of the nodes, and how many in a row make a site. There are about 16 √N sites."""
    n = len(at_m[0])
    size = 1 if alone else max(round(math.sqrt(n) / 16), 1)
    return _near_together(at_m, size) if n > 100 else np.arange(n), size


_near_together = remembered(near_together)


@compiled
def make_sites(places: Places, order: Array, size: int) -> Sites:
    count = -(-len(order) // size)
    leader, total_price, sizes = order[::size].copy(), np.zeros(count), np.zeros(count)
    for place, i in enumerate(order):
        site = place // size
        total_price[site] += places.price[i]
        sizes[site] += 1
        if places.price[i] < places.price[leader[site]]:
            leader[site] = i
    return Sites(leader, pick(places, leader), total_price, sizes)


@kernel
def pick(places: Places, chosen: Array) -> Places:
    return Places(some_points(places.at_m, chosen), places.sink_m[chosen], places.price[chosen])


@compiled(fastmath={"nnan", "nsz"})  # lets minima vectorise
def join_cheapest(radio: Radio, places: Places, heads: Array, fee: Array) -> tuple[Array, Array]:
    """Each node's cheapest head, or -1 for the sink, and what that costs. `fee` is the heads'."""
    at_m, price = places.at_m, places.price
    parent, paying = np.full(len(price), -1), np.empty(len(price))
    for i in range(len(price)):
        paying[i] = price[i] * usable_tx_j(radio, places.sink_m[i] ** 2)
    for k, j in enumerate(heads):
        head_m, own_fee = point(at_m, j), fee[k]
        for i in range(len(price)):
            link_j = usable_tx_j(radio, to_point_m2(at_m, i, head_m))
            offer, held = price[i] * link_j + own_fee, paying[i]
            parent[i] += (offer < held) * (j - parent[i])
            paying[i] = min(offer, held)
    return parent, paying
