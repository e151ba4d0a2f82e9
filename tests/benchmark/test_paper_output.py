"""Figures, tables and a page that can go into a paper as they are."""

import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.colors import to_hex
from scipy import stats

from helpers import CLUSTER, CLUSTER_ATTACK, ROUTING
from wsn_gym.policies.registry import policy_classes
from wsn_gym.reports.names import plain_name
from wsn_gym.reports.parameters import parameter_tables
from wsn_gym.reports.plotting import style
from wsn_gym.study.jobs import Case
from wsn_gym.tasks import load_task

SMALL = "--set", "initial_energy_j=0.05", "--seeds", 4, "--jobs", 1, "--no-bound", "--out", "out"
DEATHS = "first_death", "half_death", "last_death"


@pytest.fixture
def board(cli):
    def run(policies, *args):
        named = (word for policy in policies for word in ("--policy", policy))
        status, _, errors = cli("leaderboard", CLUSTER, *named, *SMALL, *args)
        assert not status, errors
        return pd.read_csv("out/episodes.csv")

    return run


def table(title):
    lines = Path("out/tables.md").read_text("utf-8").partition(title)[2].split("###")[0]
    rows = [line.split("|")[1:-1] for line in lines.splitlines() if line.startswith("|")]
    headings, _, *cells = ([cell.strip() for cell in row] for row in rows)
    return pd.DataFrame(cells, columns=headings)


def test_a_sweep_has_one_table_and_each_policy_keeps_its_look(board, drawn):
    # Sending direct is best in the small field, and worst in the large one.
    sweep = "--set", "n_nodes=20", "--sweep", "field_m=5,200"
    episodes = board(["direct", "leach=leach,p=0.2"], *sweep)
    whole = table("results by field_m").set_index(["side of the field (m)", "policy"])
    assert [policy for _, policy in whole.index] == ["direct", "leach", "leach", "direct"]
    for death in DEATHS:
        values = episodes.query("field_m == 200 and policy == 'leach'")[death]
        half = stats.t.ppf(0.975, 3) * stats.sem(values)
        assert whole[death.replace("_", " ")]["200", "leach"] == f"{values.mean():.0f} ± {half:.0f}"

    looks = set()
    for axes in (axes for name, axes in drawn.items() if name.endswith(("alive", "by_field_m"))):
        lines = [bars[0] for bars in axes.containers] or axes.get_lines()
        for line, text in zip(lines, axes.figure.legends[0].texts, strict=True):
            looks.add((text.get_text(), line.get_color(), line.get_linestyle(), line.get_marker()))
    assert len(looks) == 2 and all(len(set(part)) == 2 for part in zip(*looks, strict=True))

    bars = drawn[f"{CLUSTER}_field_m-200_deaths"].patches
    means = episodes.query("field_m == 200").groupby("policy")[[*DEATHS]].mean()
    assert [bar.get_width() for bar in bars] == [*means.loc[["leach", "direct"]].T.values.flat]
    assert ("leach", to_hex(bars[0].get_edgecolor())) in {look[:2] for look in looks}
    along = drawn[f"{CLUSTER}_score_by_field_m"]
    assert along.get_xlabel() == "side of the field (m)"
    assert along.get_ylabel().replace("\n", " ") == "rounds before the first death"

    pdf = Path(f"out/figures/{CLUSTER}_score_by_field_m.pdf").read_bytes()
    width_pt = float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1])
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and 3.2 < width_pt / 72 <= 3.5
    labels = re.findall(r"\\label\{(.*)\}", latex := Path("out/tables.tex").read_text())
    assert len(set(labels)) == latex.count(r"\caption") == 6


def test_the_overview_sets_papers_agents_and_other_rules_apart(cli):
    specs = "planner", "x=leach,p=0.2", "direct", "ppo", "q-clustering,p=0.01"
    named = (word for spec in specs for word in ("--policy", spec))
    assert not cli("leaderboard", "--suite", "clustering", *named, *SMALL, "--set", "n_nodes=9")[0]
    first = table("Overview").iloc[0]
    means = pd.read_csv("out/episodes.csv").query("scenario == 'field-200'").groupby("policy").score
    best = means.mean().drop(["planner", "ppo"]).idxmax()
    assert first["best published protocol"].startswith(f"{best}: {means.mean()[best]:.1f}")
    assert first["best agent"].startswith("ppo") and first["best other rule"].startswith("planner")


@pytest.mark.parametrize("env_id", [CLUSTER, ROUTING, CLUSTER_ATTACK])
def test_the_published_protocols_exist(env_id):
    assert set(load_task(env_id).suite.published) <= set(policy_classes())


def test_many_lines_differ_without_colour():
    assert len({(style(k)["linestyle"], style(k)["marker"]) for k in range(50)}) == 50


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles(board):
    if subprocess.run(["kpsewhich", "adjustbox.sty"], check=False).returncode:
        pytest.skip("the LaTeX package adjustbox is not installed")
    board(
        ["[a]_b & 50% #$^~{=direct", "leach"], "--set", "n_nodes=10", "--set", "scenario=far-sink"
    )
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,adjustbox}"
        r"\begin{document}\input{out/tables}\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, stdin=subprocess.DEVNULL)


def test_the_page_opens_with_the_finding(board):
    scores = board(["direct", "planner", "mte"], "--set", "n_nodes=20").groupby("policy").score
    best, gap = scores.mean()["planner"], scores.mean()["planner"] - scores.mean()["direct"]
    opening = Path("out/report.html").read_text().partition("<table")[0]
    assert f"In the track none, planner ranks first with {best:.1f} ±" in opening
    assert f"It is {gap:.1f} ahead of direct" in opening and "forward, mte has" in opening
    assert "field-200, with 20 nodes" in opening and "4 seeds" in opening


def stated(env_id, *options):
    (found,) = parameter_tables(
        {Case(env_id, options): [("leach", {"p": 0.05, "path": "/home"})]}, range(3)
    )
    return {option or words: value for words, value, option in found.rows}


def test_the_parameters_are_those_in_effect():
    found = stated(CLUSTER, "scenario=three-tier")
    assert found["electronics_j_per_bit"] == "50 nJ/bit" and found["leach: p"] == "0.05"
    assert found["multipath_j_per_bit_m4"] == "1.3 fJ/bit/m⁴" and found["field_m"] == "300 m"
    assert "battery_tiers" in found and not {"initial_energy_j", "day_steps", "leach: path"} & {
        *found
    }
    assert stated(CLUSTER, f"layout={[(k, 0) for k in range(9)]}")["layout"] == "9 given points"
    assert "interferer_dbm" in stated(ROUTING).keys() - stated(ROUTING, "scenario=light-100").keys()
    assert (
        "attack_start"
        in stated(CLUSTER_ATTACK).keys() - stated(CLUSTER_ATTACK, "attack=none").keys()
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("n_nodes", "number of nodes"),
        ("energy_per_reading_j", "energy per reading (J)"),
        ("harvest_j_per_step", "harvest (J/step)"),
        ("noise_dbm", "noise (dBm)"),
        ("hops", "hops"),
    ],
)
def test_names_give_words_and_units(name, words):
    assert plain_name(name) == words
