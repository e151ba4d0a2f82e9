"""The figures of one case. No interval reaches past the values that can be."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from wsn_gym.core.showing import Column, Trace
from wsn_gym.episodes.statistics import estimate, interval
from wsn_gym.jit.rows import Array
from wsn_gym.reports.names import axis_label, words_and_unit
from wsn_gym.reports.plotting import (
    SMALL_PT,
    add_legend,
    line_style,
    literal,
    new_axes,
    style,
)
from wsn_gym.reports.standings import Standings, column_of

BAND = "mean and 95% interval"
_POINTS = 300
_WHISKERS: dict[str, Any] = {"capsize": 1.5, "elinewidth": 0.7, "capthick": 0.7, "ecolor": "black"}
_HATCHES = ("", "//////", "....", "xxxxx", "\\\\\\\\\\\\", "||||||", "-----", "++++", "oo", "**")
_DEATHS = ("first_death", "half_death", "last_death")


def case_figures(standings: Standings, traces: Sequence[Array]) -> Iterator[tuple[str, Axes]]:
    """Named figures of one case: the score, the deaths, each trace by step, and each breakdown."""
    yield "score", _scores(standings)
    deaths = [column for column in standings.columns if column.metric in _DEATHS]
    if len(known := [c for c in deaths if standings.summary[c.metric].notna().any()]) > 1:
        yield "deaths", _deaths(standings, sorted(known, key=lambda c: _DEATHS.index(c.metric)))
    for column, (name, trace) in enumerate(standings.task.traces.items(), 1):
        yield name, _by_step(standings, traces, column, trace)
    for label, metrics in standings.task.breakdowns.items():
        yield f"{label.split()[0]}_by_cause", _breakdown(standings, label, metrics)


def error_bars(means: Any, halves: Any, column: Column | None = None) -> Array:
    """(2, points): how far each interval reaches down and up."""
    means, halves = np.asarray(means, float), np.asarray(halves, float)
    least, most = (column.least, column.most) if column else (0.0, np.inf)
    return np.nan_to_num(
        [np.minimum(halves, means - least), np.minimum(halves, most - means)]
    ).clip(0)


def means_and_halves(groups: Sequence[pd.DataFrame], column: Column) -> Array:
    """(2, groups). Both are NaN if any episode ended too early to tell, or none has the metric."""
    return np.transpose(
        [
            (np.nan, np.nan)
            if own.empty or (column.settled_by and own[column.settled_by].isna().any())
            else (own[column.metric].mean(), interval(own, column.metric))
            for own in groups
        ]
    )


def show_shares_in_percent(axis: Any, column: Column) -> None:
    if column.most == 1:
        axis.set_major_formatter(PercentFormatter(1))


def _bar_axes(standings: Standings, label: str, bar_in: float = 0.17) -> Axes:
    """With a place for each policy, the best on top."""
    names = [textwrap.fill(standings.name_of(policy), 22) for policy in standings.summary.index]
    bar_in = max(bar_in, 0.05 + 0.12 * max(len(name.splitlines()) for name in names))
    axes = new_axes(standings.case.title, label, "", 1.0 + bar_in * len(names))
    axes.set_yticks(range(len(names)), map(literal, names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.yaxis.grid(False)
    return axes


def _bars(
    axes: Axes,
    standings: Standings,
    policies: Any,
    places: Any,
    means: Any,
    errors: Array,
    **look: Any,
) -> Any:
    """A bar for each policy, in its colour. A mean that is not known has none."""
    colours = [style(standings.place_of(policy))["color"] for policy in policies]
    look |= {"color": colours, "edgecolor": colours, "alpha": 0.6, "error_kw": _WHISKERS}
    look.setdefault("lw", 0)
    return axes.barh(places, np.nan_to_num(means), xerr=errors, **look)


def _by_rank(standings: Standings) -> list[pd.DataFrame]:
    groups = standings.episodes.groupby("policy")
    return [groups.get_group(label) for label in standings.summary.index]


def _scores(standings: Standings) -> Axes:
    summary, column = standings.summary, standings.ranked
    axes = _bar_axes(standings, axis_label(standings.task, column))
    show_shares_in_percent(axes.xaxis, column)
    bounds = []
    for name, track in summary.assign(place=range(len(summary))).groupby("track", sort=False):
        halves = track["interval"].where(track["cut_ranked"] == 0)
        errors = error_bars(track["ranked"], halves, column)
        bars = _bars(axes, standings, track.index, track["place"], track["ranked"], errors)
        floors = [" at least" if cut else "" for cut in track["cut_ranked"]]
        axes.bar_label(bars, floors, size=SMALL_PT)
        top, bottom = track["place"].iloc[[0, -1]] + [-0.5, 0.5]
        if name in standings.bounds and column.metric == "score":
            bounds.append(axes.vlines(standings.bounds[name], top, bottom, "k", "--", lw=1))
        if len(standings.tracks) > 1:
            axes.axhline(bottom, color="0.5", linewidth=0.5)
            edge, middle = axes.get_yaxis_transform(), (top + bottom) / 2
            axes.text(1.02, middle, literal(str(name)), transform=edge, size=SMALL_PT, va="center")
    if summary["cut_ranked"].any():
        axes.margins(x=0.25)
    add_legend(axes, bounds[:1], ["bound"] * bool(bounds), BAND)
    return axes


def _deaths(standings: Standings, columns: Sequence[Column]) -> Axes:
    """A group of bars for each policy."""
    axes = _bar_axes(standings, standings.task.step_label, 0.11 * len(columns))
    policies, owns, height = standings.summary.index, _by_rank(standings), 0.8 / len(columns)
    keys = []
    for k, column in enumerate(columns):
        means, halves = means_and_halves(owns, column)
        places = np.arange(len(means)) - 0.4 + height * (k + 0.5)
        nth = _DEATHS.index(column.metric)
        look: dict[str, Any] = {"hatch": "//////" * (nth == 1), "fill": nth == 0, "lw": 0.6}
        errors = error_bars(means, halves)
        _bars(axes, standings, policies, places, means, errors, height=height, **look)
        for place in places[np.isnan(means)]:
            axes.text(0, place, " not in every episode", va="center", size=SMALL_PT - 1)
        keys.append(Patch(color="0.4", **look))
    add_legend(axes, keys, [words_and_unit(column.metric)[0] for column in columns], BAND)
    return axes


def by_policy(standings: Standings, metric: str) -> Axes:
    """A bar for each policy, or the reason why it has none."""
    column, owns = column_of(standings.columns, metric), _by_rank(standings)
    axes = _bar_axes(standings, axis_label(standings.task, column))
    show_shares_in_percent(axes.xaxis, column)
    means, halves = means_and_halves(owns, column)
    errors = error_bars(means, halves, column)
    _bars(axes, standings, standings.summary.index, range(len(owns)), means, errors)
    for place in np.flatnonzero(np.isnan(means)).tolist():
        text = f" It came in {owns[place][metric].count()} of {len(owns[place])} episodes."
        axes.text(0, place, text, va="center", size=SMALL_PT)
    axes.set_xlim(left=0 if column.least == 0 else None)
    add_legend(axes, [], [], BAND)
    return axes


def _by_step(standings: Standings, traces: Sequence[Array], column: int, trace: Trace) -> Axes:
    """A network that has ended keeps its last value."""
    axes, lines = new_axes(standings.case.title, standings.task.step_label, trace.label), []
    most, episodes = trace.most(standings.config), standings.episodes
    for policy, row in standings.summary.iterrows():
        own = [traces[i] for i in np.flatnonzero(episodes["policy"] == policy).tolist()]
        steps = np.linspace(0, max(one[-1, 0] for one in own), _POINTS)
        values = np.array([np.interp(steps, one[:, 0], one[:, column]) for one in own])
        points = [estimate(at_step.reshape(row["runs"], -1)) for at_step in values.T]
        mean, half = np.transpose([(point.mean, point.half_width()) for point in points])
        look = line_style(standings.place_of(str(policy)))
        lines += axes.plot(steps, mean, **look)
        band = np.clip([mean - half, mean + half], trace.least, most)
        axes.fill_between(steps, *band, color=look["color"], alpha=0.15, lw=0)
    axes.set_xlim(left=0)
    add_legend(axes, lines, [*map(standings.name_of, standings.summary.index)], BAND)
    return axes


def _breakdown(standings: Standings, label: str, metrics: Sequence[str]) -> Axes:
    """Its fills are grey, because colours stand for policies."""
    axes, episodes = _bar_axes(standings, label), standings.episodes
    groups = episodes.assign(total=episodes[list(metrics)].sum(axis=1)).groupby("policy")
    means = groups[list(metrics)].mean().loc[standings.summary.index]
    places, ends, bars = range(len(means)), means.cumsum(axis=1), {}
    fills = zip(metrics, itertools.cycle(_HATCHES), itertools.cycle(("0.6", "white", "0.85")))
    for metric, hatch, grey in fills:
        if means[metric].any():
            look: dict[str, Any] = {"hatch": hatch, "color": grey, "ec": "0.3", "lw": 0.4}
            bar = axes.barh(places, means[metric], left=ends[metric] - means[metric], **look)
            words = words_and_unit(metric)[0]
            cause = words.partition(" ")[2].removeprefix("for ")  # the first word is on the axis
            bars[cause or words] = bar
    halves = [interval(groups.get_group(policy), "total") for policy in means.index]
    totals = ends.iloc[:, -1]
    axes.errorbar(totals, places, xerr=error_bars(totals, halves), fmt="none", **_WHISKERS)
    add_legend(axes, [*bars.values()], [*bars], BAND)
    return axes
