import json
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, run_constant, started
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
    env, obs = started(CLUSTER_ATTACK, n_nodes=3, detectors=[STORED / "detector"])
    assert wsn_gym.Policy(env).columns(obs)["leach-ids:normal"] == pytest.approx(
        [0.858043, 0.858043, 0.858043], abs=1e-5
    )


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
    """Papers quote scores by seed, so no change to a `-v0` environment may move one."""
    for case in json.loads((STORED / "episodes.json").read_text())["cases"]:
        found = run_constant(case["env"], case["action"], **case["options"])
        assert {name: found[name] for name in case["metrics"]} == case["metrics"], case
