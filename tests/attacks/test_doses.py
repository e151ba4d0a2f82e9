"""Studies over several doses of attack."""

from pathlib import Path

import pandas as pd

import wsn_gym
from helpers import CLUSTER_ATTACK, ROUTING_ATTACK, started
from wsn_gym.study import planning

SMALL = {"n_nodes": 20, "initial_energy_j": 0.1, "detectors": []}


def test_a_sweep_gives_each_policys_worst_case_and_its_cost_in_peace(cli):
    words = (
        "--policy leach-tuned --policy wary=trust,least_trust=0.8,prior=6 --seeds 3 --jobs 1 "
        "--sweep attack=none,blackhole --sweep attack_intensity=0.6,0.2 --out out"
    )
    sets = [word for name, value in SMALL.items() for word in ("--set", f"{name}={value}")]
    status, printed, errors = cli("leaderboard", CLUSTER_ATTACK, *words.split(), *sets)
    assert not status and "worst cases" in printed, errors
    episodes = pd.read_csv("out/episodes.csv")
    means = episodes.groupby(["policy", "attack", "attack_intensity"]).score.mean()
    table = Path("out/tables.md").read_text("utf-8").partition("worst cases")[2]
    for policy in "leach-tuned", "wary":
        calm, doses = means[policy, "none", 0.2], means[policy, "blackhole"]
        row = next(line for line in table.splitlines() if line.startswith(f"| {policy}"))
        assert [cell.strip() for cell in row.split("|")[2:-1]] == [
            f"{calm:.1f}",
            f"{calm - means['leach-tuned', 'none', 0.2]:+.1f}",
            f"{doses.min():.1f} at intensity {doses.idxmin()}",
        ]


def test_the_suite_sweeps_doses_and_says_how_much_of_the_oracles_gain_is_won_back(cli, monkeypatch):
    cases = [case for case in planning.suites()["attacks"] if case.env_id == CLUSTER_ATTACK]
    cases = [cases[0], cases[2], cases[4]]  # peace, and blackholes at 0.3 and 1
    monkeypatch.setattr(planning, "suites", lambda: {"attacks": cases})
    words = "--suite attacks --policy leach-tuned --policy oracle --seeds 3 --jobs 1 --out out"
    words += " --policy wary=trust,least_trust=0.8,prior=6"
    sets = [word for name, value in SMALL.items() for word in ("--set", f"{name}={value}")]
    status, _, errors = cli("leaderboard", *words.split(), *sets)
    assert not status, errors
    means = (
        pd.read_csv("out/episodes.csv")
        .query("attack_intensity == 1")
        .groupby("policy")
        .score.mean()
    )
    share = (means["wary"] - means["leach-tuned"]) / (means["oracle"] - means["leach-tuned"])
    table = Path("out/tables.md").read_text("utf-8").partition("every dose")[2]
    assert f"{means['wary']:.1f} ({share:.0%})" in table
    assert len(list(Path("out/figures").glob("*harm_by_attack_intensity.png"))) == 1


def test_the_users_own_dose_replaces_the_suites():
    cases = planning.plan_cases(ROUTING_ATTACK, "attacks", ["attack_intensity=0.5"], [])
    assert {case.config().attack_intensity for case in cases} == {0.5}
    flooded = [case.config() for case in cases if case.varied[0] == "attack=flooding"]
    assert [(c.attacker_share, c.end) for c in flooded] == [
        (s, "first_death") for s in (0.1, 0.2, 0.3)
    ]


def test_a_defence_is_not_told_the_dose():
    def settings(**dose):
        policy = wsn_gym.make_policy("trust", started(CLUSTER_ATTACK, **SMALL, **dose)[0])
        return policy.least_trust, policy.prior

    assert settings() == settings(attack_intensity=0, attacker_share=0.5)
    assert settings(attacker_placement=[3])
