import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.vec_env import VecNormalize

import wsn_agents
import wsn_gym
from helpers import CLUSTER, SHORT_LIVED, started
from wsn_agents import NodePolicy
from wsn_gym import InputError
from wsn_gym.tasks import load_task


def score(policy, **options):
    return wsn_gym.evaluate(CLUSTER, {"": policy}, 20, end="first_death", **options).score.mean()


@pytest.mark.parametrize(
    ("env_id", "action"), [(e, mode) for e in SHORT_LIVED for mode in load_task(e).actions]
)
def test_ppo_runs_in_every_mode_and_then_at_another_size(env_id, action, tmp_path):
    env = gym.make(env_id, action=action, n_nodes=12)
    model = PPO(NodePolicy, env, n_steps=16, batch_size=16, n_epochs=1, seed=0)
    before = torch.nn.utils.parameters_to_vector(model.policy.heads.parameters()).detach()
    model.learn(16)
    assert (before != torch.nn.utils.parameters_to_vector(model.policy.heads.parameters())).any()
    larger, obs = started(env_id, action=action, n_nodes=31)
    stored = wsn_gym.make_policy(wsn_agents.save(model, tmp_path), larger)
    assert stored.predict(obs)[0] in larger.action_space
    model.policy.cpu()  # where stored agents act
    assert (stored.predict(obs)[0] == model.predict(obs, deterministic=True)[0]).all()


def test_a_tree_is_chosen_in_parts_and_training_on_every_pair_has_a_limit():
    policy = PPO(NodePolicy, gym.make(CLUSTER, action="tree", n_nodes=5), seed=0).policy
    obs = started(action="tree", n_nodes=700)[1]
    whole = policy.get_distribution(torch.tensor(obs[None], device=policy.device))
    in_parts = policy.predict(obs, deterministic=True)[0]
    assert (in_parts == whole.get_actions(True)[0].cpu().numpy()).mean() > 0.995  # but for ties
    env, obs = started(action="tree", n_nodes=2001)
    assert policy.predict(obs)[0] in env.action_space
    with pytest.raises(InputError, match="up to 2,000 nodes"):
        policy(torch.tensor(obs[None], device=policy.device))


@pytest.mark.parametrize("hops", [0, 2])
def test_reordering_nodes_reorders_the_action(hops):
    env, obs = started()
    policy = NodePolicy(env.observation_space, env.action_space, lambda _: 0, hops=hops)
    order = np.random.default_rng(0).permutation(100)
    plain, mixed = (
        policy.predict(o, deterministic=True)[0] for o in (obs, obs.reshape(100, -1)[order].ravel())
    )
    assert np.ptp(plain) > 1e-4
    np.testing.assert_allclose(mixed, plain[order], atol=1e-6)


def test_an_untrained_policy_is_no_better_than_tuned_leach():
    """The README's recipe must reach 1.3 times that, so it has to learn."""
    assert score(PPO(NodePolicy, gym.make(CLUSTER), seed=0)) < 1.05 * score("leach-tuned")


def test_stock_ppo_learns_the_weights():
    model = PPO("MlpPolicy", gym.make(CLUSTER, action="weights"), seed=0)
    untrained = score(model)
    assert score(model.learn(30_000)) > 1.15 * max(score("leach-tuned"), untrained)


@pytest.mark.parametrize(
    ("algorithm", "action", "kwargs"),
    [
        (PPO, "weights", {"activation_fn": torch.nn.ELU, "net_arch": [8]}),
        (DQN, "discrete", {}),
        (SAC, "heads", {}),
    ],
)
def test_stock_models_score_the_same_as_object_folder_and_zip(algorithm, action, kwargs, tmp_path):
    extra = {} if algorithm is PPO else {"buffer_size": 10}
    model = algorithm(
        "MlpPolicy", gym.make(CLUSTER, action=action, n_nodes=9), policy_kwargs=kwargs, **extra
    )
    folder = wsn_agents.save(model, tmp_path / "agent", scenario="far-sink")
    model.save(tmp_path / "agent.zip")
    assert sorted(path.name for path in folder.iterdir()) == ["policy.json", "weights.safetensors"]
    table = wsn_gym.evaluate(
        CLUSTER, {"a": model, "b": folder, "c": tmp_path / "agent.zip"}, 1, n_nodes=9
    )
    assert table.energy_tx_j.nunique() == 1
    with pytest.raises(InputError, match="only at n_nodes=9"):
        wsn_gym.evaluate(CLUSTER, [folder], 1)


def test_an_agent_finds_its_columns_by_name(tmp_path):
    spent, zero = {"spent": lambda v: v.spent_j}, {"zero": lambda v: 0 * v.spent_j}
    wsn_agents.save(PPO(NodePolicy, gym.make(CLUSTER, features=spent)), tmp_path)
    assert score(tmp_path, features=spent) == score(tmp_path, features=zero | spent)
    with pytest.raises(InputError, match="spent"):
        score(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "newer"),
        ({"class": "os:system"}, "class"),
        ({"kwargs": {"width": 3}}, "loaded"),
    ],
)
def test_a_folder_that_cannot_be_used_says_why(tmp_path, change, message):
    path = wsn_agents.save(PPO(NodePolicy, gym.make(CLUSTER)), tmp_path) / "policy.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        score(tmp_path)


def test_a_normalised_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="VecNormalize"):
        wsn_agents.save(PPO(NodePolicy, VecNormalize(wsn_gym.make_sb3_vec_env(CLUSTER))), tmp_path)
