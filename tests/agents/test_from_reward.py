"""`grpo`, `es` and `wsn_agents.train`."""

import json
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import wsn_agents
import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, ROUTING, ROUTING_ATTACK, SHORT_LIVED, started
from wsn_agents.from_reward import networks
from wsn_agents.from_reward.actor import Actor
from wsn_agents.learning import loop
from wsn_agents.learning.recipe import make_recipe
from wsn_gym import InputError
from wsn_gym.inputs.specs import load_reference

QUICK = {"validations": 1, "validation_seeds": 2}
SMALL = {"n_nodes": 30, "initial_energy_j": 0.2}
NETWORK = """
import torch

class Mine(torch.nn.Sequential):
    def __init__(self, n_features, n_outputs):
        super().__init__(torch.nn.Linear(n_features, n_outputs))
"""


def mean(policy, metric="score", **options):
    return wsn_gym.evaluate(CLUSTER, [policy], 6, **SMALL, **options)[metric].mean()


def test_a_reward_of_the_users_own_moves_the_agent(tmp_path, monkeypatch):
    """Under it, each node should lead exactly if it lies in the right half."""

    def right_half_leads(before, after):
        return (after.head == (after.positions[..., 0] > 100)).mean(axis=1)

    scores = iter([2.0, 1.0])  # that the score falls must not bring back the untrained agent
    monkeypatch.setattr(loop, "_validate", lambda *_: next(scores))
    options = {"reward": right_half_leads, "hp": QUICK, **SMALL}
    folder = wsn_agents.train(
        CLUSTER, "grpo", tmp_path, steps=1200, scenario="field-200", **options
    )
    env, obs = started(n_nodes=300)
    leads = wsn_gym.make_policy(folder, env).predict(obs)[0] > 0
    assert (leads == (env.positions[:, 0] > 100)).mean() > 0.9


@pytest.mark.parametrize("algo", ["grpo", "es"])
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (CLUSTER, {"action": "discrete", "sink_speed_m_per_step": 5}),
        (CLUSTER_ATTACK, {"action": "relays", "sink": (9, 9, 9)}),
        (ROUTING, {"action": "weights"}),
        (ROUTING_ATTACK, {"action": "next_hop"}),
    ],
)
def test_it_trains_in_every_environment(algo, env_id, options, tmp_path):
    options = SHORT_LIVED[env_id] | options
    folder = wsn_agents.train(env_id, algo, tmp_path, steps=8, hp=QUICK, **options)
    best = max(
        p["validation_score"] for p in json.loads((folder / "run.json").read_text())["curve"]
    )
    assert wsn_gym.evaluate(
        env_id, [folder], [900_000, 900_001], **options
    ).score.mean() == pytest.approx(best)


@pytest.mark.parametrize("action", ["relays", "discrete"])
def test_samples_have_the_chances_that_are_claimed(action):
    env, obs = started(n_nodes=3, action=action)
    torch.manual_seed(0)
    actor = Actor(env.observation_space, env.action_space)
    outputs = [part + torch.randn_like(part) for part in actor(obs[None])]
    actions, log_p = actor.sample(outputs, 20_000)
    given, kinds = torch.as_tensor(actions[0]), torch.distributions
    if action == "discrete":
        choice = kinds.Categorical(logits=outputs[0][0, 0])
        wanted, shares = choice.log_prob(given), np.bincount(given, minlength=6) / len(given)
    else:
        choice = kinds.Bernoulli(logits=outputs[0][0, :, 0])
        cost = kinds.Normal(outputs[1][0, :, 0], actor.log_spread[1].exp())
        leads = (given[:, ::2] > 0).float()
        wanted, shares = (
            (choice.log_prob(leads) + cost.log_prob(given[:, 1::2])).sum(1),
            leads.mean(0),
        )
    assert (log_p[0] - wanted).std() < 1e-4
    np.testing.assert_allclose(shares, choice.probs.detach(), atol=0.015)
    assert actor.entropy(outputs).item() == pytest.approx(choice.entropy().sum().item(), rel=1e-5)


def test_the_sink_heads_for_the_living_node_that_pulls_hardest():
    env, obs = started(layout=[(0, 50), (100, 90)], sink=(40, 10), sink_speed_m_per_step=5)
    actor = Actor(env.observation_space, env.action_space)

    def heading(rows, pulls):
        outputs = torch.tensor(pulls, dtype=torch.float32)[None, :, None].expand(1, 2, 3)
        x, y = actor.likeliest(actor.by_entry(rows, outputs))[0, -2:]
        return np.degrees(np.arctan2(y, x))

    rows = actor.rows(obs[None].copy())
    assert heading(rows, [30, 0]) == pytest.approx(135, abs=0.01)
    assert heading(rows, [0, 0]) == pytest.approx(np.degrees(np.arctan2(60, 10)), abs=0.01)
    rows[0, 0, env.feature_names.index("alive")] = 0
    assert heading(rows, [30, 0]) == pytest.approx(np.degrees(np.arctan2(80, 60)), abs=0.01)


def graph_network(env, **settings):
    torch.manual_seed(0)
    network = networks.GraphNetwork(env.feature_names, 1, **settings)
    torch.nn.init.normal_(network.out.weight)
    return network


def test_large_networks_hear_the_same_without_a_matrix(monkeypatch):
    env, obs = started(n_nodes=40)
    network, rows = graph_network(env), torch.as_tensor(obs).reshape(1, 40, -1).repeat(2, 1, 1)
    dense = network(rows)
    monkeypatch.setattr(networks, "_MOST_DENSE_NODES", 0)
    torch.testing.assert_close(network(rows), dense, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("local", [True, False])
def test_a_local_network_hears_nothing_from_afar(local):
    env, obs = started(layout=[(x, 0) for x in range(40)])
    network = graph_network(env, local=local, hops=2, n_neighbours=4)
    rows = torch.as_tensor(obs).reshape(1, 40, -1)
    changed = rows.clone()
    changed[0, 0, 4] = 0.1
    moved = (network(changed) != network(rows))[0, :, 0]
    assert moved[:3].all() and moved[10:].any() != local


def test_a_users_network_is_trained_and_must_be_named_again(cli):
    Path("net.py").write_text(NETWORK)
    sets = "--set n_nodes=10 --set initial_energy_j=0.05 --hp validations=1 --hp steps=16"
    status, _, errors = cli(
        "train",
        CLUSTER,
        "--algo",
        "grpo",
        "--network",
        "net.py:Mine",
        "--out",
        "run",
        *sets.split(),
    )
    assert not status, errors
    with pytest.raises(InputError, match=r"run,network=file\.py:Mine"):
        mean("run")
    words = "--policy", "run,network=net.py:Mine", "--seeds", 1, "--jobs", 1, "--no-bound"
    assert not cli("leaderboard", CLUSTER, *words)[0]
    with pytest.raises(InputError, match="ppo has its own network"):
        wsn_agents.train(CLUSTER, "ppo", "other", load_reference("net.py:Mine"))


def test_a_network_of_the_wrong_shape_is_refused(tmp_path):
    class Flat(torch.nn.Linear):
        def forward(self, rows):
            return super().forward(rows)[..., 0]

    with pytest.raises(InputError, match=r"returned shape \(1, 30\), not \(1, 30, 1\)"):
        wsn_agents.train(CLUSTER, "es", tmp_path, Flat, hp=QUICK, **SMALL)


def test_events_need_es_and_a_run_goes_on_but_not_with_other_code(tmp_path, monkeypatch):
    def drain(world):
        world.energy_j *= 0.8

    def run(algo, events):
        hp = QUICK | {"validations": 2}
        return wsn_agents.train(
            CLUSTER, algo, tmp_path / algo, steps=600, hp=hp, events=events, **SMALL
        )

    class Queue:  # it is empty, and so counts as false
        __call__, __len__ = staticmethod(drain), staticmethod(int)

    for events in drain, Queue():
        with pytest.raises(InputError, match="Train with es"):
            run("grpo", events)
    assert not (tmp_path / "grpo").exists()
    scores = iter([1.0, 2.0])
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(loop, "_validate", lambda *_: next(scores))
        run("es", drain)
    curve = json.loads((run("es", drain) / "run.json").read_text())["curve"]
    assert [point["steps"] for point in curve] == [0, 300, 600] and curve[1][
        "validation_score"
    ] == 2
    with pytest.raises(InputError, match="holds another run"):
        run("es", lambda world: None)


def test_a_batch_can_restart_some_of_its_networks():
    batch = gym.make_vec(CLUSTER, 3, n_nodes=5)
    batch.reset(seed=0)
    before = batch.step(np.zeros((3, 5)))[0]
    after = batch.reset(options={"reset_mask": np.array([False, True, False])})[0]
    assert (after == before).all(axis=1).tolist() == [True, False, True]
    assert [found["steps"] for found in batch.metrics()] == [1, 0, 1]


def test_a_run_is_not_taken_for_that_of_another_reward(tmp_path):
    def reward(before, after, weight):
        return weight * after.energy_j.sum(axis=1)

    def run(weight):
        own = partial(reward, weight=weight)
        return wsn_agents.train(CLUSTER, "es", tmp_path, steps=16, hp=QUICK, reward=own, **SMALL)

    assert run(1) == run(1)
    with pytest.raises(InputError, match="holds another run"):
        run(5)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (CLUSTER, {"initial_energy_j": [0.5] * 100}),
        (CLUSTER_ATTACK, {"attacker_placement": [0, 1]}),
    ],
)
def test_the_mixture_yields_to_a_list_of_nodes(env_id, options):
    recipe = make_recipe(env_id, "grpo", 0, [], [], given=options)
    configs = [recipe.config(recipe.mixed(entry)) for entry in recipe.hyper["mixture"]]
    assert {config.n_nodes for config in configs} == {100}


def test_a_file_of_hyperparameters_stands_in_the_recorded_command(tmp_path):
    (tmp_path / "hp.toml").write_text("steps = 7\nspread = 0.5\n[policy]\nignored = ['x_m']")
    recipe = make_recipe(CLUSTER, "es", 0, [], ["steps=9"], tmp_path / "hp.toml")
    assert recipe.hyper == make_recipe(CLUSTER, "es", 0, [], recipe.changes).hyper
    assert (recipe.hyper["steps"], recipe.hyper["policy"]["ignored"]) == (9, ["x_m"])
