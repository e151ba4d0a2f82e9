"""Means, intervals, tests and ranks of one case's episodes."""

import itertools
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from wsn_gym.core.task import Task
from wsn_gym.inputs.errors import unknown
from wsn_gym.jit.rows import Array

CONFIDENCE = 0.95
SINGLE_HOP, MULTI_HOP, ORACLE = "", "multi-hop", "oracle"


def half_width(values: Any, axis: int = 0) -> Any:
    """Half of the t interval of the mean; NaN for a single value."""
    count = np.shape(values)[axis]
    if count < 2:
        return np.mean(values, axis) * np.nan
    return stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * np.std(values, axis, ddof=1) / count**0.5


def interval(episodes: pd.DataFrame, metric: str) -> float:
    """Over training runs where a policy has several, and otherwise over seeds."""
    by_run = episodes.groupby("spec")[metric].mean()
    return float(half_width(by_run if len(by_run) > 1 else episodes[metric].dropna()))


def holm(p_values: Any) -> Array:
    """Holm's step-down correction."""
    p = np.nan_to_num(np.asarray(p_values, float), nan=1.0)
    order = p.argsort()
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected


def summarise(task: Task, episodes: pd.DataFrame) -> pd.DataFrame:
    """A row for each policy, best first within its league.

    Beside each metric's mean stands `cut_<metric>`: the episodes that were cut off too early to
    tell it. Where there are any, the mean is left empty; but the score's is kept, as a floor.
    """
    rows = {}
    for label, own in episodes.groupby("policy", sort=False):
        tags = own["tags"].iloc[0].split()
        multi_hop = own.get("multi_hop_rounds", pd.Series(0)).any()
        row = {
            "league": ORACLE if ORACLE in tags else MULTI_HOP if multi_hop else SINGLE_HOP,
            "tags": tags + [MULTI_HOP] * bool(multi_hop),
            "episodes": len(own),
            "runs": own["spec"].nunique(),
            "interval": interval(own, "score"),
            "decision_us": own["decision_us"].mean(),
        }
        for column in task.columns:
            cut = int(own[column.settled_by].isna().sum()) if column.settled_by else 0
            hidden = cut and column.metric != "score"
            row |= {column.metric: np.nan if hidden else own[column.metric].mean()}
            row |= {f"cut_{column.metric}": cut}
        if "bound" in own:
            row["of_bound"] = np.nan if multi_hop else (own["score"] / own["bound"]).mean()
        rows[label] = row
    table = pd.DataFrame.from_dict(rows, orient="index")
    table = table.sort_values(["league", "score"], ascending=[True, False], kind="stable")
    table["rank"] = pd.Series(dtype=float)
    ranked = table[(table["league"] != ORACLE) & (table["cut_score"] == 0)]
    for _, league in ranked.groupby("league"):
        table.loc[league.index, "rank"] = _ranks(episodes, list(league.index))
    return table


def _ranks(episodes: pd.DataFrame, labels: list[str]) -> list[int]:
    """A policy shares the rank of a better one from which it cannot be told apart."""
    scores = {label: _scores(episodes, label) for label in labels}
    pairs = list(itertools.combinations(range(len(labels)), 2))
    p_values = holm([_t_test(scores[labels[a]], scores[labels[b]]) for a, b in pairs])
    apart = dict(zip(pairs, p_values < 1 - CONFIDENCE, strict=True))
    leaders = [0]
    for k in range(1, len(labels)):
        leaders.append(k if apart[leaders[-1], k] else leaders[-1])
    return [leader + 1 for leader in leaders]


def compare(episodes: pd.DataFrame, summary: pd.DataFrame, baseline: str | None) -> pd.DataFrame:
    """Each policy's score against the baseline's, or the leader's, paired by seed."""
    labels = list(summary.index[summary["cut_score"] == 0])
    if baseline is not None and baseline not in summary.index:
        raise unknown("baseline", baseline, summary.index)
    baseline = baseline or next(iter(labels), None)
    if baseline is None or baseline not in labels or len(labels) < 2:
        return pd.DataFrame()
    base, rows = _scores(episodes, baseline), {}
    for label in (label for label in labels if label != baseline):
        own = _scores(episodes, label)
        gaps = own.mean(axis=0) - base.mean(axis=0)
        spread = gaps.std(ddof=1) if len(gaps) > 1 else 0.0
        rows[label] = {
            "against": baseline,
            "difference": gaps.mean(),
            "interval": half_width(gaps),
            "effect_size": gaps.mean() / spread if spread else np.nan,
            "p_t": _t_test(own, base),
            "p_wilcoxon": stats.wilcoxon(gaps).pvalue if gaps.any() else 1.0,
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table.assign(p_t=holm(table["p_t"]), p_wilcoxon=holm(table["p_wilcoxon"]))


def anova(episodes: pd.DataFrame, summary: pd.DataFrame) -> tuple[float, float] | None:
    """F and p of a one-way ANOVA of the score over policies, where one can be made."""
    labels = summary.index[summary["cut_score"] == 0]
    groups = [_scores(episodes, label).mean(axis=0) for label in labels]
    if len(groups) < 2 or not any(np.ptp(group) for group in groups):
        return None
    with warnings.catch_warnings(action="ignore"):  # of constant groups
        found = stats.f_oneway(*groups)
    return float(found.statistic), float(found.pvalue)


def _scores(episodes: pd.DataFrame, label: str) -> Array:
    """(runs, seeds)."""
    own = episodes[episodes["policy"] == label]
    return own.pivot(index="spec", columns="seed", values="score").to_numpy(float)


def _t_test(a: Array, b: Array) -> float:
    """The paired test's p. With several training runs, a gap must also hold across those."""
    gaps, runs_a, runs_b = a.mean(axis=0) - b.mean(axis=0), a.mean(axis=1), b.mean(axis=1)
    if len(gaps) < 2 or not gaps.any():
        return 1.0
    with warnings.catch_warnings(action="ignore"):  # of gaps that never vary
        p_values = [stats.ttest_1samp(gaps, 0).pvalue]
        if len(a) > 1 and len(b) > 1:
            p_values.append(stats.ttest_ind(runs_a, runs_b, equal_var=False).pvalue)
        elif len(a) > 1 or len(b) > 1:
            p_values.append(stats.ttest_1samp(runs_a - runs_b, 0).pvalue)
    return float(np.max(p_values))
