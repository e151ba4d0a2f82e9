"""One case's results, as the tables of a leaderboard."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from wsn_gym.core.task import Column
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.statistics import MULTI_HOP, anova, compare, summarise
from wsn_gym.reports.tables import Table
from wsn_gym.study.jobs import Case

_MARKS = {"centralised": "C", MULTI_HOP: "M", "style": "S", "oracle": "O", "learned": "L"}
_MEANINGS = {
    "C": "centralised",
    "M": "multi-hop: the bound does not apply, and it is ranked apart",
    "S": "in the style of a paper, not its method",
    "O": "reads ground truth, and is not ranked",
    "L": "learned",
}


@dataclass
class Standings:
    case: Case
    episodes: pd.DataFrame
    baseline: str | None = None

    def __post_init__(self) -> None:
        self.task = load_task(self.case.env_id)
        self.summary = summarise(self.task, self.episodes)

    def table(self) -> Table:
        score, *others = self.task.columns
        bounded = "of_bound" in self.summary
        headings = ["rank", "policy", "kind", "score ± 95%", *["of bound"] * bounded]
        rows = [
            [
                "" if math.isnan(row["rank"]) else f"{_league(row)}{row['rank']:.0f}",
                str(label) + (f" ({row['runs']} runs)" if row["runs"] > 1 else ""),
                "".join(_MARKS.get(tag, "") for tag in row["tags"]),
                _score(row, score),
                *[number(row.get("of_bound"), ".1%")] * bounded,
                *(_cell(row, column) for column in others),
                number(row["decision_us"], ",.0f"),
            ]
            for label, row in self.summary.iterrows()
        ]
        headings += [*(column.heading for column in others), "decision µs"]
        return Table(self.case.title, headings, rows, self._notes(rows), n_text_columns=3)

    def _notes(self, rows: list[list[str]]) -> list[str]:
        seeds = self.episodes["seed"].nunique()
        notes = [f"Score: {self.task.metric_meanings['score']}. Means of {seeds} seeds."]
        if "bound" in self.episodes:
            notes[0] += f" The bound is {self.episodes['bound'].mean():.1f} rounds."
        used = "".join(row[2] for row in rows)
        notes += [f"{mark}: {meaning}." for mark, meaning in _MEANINGS.items() if mark in used]
        if (
            self.summary["rank"]
            .dropna()
            .groupby(self.summary["league"])
            .apply(lambda r: r.duplicated().any())
            .any()
        ):
            notes.append("Policies that cannot be told apart share a rank.")
        if self.summary.filter(like="cut_").any(axis=None):
            notes.append("Censored: so many episodes were cut off before that death.")
        return notes

    def tests(self) -> Table | None:
        """Paired tests against the baseline, or None with nothing to compare."""
        present = self.baseline in self.summary.index
        found = compare(self.episodes, self.summary, self.baseline if present else None)
        if found.empty:
            return None
        form = self.task.columns[0].form
        rows = [
            [
                str(label),
                _with_interval(row["difference"], row["interval"], form),
                number(row["effect_size"], ".2f"),
                number(row["p_t"], ".2g"),
                number(row["p_wilcoxon"], ".2g"),
            ]
            for label, row in found.iterrows()
        ]
        notes = ["Paired by seed. The effect size is Cohen's d of the pairs; p is Holm-corrected."]
        if result := anova(self.episodes, self.summary):
            notes.append(f"One-way ANOVA over policies: F = {result[0]:.1f}, p = {result[1]:.2g}.")
        title = f"{self.case.title}: score against {found['against'].iloc[0]}"
        headings = ["policy", "difference ± 95%", "effect size", "p (t)", "p (Wilcoxon)"]
        return Table(title, headings, rows, notes)


def number(value: Any, form: str) -> str:
    return "" if value is None or math.isnan(value) else format(value, form)


def _league(row: Any) -> str:
    return "M" if row["league"] == MULTI_HOP else ""


def _with_interval(mean: float, half: float, form: str) -> str:
    return number(mean, form) + ("" if math.isnan(half) else f" ± {half:{form}}")


def _score(row: Any, column: Column) -> str:
    if cut := row["cut_score"]:
        return f"≥ {row['score']:{column.form}}, censored {cut}/{row['episodes']}"
    return _with_interval(row["score"], row["interval"], column.form)


def _cell(row: Any, column: Column) -> str:
    if cut := row[f"cut_{column.metric}"]:
        return f"censored {cut}/{row['episodes']}"
    return number(row[column.metric] * column.scale, column.form)
