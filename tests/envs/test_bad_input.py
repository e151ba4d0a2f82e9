import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import wsn_gym
from helpers import CLUSTER, ROUTING, started
from wsn_gym import InputError


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_node": 5}, "Did you mean 'n_nodes'"),
        ({"scenario": "farsink"}, "Did you mean 'far-sink'"),
        ({"scenario": "none.toml"}, "no file"),
        ({"action": "weight"}, "Did you mean 'weights'"),
        ({"reward": "life"}, "Did you mean 'lifetime'"),
        ({"layout": "gird"}, "Did you mean 'grid'"),
        ({"n_nodes": 0}, "n_nodes=0"),
        ({"n_nodes": 100_001}, "100000"),
        ({"n_nodes": 2.5}, "n_nodes"),
        ({"initial_energy_j": -1}, "initial_energy_j=-1.*greater than 0"),
        ({"initial_energy_j": np.nan}, "initial_energy_j=nan"),
        ({"initial_energy_j": [1] * 99 + [np.nan]}, r"initial_energy_j\[99\]"),
        ({"initial_energy_j": [1, 2]}, "2 values for 100 nodes"),
        ({"battery_tiers": [(1, 0.5)]}, "add up to 0.5"),
        ({"layout": np.zeros((4, 4))}, "layout"),
        ({"layout": np.zeros((0, 2))}, "n_nodes=0"),
        ({"layout": [(0, np.inf)]}, "layout"),
        ({"layout": [(0, 0)], "n_nodes": 2}, "layout has 1 points"),
        ({"layout": [(0, 90)], "field_m": 50}, "outside the field"),
        ({"layout": [], "n_nodes": 5}, "layout"),
        ({"sink": "middle"}, "sink"),
        ({"speed_m_per_step": (0, 1)}, "speed_m_per_step"),
        ({"features": {"alive": len}}, "built in"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        gym.make(CLUSTER, **options)


@pytest.mark.parametrize(
    ("mode", "action", "message"),
    [
        ("heads", np.float32([0, np.nan, 0]), "NaN"),
        ("heads", [0, -np.inf, 0], "infinite"),
        ("heads", np.zeros(4), r"shape \(4,\)"),
        ("heads", np.zeros((3, 1)), "shape"),
        ("heads", None, "shape"),
        ("heads", [[0], 0, 0], "shape"),
        ("heads", ["a", "b", "c"], "numbers"),
        ("tree", [3, 0, 4, 0, 3, 0], "parent of node 1 is 4"),
        ("tree", [-1, 0, 3, 0, 3, 0], "parent of node 0"),
        ("tree", [3, 2, 3, 0, 3, 0], "head of node 0"),
        ("tree", [0.5, 0, 3, 0, 3, 0], "whole number"),
        ("tree", [np.nan, 0, 3, 0, 3, 0], "nan"),
        ("discrete", 6, "0 to 5"),
    ],
)
def test_a_bad_action_changes_nothing(mode, action, message):
    env, _ = started(n_nodes=3, action=mode)
    before = env.engine.state.block.copy()
    with pytest.raises(InputError, match=message):
        env.step(action)
    assert (env.engine.state.block == before).all()


@pytest.mark.parametrize("threads", [1, 2])
def test_one_bad_action_stops_the_whole_batch(threads):
    batch = gym.make_vec(CLUSTER, 4, threads=threads)
    batch.reset(seed=0)
    actions = np.zeros((4, 100), np.float32)
    actions[3, 99] = np.nan
    with pytest.raises(InputError, match="NaN"):
        batch.step(actions)
    assert (batch.energy_j == 0.5).all()


def test_any_finite_array_is_an_action():
    ones = np.ones(200, np.float32)
    actions = [ones[:100], ones[::2], np.broadcast_to(ones[0], 100), [1e300] * 100, [True] * 100]
    assert len({started()[0].step(action)[0].tobytes() for action in actions}) == 1


def test_stepping_outside_an_episode():
    env, action = gym.make(CLUSTER, max_rounds=1), np.zeros(100)
    with pytest.raises(ResetNeeded):
        env.step(action)
    with pytest.raises(ResetNeeded):
        gym.make_vec(CLUSTER, 1).step(action[None])
    env.reset()
    assert env.step(action)[3]
    with pytest.raises(ResetNeeded, match="episode ended"):
        env.step(action)
    assert env.metrics()["steps"] == 1


def test_bad_use_of_pettingzoo():
    with pytest.raises(InputError, match="heads, tree"):
        wsn_gym.parallel_env(CLUSTER, action="weights")
    env = wsn_gym.parallel_env(CLUSTER, n_nodes=2)
    env.reset(seed=0)
    for actions, message in [
        ({"node_0": [0]}, "node_1"),
        ({"node_0": [0], "node_1": [0], "node_2": [0]}, "no agent 'node_2'"),
        ({"node_0": [0], "node_1": [0, 0]}, "shape"),
    ]:
        with pytest.raises(InputError, match=message):
            env.step(actions)


def test_users_cannot_change_the_state_or_the_options():
    env, _ = started()
    with pytest.raises(ValueError, match="read-only"):
        env.energy_j[0] = 9
    with pytest.raises(ValueError, match="frozen"):
        env.config.n_nodes = 9


def test_a_radio_that_lacks_an_entry_names_it():
    radio = {"power_dbm": [0], "send_ma": [1], "receive_ma": 1, "sleep_ma": 0}
    with pytest.raises(InputError, match="sensitivity_dbm is missing"):
        gym.make(ROUTING, radio=radio)


def test_a_quarantine_needs_an_attack_environment():
    policy = wsn_gym.make_policy("direct", gym.make(CLUSTER, n_nodes=3))
    with pytest.raises(InputError, match="has no quarantine"):
        policy.quarantine(np.zeros((1, 3)), np.ones((1, 3), bool))
