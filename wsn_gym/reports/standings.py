"""One case's results, as the tables of a leaderboard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

import wsn_gym
from wsn_gym.core.metrics import MAY_NOT_COME
from wsn_gym.core.showing import Column
from wsn_gym.episodes.statistics import FEWEST_TESTED_SEEDS, Comparison, summarise, with_ranked
from wsn_gym.reports.tables import Table
from wsn_gym.study.jobs import Case

# For each tag, its word in a table and what that means.
_KINDS = {
    "centralised": (
        "centralised",
        "A centralised policy decides for all nodes from all their rows.",
    ),
    "style": ("approximate", "An approximate policy follows a paper that leaves its rules out."),
    "oracle": ("oracle", "An oracle reads ground truth. It is not ranked."),
    "learned": ("learned", ""),
}
_UNTESTED = f"Tests need at least {FEWEST_TESTED_SEEDS} seeds, so none was made."


def column_of(columns: Sequence[Column], metric: str) -> Column:
    """How a table shows a metric. The mean of only those deaths that came would be too early."""
    may_not_come = metric.endswith(MAY_NOT_COME)
    plain = Column(metric, metric.replace("_", " "), ",.6g", metric * may_not_come)
    return next((column for column in columns if column.metric == metric), plain)


def why_left_out(tracks: Sequence[str]) -> str:
    return " ".join(
        f"The track {track} is left out, because its planner averages a score under 1 here."
        for track in tracks
    )


@dataclass
class Standings:
    case: Case
    episodes: pd.DataFrame
    baseline: str | None = None
    metrics: Sequence[str] = ()  # those that the user asked for
    left_out: Sequence[str] = ()  # tracks
    all_labels: Sequence[str] = ()  # of the whole study

    def __post_init__(self) -> None:
        self.task, self.config = self.case.task(), self.case.config()
        task, usual, episodes = self.task, self.task.columns, self.episodes
        asked = [column_of(usual, name) for name in self.metrics if name in task.metric_meanings]
        shown = [c for c in usual if not c.optional or episodes[c.metric].notna().any()]
        self.ranked = ranked = column_of(usual, self.config.rank_by)
        self.columns = list(dict.fromkeys([ranked, *shown, *asked]))
        episodes = with_ranked(episodes, ranked)
        lacking = episodes["policy"][episodes["ranked"].isna()]
        self.comparison = Comparison(episodes[~episodes["policy"].isin(lacking)], "ranked")
        tracks = [*task.tracks.meanings] if task.tracks else [""]
        self.summary = summarise(
            self.columns, episodes, self.comparison, tracks, self.config.lower_is_better
        )
        has_bounds = "bound" in self.episodes
        self.bounds = self.episodes.groupby("track")["bound"].mean() if has_bounds else {}
        self.tracks: list[str] = [*self.summary["track"].unique()]

    def place_of(self, label: str) -> int:
        """A policy's place in the study, which decides its look in every figure."""
        return self.all_labels.index(label)

    def ranked_in(self, track: str) -> list[str]:
        """The policies that have a rank, best first."""
        return [*self.summary[self.summary["track"] == track].dropna(subset="rank").index]

    def leaders(self, track: str) -> list[str]:
        return [label for label in self.ranked_in(track) if self.summary["rank"][label] == 1]

    def name_of(self, label: str) -> str:
        """A policy's label, with all else that sets its row apart from the title."""
        row = self.summary.loc[label]
        runs = f" ({row['runs']} runs)" if row["runs"] > 1 else ""
        return f"{label}{runs}" + (f" [{row['ran_under']}]" if row["ran_under"] else "")

    def ranked_text(self, label: str) -> str:
        """A policy's mean of what is ranked, with no interval. It is empty if that is not known."""
        if label not in self.summary.index:
            return ""
        row, column = self.summary.loc[label], self.ranked
        return "≥ " * bool(row["cut_ranked"]) + number(row["ranked"] * column.scale, column.form)

    def interval_text(self, label: str) -> str:
        """A policy's mean of what is ranked, with its interval."""
        row, column = self.summary.loc[label], self.ranked
        if math.isnan(row["ranked"]):
            return _cell(row, column)
        if cut := row["cut_ranked"]:
            return f"{self.ranked_text(label)}, censored {cut}/{row['episodes']}"
        return _bounded(row["ranked"], row["interval"], column)

    def share_of_bound(self, label: str) -> str:
        row = self.summary.loc[label]
        share = number(row.get("of_bound"), ".1%")
        return f"≥ {share}" if share and row["cut_score"] else share

    def table(self) -> Table:
        tracked = self.task.tracks is not None
        headings = [f"{self.ranked.heading} ± 95%", *(c.heading for c in self.columns[1:])]
        after_score = 1 + [column.metric for column in self.columns].index("score")
        rows = []
        for label, row in self.summary.iterrows():
            cells = [self.interval_text(str(label)), *(_cell(row, c) for c in self.columns[1:])]
            cells[after_score:after_score] = [self.share_of_bound(str(label))] * ("of_bound" in row)
            who = number(row["rank"], ".0f"), self.name_of(str(label)), _kind(row["tags"])
            rows.append(
                [*[row["track"]] * tracked, *who, *cells, number(row["decision_us"], ",.0f")]
            )
        headings[after_score:after_score] = ["of bound"] * ("of_bound" in self.summary)
        headings = [*["track"] * tracked, "rank", "policy", "kind", *headings, "decision µs"]
        return Table(self.case.title, headings, rows, self.notes(rows), n_text_columns=3 + tracked)

    def notes(self, rows: list[list[str]], with_bounds: bool = True) -> list[str]:
        summary, n_seeds = self.summary, self.episodes["seed"].nunique()
        seeds = (
            f"means of {n_seeds} seeds, and ± gives a 95% interval"
            if n_seeds > 1
            else "from one seed"
        )
        notes = [
            f"The score is the {self.task.metric_meanings['score']}.",
            f"Values are {seeds}. They were made with wsn-gym {wsn_gym.__version__}.",
        ]
        if (name := self.ranked.metric) != "score" or self.config.lower_is_better:
            better = "less" if self.config.lower_is_better else "more"
            meaning = self.task.metric_meanings[name]
            notes.append(
                f"Ranks and tuning follow {name} ({meaning}), of which {better} is better."
            )
        notes += [self._track_note(track, with_bounds) for track in self.tracks]
        notes.append(why_left_out(self.left_out))
        notes += [_KINDS[tag][1] for tag in _KINDS if any(tag in own for own in summary["tags"])]
        cells = [cell for row in rows for cell in row[3 + (self.task.tracks is not None) :]]
        shared = summary.dropna(subset="rank").duplicated(["track", "rank"]).any()
        applying = {
            f"{_UNTESTED} Ranks are only the order of the scores.": (
                not self.comparison.tested and len(rows) > 1
            ),
            "Policies share a rank if the paired test cannot tell any two of them apart.": (
                self.comparison.tested and shared
            ),
            "Square brackets give settings that a policy ran under, in place of those in the "
            "title or its defaults.": summary["ran_under"].any(),
            "A score after ≥ is at least that much: some episodes outlived the time limit, and "
            "count with their score at the limit.": summary["cut_ranked"].any(),
            f"A policy with no {name} in some episodes has no rank.": summary["ranked"]
            .isna()
            .any(),
            '"Censored k/n" means that k of n episodes ended before that death.': (
                summary.filter(like="cut_").any(axis=None)
            ),
            '"In k/n" means that only k of n episodes have that value, and it is their mean.': any(
                " in " in cell for cell in cells
            ),
        }
        return [*filter(None, notes), *(note for note, applies in applying.items() if applies)]

    def _track_note(self, track: str, with_bound: bool) -> str:
        parts = []
        if tracks := self.task.tracks:
            parts += [f"The track {track} is {tracks.option}={track}.", tracks.meanings[track]]
            parts += ["It is ranked apart."] * (len(self.tracks) > 1)
        if with_bound and track in self.bounds:
            parts.append(f"The bound is {self.bounds[track]:.1f} rounds.")
        return " ".join(parts)

    def tests(self) -> list[Table]:
        """The tests of all against the baseline, or else those of each track against its leader."""
        ranked = self.summary.dropna(subset="ranked")
        if self.baseline in ranked.index:
            groups = [([*ranked.index], self.baseline, "")]
        else:
            tracks = ranked.groupby("track", sort=False)
            groups = [([*own.index], own.index[0], str(track)) for track, own in tracks]
        return [
            self._tests(labels, str(against), track)
            for labels, against, track in groups
            if len(labels) > 1
        ]

    def _tests(self, labels: Sequence[str], against: str, track: str) -> Table:
        form, scale, rows = self.ranked.form, self.ranked.scale, []
        for label in (label for label in labels if label != against):
            found = self.comparison.difference(label, against)
            gap = _with_interval(found.mean * scale, found.half_width * scale, form)
            numbers = number(found.effect_size, ".2f"), number(found.p_value, ".2g")
            rows.append([self.name_of(label), gap, *numbers])
        notes = [
            "The t tests are paired by seed, and they are the ones that decide the ranks. Both p "
            "and the intervals are corrected by Holm's method, over all pairs in the table.",
            "The effect size is Cohen's d of the pairs.",
        ]
        if result := self.comparison.anova(labels):
            notes.append(
                f"An ANOVA over policies, with seeds as blocks, gives F = {result[0]:.1f} and "
                f"p = {result[1]:.2g}."
            )
        if self.summary["cut_ranked"].any():
            notes.append("An episode that outlived the time limit counts with its score there.")
        title = f"{self.case.title}: {self.ranked.heading} against {against}"
        headings = ["policy", "difference ± 95%", "effect size", "p (t)"]
        notes = notes if self.comparison.tested else [_UNTESTED]
        return Table(title, headings, rows, notes, track=track)


def number(value: Any, form: str) -> str:
    return "" if value is None or math.isnan(value) else format(value, form)


def _kind(tags: Sequence[str]) -> str:
    return ", ".join(word for tag, (word, _) in _KINDS.items() if tag in tags)


def _with_interval(mean: float, half: float, form: str) -> str:
    return number(mean, form) + ("" if math.isnan(half) else f" ± {half:{form}}")


def _bounded(mean: float, half: float, column: Column) -> str:
    mean, half, form = mean * column.scale, half * column.scale, column.form
    if mean - half < column.least or mean + half > column.most:  # such values cannot be
        low, high = max(mean - half, column.least), min(mean + half, column.most)
        return f"{mean:{form}} ({low:{form}} to {high:{form}})"
    return _with_interval(mean, half, form)


def _cell(row: Any, column: Column) -> str:
    name, n_episodes = column.metric, row["episodes"]
    if cut := row[f"cut_{name}"]:
        return f"censored {cut}/{n_episodes}"
    mean, known = (
        _bounded(row[name], row.get(f"interval_{name}", math.nan), column),
        row[f"known_{name}"],
    )
    return f"{mean} in {known}/{n_episodes}" if 0 < known < n_episodes else mean
