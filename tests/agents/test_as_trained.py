"""A model is evaluated as it was trained, or refused."""

import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation, RescaleAction
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import wsn_agents
import wsn_gym
from helpers import CLUSTER, ROUTING, started
from wsn_agents import NodePolicy
from wsn_agents.learning import loop
from wsn_agents.learning.recipe import make_recipe
from wsn_gym import InputError

QUICK = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0, "device": "cpu"}
SMALL = {"n_nodes": 9, "initial_energy_j": 0.05, "end": "last_death"}


def own_loop(env_id, decide, **options):
    """The energy sent in the first leaderboard episode. `decide` gets the memory, and the mask."""
    (env, obs), state, info = started(env_id, 1_000_000, **options), None, {}
    while not info:
        action, state = decide(env, obs, state)
        obs, *_, info = env.step(action)
    return info["metrics"]["energy_tx_j"]


def evaluated(env_id, policies, **options):
    return set(wsn_gym.evaluate(env_id, dict(enumerate(policies)), 1, **options).energy_tx_j)


def lively(model):
    """Large weights, so that any change in what it sees changes what it does."""
    for parameter in model.policy.parameters():
        parameter.data.normal_(0, 0.3, generator=torch.Generator().manual_seed(0))
    return model


def test_a_model_keeps_its_normaliser_or_is_refused(tmp_path):
    normaliser = VecNormalize(wsn_gym.make_sb3_vec_env(CLUSTER, seed=0, **SMALL))
    model = lively(PPO("MlpPolicy", normaliser, **QUICK).learn(32))
    scaled = own_loop(
        CLUSTER,
        lambda e, o, s: model.predict(normaliser.normalize_obs(o), deterministic=True),
        **SMALL,
    )
    unscaled = own_loop(CLUSTER, lambda e, o, s: model.predict(o, deterministic=True), **SMALL)
    assert evaluated(CLUSTER, [model], **SMALL) == {scaled} != {unscaled}
    model.save(path := tmp_path / "model.zip")
    for without in path, PPO.load(path, device="cpu"):
        with pytest.raises(InputError, match="VecNormalize"):
            evaluated(CLUSTER, [without], **SMALL)
    with pytest.raises(InputError, match="VecNormalize"):
        wsn_agents.save(PPO.load(path, device="cpu"), tmp_path / "folder")


@pytest.mark.parametrize("wrap", [NormalizeObservation, lambda env: RescaleAction(env, 0.0, 1.0)])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_trained_under_other_wrappers_is_refused(wrap):
    with pytest.raises(InputError, match="wrapper"):
        evaluated(CLUSTER, [PPO("MlpPolicy", wrap(gym.make(CLUSTER)), **QUICK)])


@pytest.mark.parametrize("network", ["MlpPolicy", NodePolicy])
def test_masks_are_passed_to_an_object_a_folder_and_a_zip(network, tmp_path):
    options = {"n_nodes": 9, "duration_s": 40, "action": "next_hop"}
    model = lively(MaskablePPO(network, gym.make(ROUTING, **options), **QUICK))
    model.save(tmp_path / "model.zip")
    stored = model, tmp_path / "model.zip", wsn_agents.save(model, tmp_path / "folder")
    masked = own_loop(
        ROUTING,
        lambda env, obs, _: model.predict(obs, deterministic=True, action_masks=env.action_masks()),
        **options,
    )
    assert evaluated(ROUTING, stored, **options) == {masked}
    assert not wsn_gym.evaluate(ROUTING, dict(enumerate(stored)), 1, **options).rerouted.any()


def test_a_recurrent_model_keeps_its_memory_in_a_zip_and_a_folder(tmp_path):
    kwargs = {"lstm_hidden_size": 8}
    env = gym.make(CLUSTER, **SMALL)
    model = lively(RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=kwargs, **QUICK))
    model.save(tmp_path / "model.zip")
    stored = model, tmp_path / "model.zip", wsn_agents.save(model, tmp_path / "folder")
    remembering = own_loop(
        CLUSTER, lambda e, o, s: model.predict(o, s, deterministic=True), **SMALL
    )
    forgetting = own_loop(CLUSTER, lambda e, o, s: model.predict(o, deterministic=True), **SMALL)
    assert evaluated(CLUSTER, stored, **SMALL) == {remembering} != {forgetting}


def test_a_model_with_state_dependent_noise_is_stored_whole(tmp_path):
    model = lively(PPO("MlpPolicy", gym.make(CLUSTER, **SMALL), use_sde=True, **QUICK))
    model.save(tmp_path / "model.zip")
    stored = model, tmp_path / "model.zip", wsn_agents.save(model, tmp_path / "folder")
    assert len(evaluated(CLUSTER, stored, **SMALL)) == 1


def test_a_model_keeps_the_timers_that_it_was_trained_with(tmp_path):
    wsn_agents.save(PPO(NodePolicy, gym.make(ROUTING, trickle_doublings=3), **QUICK), tmp_path)
    assert wsn_gym.policy_needs(tmp_path, ROUTING)["trickle_doublings"] == 3


def test_a_stored_agent_explores_when_asked_to():
    env, obs = started()
    policy = wsn_gym.make_policy("mappo", env)
    assert np.array_equal(policy.predict(obs)[0], policy.predict(obs)[0])
    assert not np.array_equal(policy.predict(obs)[0], policy.predict(obs, deterministic=False)[0])


def test_node_policy_refuses_settings_that_it_would_not_read():
    with pytest.raises(InputError, match="activation_fn"):
        PPO(NodePolicy, gym.make(CLUSTER), policy_kwargs={"activation_fn": torch.nn.ELU})


def test_saving_replaces_a_policy_but_no_other_weights(tmp_path):
    model = PPO(NodePolicy, gym.make(CLUSTER), **QUICK)
    wsn_agents.save(model, wsn_agents.save(model, tmp_path / "ours"))
    (tmp_path / "weights.safetensors").write_text("mine")
    with pytest.raises(InputError, match="did not write it"):
        wsn_agents.save(model, tmp_path)


@pytest.mark.parametrize("name", ["checkpoint.pt", "run.json"])
def test_a_damaged_run_is_one_line_that_names_the_file(cli, name):
    changes = ["steps=1024", "validations=2", "validation_seeds=1"]

    def interrupt(done, total, text):
        if done > 600:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        loop.train(make_recipe(CLUSTER, "a2c", 0, [], changes), Path("run"), interrupt)
    Path("run", name).write_bytes(Path("run", name).read_bytes()[:200])
    hyper = (word for change in changes for word in ("--hp", change))
    status, _, error = cli("train", CLUSTER, "--algo", "a2c", *hyper, "--out", "run")
    assert (status, error.count("\n")) == (2, 1) and name in error


def test_a_damaged_zip_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", "{")
    with pytest.raises(InputError, match=r"model\.zip is damaged"):
        evaluated(CLUSTER, [tmp_path / "model.zip"])
