"""Positions for the nodes of a link trace, which has no coordinates."""

import numpy as np

from wsn_gym.jit import maths
from wsn_gym.jit.rows import Array
from wsn_gym.routing.radio.k7 import LinkTrace

_ITERATIONS = 300
_fitted: dict[str, Array] = {}  # by the trace's digest


def fitted_positions_m(trace: LinkTrace) -> Array:
    """(n_nodes, 2) points whose distances suit the signal strengths, by classical scaling."""
    if trace.digest not in _fitted:
        squares = _distances_m(trace) ** 2
        means = squares.mean(axis=1)
        products = (means[:, None] + means - means.mean() - squares) / 2
        first = _main_axis(products)
        second = _main_axis(products - np.outer(first, first))
        _fitted[trace.digest] = np.column_stack([second, first]).round(3)
    return _fitted[trace.digest]


def _distances_m(trace: LinkTrace) -> Array:
    """By the default path loss, and through other nodes where there is no link."""
    from scipy.sparse.csgraph import shortest_path

    n, heard = trace.n_nodes, trace.pdr > 0
    links_m = np.full(n * n, np.inf)
    np.minimum.at(links_m, trace.link[heard], maths.from_db((-40 - trace.rssi_dbm[heard]) / 3))
    apart_m = shortest_path(links_m.reshape(n, n), directed=False)
    apart_m[np.isinf(apart_m)] = 1.5 * apart_m[np.isfinite(apart_m)].max()
    return apart_m


def _main_axis(products: Array) -> Array:
    """The leading eigenvector, times the root of its eigenvalue.

    It comes from power iteration, because LAPACK's signs and ties depend on the processor.
    """
    shift = np.sqrt(np.square(products).sum()) + 1e-30  # makes every eigenvalue positive
    vector = maths.sin_turns(0.381966 * np.arange(1, len(products) + 1))
    for _ in range(_ITERATIONS):
        vector = (products * vector).sum(axis=1) + shift * vector
        vector /= np.sqrt(np.square(vector).sum()) + 1e-300
    value = ((products * vector).sum(axis=1) * vector).sum()
    return vector * np.sqrt(max(value, 0.0))
