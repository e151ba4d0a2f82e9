import json
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, heads, run_constant, started
from wsn_gym.study.records import Records

ROOT, STORED = Path(__file__).parent.parent, Path(__file__).parent / "stored"


def test_the_wheel_holds_every_file_and_no_pickle(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info" not in name}
    packages = (
        ROOT / "wsn_gym",
        ROOT / "agents" / "wsn_agents",
        ROOT / "baselines" / "wsn_baselines",
    )
    files = [(p, f) for p in packages for f in p.rglob("*.*") if "__pycache__" not in f.parts]
    assert held == {file.relative_to(package.parent).as_posix() for package, file in files}
    assert {Path(name).suffix for name in held} == {
        ".py",
        ".pyi",
        ".typed",
        ".html",
        ".toml",
        ".json",
        ".safetensors",
    }


def test_a_stored_agent_still_acts_the_same():
    env, obs = started(n_nodes=3)
    action = wsn_gym.make_policy(STORED / "agent", env).predict(obs)[0]
    assert action == pytest.approx([-0.252674, -0.253673, -0.253203], abs=1e-5)


def test_a_stored_detector_still_predicts_the_same():
    """After its window has filled, and for each class. The values are those of 0.1.1."""
    options = {"n_nodes": 5, "attacker_share": 0.4, "attack_start": 0}
    env, obs = started(CLUSTER_ATTACK, detectors=[STORED / "detector"], **options)
    for k in range(12):
        obs = env.step(np.column_stack([heads(5, k % 5), np.full(5, -1)]).ravel())[0]
    expected = {
        "normal": [0.860738, 0.876504, 0.858354, 0.858562, 0.859132],
        "blackhole": [0.030456, 0.026042, 0.030984, 0.030941, 0.030809],
        "flooding": [0.012353, 0.011611, 0.01264, 0.012627, 0.012579],
        "grayhole": [0.083269, 0.074369, 0.084444, 0.084325, 0.084025],
        "scheduling": [0.013184, 0.011473, 0.013577, 0.013545, 0.013456],
    }
    seen = wsn_gym.Policy(env).columns(obs)
    for name, chances in expected.items():
        assert seen[f"leach-ids:{name}"] == pytest.approx(chances, abs=3e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_stored_forest_still_predicts_the_same():
    """The vote holds a forest, boosting and neighbours, from 0.1.1 with scikit-learn 1.9."""
    rows = np.array([[[[0.2, 0.7]], [[0.6, 0.5]]]], np.float32)
    chances = wsn_gym.load_detector(STORED / "vote").predict(rows)
    assert chances[0, :, 0] == pytest.approx([0.654479, 0.492005], abs=1e-6)


def test_a_stored_data_set_is_still_read_whole(cli):
    status, printed, _ = cli(
        "detector", "score", STORED / "detector", "--data", STORED / "data_set.csv"
    )
    assert status == 0 and "on all rows (64 rows)" in printed


def test_a_stored_run_is_still_finished_and_still_a_policy(cli):
    shutil.copytree(STORED / "run", "run")
    hyper = "--hp", "steps=512", "--hp", "validations=1"
    status, printed, _ = cli("train", CLUSTER, "--algo", "a2c", *hyper, "--out", "run")
    assert status == 0 and "validation score 210.6" in printed
    table = wsn_gym.evaluate(CLUSTER, ["run"], range(900_000, 900_010), end="first_death")
    assert table.score.mean() == pytest.approx(210.6, abs=1)


def test_a_stored_result_folder_still_opens_whole(cli):
    shutil.copytree(STORED / "results", "out")
    key = json.loads(Path("out/study.json").read_text())["cases"][0]["policies"][0]["key"]
    scores = pd.read_csv("out/episodes.csv").set_index("seed").score.to_dict()
    assert (
        cli(
            "leaderboard", CLUSTER, "--policy", "direct", "--seeds", 1, "--jobs", 1, "--out", "out"
        )[0]
        == 0
    )
    with closing(Records(Path("out"))) as records:
        assert {seed: records.get(key, seed)["metrics"]["score"] for seed in scores} == scores


def test_stored_episodes_still_play_the_same():
    """Papers quote scores by seed, so a change that moves one must stand in the changelog."""
    for case in json.loads((STORED / "episodes.json").read_text())["cases"]:
        found = run_constant(case["env"], case["action"], **case["options"])
        assert {name: found[name] for name in case["metrics"]} == case["metrics"], case
