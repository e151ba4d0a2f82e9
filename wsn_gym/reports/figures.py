"""The figures of a leaderboard. No interval reaches past the values that can be."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wsn_gym.core.showing import Column, Trace
from wsn_gym.core.task import Task
from wsn_gym.episodes.statistics import estimate, interval
from wsn_gym.jit.rows import Array
from wsn_gym.reports.plotting import add_legend, literal, new_axes, style
from wsn_gym.reports.standings import Standings, column_of

_POINTS = 300
_BAND = "mean and 95% interval"


def case_figures(standings: Standings, traces: Sequence[Array]) -> Iterator[tuple[str, Axes]]:
    """Named figures of one case: the score, each trace by step, and each breakdown."""
    yield "score", _scores(standings)
    for column, (name, trace) in enumerate(standings.task.traces.items(), 1):
        yield name, _by_step(standings, traces, column, trace)
    for label, metrics in standings.task.breakdowns.items():
        yield f"{label.split()[0]}_by_cause", _breakdown(standings, label, metrics)


def _label(task: Task, metric: str) -> str:
    return f"{metric}: {task.metric_meanings.get(metric, 'time for a decision (µs)')}"


def _error_bars(means: Any, halves: Any, column: Column | None = None) -> Array:
    """(2, points): how far each interval reaches down and up."""
    means, halves = np.asarray(means, float), np.asarray(halves, float)
    least, most = (column.least, column.most) if column else (0.0, np.inf)
    return np.nan_to_num(
        [np.minimum(halves, means - least), np.minimum(halves, most - means)]
    ).clip(0)


def _mean_and_half(episodes: pd.DataFrame, column: Column) -> tuple[float, float]:
    """Both are NaN if any episode ended too early to tell, or none has the metric."""
    if episodes.empty or (column.settled_by and episodes[column.settled_by].isna().any()):
        return np.nan, np.nan
    return episodes[column.metric].mean(), interval(episodes, column.metric)


def _bar_axes(standings: Standings, label: str) -> Axes:
    names = [textwrap.fill(standings.name_of(policy), 32) for policy in standings.summary.index]
    bar_in = 0.26 + 0.17 * max(name.count("\n") for name in names)
    axes = new_axes(standings.case.title, textwrap.fill(label, 60), "", 1.8 + bar_in * len(names))
    axes.set_yticks(range(len(names)), map(literal, names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    return axes


def _scores(standings: Standings) -> Axes:
    summary, column = standings.summary, standings.ranked
    label = _label(standings.task, column.metric).removeprefix("score: ")
    axes = _bar_axes(standings, f"{label} ({_BAND})")
    for name, track in summary.assign(place=range(len(summary))).groupby("track", sort=False):
        halves = track["interval"].where(track["cut_ranked"] == 0)
        errors = _error_bars(track["ranked"], halves, column)
        bars = axes.barh(track["place"], track["ranked"], xerr=errors, capsize=2)
        bars.set_label(f"track {name}" if name else None)
        axes.bar_label(bars, [" at least" if cut else "" for cut in track["cut_ranked"]])
        if name in standings.bounds and column.metric == "score":
            top, bottom = track["place"].iloc[[0, -1]]
            label = "" if top else "bound"
            axes.vlines(standings.bounds[name], top - 0.5, bottom + 0.5, "k", "--", label=label)
    if summary["cut_ranked"].any():
        axes.margins(x=0.15)
    if (found := axes.get_legend_handles_labels())[0]:
        add_legend(axes, *found)
    return axes


def by_policy(standings: Standings, metric: str) -> Axes:
    """A bar for each policy, or the reason why it has none."""
    column, groups = column_of(standings.columns, metric), standings.episodes.groupby("policy")
    axes = _bar_axes(standings, f"{_label(standings.task, metric)} ({_BAND})")
    owns = [groups.get_group(label) for label in standings.summary.index]
    means, halves = np.transpose([_mean_and_half(own, column) for own in owns])
    errors = _error_bars(means, halves, column)
    axes.barh(range(len(owns)), np.nan_to_num(means), xerr=errors, capsize=2)
    for place in np.flatnonzero(np.isnan(means)).tolist():
        own = owns[place]
        axes.text(
            0, place, f" It came in {own[metric].count()} of {len(own)} episodes.", va="center"
        )
    axes.set_xlim(left=0 if column.least == 0 else None)
    return axes


def _by_step(standings: Standings, traces: Sequence[Array], column: int, trace: Trace) -> Axes:
    """A network that has ended keeps its last value."""
    axes, lines = new_axes(standings.case.title, standings.task.step_label, trace.label), []
    most, episodes = trace.most(standings.config), standings.episodes
    for k, (policy, row) in enumerate(standings.summary.iterrows()):
        own = [traces[i] for i in np.flatnonzero(episodes["policy"] == policy).tolist()]
        steps = np.linspace(0, max(one[-1, 0] for one in own), _POINTS)
        values = np.array([np.interp(steps, one[:, 0], one[:, column]) for one in own])
        points = [estimate(at_step.reshape(row["runs"], -1)) for at_step in values.T]
        mean, half = np.transpose([(point.mean, point.half_width()) for point in points])
        lines += axes.plot(steps, mean, **style(k), linewidth=1.3)
        band = np.clip([mean - half, mean + half], trace.least, most)
        axes.fill_between(steps, *band, color=style(k)["color"], alpha=0.15, lw=0)
    axes.set_xlim(left=0)
    add_legend(axes, lines, [*map(standings.name_of, standings.summary.index)], _BAND)
    return axes


def _breakdown(standings: Standings, label: str, metrics: Sequence[str]) -> Axes:
    axes, episodes = _bar_axes(standings, f"{label} ({_BAND})"), standings.episodes
    groups = episodes.assign(total=episodes[list(metrics)].sum(axis=1)).groupby("policy")
    means = groups[list(metrics)].mean().loc[standings.summary.index]
    places, ends = range(len(means)), means.cumsum(axis=1)
    bars = [axes.barh(places, means[m], left=ends[m] - means[m]) for m in metrics]
    halves = [interval(groups.get_group(policy), "total") for policy in means.index]
    totals = ends.iloc[:, -1]
    axes.errorbar(totals, places, xerr=_error_bars(totals, halves), fmt="none", c="k", capsize=2)
    add_legend(axes, bars, metrics)
    return axes


def along_sweep(title: str, option: str, tables: dict[str, Standings], metric: str) -> Axes:
    """A metric against a swept option. `tables` has the standings at each of its values."""
    task = (first := next(iter(tables.values()))).task
    axes, lines, n_missing = new_axes(title, option, _label(task, metric)), [], 0
    numeric = pd.to_numeric(pd.Series([*tables]), errors="coerce")
    places = (numeric if numeric.notna().all() else pd.Series(range(len(tables)))).sort_values()
    in_order, column = (
        [[*tables.items()][i] for i in places.index],
        column_of(first.columns, metric),
    )
    axes.set_xticks(places, [literal(value) for value, _ in in_order])
    labels = list(dict.fromkeys(p for t in tables.values() for p in t.episodes["policy"]))
    names = []
    for k, label in enumerate(labels):
        owns = [_ran_as_swept(standings, label, option) for _, standings in in_order]
        ran_under = "; ".join(filter(None, pd.concat(owns)["ran_under"].unique()))
        names.append(f"{label} [{ran_under}]" if ran_under else label)
        means, halves = np.transpose([_mean_and_half(own, column) for own in owns])
        errors = _error_bars(means, halves, column)
        n_missing += np.isnan(means).sum()
        lines.append(axes.errorbar(places, means, errors, marker="o", ms=3, capsize=2, **style(k)))
    if n_missing:
        note = (
            f"{n_missing} of {len(labels) * len(tables)} points are left out: some of their "
            f"episodes ended before {metric}\nwas known, or the policy does not run under that "
            f"{option}."
        )
        axes.figure.supxlabel(literal(note), fontsize=8)
    add_legend(axes, lines, names, _BAND)
    return axes


def _ran_as_swept(standings: Standings, label: str, option: str) -> pd.DataFrame:
    own = standings.episodes[standings.episodes["policy"] == label]
    return own[~own["ran_under"].str.contains(rf"(?:^|, ){option}=")]
