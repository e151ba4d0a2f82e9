"""A fifth environment, made from public names alone, runs everywhere that ours do."""

import copy
import dataclasses
import os
import pydoc
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test

import sentry
import wsn_gym
from helpers import CLUSTER, started
from wsn_gym import InputError
from wsn_gym.envs import registry
from wsn_gym.tasks import ActionMode

SENTRY, FILE = "Sentry-v0", Path(sentry.__file__)
STEPS_PER_BATTERY = 32  # 0.5 J at 1/64 J a step


class Richest(wsn_gym.Policy):
    def act(self, obs):
        place = (-self.columns(obs)["energy_j"]).argsort().argsort()
        return place < self.config.n_sentries


@pytest.fixture(autouse=True)
def registered(own_registry):
    wsn_gym.register(sentry.TASK)


def test_all_four_front_ends_play_it_alike():
    single, many = gym.make(SENTRY), wsn_gym.parallel_env(SENTRY)
    vector, sb3 = gym.make_vec(SENTRY, 1), wsn_gym.make_sb3_vec_env(SENTRY, 1, seed=3)
    for env in single, many, vector:
        env.reset(seed=3)
    sb3.reset()
    awake = np.ones(20, np.float32)
    for step in range(1, STEPS_PER_BATTERY + 1):
        obs = single.step(awake)[0]
        assert obs.reshape(20, 5)[:, 4] == pytest.approx(1 - step / STEPS_PER_BATTERY)
        assert (vector.step(awake[None])[0][0] == obs).all()
        assert (sb3.step(awake[None])[0][0] == obs).all()
        rows = many.step(dict.fromkeys(many.agents, awake[:1]))[0]
        assert (np.concatenate([*rows.values()]) == obs).all()
    assert single.step(awake)[2::2] == (True, {"metrics": {"score": 32, "steps": 33}})


def test_it_passes_the_checks_of_gymnasium_and_pettingzoo():
    check_env(gym.make(SENTRY).unwrapped)
    parallel_api_test(wsn_gym.parallel_env(SENTRY))


@pytest.mark.parametrize("n_sentries", [2, 5])
def test_taking_turns_spends_every_battery(n_sentries):
    table = wsn_gym.evaluate(SENTRY, [Richest, "random"], 3, n_sentries=n_sentries)
    scores = table.groupby("policy").score
    assert scores.min()["Richest"] == scores.max()["Richest"] == 20 * 32 / n_sentries
    assert scores.max()["random"] < 100


def test_bench_times_it(cli):
    status, printed, _ = cli("bench", SENTRY, "--seconds", 0.01)
    assert status == 0 and SENTRY in printed and CLUSTER not in printed


def test_its_suite_runs_the_policies_that_fit(cli):
    assert cli("leaderboard", "--suite", "sentry", "--seeds", 3, "--jobs", 1, "--out", "o")[0] == 0
    table = pd.read_csv("o/episodes.csv")
    assert len(table) == 6 and set(table.policy) == {"random"}


def test_workers_find_it_in_its_file_and_an_edit_runs_it_again(cli):
    words = "leaderboard", "mine.py:TASK", "--seeds", 3, "--jobs", 2, "--out", "o"
    scores = []
    for watch_j in "1 / 64", "1 / 8":
        Path("mine.py").write_text(FILE.read_text().replace("1 / 64", watch_j))
        assert cli(*words)[0] == 0
        scores.append(pd.read_csv("o/episodes.csv").score.mean())
    assert scores[0] > 4 * scores[1]


def test_it_can_be_trained_on_and_watched(cli):
    hyper = "--hp", "steps=2048", "--hp", "validations=1"
    assert cli("train", SENTRY, *hyper, "--out", "run")[0] == 0
    assert cli("watch", SENTRY, "--policy", "run", "--out", "run.gif")[0] == 0
    assert Path("run.gif").read_bytes().startswith(b"GIF")


def test_a_package_adds_it_through_an_entry_point(tmp_path):
    shutil.copy(FILE, tmp_path)
    (about := tmp_path / "sentry-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: sentry\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[wsn_gym.environments]\nSentry-v0 = sentry:TASK\n")
    code = "import gymnasium, wsn_gym; print(gymnasium.make('Sentry-v0').observation_space.shape)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"(100,)\n"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"id": CLUSTER}, "built in"),
        ({"actions": {}}, "action_modes"),
        ({"metric_meanings": {"score": ""}}, "must include steps"),
    ],
)
def test_a_wrong_task_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        wsn_gym.register(dataclasses.replace(sentry.TASK, **changes))


@pytest.mark.parametrize("env_id", [SENTRY, *registry._BUILT_IN])
def test_help_describes_the_environment(env_id):
    env = gym.make(env_id, detectors=[]).unwrapped
    text = pydoc.render_doc(env, renderer=pydoc.plaintext)
    task = registry.load_task(env_id)
    assert env_id in text and "(x - left edge) / field_m" in " ".join(text.split())
    for name in (*task.actions, *task.metric_meanings, *vars(env.config), *env.feature_names[:5]):
        assert name in text


def test_each_shared_choice_has_its_place_in_the_action():
    assert ActionMode(shared=("a", "b"), choices=(3, 4)).space(5).nvec.tolist() == [3, 4]


def test_one_networks_state_can_be_copied():
    net = started(n_nodes=3)[0].engine.state[0]
    twin = copy.deepcopy(net)
    net.energy_j[:] = 0
    assert twin.energy_j.tolist() == [0.5] * 3
