"""No option, index or method call is accepted and then ignored."""

import pickle
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit
from stable_baselines3.common.vec_env import DummyVecEnv

import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, ROUTING, SHORT_LIVED, started, write_trace
from wsn_gym import InputError
from wsn_gym.envs.registry import load_task

FRONT_ENDS = {
    "single": lambda: gym.make(CLUSTER),
    "vector": lambda: gym.make_vec(CLUSTER, 2),
    "sb3": lambda: wsn_gym.make_sb3_vec_env(CLUSTER, 2),
    "parallel": lambda: wsn_gym.parallel_env(CLUSTER),
}
RICHER = {"initial_energy_j": 2.0}


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_options_cannot_be_changed_once_it_is_made(name):
    env = FRONT_ENDS[name]()
    with pytest.raises(InputError, match="initial_energy_j"):
        env.set_options(RICHER) if name == "sb3" else env.reset(options=RICHER)
    for option, value in ("initial_energy_j", 2.0), ("render_mode", "human"):
        with pytest.raises(InputError, match=option):
            setattr(env, option, value)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: env.set_attr("initial_energy_j", 2.0), "Options are fixed"),
        (lambda env: env.set_attr("energy_j", 2.0), "not set"),
        (lambda env: env.set_attr("note", 1, indices=[0]), "leave out indices"),
        (lambda env: env.env_method("reset", indices=[0]), "together"),
        (lambda env: env.get_attr("config", [2]), "no network 2"),
    ],
)
def test_sb3s_calls_are_done_or_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(FRONT_ENDS["sb3"]())


def test_gymnasiums_setters_are_refused_through_wrappers():
    with pytest.raises(InputError, match="initial_energy_j"):
        gym.make(CLUSTER, max_episode_steps=5).set_wrapper_attr("initial_energy_j", 2.0)
    with pytest.raises(InputError, match="initial_energy_j"):
        gym.make_vec(CLUSTER, 2, "sync").set_attr("initial_energy_j", 2.0)


def test_what_cannot_be_refused_warns():
    with pytest.warns(UserWarning, match="no effect"):
        wsn_gym.parallel_env(CLUSTER).reset(options={"made_up": 1})
    with pytest.warns(UserWarning, match="render_mode"):
        started()[0].render()


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make(CLUSTER, max_episode_steps=5),
        lambda: RecordEpisodeStatistics(TimeLimit(gym.make(CLUSTER, max_episode_steps=9), 5)),
    ],
)
def test_a_time_limit_ends_the_episode_with_its_metrics(make):
    env = make()
    for _ in range(2):
        env.reset(seed=0)
        steps = [env.step(np.zeros(100)) for _ in range(5)]
        assert [(s[3], "metrics" in s[4]) for s in steps] == [(False, False)] * 4 + [(True, True)]
    assert steps[-1][4]["metrics"]["steps"] == 5


@pytest.mark.parametrize("used", [False, True])
@pytest.mark.parametrize("name", FRONT_ENDS)
def test_copies_of_an_environment_that_was_never_seeded_differ(name, used):
    env = FRONT_ENDS[name]()
    if used:
        env.reset()
    copies = [pickle.loads(pickle.dumps(env)) for _ in range(4)]
    assert len({(one.reset(), one.positions.tobytes())[1] for one in copies}) == 4


@pytest.mark.parametrize("mode", ["sync", "async", "sb3"])
def test_policies_and_the_bound_work_on_other_libraries_batches(mode):
    make = partial(gym.make, f"wsn_gym:{CLUSTER}", n_nodes=9)
    env = (
        DummyVecEnv([make] * 2) if mode == "sb3" else gym.make_vec(make.args[0], 2, mode, n_nodes=9)
    )
    obs = (env.seed(3), env.reset())[1] if mode == "sb3" else env.reset(seed=3)[0]
    assert wsn_gym.make_policy("leach", env).predict(obs)[0].shape == (2, 9)
    expected = [wsn_gym.lifetime_bound(started(seed=seed, n_nodes=9)[0]) for seed in (3, 4)]
    assert wsn_gym.lifetime_bound(env).tolist() == expected
    env.close()


def test_a_policy_refuses_batches_that_it_would_misread():
    mixed = DummyVecEnv([partial(gym.make, CLUSTER, field_m=side) for side in (50, 200)])
    with pytest.raises(InputError, match="different options"):
        wsn_gym.make_policy("leach", mixed)
    with pytest.raises(InputError, match="live simulation"):
        wsn_gym.make_policy("oracle,base=direct", gym.make_vec(CLUSTER_ATTACK, 2, "sync"))


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (CLUSTER, {"field_m": 1e-300}, "field_m=1e-300.*at least 0.001"),
        (CLUSTER, {"layout": [(0, 0), (1e-300, 0)]}, "less than a millimetre"),
        (ROUTING, {"sink_node": 3}, "links is not given"),
        (ROUTING, {"links": "", "fading_db": 3}, "fading_db has no effect"),
        (CLUSTER_ATTACK, {"attacker_placement": [1], "attacker_share": 0.5}, "not both"),
    ],
)
def test_options_that_cannot_hold_are_refused(tmp_path, env_id, options, message):
    if "links" in options:
        options = options | {"links": write_trace(tmp_path / "a.k7", {(1, 0): (-60, 1)}, 2)}
    with pytest.raises(InputError, match=message):
        gym.make(env_id, **options)


@pytest.mark.parametrize(
    ("env_id", "spec"),
    [
        (CLUSTER_ATTACK, "watchdog,most_request_rate=1"),
        (CLUSTER, "predictive,printed=true,p=0.1"),
        (CLUSTER, "dbn-rl-mrfo,p=0.1,heads=richest,energy_weight=0.5"),
    ],
)
def test_a_parameter_that_would_do_nothing_is_refused(env_id, spec):
    with pytest.raises(InputError, match="has no effect"):
        wsn_gym.evaluate(env_id, [spec], 1)


EXTREMES = (-1e9, -150, 0, 5e-324, 1e-300, 1e-18, 1e-12, 1e-9, 1e-3, 1, 8, 20, 150, 1e9, 1e12)


@pytest.mark.parametrize("env_id", SHORT_LIVED)
def test_every_number_is_refused_or_gives_finite_results(env_id):
    config, n_tried = load_task(env_id).config, 0
    for name in config.model_fields.keys() - {"n_nodes", "render_mode"}:
        for value in EXTREMES:
            try:
                env, first = started(env_id, **SHORT_LIVED[env_id] | {name: value})
            except InputError:
                continue
            obs, reward, *_ = env.step(np.full(env.action_space.shape, -0.2))
            numbers = [*first, *obs, reward, *env.metrics().values()]
            assert np.isfinite(numbers).all() and obs in env.observation_space, (name, value)
            n_tried += 1
    assert n_tried > 80
