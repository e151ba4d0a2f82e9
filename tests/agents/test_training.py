import json
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3.common.env_checker import check_env

import wsn_agents
import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, ROUTING, ROUTING_ATTACK
from wsn_agents import NodePolicy
from wsn_agents.belief.network import BeliefNetwork
from wsn_agents.learning import loop
from wsn_agents.learning.recipe import algorithms, make_recipe

SMALL = ["n_nodes=30", "initial_energy_j=0.1"]
LONGER = ["n_nodes=30", "initial_energy_j=0.2"]
TINY_ROUTING = ["n_nodes=25", "duration_s=60"]
SMALL_ROUTING = ["n_nodes=50", "duration_s=60"]  # at 25 nodes, even poor next hops deliver 94%


def curve(folder):
    return [
        point["validation_score"]
        for point in json.loads((Path(folder) / "run.json").read_text())["curve"]
    ]


def starting_weak(build):
    def weak_build(policy, schedule):
        build(policy, schedule)
        if "power_level" in policy.observation_space.action_names:
            policy.heads[1].bias.data = torch.linspace(0, 0.5, 8)

    return weak_build


LEARNING = {
    "ppo": (CLUSTER, SMALL, ["steps=24000"], 1.1),
    "grpo": (CLUSTER, LONGER, ["steps=2000", "mixture=[{}]"], 1.3),
    "es": (CLUSTER, LONGER, ["steps=25000", "mixture=[{}]"], 1.3),
    "a2c": (CLUSTER, SMALL, ["steps=40000"], 1.1),
    "sac": (CLUSTER, SMALL, ["steps=6000"], 1.05),
    "dqn": (CLUSTER, SMALL, ["steps=16000", "options.reward=shaped", "n_envs=16"], 1.1),
    "ippo": (CLUSTER, SMALL, ["steps=20000"], 1.1),
    "mappo": (CLUSTER, SMALL, ["steps=20000"], 1.1),
    "maskable-ppo": (ROUTING, TINY_ROUTING, ["steps=12288", "model.learning_rate=5e-3"], 1.2),
    "dbn": (
        ROUTING,
        SMALL_ROUTING,
        ["steps.contrastive=50", "steps.supervised=600", "steps.reward=20", "example_steps=200"],
        1.05,
    ),
    "dnn": (
        ROUTING,
        SMALL_ROUTING,
        ["steps.supervised=600", "steps.reward=20", "example_steps=200"],
        1.05,
    ),
}


@pytest.mark.parametrize("algo", algorithms())
def test_every_algorithm_learns_and_its_folder_is_a_policy(algo, tmp_path, monkeypatch):
    # At full power an untrained router is nearly the best there is. So it starts at the least.
    monkeypatch.setattr(NodePolicy, "_build", starting_weak(NodePolicy._build))
    env_id, sets, changes, gain = LEARNING[algo]
    recipe = make_recipe(env_id, algo, 0, sets, [*changes, "validations=2", "validation_seeds=6"])
    loop.train(recipe, tmp_path)
    scores = curve(tmp_path)
    assert max(scores) > gain * scores[0]
    assert {"curve.png", "curve.csv", "checkpoint.pt", "tensorboard"} <= {
        p.name for p in tmp_path.iterdir()
    }
    seeds, options = range(900_000, 900_006), recipe.options()
    again = wsn_gym.evaluate(env_id, [tmp_path], seeds, **options).score.mean()
    assert again == pytest.approx(max(scores), rel=1e-12)
    if algo in ("grpo", "es"):
        assert (
            again > 1.3 * wsn_gym.evaluate(env_id, ["leach-tuned"], seeds, **options).score.mean()
        )


def test_a_clustering_dbn_plays_as_it_was_validated_and_also_under_mrfo(tmp_path):
    changes = [
        "steps.contrastive=50",
        "steps.supervised=600",
        "steps.reward=20",
        "example_steps=60",
    ]
    recipe = make_recipe(
        CLUSTER, "dbn", 0, SMALL, [*changes, "validations=1", "validation_seeds=6"]
    )
    loop.train(recipe, tmp_path)
    both = {"folder": tmp_path, "whole": f"dbn-rl-mrfo,p=0.14,path={tmp_path}"}
    found = mean_scores(CLUSTER, both, range(900_000, 900_006), **recipe.options())
    assert found["folder"] == pytest.approx(max(curve(tmp_path)), rel=1e-12) != found["whole"]


@pytest.mark.parametrize("env_id", [CLUSTER_ATTACK, ROUTING, ROUTING_ATTACK])
@pytest.mark.parametrize("algo", ["ppo", "sac", "mappo"])
def test_training_runs_on_every_environment(env_id, algo, tmp_path):
    sets = SMALL if env_id == CLUSTER_ATTACK else ["n_nodes=10", "duration_s=12"]
    changes = ["steps=128", "n_envs=2", "validations=1", "validation_seeds=1"]
    if algo != "sac":
        changes += ["model.n_steps=32", "model.batch_size=64"]
    loop.train(recipe := make_recipe(env_id, algo, 0, sets, changes), tmp_path)
    assert len(wsn_gym.evaluate(env_id, [tmp_path], 1, **recipe.options())) == 1


def test_an_interrupted_run_goes_on_and_no_run_is_overwritten(cli):
    changes = ["steps=8192", "validations=4", "validation_seeds=1"]
    recipe, reported = make_recipe(CLUSTER, "a2c", 0, SMALL, changes), []

    def interrupt(done, total, text):
        if done > 5000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        loop.train(recipe, Path("run"), interrupt)
    before = curve("run")
    loop.train(recipe, Path("run"), lambda done, *_: reported.append(done))
    assert (len(before), len(curve("run")), curve("run")[:3]) == (3, 5, before) and min(
        reported
    ) > 4096

    weights = Path("run/weights.safetensors").read_bytes()
    status, _, error = cli("train", CLUSTER, "--algo", "a2c", "--out", "run")
    assert (
        status == 2
        and "another run" in error
        and Path("run/weights.safetensors").read_bytes() == weights
    )
    assert "not empty" in cli("train", CLUSTER, "--out", ".")[2]


def test_training_on_a_users_own_layout(tmp_path):
    changes = ["steps=88", "validations=1", "validation_seeds=1"]
    loop.train(make_recipe(CLUSTER, "grpo", 0, ["layout=[(0,0),(90,9),(5,70)]"], changes), tmp_path)
    assert json.loads((tmp_path / "policy.json").read_text())["n_nodes"] == 3


def test_several_seeds_make_one_row(cli):
    words = [w for text in SMALL for w in ("--set", text)]
    hyper = "--hp", "steps=256", "--hp", "validations=1", "--hp", "validation_seeds=1"
    assert (
        cli(
            "train",
            CLUSTER,
            "--algo",
            "a2c",
            "--seeds",
            2,
            "--jobs",
            1,
            "--out",
            "runs",
            *words,
            *hyper,
        )[0]
        == 0
    )
    both = "--policy", "mine=runs/seed-0", "--policy", "mine=runs/seed-1"
    assert (
        "mine (2 runs)" in cli("leaderboard", CLUSTER, *both, *words, "--seeds", 2, "--jobs", 1)[1]
    )
    assert "trained on WSNCluster-v0" in cli("leaderboard", ROUTING, "--policy", "runs/seed-0")[2]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((CLUSTER, "--algo", "dqn", "--set", "action=heads"), "--set action=discrete"),
        ((ROUTING, "--algo", "dqn"), "For WSNRouting-v0, use one of: a2c"),
        ((CLUSTER, "--algo", "pp0"), "Did you mean 'ppo'"),
        ((CLUSTER, "--hp", "gamma=1"), "model.gamma"),
        ((CLUSTER, "--hp", "steps=many"), "type int"),
        ((CLUSTER, "--hp", "n_envs=0"), "1 or more"),
        ((CLUSTER, "--hp", "validations=0"), "1 or more"),
        ((CLUSTER, "--hp", "model.gama=1"), "gama"),
        ((CLUSTER, "--seed", "1000000"), "below"),
    ],
)
def test_a_bad_recipe_says_what_would_fit(cli, args, message):
    status, _, error = cli("train", *args, "--out", "run")
    assert status == 2 and message in error and not Path("run").exists()


@torch.no_grad()
def reconstruction_error(rbm, data):
    return (rbm.visible(rbm(data)) - data).square().mean()


def test_contrastive_divergence_lowers_reconstruction_error():
    torch.manual_seed(0)
    network = BeliefNetwork()
    data, held = network.encode(torch.rand(2, 512, 4))
    before = reconstruction_error(network.rbms[0], held)
    for _ in range(300):
        network.rbms[0].contrast(data, 0.05)
    assert reconstruction_error(network.rbms[0], held) < before / 4


@pytest.mark.parametrize("name", ["grpo", "grpo-local"])
def test_an_agent_that_hears_other_nodes_cannot_act_alone(name):
    env = wsn_gym.parallel_env(CLUSTER, n_nodes=20)
    with pytest.raises(wsn_gym.InputError, match="whole network"):
        wsn_gym.make_policy(name, env).act_alone(env.reset(seed=0)[0][env.agents[0]])


@pytest.mark.parametrize(
    ("env_id", "name"), [(CLUSTER, "mappo"), (ROUTING, "mappo"), (ROUTING, "es")]
)
def test_an_agent_acts_on_one_nodes_row_through_pettingzoo(env_id, name):
    env = wsn_gym.parallel_env(env_id, n_nodes=20, **wsn_gym.policy_needs(name, env_id))
    seen, policy = env.reset(seed=0)[0], wsn_gym.make_policy(name, env)
    for _ in range(15):
        actions = {agent: policy.act_alone(row) for agent, row in seen.items()}
        np.testing.assert_allclose(
            np.concatenate([*actions.values()]), policy.predict(env.state())[0], atol=1e-5
        )
        seen = env.step(actions)[0]


def test_the_attackers_side_is_a_gymnasium_environment():
    check_env(wsn_agents.AttackerEnv(CLUSTER_ATTACK, "oracle", n_nodes=20))


def mean_scores(env_id, policies, seeds, **options):
    return wsn_gym.evaluate(env_id, policies, seeds, **options).groupby("policy").score.mean()


def test_the_attackers_side_takes_a_front_ends_arguments():
    env = wsn_agents.AttackerEnv("WSNClusterAttack-v0", "leach", keep_dead=True, n_nodes=10)
    assert env.reset(seed=0)[0] in env.observation_space
