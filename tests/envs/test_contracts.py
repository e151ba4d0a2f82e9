"""What Gymnasium, Stable-Baselines3 and PettingZoo expect, of every environment."""

import copy
import pickle
from functools import partial

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from stable_baselines3.common import env_checker
from stable_baselines3.common.vec_env import SubprocVecEnv

import wsn_gym
from helpers import SHORT_LIVED, run_python, started
from wsn_gym.envs.parallel import aec_env
from wsn_gym.tasks import load_task

MODES = [(env_id, mode) for env_id in SHORT_LIVED for mode in load_task(env_id).actions]
PER_NODE = [(env_id, mode) for env_id, mode in MODES if not load_task(env_id).actions[mode].shared]
every_env = pytest.mark.parametrize("env_id", SHORT_LIVED)


def random_actions(env, count):
    env.action_space.seed(0)
    return [env.action_space.sample() for _ in range(count)]


def two_episodes(env_id, seed, **options):
    """The actions, the first observation of each episode, and each step's result."""
    env, obs = started(env_id, seed, **options)
    actions, firsts, steps = iter(random_actions(env, 500)), [obs], []
    while len(firsts) < 3:
        steps.append((action := next(actions), *env.step(action)))
        if any(steps[-1][3:5]):
            firsts.append(env.reset()[0])
    return firsts, steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("env_id", "action"), MODES)
def test_checkers_pass_with_no_warning(env_id, action):
    env = gym.make(env_id, action=action, n_nodes=12, render_mode="rgb_array")
    check_env(env.unwrapped, skip_render_check=True)
    env_checker.check_env(env)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("env_id", "action"), MODES)
def test_the_vector_env_plays_the_same_episodes(env_id, action, threads):
    options = SHORT_LIVED[env_id] | {"action": action}
    firsts, steps = two_episodes(env_id, 7, **options)
    batch = gym.make_vec(env_id, 3, threads=threads, **options)
    assert (batch.reset(seed=5)[0][2] == firsts.pop(0)).all()
    for action, obs, reward, terminated, truncated, info in steps:
        found = batch.step(np.stack([action] * 3))
        assert (found[0][2] == obs).all()
        assert [part[2] for part in found[1:4]] == [reward, terminated, truncated]
        if info:
            metrics = found[4]["metrics"]
            assert found[4]["_metrics"][2]
            assert {
                k: v[2] for k, v in metrics.items() if metrics.get(f"_{k}", [0] * 3)[2]
            } == info["metrics"]
            found = batch.step(np.stack([action] * 3))
            assert (found[0][2] == firsts.pop(0)).all() and not any(part[2] for part in found[1:4])


@pytest.mark.parametrize(("env_id", "action"), MODES)
def test_the_sb3_env_plays_the_same_episodes(env_id, action):
    options = SHORT_LIVED[env_id] | {"action": action}
    firsts, steps = two_episodes(env_id, 7, **options)
    batch, rewards = wsn_gym.make_sb3_vec_env(env_id, 3, seed=7, **options), []
    assert (batch.reset()[0] == firsts.pop(0)).all()
    for action, obs, reward, terminated, truncated, info in steps:
        seen, earned, over, infos = (part[0] for part in batch.step(np.stack([action] * 3)))
        rewards.append(reward)
        assert (earned, over) == (np.float32(reward), terminated or truncated)
        assert (seen == (firsts.pop(0) if over else obs)).all()
        assert infos["TimeLimit.truncated"] == truncated
        if over:
            assert (infos["terminal_observation"] == obs).all() and infos["metrics"] == info[
                "metrics"
            ]
            assert (infos["episode"]["r"], infos["episode"]["l"]) == (
                pytest.approx(sum(rewards)),
                len(rewards),
            )
            rewards.clear()


@pytest.mark.parametrize(("env_id", "action"), PER_NODE)
def test_pettingzoo_plays_the_same_episodes(env_id, action):
    options = SHORT_LIVED[env_id] | {"action": action}
    firsts, steps = two_episodes(env_id, 7, **options)
    env = wsn_gym.parallel_env(env_id, **options)
    env.reset(seed=7)
    for action, obs, reward, _, _, info in steps:
        if env.metrics()["steps"] == 0:
            assert (env.state() == firsts.pop(0)).all()
        present, actions = list(env.agents), env.split(action)
        found = env.step({agent: actions[agent] for agent in present})
        assert all(list(part) == present for part in found)
        assert env.agents == [a for a in present if not (found[2][a] or found[3][a])]
        assert (env.state() == obs).all() and set(found[1].values()) == {reward}
        for agent in filter(lambda name: name.startswith("node"), present):
            assert (found[0][agent] == obs.reshape(env.config.n_nodes, -1)[int(agent[5:])]).all()
        if info:
            assert found[4][present[0]]["metrics"] == info["metrics"] and not env.agents
            env.reset()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("env_id", "action"), PER_NODE)
def test_pettingzoos_own_tests_pass_while_nodes_die(env_id, action):
    options = SHORT_LIVED[env_id] | {"action": action}
    make = partial(wsn_gym.parallel_env, env_id, **options)
    parallel_api_test(env := make(), 200)
    assert env.metrics()["alive"] < env.config.n_nodes - 1
    parallel_seed_test(make)
    api_test(aec_env(env_id, **options), 200)


@every_env
def test_pettingzoo_finds_it_by_id(env_id):
    for kind, base in ("parallel", pettingzoo.ParallelEnv), ("aec", pettingzoo.AECEnv):
        env = pettingzoo.make(kind, env_id, n_nodes=20)
        assert isinstance(env, base) and "node_19" in env.possible_agents


@every_env
def test_results_are_fresh_objects(env_id):
    env, first = started(env_id, n_nodes=20)
    kept = first.copy()
    one, two = (env.step(action) for action in random_actions(env, 2))
    assert (first == kept).all() and not np.shares_memory(one[0], two[0]) and one[4] is not two[4]


@every_env
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_exactly(env_id, clone):
    env, _ = started(env_id, n_nodes=20, speed_m_per_step=1, render_mode="rgb_array")
    actions = random_actions(env, 10)
    env.step(actions[0]), env.render()
    twin = clone(env)
    results = [[one.step(a)[0] for a in actions] + [one.reset()[0]] for one in (env, twin)]
    assert np.array_equal(*results)


@every_env
def test_a_time_limit_truncates(env_id):
    batch = gym.make_vec(env_id, 2, max_episode_steps=3, n_nodes=20)
    batch.reset(seed=0)
    steps = [batch.step(batch.action_space.sample()) for _ in range(7)]
    assert [step[3][0] for step in steps] == [0, 0, 1, 0, 0, 0, 1]
    assert not any(step[2].any() for step in steps)


def test_unseeded_environments_differ():
    assert (gym.make("WSNCluster-v0").reset()[0] != gym.make("WSNCluster-v0").reset()[0]).any()


def test_sb3_seeds_are_spread_and_its_methods_work():
    batches = [wsn_gym.make_sb3_vec_env("WSNCluster-v0", 4, seed) for seed in (0, 1)]
    assert len(np.unique(np.concatenate([batch.reset() for batch in batches]), axis=0)) == 8
    batch = batches[0]
    assert (batch.get_attr("positions", [2])[0] == batch.positions[2]).all()
    assert [metrics["alive"] for metrics in batch.env_method("metrics")] == [100] * 4
    assert batch.has_attr("config") and not batch.has_attr("nonsense")
    batch.seed(1)
    assert (batch.reset()[0] == started(seed=1)[1]).all()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_subprocess_workers(method):
    gym.make_vec("WSNCluster-v0", 2, threads=2).reset()  # a thread pool that a fork must survive
    batch = SubprocVecEnv([partial(gym.make, "wsn_gym:WSNCluster-v0")], method)
    batch.seed(3)
    assert (batch.reset()[0] == started(seed=3)[1]).all()
    action = wsn_gym.make_policy("leach", batch).predict(batch.reset())[0]
    assert batch.step(action)[0].shape == (1, 1500)
    batch.close()


def test_detectors_run_in_a_worker_forked_after_torch_used_its_threads():
    code = """
import gymnasium as gym, torch, wsn_gym
from stable_baselines3.common.vec_env import SubprocVecEnv
torch.set_num_threads(2)
made = gym.make("WSNClusterAttack-v0")
made.reset(seed=0)
batch = SubprocVecEnv([lambda: gym.make("WSNClusterAttack-v0"), lambda: made], "fork")
batch.seed(4)
assert abs(batch.reset()[1] - made.reset(seed=5)[0]).max() < 1e-4
batch.close()
"""
    run_python(code, timeout=200)


def test_threads_share_a_large_batch_without_changing_it():
    batches = [gym.make_vec("WSNCluster-v0", 301, threads=n, max_rounds=7) for n in (1, 2, 5)]
    for batch in batches:
        batch.reset(seed=0)
    for _ in range(20):
        actions = batches[0].action_space.sample()
        alone, *shared = (batch.step(actions)[:4] for batch in batches)
        assert all((a == b).all() for own in shared for a, b in zip(alone, own, strict=True))


@every_env
@given(data=st.data(), seed=st.integers(0, 2**64))
def test_any_options_give_valid_balanced_and_repeatable_episodes(env_id, data, seed):
    task = load_task(env_id)
    choices = {
        "scenario": list(task.config.scenarios),
        "action": list(task.actions),
        "reward": task.config.rewards,
        "n_nodes": [3, 9, 140],
        "layout": ["uniform", "clustered", "grid", "star", "tree"],
        "initial_energy_j": [1e-3, 0.05, 1e6],
        "speed_m_per_step": [0, (1, 300)],
        "harvest_j_per_step": [0, 0.01],
    }
    if task.base_id:
        choices |= {
            "attack": ["mixed", *task.config.attacks],
            "attacker_placement": ["random", "spread", "near_sink", [0, 2]],
            "attacker_style": ["stealthy", "brazen"],
            "attack_duty": [1, 0.5],
            "attack_start": [0, 4],
        }
    options = {
        name: data.draw(st.sampled_from(values), label=name) for name, values in choices.items()
    }
    env, twin = (started(env_id, seed, detectors=[], **options)[0] for _ in range(2))
    full_j = env.energy_j.sum()
    for action in random_actions(env, 12):
        obs, reward, _, _, info = env.step(action)
        found = env.metrics()
        assert obs in env.observation_space and np.isfinite([reward, *found.values()]).all()
        assert (twin.step(action)[0] == obs).all()
        balance_j = found["energy_spent_j"] + env.energy_j.sum() - found["energy_harvested_j"]
        assert balance_j == pytest.approx(full_j, rel=1e-9)
        if info:
            break
