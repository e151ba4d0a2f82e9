"""The longest lifetime, by listing every round and by a linear programme."""

import itertools

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import dok_array
from scipy.spatial.distance import cdist

from naive_clustering import NaiveNetwork


def best_mixture_of_rounds(env):
    """The longest life under any mixture of whole rounds. The batteries must outlast a round."""
    n, costs_j, naive = env.config.n_nodes, set(), NaiveNetwork(env)
    full_j = naive.energy_j = [1e3] * n
    for parents in itertools.product(range(n + 1), repeat=n):
        parent = dict(enumerate(parents))
        if any(naive.path(parent, i) is None or not naive.hears(i, parent[i]) for i in parent):
            continue
        for flags in itertools.product((False, True), repeat=n):
            heads = set(itertools.compress(range(n), flags))
            if all(naive.may(i, parent[i], heads) for i in parent):
                naive.energy_j = full_j.copy()
                naive.play(parent, heads)
                costs_j.add(tuple(np.subtract(full_j, naive.energy_j)))
    if not costs_j:
        return 0.0
    return -linprog(-np.ones(len(costs_j)), np.transpose([*costs_j]) * 1e3, env.energy_j * 1e3).fun


def programme(env):
    """The most rounds, if a node may lead, join and relay in any shares of them."""
    c, n, places_m = env.config, env.config.n_nodes, np.vstack([env.positions, env.sink])
    apart_m, radio = cdist(places_m, places_m), c.radio
    links = [(i, j) for i, j in np.argwhere(apart_m[:n] <= radio.range_m) if i != j]
    columns = [{**{("reading", i): -1 for i in range(n)}}]  # the rounds
    for j in range(n):
        leads = {("reading", j): 1, ("packets", j): -1}
        columns.append(leads | {("exists", i, j): -1 for i in range(n)})
    for i, j in links:
        send_j = {("energy", i): radio.tx_j(apart_m[i, j])}
        if j == n:
            columns.append(send_j | {("packets", i): 1})
            continue
        joins = {("reading", i): 1, ("exists", i, j): 1, ("packets", j): -c.fusion_ratio}
        columns.append(send_j | joins | {("energy", j): radio.rx_j + radio.aggregate_j})
        if c.relaying == "forward":
            relays = {("packets", i): 1, ("packets", j): -1, ("energy", j): radio.rx_j}
            columns.append(send_j | relays)
    rows = {key: k for k, key in enumerate({key: 0 for column in columns for key in column})}
    matrix = dok_array((len(rows), len(columns)))
    for k, column in enumerate(columns):
        for key, value in column.items():
            matrix[rows[key], k] = (
                value / env.energy_j[key[1]] * 1e3 if key[0] == "energy" else value
            )
    kinds, matrix = np.array([key[0] for key in rows]), matrix.tocsr()
    equal = np.isin(kinds, ["reading", "packets"])
    limits = matrix[np.flatnonzero(~equal)], 1e3 * (kinds[~equal] == "energy")
    balances = matrix[np.flatnonzero(equal)], np.zeros(equal.sum())
    return -linprog(-np.eye(1, len(columns))[0], *limits, *balances).fun
