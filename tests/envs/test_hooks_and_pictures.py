import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import wsn_gym
from helpers import CLUSTER, heads, started
from wsn_gym import InputError

HOOKS = {
    "reward": lambda before, after: (after.energy_j - before.energy_j).sum(axis=1),
    "features": {"spent": lambda view: view.spent_j},
    "layout": [(10, 0), (20, 0)],
    "sink": (0, 0),
    "max_rounds": 1,
}
SPENT_J = pytest.approx([2.4e-4, 3.6e-4])


def test_own_reward_and_feature_in_every_front_end():
    env, _ = started(**HOOKS)
    obs, reward, *_ = env.step(heads(2))
    assert env.feature_names[-1] == "spent" and obs in env.observation_space
    assert obs.reshape(2, -1)[:, -1] == SPENT_J and reward == pytest.approx(-6e-4)

    batch = gym.make_vec(CLUSTER, 2, **HOOKS)
    batch.reset()
    found = batch.step(np.full((2, 2), -1))
    assert (found[0] == obs).all() and (found[1] == reward).all()
    assert not batch.step(np.full((2, 2), -1))[1].any()  # a restart earns nothing

    batch = wsn_gym.make_sb3_vec_env(CLUSTER, 2, **HOOKS)
    first = batch.reset()
    found = batch.step(np.full((2, 2), -1))
    assert (found[3][1]["terminal_observation"] == obs).all() and (found[0] == first).all()

    agents = wsn_gym.parallel_env(CLUSTER, **HOOKS)
    agents.reset()
    found = agents.step(agents.split(heads(2)))
    assert [row[-1] for row in found[0].values()] == SPENT_J and found[1]["node_0"] == reward

    assert wsn_gym.evaluate(CLUSTER, ["direct"], 2, **HOOKS).delivered.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("reward", "error", "message"),
    [
        (lambda before, after: 1.0, InputError, r"shape \(\)"),
        (lambda before, after: [np.nan], InputError, "NaN"),
        (lambda before, after: after.energy, AttributeError, "energy_j"),
        (lambda before, after: after.energy_j.fill(9), ValueError, "read-only"),
    ],
)
def test_a_failing_reward_undoes_its_step(reward, error, message):
    env, _ = started(reward=reward)
    with pytest.raises(error, match=message):
        env.step(heads(100))
    assert (env.energy_j == 0.5).all()


def test_an_agents_own_reward():
    options = {"layout": HOOKS["layout"], "initial_energy_j": [1, 1e-4], "reward": "delivery"}
    env = wsn_gym.parallel_env(CLUSTER, agent_reward="own", end="last_death", **options)
    env.reset()
    assert env.step(env.split(heads(2)))[1] == {"node_0": 1, "node_1": 0}
    assert env.agents == ["node_0"]


def test_pictures_follow_the_network():
    env, _ = started(render_mode="rgb_array")
    first = env.render()
    assert first.dtype == np.uint8 and first.shape[2] == 3 and (env.render() == first).all()
    env.step(heads(100, 3))
    assert (env.render() != first).any(axis=2).mean() > 0.02
    batch = wsn_gym.make_sb3_vec_env(CLUSTER, 2, 0, render_mode="rgb_array")
    batch.reset()
    assert (batch.get_images()[0] == first).all()


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_human_mode_opens_and_closes_a_window():
    from matplotlib import pyplot

    env, _ = started(render_mode="human")
    assert env.render() is None and len(pyplot.get_fignums()) == 1
    env.close()
    assert not pyplot.get_fignums()


def test_watch_writes_policies_side_by_side(cli):
    both = "--policy", "leach", "--policy", "a$^$=direct"
    assert cli("watch", CLUSTER, *both, "--frames", 6, "--out", "new/run.gif")[0] == 0
    with Image.open("new/run.gif") as gif:
        assert 4 <= gif.n_frames <= 6 and gif.width > 1.5 * gif.height
