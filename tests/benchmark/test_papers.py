import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.main import get_command

import wsn_gym
from helpers import CLUSTER
from wsn_gym.cli.main import build_app
from wsn_gym.detectors.data import public_name
from wsn_gym.detectors.tables.public import KDD_FEATURES
from wsn_gym.reports import papers
from wsn_gym.reports.verdicts import judge_figure, judge_ratio

PAPERS = "shwetha", "al-khatib", "juneja", "kadumbadi", "unnam"
BASE = np.array([[10.0, 11, 12]])


@pytest.mark.parametrize(
    ("own", "claimed", "less", "verdict"),
    [
        ([20, 21, 22], 1.5, False, "holds"),
        ([12, 13, 14.1], 1.5, False, "smaller than claimed"),
        ([15, 16.5, 17], 1.5, False, "holds"),  # 1.47, and 1.5 is in the interval
        ([12, 9, 12], 1.5, False, "inconclusive"),
        ([30, 11, 12], None, False, "inconclusive"),  # one lucky seed
        ([10, 11, 12], None, False, "inconclusive"),
        ([5, 6, 7.1], None, False, "reversed"),
        ([5, 6, 7.1], 0.6, True, "holds"),
        ([5, 6, 7.1], 0.3, True, "smaller than claimed"),
    ],
)
def test_verdicts_on_ratios(own, claimed, less, verdict):
    assert judge_ratio(np.array([own], float), BASE, claimed, less).verdict == verdict


def test_a_ratios_interval_is_that_of_the_paired_test():
    own = np.array([[12, 12.5, 15]])
    low, high = stats.ttest_rel(own[0], BASE[0]).confidence_interval()
    ratio, half_width, _ = judge_ratio(own, BASE, None, False)
    assert [ratio - half_width, ratio + half_width] == pytest.approx([1 + low / 11, 1 + high / 11])


def test_a_gain_must_hold_across_training_runs():
    lucky, others = BASE + 6, BASE - 0.5
    assert judge_ratio(lucky, BASE, None, False).verdict == "holds"
    runs = np.vstack([lucky, others, others])
    assert judge_ratio(runs, BASE, None, False).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("own", "claimed", "less", "verdict"),
    [
        ([0.9988, 0.9989, 0.9989], 0.999, False, "holds"),  # the paper prints 99.9%
        ([0.9951, 0.9952, 0.9953], 1.0, False, "not reached"),
        ([0.93, 0.96, 0.97], 0.963, False, "inconclusive"),
        ([0.01, 0.02, 0.03], 0.032, True, "holds"),
    ],
)
def test_verdicts_on_figures(own, claimed, less, verdict):
    assert judge_figure(np.array([own]), claimed, less).verdict == verdict


def test_a_paper_is_reproduced_from_its_data_file(cli, monkeypatch):
    monkeypatch.setattr(papers, "_FOLDER", Path.cwd())
    Path("tiny.toml").write_text(
        """title = "Tiny"
        note = ""
        steps.life.run = "leaderboard WSNCluster-v0 --policy leach --policy direct --no-bound"
        steps.life.quick = "--seeds 4"
        [[claims]]
        text = "LEACH wins"
        claimed = 1.2
        value = "life/leach/score"
        over = "life/direct/score"
        """
    )
    assert cli("reproduce", "tiny", "--jobs", 1)[0] == 0
    means = wsn_gym.evaluate(CLUSTER, ["leach", "direct"], 4).groupby("policy").score.mean()
    written = Path("results/tiny/verdicts.md").read_text()
    assert "holds" in written and f"{means['leach'] / means['direct']:#.4g}x" in written


def test_a_training_that_fails_names_its_cause(cli):
    Path("rows.csv").write_text("a,b\n1,2\n")
    status, _, error = cli("reproduce", "al-khatib", "--data", "rows.csv", "--jobs", 1)
    assert status == 2 and "no column is named 'label'" in error


def kdd_file(path, *more):
    rows = pd.DataFrame(np.ones((2, 41)), columns=KDD_FEATURES).assign(label="normal")
    rows.assign(**dict.fromkeys(more, 21)).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(("more", "verdict"), [((), "holds"), (("grade",), "not comparable")])
def test_a_figure_is_judged_on_its_own_data_alone(tmp_path, more, verdict):
    experiment = papers.Experiment(
        "al-khatib", tmp_path, kdd_file(tmp_path / "k.csv", *more), False
    )
    for words in experiment.trainings():
        scores = {"accuracy": 0.999 + int(words[-3]) * 1e-4, "f1": 0.9}
        Path(words[-1]).mkdir(parents=True)
        overall = {"own": scores, "always normal": {"accuracy": 0.6}}
        Path(words[-1], "scores.json").write_text(json.dumps({"overall": overall}))
    wsn_ds, kdd = experiment.verdicts().rows[:2]
    assert (wsn_ds[1], kdd[1], kdd[3]) == ("not comparable", verdict, "0.9992")


def test_public_sets_are_known_by_name(public_data):
    files = "wsn-ds/rebuilt-sample.csv", "nsl-kdd/KDDTest+.txt.gz", "rpl-kiraz"
    assert [public_name(public_data / file) for file in files] == ["WSN-DS", "NSL-KDD", ""]


def test_a_router_plays_with_each_trained_detector(tmp_path):
    experiment = papers.Experiment("shwetha", tmp_path, None, False)
    trained = {words[-1]: words[-3] for words in experiment.trainings()}
    (words,) = experiment.leaderboards()
    used = [word.rpartition("=")[2] for word in words if word.startswith("--policy=hybrid=")]
    assert [trained[folder] for folder in used] == ["0", "1", "2", "3", "4"]


@pytest.mark.parametrize("name", PAPERS)
@pytest.mark.parametrize("full", [False, True])
def test_the_papers_commands_parse(name, full, tmp_path):
    root, experiment = get_command(build_app()), papers.Experiment(name, tmp_path, None, full)
    for words in *experiment.simulations(), *experiment.trainings(), *experiment.leaderboards():
        command = root
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("", words).params["out"]


@pytest.mark.parametrize("name", PAPERS)
def test_a_detectors_absolute_figure_names_its_data(name):
    plan = tomllib.loads((papers._FOLDER / f"{name}.toml").read_text())
    for claim in (claim for claim in plan["claims"] if "over" not in claim):
        is_detectors = plan["steps"][claim["value"].split("/")[0]]["run"].startswith("detector")
        assert ("data" in claim) == is_detectors
