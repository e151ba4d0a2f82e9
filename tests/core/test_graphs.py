import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from wsn_baselines.clustering.tiles import nearest_of, sum_within, tiles_of
from wsn_gym.compiling import Radio
from wsn_gym.graphs import cheapest_paths, cheapest_tree, near_together

SEEDS, SIZES = st.integers(0, 2**32), st.sampled_from([1, 2, 31, 32, 33, 150, 700])
SHAPES = st.sampled_from([(1, 1), (1, 0), (0, 0), (0.05, 1), (1, 1, 1), (0, 0, 1)])


def points_m(rng, n, shape):
    return rng.uniform(0, 300, (n, len(shape))) * shape


@given(
    SEEDS, SIZES, SHAPES, st.sampled_from([0, 1, 7]), st.sampled_from([np.inf, 30]), st.booleans()
)
def test_paths_are_those_of_scipy(seed, n, shape, spread, range_m, ordered):
    rng, radio = np.random.default_rng(seed), Radio(4000, 50e-9, 5e-9, 10e-12, 1.3e-15, range_m)
    xy_m, price = points_m(rng, n, shape), np.exp(rng.uniform(-spread, spread, n))
    xy_m = xy_m[near_together(tuple(xy_m.T))] if ordered else xy_m
    apart_m = cdist(xy_m, np.vstack([xy_m, np.zeros(len(shape))]))
    hop = price[:, None] * radio.tx_j(apart_m) + np.r_[price, 0] * radio.rx_j
    hop[apart_m > range_m] = np.inf
    onward, cost = cheapest_paths(radio, tuple(xy_m.T.copy()), apart_m[:, -1].copy(), price)
    expected = dijkstra(1e9 * np.vstack([hop, np.full(n + 1, np.inf)]).T, indices=n)[:n] / 1e9
    np.testing.assert_allclose(cost, expected, rtol=1e-8)
    np.testing.assert_allclose(hop[range(n), onward] + np.r_[cost, 0][onward], cost, rtol=1e-8)


def reaches_sink(parent):
    at = np.r_[parent, len(parent)]
    for _ in range(10):
        at = at[at]
    return (at == len(parent)).all()


@given(SEEDS, st.integers(1, 5), st.booleans())
def test_the_tree_is_the_cheapest_of_all(seed, n, with_ties):
    rng = np.random.default_rng(seed)
    cost = (rng.integers(0, 3, (n, n + 1)) if with_ties else rng.random((n, n + 1))) + 0.0
    cost[:, n] += 1  # so that loops form
    trees = filter(reaches_sink, itertools.product(range(n + 1), repeat=n))
    least = min(cost[range(n), parent].sum() for parent in trees)
    starts, receiver = np.arange(n + 1) * (n + 1), np.tile(np.arange(n + 1), n)
    chosen, paid, _ = cheapest_tree(starts, receiver, cost.ravel())
    assert reaches_sink(receiver[chosen])
    assert [cost.ravel()[chosen].sum(), paid.sum()] == pytest.approx([least, least])


def test_a_large_tree_on_symmetric_costs_is_the_minimum_spanning_tree():
    from scipy.sparse.csgraph import minimum_spanning_tree

    xy_m, n = points_m(np.random.default_rng(0), 301, (1, 1)), 300
    cost, receiver = cdist(xy_m, xy_m), np.tile(np.arange(n + 1), n)
    chosen = cheapest_tree(np.arange(n + 1) * (n + 1), receiver, cost[:n].ravel())[0]
    assert reaches_sink(receiver[chosen])
    assert cost.ravel()[chosen].sum() == pytest.approx(minimum_spanning_tree(cost).sum())


@given(SEEDS, SIZES, SHAPES, st.sampled_from([5.0, 60.0, 1000.0]))
def test_searches_by_tiles_miss_nobody(seed, n, shape, reach_m):
    rng = np.random.default_rng(seed)
    xy_m, at_m, values = points_m(rng, n, shape), points_m(rng, 20, shape), rng.random(n)
    tiles, near = tiles_of(tuple(xy_m.T.copy())), cdist(xy_m, xy_m) <= reach_m
    assert (nearest_of(tiles, tuple(at_m.T.copy())) == cdist(xy_m, at_m).argmin(axis=1)).all()
    np.testing.assert_allclose(sum_within(tiles, reach_m**2, values), [near.sum(1), near @ values])
