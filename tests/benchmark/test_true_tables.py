"""A table says only what is true, and a command loses nothing."""

import json
import re
import sqlite3
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection

import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, ROUTING, started
from wsn_gym import InputError
from wsn_gym.inputs.storage import locked
from wsn_gym.reports import folder, papers

MINE = """
import os
import numpy as np
import wsn_gym

def make(share):
    class Coin(wsn_gym.Policy):
        def act(self, obs):
            return np.full((len(obs), self.config.n_nodes), 2 * share - 1)
    return Coin

Low, High = make(0.15), make(0.9)
Chosen = make(float(os.environ.get("SHARE", 0.15)))

class Rich(Low):
    requires = {"initial_energy_j": 5.0}

class Raises(wsn_gym.Policy):
    def act(self, obs):
        raise RuntimeError("boom")
"""
BRIEF = "--set", "n_nodes=12", "--set", "duration_s=20"
RPL, DSDV = "rpl=rpl-tuned,margin_db=6,power_dbm=0", "dsdv=dsdv,margin_db=6"


@pytest.fixture
def board(cli):
    Path("mine.py").write_text(MINE)

    def run(policies, *args, env=CLUSTER, seeds=3):
        named = (word for policy in policies for word in ("--policy", policy))
        return cli("leaderboard", env, *named, "--seeds", seeds, "--jobs", 1, "--no-bound", *args)

    return run


def row(printed, label):
    """Without its track."""
    lines = (line.removeprefix("none").lstrip() for line in printed.splitlines())
    return next(line for line in lines if re.match(rf"\d*\s*{label}\b", line))


def files():
    views = (p for p in Path("out").rglob("[!.]*.*") if p.name != "records.sqlite")
    return {path: path.read_bytes() for path in views}


def test_two_classes_from_one_factory_are_two_rows(board):
    printed = board(["mine.py:Low", "mine.py:High"])[1]
    assert "181.7" in row(printed, "Low") and "76.0" in row(printed, "High")


def test_a_value_from_outside_the_source_is_part_of_a_row(board, monkeypatch):
    for share, score in ("0.15", "181.7"), ("0.9", "76.0"):
        monkeypatch.setenv("SHARE", share)
        for name in [name for name in sys.modules if name.startswith("mine_")]:
            monkeypatch.delitem(sys.modules, name)  # as in a new process
        assert score in row(board(["mine.py:Chosen"], "--out", "out")[1], "Chosen")


def test_a_policy_cannot_change_the_world(board):
    status, printed, error = board(["mine.py:Rich"])
    assert (status, printed) == (2, "") and "requires initial_energy_j, which is part of" in error

    class Foreign:
        requires = {"packets_per_s": 0.01}  # noqa: RUF012

        def predict(self, obs, **_): ...

    with pytest.raises(InputError, match="packets_per_s"):
        wsn_gym.evaluate(ROUTING, [Foreign()], 1)


def test_required_features_and_timers_join_the_users_own():
    class Reader(wsn_gym.Policy):
        requires = {"features": {"a": lambda v: v.spent_j}, "trickle_doublings": 2}  # noqa: RUF012

        def act(self, obs):
            assert self.feature_names[-2:] == ("b", "a") and self.config.trickle_doublings == 2
            return np.zeros(200)

    table = wsn_gym.evaluate(ROUTING, [Reader], 1, duration_s=2, features={"b": lambda v: v.alive})
    assert "ran_under" not in table


def test_a_row_says_what_it_ran_under(board, drawn):
    args = *BRIEF, "--sweep", "signalling=periodic,trickle", "--out", "out"
    printed = board([RPL, DSDV], *args, env=ROUTING)[1]
    assert (
        printed.count("rpl [signalling=trickle]")
        == printed.count("dsdv [signalling=periodic]")
        == 1
    )
    found = pd.read_csv("out/episodes.csv").groupby("policy").signalling.unique()
    assert found.map(list).to_dict() == {"dsdv": ["periodic"], "rpl": ["trickle"]}
    lines = drawn[f"{ROUTING}_score_by_signalling"].containers
    assert [np.isnan(line[0].get_ydata().astype(float)).sum() for line in lines] == [1, 1]
    table = wsn_gym.evaluate(ROUTING, [RPL], 1, signalling="periodic", duration_s=2)
    assert table.ran_under.item() == "signalling=trickle"


def test_the_legend_of_a_sweep_says_what_a_line_ran_under(board, drawn):
    args = *BRIEF, "--set", "signalling=periodic", "--sweep", "noise_dbm=-95,-90", "--out", "out"
    board([RPL, DSDV], *args, env=ROUTING)
    legend = drawn[f"{ROUTING}_score_by_noise_dbm"].figure.legends[0]
    assert {text.get_text() for text in legend.texts} == {"rpl [signalling=trickle]", "dsdv"}


def test_a_tuned_value_and_an_overridden_option_show(board):
    args = "--tune", "leach,p=0.01,0.2", "--set", "n_nodes=50", "--set", "n_nodes=20"
    printed = board(["leach"], *args)[1]
    assert "leach [p=0.2]" in printed and printed.startswith(f"{CLUSTER} n_nodes=20\n")


@pytest.mark.parametrize(
    ("bases", "cause"),
    [("leach,pegasis", "another track"), ("mine.py:Low,mine.py:High", "not code")],
)
def test_a_search_whose_winner_would_be_misplaced_is_refused(board, bases, cause):
    args = "--set", "scenario=mobile-sink", "--tune", f"sink-edge,base={bases}"
    status, _, error = board(["sink-edge"], *args)
    assert status == 2 and cause in error


def test_more_seeds_do_not_search_again(board, monkeypatch):
    args = "--tune", "leach,p=0.01,0.2", "--set", "n_nodes=20", "--out", "out"
    board(["leach"], *args)
    monkeypatch.delattr("wsn_gym.study.jobs.trial")
    status, printed, _ = board(["leach"], *args, seeds=4)
    assert status == 0 and "leach [p=0.2]" in printed


def test_a_defence_is_marked_as_its_base_is(board):
    spec = "t=trust,least_trust=0.5,prior=6,base=planner"
    printed = board([spec], "--set", "max_rounds=3", env=CLUSTER_ATTACK)[1]
    assert row(printed, "t").split()[2] == "centralised"


def test_folders_with_one_name_are_not_pooled_in_silence(board):
    stored = Path(__file__).parents[1] / "stored"
    for name, source in ("a", "agent"), ("b", "run"):
        Path(name).mkdir()
        Path(name, "best").mkdir()
        for file in (stored / source).iterdir():
            Path(name, "best", file.name).write_bytes(file.read_bytes())
    assert "Two policies go by 'best'" in board(["a/best", "b/best"])[2]


@pytest.mark.parametrize("option", ["max_rounds=200", "harvest_j_per_step=0.02"])
def test_those_that_outlive_the_limit_rank_first(board, option):
    printed = board(["direct", "planner"], "--set", option, "--set", "n_nodes=30")[1]
    assert re.match(r"1 +planner +centralised +≥ ", row(printed, "planner"))
    assert row(printed, "direct").startswith("2")


def test_the_default_limit_allows_for_harvest():
    """A round costs 0.2 mJ and the sun gives 0.1 mJ on average, so 0.5 J last 5,000 rounds."""
    options = {"layout": [(0, 0)], "harvest_j_per_step": np.pi * 1e-4}
    assert wsn_gym.evaluate(CLUSTER, ["direct"], 1, **options).first_death.item() == pytest.approx(
        5000, rel=0.01
    )


def test_policies_that_share_a_rank_are_not_told_apart_below(board):
    specs = [f"leach,p={p}" for p in (0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.25)]
    args = "--baseline", "leach,p=0.16", "--set", "end=first_death"
    ranked, tested = board(specs, *args, seeds=30)[1].split("score against")
    ranks = dict(pair[::-1] for pair in re.findall(r"(?m)^none +(\d+) +(leach\S+)", ranked))
    p_values = dict(re.findall(r"(?m)^(leach\S+).* (\S+)$", tested))
    tied = [spec for spec in p_values if ranks[spec] == ranks["leach,p=0.16"]]
    assert tied and len(tied) < 6 and all(float(p_values[spec]) >= 0.05 for spec in tied)


def test_few_seeds_give_no_tie_and_no_impossible_interval(board, drawn):
    assert re.findall(r"(?m)^none +(\d)", board(["planner", "direct"], seeds=1)[1]) == ["1", "2"]
    printed = board(["leach", "direct"], "--set", "n_nodes=8", "--out", "out", seeds=2)[1]
    assert re.search(r"\(0\.0 to \d+", printed) and "share a rank" not in printed
    bands = [c for c in drawn["alive"].collections if isinstance(c, PolyCollection)]
    heights = np.concatenate([path.vertices[:, 1] for band in bands for path in band.get_paths()])
    assert (heights.min(), heights.max()) == (0, 8) and drawn["score"].dataLim.x0 >= 0


def test_the_table_shows_the_ratio_of_living_nodes_readings(board):
    """The far node dies in round 1 and the near one in round 3: 2 of 4 readings, and of 6 due."""
    options = {"layout": [(0, 0), (500, 0)], "sink": (0, 0), "initial_energy_j": 5e-4}
    table = wsn_gym.evaluate(CLUSTER, ["direct"], 1, **options)
    assert (table.pdr_living.item(), table.pdr.item()) == (2 / 4, 2 / 6)
    sets = [word for name, value in options.items() for word in ("--set", f"{name}={value}")]
    assert "50.0%" in row(board(["direct"], *sets)[1], "direct")
    routed = wsn_gym.evaluate(ROUTING, [RPL], 1, n_nodes=12, initial_energy_j=0.2)
    assert routed.pdr_living.item() > 0.8 and routed.pdr.item() < 0.4


def test_decision_time_leaves_out_waiting():
    class Waits(wsn_gym.Policy):
        def act(self, obs):
            time.sleep(0.02)  # as when another process has the core
            return np.zeros(100)

    assert 0 < wsn_gym.evaluate(CLUSTER, [Waits], 1, max_rounds=5).decision_us.item() < 10_000


@pytest.mark.parametrize("env_id", [CLUSTER, CLUSTER_ATTACK])
def test_a_boolean_mask_names_the_heads(env_id):
    mask = np.arange(100) < 15

    class Masked(wsn_gym.Policy):
        def act(self, obs):
            return mask[None]

    table = wsn_gym.evaluate(env_id, [Masked], 1, max_rounds=5, detectors=[])
    assert table.heads_per_round.item() == 15
    env, _ = started()
    env.step(mask)
    agents = wsn_gym.parallel_env(env_id, detectors=[])
    agents.reset()
    agents.step(
        {f"node_{i}": mask[i : i + 1] for i in range(100)} | {"sink": np.zeros(100)}
        if env_id != CLUSTER
        else agents.split(mask)
    )
    assert env.metrics()["heads_per_round"] == agents.metrics()["heads_per_round"] == 15


def test_a_metric_gets_a_column_and_a_figure_or_a_note(board, drawn):
    args = *BRIEF, "--metric", "first_death", "--metric", "hops", "--out", "out"
    printed = board([RPL], *args, env=ROUTING)[1]
    assert "hops" in printed and "censored 3/3" in printed and "ended before that death" in printed
    assert drawn["hops_by_policy"].patches[0].get_width() >= 1
    assert "0 of 3 episodes" in drawn["first_death_by_policy"].texts[0].get_text()
    board([RPL], *args, "--sweep", "noise_dbm=-95,-90", env=ROUTING)
    legend = drawn[f"{ROUTING}_first_death_by_noise_dbm"].figure.legends[0]
    assert "2 of 2 points" in legend.get_title().get_text()
    assert pd.read_csv("out/episodes.csv").noise_dbm.unique().tolist() == [-95, -90]


def test_records_hold_the_libraries_versions(board):
    board(["direct"], "--out", "out")
    described = json.loads(Path("out/study.json").read_text())
    assert described["cases"][0]["policies"][0]["libraries"]["numpy"] == np.__version__
    assert f"wsn-gym {wsn_gym.__version__}" in Path("out/tables.tex").read_text()


@pytest.mark.parametrize("policies", [["mine.py:Raises"], ["mine.py:Raises", "direct"]])
def test_a_command_that_fails_keeps_the_earlier_views(board, policies):
    board(["leach"], "--out", "out", "--traces")
    before = files()
    status, printed, _ = board(policies, "--out", "out")
    assert status == 1 and files() == before and "are kept" in printed


def test_a_crash_while_drawing_keeps_the_earlier_views(board, monkeypatch):
    board(["leach"], "--out", "out")
    before = files()
    monkeypatch.setattr(folder, "write_page", lambda *_: open("no/such/folder", "w"))  # noqa: SIM115
    assert board(["direct"], "--out", "out")[0] == 2 and files() == before


@pytest.mark.parametrize("name", ["traces.csv", "report.html", "figures/hops_by_policy.png"])
def test_users_files_in_our_folder_are_neither_replaced_nor_deleted(board, name):
    board([RPL], *BRIEF, "--out", "out", env=ROUTING)
    Path("out", name).write_text("mine")
    board([RPL], *BRIEF, "--out", "out", env=ROUTING)
    status, _, error = board(
        [RPL], *BRIEF, "--out", "out", "--traces", "--metric", "hops", env=ROUTING
    )
    assert status == 2 and name in error and Path("out", name).read_text() == "mine"


def test_a_second_command_in_one_folder_is_refused(board):
    with locked(Path("out")):
        assert (
            "Another command is writing to out" in board(["direct"], "--out", "out", "--traces")[2]
        )


def test_reproduce_and_watch_replace_only_their_own_files(cli):
    Path("out").mkdir()
    for name in "out/report.html", "run.gif":
        Path(name).write_text("mine")
    assert "report.html" in cli("reproduce", "juneja", "--out", "out")[2]
    watch = "watch", CLUSTER, "--policy", "direct", "--frames", 2
    assert "run.gif exists" in cli(*watch)[2]
    assert Path("out/report.html").read_text() == Path("run.gif").read_text() == "mine"
    assert cli(*watch, "--out", "run.gif")[0] == cli(*watch)[0] == 0

    # As 0.1.1 wrote them.
    Path("out/report.html").write_text('<meta name="format-version" content="1">A paper, re-run')
    Path("out/verdicts.md").write_text("Made by: wsn-gym reproduce juneja")
    papers.Experiment("juneja", Path("out"), None, False).check_folder()


def spoil_a_record():
    with sqlite3.connect("out/records.sqlite") as db:
        db.execute("UPDATE records SET value = x'00'")


@pytest.mark.parametrize(
    ("damage", "name"),
    [
        (lambda: Path("out/study.json").write_text(""), "study.json"),
        (lambda: Path("out/study.json").write_text("[]"), "study.json"),
        (lambda: Path("out/records.sqlite").write_text("not a database, at all"), "records.sqlite"),
        (spoil_a_record, "records.sqlite"),
        # Permissions do not stop root, so a folder in the lock's place stands for a read-only one.
        (lambda: (Path("out/.lock").unlink(True), Path("out/.lock").mkdir()), "out/.lock"),
    ],
)
def test_a_damaged_folder_is_one_line_that_names_the_file(board, damage, name):
    board(["direct"], "--out", "out")
    damage()
    status, _, error = board(["direct"], "--out", "out")
    assert (status, error.count("\n")) == (2, 1) and name in error
