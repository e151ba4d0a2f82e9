"""A row's track is the rule that it ran under."""

from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest

import wsn_gym
from helpers import CLUSTER

SMALL = "--set", "n_nodes=20", "--set", "initial_energy_j=0.05", "--seeds", 3, "--jobs", 1
OWN = """
import numpy as np
import wsn_gym

class Chain(wsn_gym.Policy):
    requires = {"action": "tree"}

    def act(self, obs):
        return np.tile([[node + 1, 1] for node in range(self.config.n_nodes)], (len(obs), 1))

class Forwarded(Chain):
    requires = {"action": "tree", "relaying": "forward"}
    tags = "centralized"

class NeverRelays(wsn_gym.Policy):
    requires = {"action": "relays"}

    def act(self, obs):
        return np.full((len(obs), 2 * self.config.n_nodes), -1.0)
"""


def named(*specs):
    return [word for spec in specs for word in ("--policy", spec)]


def rows_of(path):
    lines = Path(path).read_text().split("###")[1].splitlines()
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line]
    return pd.DataFrame(cells[2:], columns=cells[0]).set_index("policy")


def test_each_track_has_its_own_ranks_and_bound(cli):
    Path("own.py").write_text(OWN)
    own = [f"own.py:{name}" for name in ("Chain", "Forwarded", "NeverRelays")]
    policies = named(*own, "planner-tree", "planner", "direct", "planner-relays")
    assert cli("leaderboard", CLUSTER, *policies, *SMALL, "--out", "out")[0] == 0
    table, episodes = rows_of("out/tables.md"), pd.read_csv("out/episodes.csv")
    assert table.track.tolist() == ["none"] * 2 + ["forward"] * 3 + ["fuse"] * 2
    assert table.track[["Chain", "Forwarded", "NeverRelays"]].tolist() == ["fuse", *["forward"] * 2]
    assert table["rank"][["planner", "planner-relays", "planner-tree"]].tolist() == ["1"] * 3
    assert table.kind[["Chain", "Forwarded", "planner"]].tolist() == ["", *["centralised"] * 2]
    for label, rows in episodes.groupby("policy"):
        options = {"n_nodes": 20, "initial_energy_j": 0.05, "relaying": table.track[label]}
        batch = gym.make_vec(CLUSTER, 3, action="tree", **options)
        batch.reset(seed=rows.seed.tolist())
        shares = rows.score / wsn_gym.lifetime_bound(batch)
        assert table["of bound"][label] == f"{shares.mean():.1%}"
        assert set(rows.relaying) == {table.track[label]}
    assert Path("out/tables.md").read_text().count("score against planner") == 3


def test_a_given_rule_holds_for_all_who_do_not_name_their_own():
    table = wsn_gym.evaluate(CLUSTER, ["direct", "pegasis"], 1, n_nodes=9, relaying="forward")
    assert table.relaying.tolist() == ["forward", "fuse"]
    assert table.ran_under.tolist() == ["", "relaying=fuse"]


@pytest.mark.parametrize(
    ("battery_j", "tracks"), [(0.007, ["forward"]), (0.5, ["none", "forward"])]
)
def test_a_suite_leaves_out_a_track_that_its_planner_cannot_live_in(
    cli, monkeypatch, battery_j, tracks
):
    from wsn_gym.study import planning

    case = planning.Case(CLUSTER, (), ("scenario=edge-400",))
    monkeypatch.setattr(planning, "suites", lambda: {"clustering": [case]})
    words = *named("direct", "mte"), "--set", f"initial_energy_j={battery_j}", "--no-bound"
    status, out, _ = cli("leaderboard", "--suite", "clustering", *words, *SMALL[4:], "--out", "out")
    assert status == 0 and rows_of("out/tables.md").track.tolist() == tracks
    assert ("The track none is left out" in out) == ("none" not in tracks)


def test_a_trained_agent_is_marked_centralised_unless_nodes_decide_alone():
    from wsn_agents.shipped import shipped_folder
    from wsn_gym.policies.registry import PolicySpec

    names = "grpo", "grpo-relays", "dqn", "grpo-local", "ppo", "mappo"
    tags = [PolicySpec.of(shipped_folder(CLUSTER, name)).tags for name in names]
    assert ["centralised" in own for own in tags] == [True] * 3 + [False] * 3
