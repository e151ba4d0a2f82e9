import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import wsn_gym
from helpers import CLUSTER, ROUTING
from wsn_gym.envs.registry import environment_ids
from wsn_gym.inputs.specs import parse_value
from wsn_gym.reports.tables import Table
from wsn_gym.timing.paths import paths_of
from wsn_gym.timing.speed import measure

SMALL = "leaderboard", CLUSTER, "--set", "n_nodes=12", "--set", "initial_energy_j=0.05"
COMMAND = [sys.executable, "-c", "from wsn_gym.cli.main import main; main()"]
MINE = """
import os, time
import numpy as np
import wsn_gym
from shares import SHARE

class Coin(wsn_gym.Policy):
    share = SHARE
    pause_s = 0.0

    def act(self, obs):
        if self.columns(obs).shared("round").item() == 0:
            print(self.seed, file=open("played.txt", "a"))
            time.sleep(self.pause_s)
        return np.full((1, self.config.n_nodes), 2 * self.share - 1)

class Raises(wsn_gym.Policy):
    def act(self, obs):
        raise RuntimeError("boom")

class Nan(wsn_gym.Policy):
    def act(self, obs):
        return np.full((1, self.config.n_nodes), np.nan)
"""


@pytest.fixture
def board(cli, monkeypatch):
    Path("mine.py").write_text(MINE)
    Path("shares.py").write_text("SHARE = 0.2")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.delitem(sys.modules, "shares", raising=False)
    return lambda *args: cli(*SMALL, "--jobs", 1, *args)


def episodes(folder="out"):
    return pd.read_csv(f"{folder}/episodes.csv").drop(columns="decision_us")


def played():
    seeds = sorted(map(int, Path("played.txt").read_text().split()))
    Path("played.txt").write_text("")
    return seeds


def test_the_folder_agrees_with_evaluate(board):
    status, printed, _ = board(
        "--policy", "leach,p=0.2", "--policy", "mte", "--seeds", 4, "--out", "out", "--traces"
    )
    expected = wsn_gym.evaluate(
        CLUSTER, ["leach,p=0.2", "mte"], 4, n_nodes=12, initial_energy_j=0.05
    )
    table, leach = episodes(), expected.score[:4]
    assert_frame_equal(table[expected.columns[:-1]], expected.iloc[:, :-1], check_dtype=False)
    half = leach.mean() - stats.t.interval(0.95, 3, leach.mean(), stats.sem(leach))[0]
    assert status == 0 and f"{leach.mean():.1f} ± {half:.1f}" in printed and "\nforward " in printed
    assert f"{(leach / table.bound[:4]).mean():.1%}" in printed
    traces = pd.read_csv("out/traces.csv").groupby(["policy", "seed"], sort=False)
    assert traces.size().tolist() == (table.steps + 1).tolist()
    assert traces.delivered.last().tolist() == table.delivered.tolist()
    assert {"alive.png", "alive.pdf", "energy_by_cause.png"} <= set(os.listdir("out/figures"))
    recorded = json.loads(Path("out/study.json").read_text())
    assert recorded["cases"][0]["policies"][0]["parameters"] == {"p": 0.2}
    assert (recorded["cases"][0]["options"]["n_nodes"], recorded["version"]) == (
        12,
        wsn_gym.__version__,
    )


def test_only_what_is_missing_or_changed_is_played(board):
    args = "--policy", "mine.py:Coin", "--out", "out", "--no-bound"
    board(*args, "--seeds", 2)
    assert played() == [1_000_000, 1_000_001]
    board(*args, "--seeds", 3)
    assert played() == [1_000_002] and len(episodes()) == 3
    board(*args, "--seeds", 1, "--set", "field_m=50")
    assert played() == [1_000_000] and len(episodes()) == 1
    Path("shares.py").write_text("SHARE = 0.25")  # a module that the policy imports
    board(*args, "--seeds", 1)
    assert played() == [1_000_000]


def test_a_killed_command_loses_nothing_and_repeats_nothing(board):
    args = "--policy", "mine.py:Coin,pause_s=0.1", "--seeds", "30", "--out", "out", "--no-bound"
    process = subprocess.Popen([*COMMAND, *SMALL, *args, "--jobs", "2"], stderr=subprocess.DEVNULL)
    while not (Path("played.txt").exists() and len(Path("played.txt").read_text().split()) > 14):
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(signal.SIGKILL)
    process.wait()
    with sqlite3.connect("out/records.sqlite") as db:
        kept = {seed for (seed,) in db.execute("SELECT seed FROM records WHERE seed > 0")}
    time.sleep(0.5)
    played()
    assert board(*args)[0] == 0 and 0 < len(kept) < 30
    assert sorted([*kept, *played()]) == episodes().seed.tolist() == [*range(1_000_000, 1_000_030)]


def test_serial_processes_and_dask_agree_even_if_a_worker_dies(board):
    from distributed import LocalCluster

    args = (
        "--policy",
        "heed",
        "--policy",
        "ppo",
        "--policy",
        "mine.py:Coin,pause_s=0.1",
        "--seeds",
        12,
    )
    board(*args, "--out", "serial")
    board(*args, "--out", "two", "--jobs", 2)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, ThreadPoolExecutor(1) as killer:
        pid = cluster.workers[0].pid

        def kill_a_worker():
            deadline = time.time() + 60
            while len(Path("played.txt").read_text().split()) < 3 and time.time() < deadline:
                time.sleep(0.02)
            os.kill(pid, signal.SIGKILL)

        played()
        killing = killer.submit(kill_a_worker)
        assert (
            board(*args, "--out", "dask", "--jobs", 4, "--scheduler", cluster.scheduler_address)[0]
            == 0
        )
        killing.result()
    for other in "two", "dask":
        assert_frame_equal(episodes(other), episodes("serial"), check_exact=True)


def test_an_unreachable_scheduler_is_one_line(board):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        status, _, error = board(
            "--policy", "leach", "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        )
    assert status == 2 and error.splitlines()[-1].startswith("Error: Cannot reach")


def test_a_failing_policy_is_reported_and_the_others_finish(board):
    names = "mine.py:Raises", "leach", "mine.py:Nan"
    status, printed, error = board(
        *(w for name in names for w in ("--policy", name)), "--seeds", 2, "--out", "out"
    )
    assert status == 1 and "leach" in printed and set(episodes().policy) == {"leach"}
    assert "Raises failed" in error and "RuntimeError: boom" in error and "NaN" in error


def test_tuning_stays_off_the_leaderboards_seeds(board):
    board("--policy", "c=mine.py:Coin", "--tune", "c,share=0,0.3,1", "--seeds", 1, "--out", "out")
    assert (
        json.loads(Path("out/study.json").read_text())["cases"][0]["policies"][0]["parameters"][
            "share"
        ]
        == 0.3
    )
    assert played() == sorted([*range(16)] * 3 + [1_000_000])


def test_sweeps_suites_and_censoring(board, cli):
    status, printed, _ = board(
        "--policy",
        "direct",
        "--sweep",
        "max_rounds=2,900",
        "--sweep",
        "sink=(0,0),(9,9)",
        "--seeds",
        2,
        "--out",
        "out",
    )
    assert status == 0 and printed.count("≥ 2.0, censored 2/2") == 2 and len(episodes()) == 8
    assert len(list(Path("out/figures").glob("*score_by_*.png"))) == 4
    printed = cli(
        "leaderboard",
        "--suite",
        "routing",
        "--policy",
        "random",
        "--set",
        "duration_s=5",
        "--seeds",
        2,
        "--jobs",
        1,
    )[1]
    assert printed.count(ROUTING) == 5 and "scenario=mobile-100" in printed


def test_labels_stay_text(board):
    labels = "<b>a_b & 50%</b>", "=1+1", "[red]$x^$"
    specs = (f"{label}=leach,p=0.{k + 1}" for k, label in enumerate(labels))
    status, printed, _ = board(
        *(w for spec in specs for w in ("--policy", spec)), "--seeds", 2, "--out", "out"
    )
    assert status == 0 and all(label in printed for label in labels)
    assert episodes().policy.unique().tolist() == [labels[0], "'=1+1", labels[2]]
    page = Path("out/report.html").read_text()
    assert "&lt;b&gt;a_b &amp; 50%&lt;/b&gt;" in page and "<b>" not in page
    assert r"\textless{}b\textgreater{}a\_b \& 50\%" in Path("out/tables.tex").read_text()
    assert r"a\|b \*c\*" in Table("t", ["h"], [["a|b *c*"]]).markdown()


def test_other_files_are_never_replaced(board):
    Path("out").mkdir()
    Path("out/episodes.csv").write_text("mine")
    assert board("--policy", "leach", "--out", "out")[0] == 2
    assert Path("out/episodes.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("--set", "n_node=3"), "Did you mean 'n_nodes'"),
        (("--set", "n_nodes=0"), "n_nodes=0"),
        (("--set", "initial_energy_j=nan"), "initial_energy_j"),
        (("--set", "n_nodes"), "key=value"),
        (("--policy", "leech"), "Did you mean 'leach'"),
        (("--policy", "leach,p=7"), "p=7"),
        (("--policy", "aodv"), "runs on WSNRouting-v0"),
        (("--policy", "none.py:X"), "no file"),
        (("--policy", "mine.py:Coyn"), "Did you mean 'Coin'"),
        (("--policy", "."), "not a policy folder"),
        (("--policy", "a=leach", "--policy", "a=heed"), "Two policies"),
        (("--policy", "leach", "--tune", "heed,p=1"), "policy to tune"),
        (("--policy", "leach", "--baseline", "heed"), "baseline"),
        (("--sweep", "n_nodes=5,6"), "cannot also be set"),
        (("--policy", "leach", "--traces"), "needs --out"),
        (("--policy", "leach,p=0.1,p=0.2"), "twice"),
        (("--policy", "c=leach,p=0.1", "--tune", "c,p=0.2,0.3"), "cannot also be tuned"),
        (("--policy", "leach", "--set", "render_mode=human"), "draws nothing"),
        (("--suite", "clusters"), "Did you mean 'clustering'"),
    ],
)
def test_bad_input_is_one_line(board, args, message):
    status, printed, error = board(*args)
    assert (status, printed, error.count("\n")) == (2, "", 1) and message in error


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[rank, version]", ["rank", "version"]),
        ("rank,version", ["rank", "version"]),
        ("1,2", (1, 2)),
        ("none", "none"),
        ("TRUE", True),
    ],
)
def test_values_as_people_type_them(text, value):
    assert parse_value(text) == value


@pytest.mark.parametrize("env_id", environment_ids())
def test_each_feature_can_be_timed(env_id):
    for path in paths_of("features", env_id, {"n_nodes": 12}):
        if path.interface == "gym.make":
            assert measure(path, 0.001)[1] > 0


def test_list_and_bench(cli):
    assert all(word in cli("list")[1] for word in (ROUTING, "far-sink", "ttdfp-style"))
    assert "control_bits=0" in cli("list", CLUSTER)[1]
    status, printed, _ = cli("bench", CLUSTER, "--seconds", 0.005)
    assert status == 0 and "PettingZoo" in printed


@pytest.mark.parametrize(
    ("group", "n_rows"), [("interfaces", 19), ("scale", 5), ("batches", 8), ("policies", 35)]
)
def test_bench_groups_run_under_other_options(cli, group, n_rows):
    sets = "--set", "n_nodes=12", "--set", "layout=line"
    status, printed, _ = cli("bench", CLUSTER, "--group", group, "--seconds", 0.001, *sets)
    assert status == 0 and printed.count("layout=line") == n_rows
