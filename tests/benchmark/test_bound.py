import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

import wsn_gym
from helpers import started
from naive_clustering import NaiveNetwork
from wsn_gym.clustering import bound


def best_mixture_of_rounds(env):
    """The longest life under any mixture of whole rounds, by listing them all."""
    n, costs_j = env.config.n_nodes, []
    for parents in itertools.product(range(n + 1), repeat=n):
        if all(p == n or parents[p] == n for p in parents):
            naive = NaiveNetwork(env)
            naive.play(dict(enumerate(parents)), set(parents))
            costs_j.append(env.energy_j - naive.energy_j)
    return -linprog(-np.ones(len(costs_j)), np.transpose(costs_j) * 1e3, env.energy_j * 1e3).fun


@pytest.mark.parametrize("fusion_ratio", [0, 0.4])
@pytest.mark.parametrize("scenario", ["field-200", "far-sink", "three-tier"])
def test_the_bound_is_just_above_the_best_mixture_of_rounds(scenario, fusion_ratio):
    env, _ = started(scenario=scenario, n_nodes=5, fusion_ratio=fusion_ratio)
    assert 1 - 1e-7 <= wsn_gym.lifetime_bound(env) / best_mixture_of_rounds(env) <= 1.01


def test_two_nodes_by_hand():
    env, _ = started(layout=[(100, 0), (100, 0)], sink=(0, 0))
    assert wsn_gym.lifetime_bound(env) == pytest.approx(1 / (4.2e-3 + 2.2e-4 + 2e-4))


@pytest.mark.parametrize("scenario", ["field-200", "far-sink", "three-tier"])
def test_the_method_for_large_networks_is_valid_and_close(scenario, monkeypatch):
    env, _ = started(scenario=scenario, n_nodes=60)
    exact = wsn_gym.lifetime_bound(env)
    monkeypatch.setattr(bound, "_EXACT_LINKS", 0)
    monkeypatch.setattr(bound, "_bound", bound._bound.__wrapped__)
    assert 1 - 1e-6 <= wsn_gym.lifetime_bound(env) / exact <= 1.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"harvest_j_per_step": 1e-4}, "harvesting"),
        ({"speed_m_per_step": 1}, "mobility"),
        ({"n_nodes": 2001}, "2,000 nodes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(wsn_gym.InputError, match=message):
        wsn_gym.lifetime_bound(started(**options)[0])
