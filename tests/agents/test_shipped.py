"""The agents that come with the package, on the first few leaderboard seeds."""

import json

import gymnasium as gym
import pytest

import wsn_gym
from helpers import CLUSTER, ROUTING
from wsn_agents.shipped import WEIGHTS_FOLDER


def mean_scores(env_id, policies, seeds, **options):
    table = wsn_gym.evaluate(env_id, policies, seeds, end="first_death", **options)
    return table.groupby("policy").score.mean()


def mean_bound(seeds, **options):
    batch = gym.make_vec(CLUSTER, seeds, **options)
    batch.reset(seed=1_000_000)
    return wsn_gym.lifetime_bound(batch).mean()


def test_clustering_agents():
    found = mean_scores(CLUSTER, ["grpo", "grpo-local", "ppo", "mappo", "dqn", "leach-tuned"], 3)
    assert found["grpo"] > 0.92 * (bound := mean_bound(3)) and found["grpo-local"] > 0.85 * bound
    assert min(found["ppo"], found["mappo"]) > 1.4 * found["leach-tuned"]
    assert found["dqn"] > 1.2 * found["leach-tuned"]


@pytest.mark.parametrize("options", [{"n_nodes": 50}, {"n_nodes": 300}, {"scenario": "far-sink"}])
def test_the_same_weights_run_elsewhere(options):
    assert mean_scores(CLUSTER, ["grpo"], 1, **options).item() > 0.85 * mean_bound(1, **options)


def test_the_agent_that_relays_nears_its_bound():
    options = {"scenario": "edge-400", "action": "relays"}
    found = mean_scores(CLUSTER, ["grpo-relays"], 2, **options).item()
    assert found > 0.75 * mean_bound(2, **options)


def test_the_agent_that_steers_outlives_a_planner_whose_sink_is_still():
    found = mean_scores(CLUSTER, ["grpo-sink", "planner"], 2, scenario="mobile-sink")
    assert found.idxmax() == "grpo-sink"


def test_es_picks_its_weights_by_the_end():
    def folder(**options):
        env = gym.make(ROUTING, **options, **wsn_gym.policy_needs("es", ROUTING))
        return wsn_gym.make_policy("es,trickle_doublings=6,break_after_losses=6", env).path

    assert folder().endswith("es") and folder(end="first_death").endswith("es-lifetime")


def test_dbn_rl_mrfo_beats_its_baselines():
    policies = {"own": "dbn-rl-mrfo,p=0.14", "leach": "leach-tuned", "heed": "heed"}
    assert mean_scores(CLUSTER, policies, 3, scenario="three-tier").idxmax() == "own"


def test_shipped_weights_are_small_and_say_how_they_were_made():
    folders = list(WEIGHTS_FOLDER.glob("*/*/"))
    assert len(folders) == 19
    for folder in folders:
        assert sum(path.stat().st_size for path in folder.iterdir()) < 1_000_000
        command = json.loads((folder / "policy.json").read_text())["command"]
        algo = folder.name.partition("-")[0]
        assert command.startswith(f"wsn-gym train {folder.parent.name} --algo {algo}")
