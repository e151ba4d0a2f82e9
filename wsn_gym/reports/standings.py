"""One case's results, as the tables of a leaderboard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

import wsn_gym
from wsn_gym.core.task import Column, Task
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.statistics import FEWEST_TESTED_SEEDS, MULTI_HOP, Comparison, summarise
from wsn_gym.reports.tables import Table
from wsn_gym.study.jobs import Case

_MARKS = {"centralised": "C", MULTI_HOP: "M", "style": "S", "oracle": "O", "learned": "L"}
_MEANINGS = {
    "C": "C marks a centralised policy.",
    "M": "M marks a multi-hop policy. It is ranked apart, and the bound does not apply to it.",
    "S": "S marks a policy that follows the style of a paper, not its exact method.",
    "O": "O marks a policy that reads ground truth. It is not ranked.",
    "L": "L marks a policy that learns.",
}
_UNTESTED = f"Tests need at least {FEWEST_TESTED_SEEDS} seeds, so none was made."


def column_of(task: Task, metric: str) -> Column:
    """How a table shows a metric. The mean of only those deaths that came would be too early."""
    plain = Column(metric, metric.replace("_", " "), ",.6g", metric * metric.endswith("_death"))
    return next((column for column in task.columns if column.metric == metric), plain)


@dataclass
class Standings:
    case: Case
    episodes: pd.DataFrame
    baseline: str | None = None
    metrics: Sequence[str] = ()  # those that the user asked for

    def __post_init__(self) -> None:
        self.task = task = load_task(self.case.env_id)
        asked = [column_of(task, name) for name in self.metrics if name in task.metric_meanings]
        self.columns = list(dict.fromkeys([*task.columns, *asked]))
        self._comparison = Comparison(self.episodes)
        self.summary = summarise(self.columns, self.episodes, self._comparison)

    def name_of(self, label: str) -> str:
        """A policy's label, with all else that sets its row apart from the title."""
        row = self.summary.loc[label]
        runs = f" ({row['runs']} runs)" if row["runs"] > 1 else ""
        return f"{label}{runs}" + (f" [{row['ran_under']}]" if row["ran_under"] else "")

    def table(self) -> Table:
        score, *others = self.columns
        bounded = "of_bound" in self.summary
        headings = ["rank", "policy", "kind", "score ± 95%", *["of bound"] * bounded]
        rows = [
            [
                "" if math.isnan(row["rank"]) else f"{_league(row)}{row['rank']:.0f}",
                self.name_of(str(label)),
                "".join(_MARKS.get(tag, "") for tag in row["tags"]),
                _score(row, score),
                *[_share_of_bound(row)] * bounded,
                *(_cell(row, column) for column in others),
                number(row["decision_us"], ",.0f"),
            ]
            for label, row in self.summary.iterrows()
        ]
        headings += [*(column.heading for column in others), "decision µs"]
        return Table(self.case.title, headings, rows, self._notes(rows), n_text_columns=3)

    def _notes(self, rows: list[list[str]]) -> list[str]:
        summary, n_seeds = self.summary, self.episodes["seed"].nunique()
        seeds = f"means of {n_seeds} seeds" if n_seeds > 1 else "from one seed"
        notes = [
            f"The score is the {self.task.metric_meanings['score']}.",
            f"Values are {seeds}, made with wsn-gym {wsn_gym.__version__}.",
        ]
        if "bound" in self.episodes:
            notes[1] += f" The bound is {self.episodes['bound'].mean():.1f} rounds."
        marks, cells = "".join(row[2] for row in rows), [cell for row in rows for cell in row[3:]]
        notes += [meaning for mark, meaning in _MEANINGS.items() if mark in marks]
        shared = summary.dropna(subset="rank").duplicated(["league", "rank"]).any()
        applying = {
            f"{_UNTESTED} Ranks are only the order of the scores.": (
                not self._comparison.tested and len(rows) > 1
            ),
            "Policies share a rank if the paired test cannot tell any two of them apart.": (
                self._comparison.tested and shared
            ),
            "Square brackets give settings that a policy ran under, in place of those in the "
            "title or its defaults.": summary["ran_under"].any(),
            "A score after ≥ is at least that much: some episodes outlived the time limit, and "
            "count with their score at the limit.": summary["cut_score"].any(),
            '"Censored k/n" means that k of n episodes ended before that death.': (
                summary.filter(like="cut_").any(axis=None)
            ),
            '"In k/n" means that only k of n episodes have that value, and it is their mean.': any(
                " in " in cell for cell in cells
            ),
        }
        return notes + [note for note, applies in applying.items() if applies]

    def tests(self) -> Table | None:
        """The tests against the baseline or else the leader, or None with nothing to compare."""
        labels = list(self.summary.index)
        against = self.baseline if self.baseline in labels else labels[0]
        form, rows = self.columns[0].form, []
        for label in (label for label in labels if label != against):
            found = self._comparison.difference(label, str(against))
            gap = _with_interval(found.mean, found.half_width, form)
            numbers = number(found.effect_size, ".2f"), number(found.p_value, ".2g")
            rows.append([self.name_of(label), gap, *numbers])
        if not rows:
            return None
        notes = [
            "The t tests are paired by seed, and they are the ones that decide the ranks. Both p "
            "and the intervals are corrected by Holm's method, over all pairs in the table.",
            "The effect size is Cohen's d of the pairs.",
        ]
        if result := self._comparison.anova():
            notes.append(
                f"An ANOVA over policies, with seeds as blocks, gives F = {result[0]:.1f} and "
                f"p = {result[1]:.2g}."
            )
        if self.summary["cut_score"].any():
            notes.append("An episode that outlived the time limit counts with its score there.")
        title = f"{self.case.title}: score against {against}"
        headings = ["policy", "difference ± 95%", "effect size", "p (t)"]
        return Table(title, headings, rows, notes if self._comparison.tested else [_UNTESTED])


def number(value: Any, form: str) -> str:
    return "" if value is None or math.isnan(value) else format(value, form)


def _league(row: Any) -> str:
    return "M" if row["league"] == MULTI_HOP else ""


def _with_interval(mean: float, half: float, form: str) -> str:
    return number(mean, form) + ("" if math.isnan(half) else f" ± {half:{form}}")


def _score(row: Any, column: Column) -> str:
    mean, half, form = row["score"], row["interval"], column.form
    if cut := row["cut_score"]:
        return f"≥ {mean:{form}}, censored {cut}/{row['episodes']}"
    if mean - half < 0 or mean + half > column.most:  # such values cannot be
        low, high = max(mean - half, 0), min(mean + half, column.most)
        return f"{mean:{form}} ({low:{form}} to {high:{form}})"
    return _with_interval(mean, half, form)


def _share_of_bound(row: Any) -> str:
    share = number(row.get("of_bound"), ".1%")
    return f"≥ {share}" if share and row["cut_score"] else share


def _cell(row: Any, column: Column) -> str:
    if cut := row[f"cut_{column.metric}"]:
        return f"censored {cut}/{row['episodes']}"
    mean, known = (
        number(row[column.metric] * column.scale, column.form),
        row[f"known_{column.metric}"],
    )
    return f"{mean} in {known}/{row['episodes']}" if 0 < known < row["episodes"] else mean
