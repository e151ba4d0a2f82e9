"""What other training libraries need. docs/libraries.md has the whole recipes."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import supersuit
from gymnasium.vector import AutoresetMode
from pettingzoo.test import parallel_api_test
from stable_baselines3 import PPO

import wsn_agents
import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, ROUTING, ROUTING_ATTACK, SHORT_LIVED, started


def test_same_step_autoreset_is_that_of_gymnasium():
    options, same = SHORT_LIVED[CLUSTER], {"autoreset_mode": AutoresetMode.SAME_STEP}
    ours = gym.make_vec(CLUSTER, 3, **same, **options)
    theirs = gym.make_vec(CLUSTER, 3, "sync", same, **options)
    ours.reset(seed=0), theirs.reset(seed=0)
    n_ended = 0
    for _ in range(100):
        (*found, info), (*wanted, wanted_info) = (
            b.step(np.full((3, 12), -0.5)) for b in (ours, theirs)
        )
        np.testing.assert_equal((found, info.keys()), (wanted, wanted_info.keys()))
        for e in np.flatnonzero(info.get("_final_obs", ())):
            n_ended += 1
            assert (info["final_obs"][e] == wanted_info["final_obs"][e]).all()
            scores = (each["final_info"]["metrics"]["score"][e] for each in (info, wanted_info))
            assert len(set(scores)) == 1
    assert n_ended > 3 and ours.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (CLUSTER, {"keep_dead": True, "sink_speed_m_per_step": 5}),
        (CLUSTER_ATTACK, {"sink_speed_m_per_step": 5, "action": "tree"}),
        (CLUSTER_ATTACK, {"sink_speed_m_per_step": 5, "sink_agent": False}),
        (ROUTING_ATTACK, {"keep_dead": True, "sink_agent": False, "action": "next_hop"}),
    ],
)
def test_the_agents_keep_to_pettingzoo(env_id, options):
    parallel_api_test(wsn_gym.parallel_env(env_id, **SHORT_LIVED[env_id] | options), 60)


def test_the_sink_agent_holds_the_quarantine_and_steers():
    env = wsn_gym.parallel_env(CLUSTER_ATTACK, scenario="mobile-sink", n_nodes=3, detectors=[])
    env.reset(0)
    actions = env.split(np.array([-1, -1, -1, 1, -1, -1, 0, -1], np.float32))
    assert actions["sink"].tolist() == [-1, 1, -1, 0, -1]
    env.step(actions)
    assert env.sink.tolist() == [100, 90] and env.engine.state.quarantined[0, :3].tolist() == [
        0,
        1,
        0,
    ]


def test_dead_agents_can_stay_and_earn_nothing():
    options = {"layout": [(0, 0), (9, 0)], "initial_energy_j": [3e-4, 7e-4], "end": "last_death"}
    env = wsn_gym.parallel_env(CLUSTER, keep_dead=True, reward="lifetime", **options)
    env.reset(0)
    steps = [env.step({"node_0": [-1], "node_1": [-1]}) for _ in range(4)]
    assert [step[1]["node_0"] for step in steps] == [1, 1, 0, 0]
    assert [list(step[2].values()) for step in steps] == [[False, False]] * 3 + [[True, True]]
    assert not env.agents


def test_masks_are_in_each_agents_info():
    env = wsn_gym.parallel_env(ROUTING, action="next_hop", n_nodes=20)
    infos = env.reset(0)[1]
    for k, agent in enumerate(env.agents):
        env.action_space(agent).seed(k)
    closed = 0
    for _ in range(40):
        infos = env.step(
            {a: env.action_space(a).sample(infos[a]["action_mask"]) for a in env.agents}
        )[4]
        masks = np.ravel([np.concatenate(infos[agent]["action_mask"]) for agent in env.agents])
        assert (masks == env.action_masks()).all()
        closed += (masks == 0).sum()
    assert closed


@pytest.mark.parametrize(
    ("env_id", "action"),
    [(CLUSTER, "relays"), (CLUSTER_ATTACK, "heads"), (ROUTING_ATTACK, "next_hop")],
)
def test_a_model_of_one_nodes_row_is_a_policy(env_id, action, tmp_path):
    options = SHORT_LIVED[env_id]
    agents = wsn_gym.parallel_env(
        env_id, keep_dead=True, sink_agent=False, action=action, **options
    )
    batch = supersuit.concat_vec_envs_v1(
        supersuit.pettingzoo_env_to_vec_env_v1(agents), 2, base_class="stable_baselines3"
    )
    model = PPO("MlpPolicy", batch, n_steps=64, batch_size=768, n_epochs=1).learn(1500)
    model.save(tmp_path / "model.zip")
    stored = {"zip": tmp_path / "model.zip", "folder": wsn_agents.save(model, tmp_path / "folder")}
    table = wsn_gym.evaluate(env_id, {"model": model, **stored}, [7], **options)
    seen = agents.reset(7)[0]
    while agents.agents:
        rows = model.predict(np.array(list(seen.values())), deterministic=True)[0]
        seen, *_, infos = agents.step(dict(zip(seen, rows, strict=True)))
    assert table.energy_tx_j.tolist() == [infos["node_0"]["metrics"]["energy_tx_j"]] * 3
    assert len(wsn_gym.evaluate(env_id, stored, 1, **options | {"n_nodes": 15})) == 2


@pytest.mark.parametrize(
    ("env_id", "action"), [(CLUSTER, "heads"), (CLUSTER_ATTACK, "tree"), (CLUSTER, "discrete")]
)
def test_node_policy_learns_to_steer(env_id, action, tmp_path):
    options = SHORT_LIVED[env_id] | {"scenario": "mobile-sink", "action": action}
    batch = wsn_gym.make_sb3_vec_env(env_id, 2, **options)
    model = PPO(wsn_agents.NodePolicy, batch, n_steps=8, batch_size=16, n_epochs=1)
    before = [p.clone() for p in model.policy.steering.parameters()]
    model.learn(16)
    assert any(
        (a != b).any() for a, b in zip(before, model.policy.steering.parameters(), strict=True)
    )
    env, obs = started(env_id, **options | {"n_nodes": 20})
    stored = wsn_gym.make_policy(wsn_agents.save(model, tmp_path / "agent"), env)
    assert stored.predict(obs)[0] in env.action_space


def test_a_users_training_runs_share_a_label(cli):
    Path("mine.py").write_text(
        "import numpy as np, wsn_gym\nclass Mine(wsn_gym.Policy):\n    a: float = 0\n"
        "    def act(self, obs):\n        return np.full((len(obs), 10), self.a)\n"
    )
    runs = [word for a in (-0.5, -0.6) for word in ("--policy", f"mine=mine.py:Mine,a={a}")]
    words = "--seeds", 3, "--jobs", 1, "--no-bound", "--set", "n_nodes=10"
    assert "mine (2 runs)" in cli("leaderboard", CLUSTER, *runs, *words)[1]
    table = wsn_gym.evaluate(
        CLUSTER, {"mine": ["mine.py:Mine", "mine.py:Mine,a=-1"]}, 2, n_nodes=10
    )
    assert table[["policy", "run"]].to_numpy().tolist() == [["mine", 0]] * 2 + [["mine", 1]] * 2
