"""The figures of a leaderboard."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wsn_gym.episodes.statistics import half_width, interval
from wsn_gym.jit.rows import Array
from wsn_gym.reports.plotting import add_legend, literal, new_axes, style
from wsn_gym.reports.standings import Standings

_POINTS = 300
_BAND = "mean and 95% interval"


def case_figures(standings: Standings, traces: Sequence[Array]) -> Iterator[tuple[str, Axes]]:
    """Named figures of one case: the score, each trace by step, and each breakdown."""
    yield "score", _scores(standings)
    for column, (name, trace) in enumerate(standings.task.traces.items(), 1):
        yield name, _by_step(standings, traces, column, trace.label)
    for label, metrics in standings.task.breakdowns.items():
        yield f"{label.split()[0]}_by_cause", _breakdown(standings, label, metrics)


def _bar_axes(standings: Standings, label: str) -> Axes:
    names = standings.summary.index
    axes = new_axes(standings.case.title, label, "", 1.8 + 0.26 * len(names))
    axes.set_yticks(range(len(names)), map(literal, names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    return axes


def _scores(standings: Standings) -> Axes:
    summary = standings.summary
    axes = _bar_axes(standings, f"{standings.task.metric_meanings['score']} ({_BAND})")
    for _, league in summary.assign(place=range(len(summary))).groupby("league"):
        bars = axes.barh(
            league["place"], league["score"], xerr=league["interval"].fillna(0), capsize=2
        )
        bars.set_label(league["league"].iloc[0] or None)
        axes.bar_label(bars, [" censored" if cut else "" for cut in league["cut_score"]])
    if "bound" in standings.episodes:
        axes.axvline(standings.episodes["bound"].mean(), color="k", ls="--", label="one-hop bound")
    if (found := axes.get_legend_handles_labels())[0]:
        add_legend(axes, *found)
    return axes


def _by_step(standings: Standings, traces: Sequence[Array], column: int, label: str) -> Axes:
    """A network that has ended keeps its last value."""
    axes, lines = new_axes(standings.case.title, standings.task.step_label, label), []
    for k, policy in enumerate(standings.summary.index):
        own = [traces[i] for i in np.flatnonzero(standings.episodes["policy"] == policy).tolist()]
        steps = np.linspace(0, max(trace[-1, 0] for trace in own), _POINTS)
        values = np.array([np.interp(steps, trace[:, 0], trace[:, column]) for trace in own])
        mean, half = values.mean(axis=0), half_width(values)
        lines += axes.plot(steps, mean, **style(k), linewidth=1.3)
        axes.fill_between(
            steps, mean - half, mean + half, color=style(k)["color"], alpha=0.15, lw=0
        )
    axes.set_xlim(left=0)
    add_legend(axes, lines, list(standings.summary.index), _BAND)
    return axes


def _breakdown(standings: Standings, label: str, metrics: Sequence[str]) -> Axes:
    axes, episodes = _bar_axes(standings, f"{label} ({_BAND})"), standings.episodes
    groups = episodes.assign(total=episodes[list(metrics)].sum(axis=1)).groupby("policy")
    means = groups[list(metrics)].mean().loc[standings.summary.index]
    places, ends = range(len(means)), means.cumsum(axis=1)
    bars = [axes.barh(places, means[m], left=ends[m] - means[m]) for m in metrics]
    halves = [interval(groups.get_group(policy), "total") for policy in means.index]
    axes.errorbar(
        ends.iloc[:, -1], places, xerr=np.nan_to_num(halves), fmt="none", c="k", capsize=2
    )
    add_legend(axes, bars, metrics)
    return axes


def along_sweep(title: str, episodes: pd.DataFrame, option: str, metric: str, label: str) -> Axes:
    """A metric against a swept option. A point with a censored episode is left out."""
    axes, lines = new_axes(title, option, label), []
    values = list(dict.fromkeys(episodes[option]))
    numeric = pd.to_numeric(pd.Series(values), errors="coerce")
    places = numeric if numeric.notna().all() else pd.Series(range(len(values)))
    axes.set_xticks(places, map(literal, values))
    for k, (_, own) in enumerate(episodes.groupby("policy", sort=False)):
        points = [own[own[option] == values[i]] for i in places.argsort()]
        means = [point[metric].mean(skipna=False) for point in points]
        halves = np.nan_to_num([interval(point, metric) if len(point) else 0 for point in points])
        lines.append(
            axes.errorbar(sorted(places), means, halves, marker="o", ms=3, capsize=2, **style(k))
        )
    add_legend(axes, lines, list(episodes["policy"].unique()), _BAND)
    return axes
